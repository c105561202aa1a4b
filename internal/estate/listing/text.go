// Package listing shows the stacks of a layout: as text, as JSON and as a graph.
package listing

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/render"
)

// layers groups some of a layout's stacks, and leaves no layer empty.
func layers(stacks []*layout.Stack) [][]*layout.Stack {
	var all [][]*layout.Stack
	for i, s := range stacks {
		if i == 0 || s.Layer != stacks[i-1].Layer {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], s)
	}
	return all
}

// Text lists stacks by layer, each with any reason that why gives for it.
// It only counts the folders that were left out, unless withLeftOut is set.
func Text(w io.Writer, stacks []*layout.Stack, why func(*layout.Stack) string, leftOut []layout.LeftOut, withLeftOut bool) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) {
		_, _ = fmt.Fprintln(out, render.Inert(fmt.Sprintf(format, args...))) // Flush reports a failure
	}
	grouped := layers(stacks)
	for i, layer := range grouped {
		line("Layer %d", i+1)
		for _, s := range layer {
			line("  %s", s.Name)
			if reason := why(s); reason != "" {
				line("    selected because %s", reason)
			}
			for _, fact := range facts(s) {
				line("    %s", fact)
			}
		}
		line("")
	}
	if withLeftOut && len(leftOut) > 0 {
		line("Left out")
		for _, folder := range leftOut {
			line("  %s: %s", folder.Dir, folder.Reason)
		}
		line("")
	}
	line("%s in %s.", count(len(stacks), "stack"), count(len(grouped), "layer"))
	if !withLeftOut && len(leftOut) > 0 {
		line("To see why plinth left out %s, pass -left-out.", count(len(leftOut), "folder"))
	}
	return out.Flush()
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func facts(s *layout.Stack) []string {
	var all []string
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	if s.Declared != "" {
		add("in %s, workspace %s", s.Dir, s.Workspace)
	}
	if s.State.Doubt != "" {
		add("cannot tell where its state is: %s", s.State.Doubt)
	}
	for _, edge := range s.Upstream {
		add("follows %s", edge.From.Name)
	}
	for _, r := range s.Reads {
		switch {
		case r.Doubt != "":
			add("cannot evaluate %s%s: %s", r.Addr, diag.Place(r.Source), r.Doubt)
		case r.Beside != nil:
			add("reads the external state %s, of a workspace of %s that is no stack", r.Shown, r.Beside.Dir)
		case r.Perhaps != nil:
			add("reads %s, which may be the state of a stack whose backend lacks settings, such as %s", r.Shown, r.Perhaps.Name)
		case r.From == nil:
			add("reads the external state %s", r.Shown)
		}
	}
	if len(s.Uninstalled) > 0 {
		add("may read more in what is not installed: %s", strings.Join(s.Uninstalled, ", "))
	}
	return all
}

// Outline is a whole layout as a graph to draw.
func Outline(l *layout.Layout) []eval.OutlineNode {
	nodes, position := make([]eval.OutlineNode, len(l.Stacks)), map[*layout.Stack]int{}
	for i, s := range l.Stacks {
		position[s], nodes[i].Name = i, s.Name
		for _, edge := range s.Upstream {
			nodes[i].Needs = append(nodes[i].Needs, position[edge.From])
		}
	}
	return nodes
}

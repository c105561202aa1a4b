package estate

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/estate/reach"
	"github.com/plinth-iac/plinth/internal/sys"
)

// Selection is the stacks that -changed and -only keep.
type Selection struct {
	// Stacks has, in order, those that the change reaches and all that are downstream of them.
	Stacks []*layout.Stack
	// Removed has the stacks that the change took away, as they were before it.
	Removed []*layout.Stack
	// Diagnostics warn of those. They have been shown.
	Diagnostics hcl.Diagnostics

	estate *Estate
	// reached says why the change reaches a stack. It is nil without -changed.
	reached map[*layout.Stack]string

	mu      sync.Mutex
	decided map[*layout.Stack]*decision
}

// Select finds what the changes since a git reference reach. With "" it selects every stack.
// An Estate selects once, and keeps that answer.
func (e *Estate) Select(ref string) (*Selection, error) { return e.SelectWider(ref, "", nil) }

// SelectWider adds what the changes since a second reference reach, unless that is "", and the stacks that are named.
func (e *Estate) SelectWider(ref, also string, names []string) (*Selection, error) {
	if e.selection != nil {
		return e.selection, nil
	}
	sel := &Selection{Stacks: e.Layout.Stacks, estate: e, decided: map[*layout.Stack]*decision{}}
	if ref != "" {
		if err := sel.keepChanged(ref, also, names); err != nil {
			return nil, err
		}
	}
	if len(e.opts.Only) > 0 {
		named, diags := e.Layout.Named(e.opts.Only)
		if err := e.report(diags); err != nil {
			return nil, err
		}
		sel.keepNamed(named)
	}
	e.selection = sel
	return sel, nil
}

// keepNamed takes a stack downstream to be reached, since the plans that would tell may not be made.
func (sel *Selection) keepNamed(named []*layout.Stack) {
	named = slices.DeleteFunc(named, func(s *layout.Stack) bool { return !slices.Contains(sel.Stacks, s) })
	for _, s := range named {
		if !sel.Reached(s) {
			sel.reached[s] = sel.Why(s)
		}
	}
	sel.Stacks = named
}

func (sel *Selection) keepChanged(ref, also string, names []string) error {
	e := sel.estate
	sel.Stacks = nil
	sel.reached = map[*layout.Stack]string{}
	for _, ref := range slices.Compact([]string{ref, cmp.Or(also, ref)}) {
		if err := sel.addChanges(ref); err != nil {
			return err
		}
	}
	for _, s := range e.Layout.Stacks {
		if slices.Contains(names, s.Name) {
			sel.reached[s] = cmp.Or(sel.reached[s], "it is waiting for an apply")
		}
	}
	anyReached := slices.ContainsFunc(e.Layout.Stacks, sel.Reached)
	selected := map[*layout.Stack]bool{}
	for _, s := range e.Layout.Stacks {
		if anyReached && s.Unsure() {
			sel.reached[s] = cmp.Or(sel.reached[s], "which states it reads cannot be told")
		}
		if anyReached && len(s.Uninstalled) > 0 {
			sel.reached[s] = cmp.Or(sel.reached[s], s.Uninstalled[0]+" is not installed, and may read other stacks")
		}
		selected[s] = sel.reached[s] != "" || slices.ContainsFunc(s.Upstream, func(edge layout.Edge) bool { return selected[edge.From] })
		if selected[s] {
			sel.Stacks = append(sel.Stacks, s)
		}
	}
	return e.report(sel.Diagnostics)
}

func (sel *Selection) addChanges(ref string) error {
	e := sel.estate
	changes, err := sys.ChangesSince(e.ctx, ref, e.opts.Env)
	if err != nil {
		return e.report(diag.Error(nil, "Cannot tell what has changed", "-changed needs git and the repository's history: %s.", err))
	}
	finder := reach.NewFinder(e.opts.Env, changes, e.Layout.Stacks, func(s *layout.Stack) reach.Options {
		opts := e.stackOptions(s)
		return reach.Options{Inputs: opts.Inputs, RuleFiles: opts.RuleFiles}
	})
	sel.findReached(finder)
	if finder.MayAlterLayout() {
		sel.compareWith(changes.Base)
	}
	return nil
}

func (sel *Selection) findReached(finder *reach.Finder) {
	stacks := sel.estate.Layout.Stacks
	reasons := make([]string, len(stacks))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range stacks {
		group.Go(func() error {
			reasons[i] = finder.Why(s)
			return nil
		})
	}
	_ = group.Wait() // none fails
	for i, s := range stacks {
		sel.reached[s] = cmp.Or(sel.reached[s], reasons[i])
	}
}

// Reached reports whether the change itself reaches a stack, whatever becomes of those upstream. Without -changed, it does.
func (sel *Selection) Reached(s *layout.Stack) bool {
	return sel.reached == nil || sel.reached[s] != ""
}

// Why says why one of Stacks is among them. It is "" without -changed.
func (sel *Selection) Why(s *layout.Stack) string {
	if sel.Reached(s) {
		return sel.reached[s]
	}
	i := slices.IndexFunc(s.Upstream, func(edge layout.Edge) bool { return slices.Contains(sel.Stacks, edge.From) })
	return fmt.Sprintf("it follows %s", s.Upstream[i].From.Name)
}

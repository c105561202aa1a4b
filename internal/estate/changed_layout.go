package estate

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/sys"
)

// compareWith selects the stacks that plinth.hcl declared otherwise in a commit, and notes those that have gone since.
func (sel *Selection) compareWith(commit string) {
	e := sel.estate
	before, err := e.layoutAt(commit)
	if err != nil {
		sel.Diagnostics = sel.Diagnostics.Extend(diag.Warning(nil, "Cannot compare the stacks with the earlier ones",
			"The stacks of commit %.12s cannot be listed, so every stack is selected, and a removed one is not reported: %s.", commit, strings.TrimSuffix(err.Error(), ".")))
		for _, s := range e.Layout.Stacks {
			sel.reached[s] = cmp.Or(sel.reached[s], "the earlier stacks are not known")
		}
		return
	}
	earlier := map[string]*layout.Stack{}
	for _, s := range before.Stacks {
		earlier[s.Name] = s
	}
	names, places := map[string]*layout.Stack{}, map[string]bool{}
	for _, s := range e.Layout.Stacks {
		names[s.Name], places[s.Place] = s, s.Place != ""
		switch was := earlier[s.Name]; {
		case sel.reached[s] != "":
		case was == nil:
			sel.reached[s] = "it is new"
		case was.Declared != s.Declared:
			sel.reached[s] = "its part of plinth.hcl changed"
		}
	}
	leftOut := sync.OnceValue(e.Layout.LeftOut)
	for _, was := range before.Stacks {
		now := names[was.Name]
		stays := now != nil && now.Dir == was.Dir && now.Workspace == was.Workspace && (now.Place == "" || was.Place == "")
		if stays || places[was.Place] {
			continue
		}
		if why := whyLeftOut(was, leftOut()); why != "" && e.opts.Env.IsDir(was.Dir) {
			sel.Diagnostics = sel.Diagnostics.Extend(diag.Warning(nil, "A stack is now left out",
				"%s is no longer a stack here, because %s. Its objects are left as they are, and -all will not plan them.", was.Name, why))
			continue
		}
		sel.noteRemoved(was, commit, stillReading(was, before, names))
	}
}

// whyLeftOut is "" unless a stack's folder, or one around it, holds configuration that is passed over.
func whyLeftOut(s *layout.Stack, all []layout.LeftOut) string {
	for _, folder := range all {
		if strings.HasPrefix(s.Dir+"/", folder.Dir+"/") {
			return folder.Reason
		}
	}
	return ""
}

// stillReading names the stacks whose remote state read a removed stack, and now reads a state that no stack keeps.
func stillReading(removed *layout.Stack, before *layout.Layout, now map[string]*layout.Stack) (names []string) {
	for _, was := range before.Stacks {
		stays := func(old layout.Read) bool {
			return old.From == removed && slices.ContainsFunc(now[was.Name].Reads, func(r layout.Read) bool { return r.Addr == old.Addr && r.From == nil })
		}
		if now[was.Name] != nil && slices.ContainsFunc(was.Reads, stays) {
			names = append(names, was.Name)
		}
	}
	return names
}

func (sel *Selection) noteRemoved(s *layout.Stack, commit string, readers []string) {
	if slices.ContainsFunc(sel.Removed, func(noted *layout.Stack) bool { return noted.Name == s.Name }) {
		return
	}
	sel.Removed = append(sel.Removed, s)
	use := ""
	if len(readers) > 0 {
		use = " They may be in use: the remote state that read them is still in " + strings.Join(readers, ", ") + "."
	}
	sel.Diagnostics = append(sel.Diagnostics, diag.Warning(nil, joint.RemovedSummary,
		"The stack %s has gone, and no other has taken over its state. plinth has destroyed nothing, so any objects in that state still exist.%s\n\n"+
			"To destroy them, check out commit %.12s, and run `plinth init` and `plinth destroy` in the folder %s, in the workspace %q, with the settings that the stack had. "+
			"If the stack has only moved, bring its state along before you apply.", s.Name, use, commit, s.Dir, s.Workspace)...)
}

// layoutAt finds the stacks in a copy of a commit. The copy is then removed, so their Env is of no use.
func (e *Estate) layoutAt(commit string) (*layout.Layout, error) {
	scratch, err := os.MkdirTemp("", "plinth-changed-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = e.opts.Env.RemoveAll(scratch) }()
	if scratch, err = e.opts.Env.EvalSymlinks(scratch); err != nil {
		return nil, err
	}
	copied, err := sys.CopyCommit(e.ctx, commit, scratch, e.opts.Env)
	if err != nil {
		return nil, err
	}
	found, diags := layout.Find(e.ctx, sys.NewEnv(copied.Dir, e.opts.Env.Vars()), e.opts.Inputs...)
	if diags.HasErrors() {
		return nil, errors.New(strings.ReplaceAll(diags.Errs()[0].Error(), copied.Dir, "."))
	}
	for _, s := range found.Stacks {
		s.Place = copied.Original(s.Place)
	}
	return found, nil
}

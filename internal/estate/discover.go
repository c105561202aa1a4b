package estate

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/adopt/discover"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/sys"
)

// OpenRepository is Open for the whole repository that holds the folder. Files that options name still start at the folder.
func OpenRepository(ctx context.Context, opts Options) (*Estate, error) {
	opts.Inputs = slices.Clone(opts.Inputs)
	for i, flag := range opts.Inputs {
		if flag.File {
			opts.Inputs[i].Text = opts.Env.Abs(flag.Text)
		}
	}
	opts.Env = opts.Env.In(topOf(ctx, opts.Env))
	return Open(ctx, opts)
}

// Dir is the folder that was searched.
func (e *Estate) Dir() string { return e.opts.Env.Dir() }

// topOf is the nearest folder with a plinth.hcl, since stacks cannot be run from above theirs.
// Without one it is the top of the git repository, and else env's own folder.
func topOf(ctx context.Context, env *sys.Env) string {
	top, err := env.GitOutput(ctx, "rev-parse", "--show-toplevel")
	top = strings.TrimSpace(top)
	for dir := env.Dir(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, missing := env.Stat(filepath.Join(dir, layout.FileName)); missing == nil || err == nil && env.SameFile(dir, top) {
			return dir
		}
	}
	if err == nil { // the folder was reached through a link
		return top
	}
	return env.Dir()
}

// Askers picks the stacks whose providers list for a search that starts in here: those of that folder or, if it has no
// configuration, those below it. alone means that the folder has a configuration that is no stack of the estate.
func (e *Estate) Askers(here *sys.Env) (askers []*layout.Stack, alone bool, err error) {
	if len(e.opts.Only) > 0 {
		named, diags := e.Layout.Named(e.opts.Only)
		return named, false, e.report(diags)
	}
	top, _ := here.EvalSymlinks(here.Dir()) // the layout has just been found from it
	var below []*layout.Stack
	for _, s := range e.Layout.Stacks {
		switch rest, err := filepath.Rel(top, s.Env.Dir()); {
		case rest == ".":
			askers = append(askers, s)
		case err == nil && filepath.IsLocal(rest):
			below = append(below, s)
		}
	}
	own, _ := fs.Glob(here.DirFS("."), "*.tf") // the pattern is sound
	if len(askers) > 0 || len(own) > 0 || len(below) == 0 {
		return askers, len(askers) == 0, nil
	}
	return below, false, nil
}

// Subtract tells a search what the stacks manage, in each of their workspaces. It leaves out the current workspace
// of the askers. It fails if any state cannot be read, since that stack's objects would be taken for unmanaged.
func (e *Estate) Subtract(search *discover.Search, askers []*layout.Stack) error {
	stacks := e.Layout.Stacks
	_ = e.report(e.doubtsOfLayout(askers)) // which are warnings
	held := make([][]stack.Holdings, len(stacks))
	results := e.eachOpened(stacks, func(s *layout.Stack, opened *stack.Stack) (err error) {
		held[slices.Index(stacks, s)], err = opened.Holdings()
		return err
	})
	var unread []string
	for _, s := range stacks {
		if results[s] != nil {
			unread = append(unread, s.Name)
		}
	}
	if len(unread) > 0 {
		return e.report(diag.Error(nil, "Cannot tell what is managed",
			"The states of these stacks could not be read, so their objects would look unmanaged: %s.", strings.Join(unread, ", ")))
	}
	for i, s := range stacks {
		for j, h := range held[i] {
			switch {
			case j == 0 && !slices.Contains(askers, s):
				search.Subtract(s.Name, h.Config, h.State)
			case j > 0 && !e.hasStack(s.Dir, h.Workspace, s):
				search.Subtract(s.Dir+":"+h.Workspace, h.Config, h.State)
			}
		}
	}
	return nil
}

// doubtsOfLayout warns where states are likely to exist that will not be read.
func (e *Estate) doubtsOfLayout(askers []*layout.Stack) (diags hcl.Diagnostics) {
	var wrapped []string
	for _, folder := range e.Layout.LeftOut() {
		if folder.Reason == layout.RunByTerragrunt {
			wrapped = append(wrapped, folder.Dir)
		}
	}
	if len(wrapped) > 0 {
		diags = diag.Warning(nil, "Terragrunt's states are not read", "The objects of these folders will be shown as unmanaged: %s.", strings.Join(wrapped, ", "))
	}
	if len(e.Layout.Stacks) <= min(len(askers), 1) {
		diags = append(diags, diag.Warning(nil, "No other stack was found",
			"plinth looked below %s, so objects that are managed elsewhere will be shown as unmanaged.", e.Dir())...)
	}
	return diags
}

// hasStack reports whether another stack is the given workspace of like's folder and backend.
func (e *Estate) hasStack(dir, workspace string, like *layout.Stack) bool {
	return slices.ContainsFunc(e.Layout.Stacks, func(s *layout.Stack) bool {
		return s.Dir == dir && s.Workspace == workspace && slices.Equal(s.BackendSettings, like.BackendSettings)
	})
}

// Discover has the askers list, one after another, since each has its own plugins. It returns the last of them still open.
func (e *Estate) Discover(search *discover.Search, askers []*layout.Stack, f stack.DiscoverOptions) (last *stack.Stack, err error) {
	stored := e.newPlanning(PlanOptions{}, nil) // with no plan, it gives the outputs in state
	for _, s := range askers {
		if last, err = e.open(e.stackOptions(s)); err != nil {
			return nil, err
		}
		if err = last.UseInputs(stored.feed(s)); err == nil {
			err = last.Discover(search, s.Name, f)
		}
		if err != nil {
			return nil, cmp.Or(err, last.Close())
		}
	}
	return last, nil
}

package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/review/forge"
	"github.com/plinth-iac/plinth/internal/stack"
)

// applyMergedAll is applyMerged for several stacks.
func (a *app) applyMergedAll(e *estate.Estate, operation string, opts estate.ApplyOptions) (estate.Outcome, error) {
	// The backlog decides which stacks to lock. It is read again under those locks, by when it can only have shrunk.
	err := a.readBacklog()
	if err == nil {
		_, err = selectBacklog(e, opts.Changed, a.merged.backlog)
	}
	if err == nil {
		opts.Reviewed = a.readReviews
		a.merged.outcome, err = e.Apply(operation, opts)
	}
	return a.merged.outcome, err
}

// selectStacks follows -changed. With -merged, it has init prepare every stack that the apply will plan.
func (a *app) selectStacks(e *estate.Estate, ref string) (*estate.Selection, error) {
	if a.merged == nil || ref == "" {
		return e.Select(ref)
	}
	if err := a.readBacklog(); err != nil && !errors.Is(err, errNewer) {
		return nil, err
	}
	backlog := a.merged.backlog
	a.merged.backlog = nil // an init that succeeds has no result to tell
	return selectBacklog(e, ref, backlog)
}

// selectBacklog widens -changed to all that the result will speak for.
func selectBacklog(e *estate.Estate, ref string, backlog *forge.Backlog) (*estate.Selection, error) {
	names, known := backlog.Stacks()
	if !known || backlog.Applied == "" {
		names = nil
		for _, s := range e.Layout.Stacks {
			names = append(names, s.Name)
		}
	}
	return e.SelectWider(ref, backlog.Applied, names)
}

func (a *app) fetchBacklog(ctx context.Context) (*forge.Backlog, error) {
	if a.merged.all {
		return a.merged.client.JointBacklog(ctx, a.merged.stack, a.sourcesOf)
	}
	return a.merged.client.Backlog(ctx, a.merged.stack)
}

// sourcesOf gives the folders of some stacks and of their local modules, or the whole folder if it cannot tell.
func (a *app) sourcesOf(names []string) (folders []string) {
	e := a.estate.Load()
	if e == nil || e.Layout == nil {
		return []string{"."}
	}
	for _, s := range e.Layout.Stacks {
		if !slices.Contains(names, s.Name) {
			continue
		}
		folders = append(folders, s.Dir)
		folders = append(folders, s.Modules...)
		if s.Declared != "" {
			folders = append(folders, "plinth.hcl")
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// mergedStacks also has the stacks that reported an error before anything could be applied, as in init or while planning.
func (a *app) mergedStacks() []render.StackResult {
	e := a.estate.Load()
	if len(a.merged.outcome.Stacks) > 0 || e == nil || e.Layout == nil {
		return a.stackResults(a.merged.outcome)
	}
	end := render.StackFailed
	if a.merged.outcome.Result == stack.Refused {
		end = "refused"
	}
	var results []render.StackResult
	for _, s := range e.Layout.Stacks {
		if own := a.ui.of(s.Name); own.reported.HasErrors() {
			results = append(results, render.StackResult{Name: s.Name, End: end, Diagnostics: own.reported, Files: own.files})
		}
	}
	return results
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/review/forge"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// tellTime bounds how long a run that has ended waits for the forge.
const tellTime = 10 * time.Minute

// errNewer ends an apply that has left its changes to a later job.
var errNewer = errors.New("the branch has a newer change to this stack")

// mergedRun is a command with -merged, which answers to the merged pull requests that wait for an apply.
type mergedRun struct {
	stack  string
	client *forge.Client
	// all says that stack names a joint plan's comment, and outcome is that plan's apply's.
	all     bool
	outcome estate.Outcome
	// backlog is nil until it has been read, and unreadable is set if that failed.
	backlog    *forge.Backlog
	unreadable bool
}

// registerMerged adds -merged. With it, a.merged is set before the command runs.
func (a *app) registerMerged(cmd *cobra.Command, usage string) {
	var f forgeFlags
	var wanted bool
	f.register(cmd)
	cmd.Flags().BoolVar(&wanted, "merged", false, usage)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !wanted && f != (forgeFlags{}) {
			return a.usageError(cmd, errors.New("-stack, -forge, -api-url and -repo need -merged"))
		}
		if !wanted {
			return nil
		}
		if cmd.Flags().Changed(onlyFlag) {
			return a.usageError(cmd, errors.New("-merged reports on all that was merged, so it takes no -only"))
		}
		target, err := f.target.Complete(a.env)
		if err != nil {
			return a.usageError(cmd, err)
		}
		all, _ := cmd.Flags().GetBool("all") // every command with -merged has it
		name, err := a.commentName(f, all)
		if err != nil {
			return err
		}
		client, err := forge.Open(target, a.env, a.ui.notice)
		if err != nil {
			return a.ui.fail("Cannot read the reviews", "%s.", err)
		}
		a.merged = &mergedRun{stack: name, client: client, all: all}
		return nil
	}
}

// applyMerged applies what the backlog's comments approve, unless a later job will.
func (a *app) applyMerged(s *stack.Stack, operation string, opts stack.ApplyOptions) error {
	opts.Reviewed = a.readReviews
	return a.yieldToNewer(s.Apply(operation, opts))
}

func (a *app) yieldToNewer(err error) error {
	if errors.Is(err, errNewer) {
		a.ui.say("Nothing was changed: this checkout lacks %s, which also changes %q. Its job applies both, and reports on both.",
			a.merged.backlog.Newer, a.merged.stack)
		return nil
	}
	return err
}

func (a *app) readBacklog() error {
	backlog, err := a.fetchBacklog(a.ctx)
	if err != nil {
		a.merged.unreadable = a.ctx.Err() == nil
		return a.ui.fail("Cannot read the reviews", "Nothing was changed: %s.", err)
	}
	a.merged.backlog = backlog
	if backlog.Newer != "" {
		return errNewer
	}
	return nil
}

// readReviews runs under the state's lock, so no newer commit can be applied between its answer and this apply.
func (a *app) readReviews() ([]plan.Summary, error) {
	if err := a.readBacklog(); err != nil {
		return nil, err
	}
	backlog := a.merged.backlog
	for _, problem := range backlog.Problems() {
		a.warn("A merged pull request was not reviewed", "%s", problem)
	}
	return backlog.Reviews(), nil
}

// tellMerged reports the run's end to the pull requests. Whatever goes wrong here is only a warning.
func (a *app) tellMerged(code exitCode) {
	m := a.merged
	// A run that succeeded without a backlog was an init.
	if m == nil || m.unreadable || m.backlog == nil && code == 0 {
		return
	}
	// An interrupted run has a result too.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.ctx), tellTime)
	defer cancel()
	if m.backlog == nil {
		backlog, err := a.fetchBacklog(ctx)
		if err != nil {
			a.warn("Cannot post the result", "%s.", err)
			return
		}
		m.backlog = backlog
	}
	for _, told := range m.client.Tell(ctx, m.backlog, a.mergedResult(code)) {
		pull := fmt.Sprintf("Pull request %d", told.Number)
		if told.CommentError != nil {
			a.warn("Cannot post the result", "%s: %s.", pull, told.CommentError)
		} else if told.Outcome != forge.Silent {
			a.ui.say("Posted the result of %q on pull request %d.", m.stack, told.Number)
		}
		if told.StatusError != nil {
			a.warn("Cannot set the commit status", "%s: %s.", pull, told.StatusError)
		}
	}
}

func (a *app) mergedResult(code exitCode) forge.Result {
	outcome := a.merged.outcome.Outcome
	if s := a.opened.Load(); s != nil {
		outcome = s.Outcome()
	}
	shown := render.ApplyResult{
		Title: a.merged.stack, Applied: code == 0, Refused: outcome.Result == stack.Refused || code == exitForbidden,
		Stopped: outcome.Result == stack.Stopped, Done: outcome.Done, Stacks: a.mergedStacks(),
		Notes: a.merged.backlog.Problems(), Diagnostics: a.ui.reported, Files: a.ui.files, Secrets: a.ui.secrets.Set(),
	}
	if e := a.estate.Load(); len(shown.Stacks) == 1 && len(e.Layout.Stacks) == 1 {
		// The only stack there is needs no name.
		only := shown.Stacks[0]
		shown.Diagnostics, shown.Files, shown.Stacks = slices.Concat(only.Diagnostics, shown.Diagnostics), only.Files, nil
	}
	result := forge.Result{Verdict: forge.Failed, Line: shown.Line(), Markdown: shown.Markdown}
	switch {
	case shown.Applied:
		result.Verdict = forge.Applied
	case shown.Refused || shown.Stopped:
		result.Verdict = forge.Refused
	}
	return result
}

func (a *app) warn(summary, detail string, args ...any) {
	_ = a.ui.report(diag.Warning(nil, summary, detail, args...)) // never a failure
}

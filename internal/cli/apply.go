package cli

import (
	"cmp"
	"errors"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/stack"
)

func (a *app) applyCommand() *cobra.Command {
	var f planFlags
	cmd := a.applying(&f, &cobra.Command{
		Use:     "apply [PLAN]",
		Short:   "Plan and make the changes, or make those of a saved plan",
		Example: "  plinth apply\n  plinth apply next.plan\n  plinth apply -merged\n  plinth apply -all",
		Args:    a.arguments(0, 1),
	})
	f.registerModes(cmd)
	return cmd
}

func (a *app) destroyCommand() *cobra.Command {
	return a.applying(&planFlags{destroy: true}, &cobra.Command{
		Use:     "destroy",
		Short:   "Destroy everything in state, dependents first",
		Example: "  plinth destroy\n  plinth destroy -auto-approve\n  plinth destroy -all",
		Args:    a.arguments(0, 0),
	})
}

func (a *app) applying(f *planFlags, cmd *cobra.Command) *cobra.Command {
	var opts stack.ApplyOptions
	var all allFlags
	onOne := a.onStack(cmd, func(s *stack.Stack, args []string) error {
		switch {
		case a.merged != nil:
			return a.applyMerged(s, cmd.Name(), opts)
		case len(args) == 0:
			return s.Apply(cmd.Name(), opts)
		}
		return s.ApplySaved(args[0], opts)
	}).RunE
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := cmp.Or(all.checkSaved(cmd, a.env, args), all.check(cmd), f.check(a.env), a.checkApproval(f, opts, args)); err != nil {
			return a.usageError(cmd, err)
		}
		opts.PlanOptions, opts.Approved = f.PlanOptions, opts.Approved || opts.Expect != ""
		if len(args) == 0 && a.merged == nil && a.ui.streaming && !opts.Approved {
			return a.ui.fail("Plan file or auto-approve required", "With -json plinth asks nothing. Pass -auto-approve, or apply a saved plan.")
		}
		var err error
		if all.all {
			err = a.applyAll(cmd.Name(), estate.ApplyOptions{ApplyOptions: opts, Changed: all.changed}, args)
		} else {
			err = onOne(cmd, args)
		}
		if errors.Is(err, stack.ErrPlanIsSaved) {
			return a.usageError(cmd, err)
		}
		return err
	}
	all.register(cmd)
	a.registerPlanFlags(cmd, f)
	cmd.Flags().BoolVar(&opts.Approved, "auto-approve", false, "do not ask before making the changes")
	cmd.Flags().Func("expect", "go ahead without asking if the plan has this `DIGEST`, or is what is left of that plan; refuse if not", func(text string) error {
		// An empty variable in a script must not turn the check off.
		if !digestPattern.MatchString(text) {
			return errors.New("a digest is the 64 hex digits that `plinth plan` prints")
		}
		opts.Expect = text
		return nil
	})
	a.registerMerged(cmd, "go ahead with what the merged pull requests' comments showed, and tell them the result")
	cmd.Flags().StringVar(&opts.ReviewedPlan, "reviewed-plan", "", "with -expect, say how a refused plan differs from the one saved in `FILE`")
	f.registerRetry(cmd)
	a.registerRules(cmd)
	a.registerStateOutput(cmd)
	return cmd
}

// checkApproval refuses ways of approving an apply that do not go together.
func (a *app) checkApproval(f *planFlags, opts stack.ApplyOptions, args []string) error {
	switch {
	case opts.ReviewedPlan != "" && opts.Expect == "":
		return errors.New("-reviewed-plan tells how a plan differs from the one of -expect, so it needs that option too")
	case a.merged == nil:
	case len(args) > 0 || opts.Expect != "":
		return errors.New("-merged takes the reviews from the comments, so it needs no saved plan and no -expect")
	case f.refreshOnly || len(f.Targets)+len(f.Excludes) > 0:
		return errors.New("-merged reports on all that was merged, so it takes no -refresh-only, -target or -exclude")
	}
	return nil
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (a *app) refreshCommand() *cobra.Command {
	f := planFlags{refreshOnly: true}
	cmd := &cobra.Command{
		Use:     "refresh",
		Short:   "Record changes made outside plinth, without asking",
		Long:    "Record changes made outside plinth, without asking. To see them first, run `plinth apply -refresh-only`.",
		Example: "  plinth refresh\n  plinth refresh -target=module.network",
		Args:    a.arguments(0, 0),
	}
	a.registerPlanFlags(cmd, &f)
	a.registerStateOutput(cmd)
	return a.onStack(cmd, func(s *stack.Stack, _ []string) error {
		if err := f.check(a.env); err != nil {
			return a.usageError(cmd, err)
		}
		return s.Refresh(f.PlanOptions)
	})
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/plan"
)

// planFlags are shared by the commands that make a plan. check completes its PlanOptions.
type planFlags struct {
	stack.PlanOptions
	destroy, refreshOnly, refresh bool
	// targetFiles and excludeFiles are read by check, once -chdir has taken effect.
	targetFiles, excludeFiles []string
}

func (a *app) registerPlanFlags(cmd *cobra.Command, f *planFlags) {
	registerPrompt(cmd)
	registerLocking(cmd, &f.Locking)
	a.ui.registerDiagnosticFlags(cmd)
	a.registerStream(cmd)
	a.registerStateFile(cmd)
	refuseSwitch(cmd, keepsSecrets, "show-sensitive")
	flags := cmd.Flags()
	flags.BoolVar(&f.refresh, "refresh", true, "with false, trust state instead of reading each object")
	flags.BoolVar(&f.Defer, "defer", true, "with false, fail where something cannot be planned yet, instead of leaving it to a later round")
	registerParallelism(cmd, &f.Parallelism)
	flags.BoolVar(&a.ui.concise, "concise", false, "print no progress")
	flags.Func("target", "plan only `ADDRESS` and what it needs; may be repeated", appendTarget(&f.Targets))
	flags.Func("exclude", "plan all but `ADDRESS` and what needs it; may be repeated", appendTarget(&f.Excludes))
	flags.StringArrayVar(&f.targetFiles, "target-file", nil, "target the addresses in `FILE`, one a line")
	flags.StringArrayVar(&f.excludeFiles, "exclude-file", nil, "exclude the addresses in `FILE`, one a line")
}

// registerModes adds the flags of a command that is not tied to one mode.
func (f *planFlags) registerModes(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.destroy, "destroy", false, "plan to destroy everything")
	flags.BoolVar(&f.refreshOnly, "refresh-only", false, "plan only to record changes made outside plinth")
	flags.Func("replace", "replace the instance at `ADDRESS`; may be repeated", func(text string) error {
		at, err := addr.ParseInstance(text)
		if err == nil && at.Mode != addr.Managed {
			err = errors.New("only a managed resource can be replaced")
		}
		f.Replace = append(f.Replace, at)
		return err
	})
}

func (f *planFlags) registerRetry(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.RetryUnknown, "retry-unknown", false, "take creates whose outcome is unknown for never made, unless their objects are found")
}

func appendTarget(list *[]addr.Target) func(string) error {
	return func(text string) error {
		target, err := addr.ParseTarget(text)
		*list = append(*list, target)
		return err
	}
}

// appendTargetFiles reads an address from each line that is neither blank nor a comment.
func appendTargetFiles(env *sys.Env, list *[]addr.Target, flag string, paths []string) error {
	for _, path := range paths {
		text, err := textfile.Given.ReadIn(env, path)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", flag, err)
		}
		if fault := textfile.CheckLines(text); fault != nil {
			return fmt.Errorf("%s %s, %w", flag, path, fault)
		}
		for i, line := range strings.Split(string(text), "\n") {
			line = strings.TrimSpace(line)
			if line == "" || line[0] == '#' {
				continue
			}
			if err := appendTarget(list)(line); err != nil {
				return fmt.Errorf("%s %s, line %d: %w", flag, path, i+1, err)
			}
		}
	}
	return nil
}

const maxParallelism = 10_000

func registerParallelism(cmd *cobra.Command, into *int) {
	cmd.Flags().IntVar(into, "parallelism", plan.DefaultParallelism, "make up to `N` provider calls at once")
}

func checkParallelism(n int) error {
	if n < 1 || n > maxParallelism {
		return fmt.Errorf("-parallelism must be between 1 and %d", maxParallelism)
	}
	return nil
}

// check reads the files of addresses, and refuses flags that contradict each other.
func (f *planFlags) check(env *sys.Env) error {
	if err := cmp.Or(appendTargetFiles(env, &f.Targets, "-target-file", f.targetFiles),
		appendTargetFiles(env, &f.Excludes, "-exclude-file", f.excludeFiles)); err != nil {
		return err
	}
	f.SkipRefresh = !f.refresh
	if f.destroy {
		f.Mode = plan.Destroy
	} else if f.refreshOnly {
		f.Mode = plan.RefreshOnly
	}
	switch {
	case len(f.targetFiles) > 0 && len(f.Targets) == 0:
		return errors.New("-target-file lists no address, and without one the run would cover everything")
	case f.destroy && f.refreshOnly:
		return errors.New("-destroy and -refresh-only cannot be used together")
	case f.refreshOnly && !f.refresh:
		return errors.New("-refresh-only with -refresh=false would do nothing")
	case f.refreshOnly && f.RetryUnknown:
		return errors.New("-retry-unknown cannot be used with -refresh-only")
	case len(f.Replace) > 0 && f.Mode != plan.Normal:
		return errors.New("-replace cannot be used with -destroy or -refresh-only")
	case f.Base != "" && f.Mode != plan.Normal:
		return errors.New("-base cannot be used with -destroy or -refresh-only")
	case len(f.Targets) > 0 && len(f.Excludes) > 0:
		return errors.New("-target and -exclude cannot be used together")
	}
	return checkParallelism(f.Parallelism)
}

func (f *planFlags) registerBase(cmd *cobra.Command) {
	cmd.Flags().Func("base", "mark each change as due to this branch, to drift, or to the commit `GIT_REF`", func(ref string) error {
		f.Base = ref
		return checkRef(ref)
	})
}

func registerLocking(cmd *cobra.Command, f *stack.Locking) {
	cmd.Flags().BoolVar(&f.Lock, "lock", true, "with false, plan even while another run writes; a writer always locks")
	cmd.Flags().DurationVar(&f.Wait, "lock-timeout", 0, "wait up to `DURATION` for another run to finish")
}

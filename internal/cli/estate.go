package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
)

// allFlags choose several stacks.
type allFlags struct {
	all     bool
	changed string
}

const (
	onlyFlag        = "only"
	concurrencyFlag = "stack-parallelism"
)

// defaultConcurrency goes by memory, not processors: each stack has its own plugins, and a large one takes up to 450 MiB.
const defaultConcurrency = 4

func (f *allFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.all, "all", false, "work on every stack below this folder")
	flags.Func("changed", "with -all, work only on the stacks that the changes since `GIT_REF` reach", func(ref string) error {
		f.changed = ref
		return checkRef(ref)
	})
	flags.StringArray(onlyFlag, nil, "with -all, work only on the stacks with this `NAME` or pattern; may be repeated")
	flags.Int(concurrencyFlag, 0, "with -all, work on up to `N` stacks at once (default 4)")
}

// oneStackFlags name things in one stack, or write files there.
var oneStackFlags = []string{
	"target", "exclude", "target-file", "exclude-file", "replace", "generate-config-out", "write-moved", "state", "state-out", "backup",
}

// check refuses the flags that need -all without it, and with it those for one stack, to which a command may add its own.
func (f *allFlags) check(cmd *cobra.Command, refused ...string) error {
	flags := cmd.Flags()
	for _, name := range []string{"changed", onlyFlag, concurrencyFlag} {
		if !f.all && flags.Changed(name) {
			return fmt.Errorf("-%s needs -all", name)
		}
	}
	for _, name := range slices.Concat(oneStackFlags, refused) {
		if f.all && flags.Changed(name) {
			return fmt.Errorf("-%s is for one stack, so it cannot be used with -all. Run it in that stack's folder", name)
		}
	}
	if n, _ := flags.GetInt(concurrencyFlag); flags.Changed(concurrencyFlag) && (n < 1 || n > maxParallelism) {
		return fmt.Errorf("-%s must be between 1 and %d", concurrencyFlag, maxParallelism)
	}
	return nil
}

// checkRef keeps an empty variable in a script from turning a flag off, and git from taking a reference for an option.
func checkRef(ref string) error {
	if ref == "" || strings.HasPrefix(ref, "-") {
		return errors.New("it must name a branch, a tag or a commit")
	}
	return nil
}

// openEstate finds the stacks below the working directory. Main closes those that are opened.
func (a *app) openEstate() (*estate.Estate, error) {
	e, err := estate.Open(a.ctx, a.estateOptions())
	a.estate.Store(e)
	return e, err
}

func (a *app) estateOptions() estate.Options {
	concurrency, _ := a.cmd.Flags().GetInt(concurrencyFlag) // 0 for a command without the flag
	var only []string
	if flag := a.cmd.Flags().Lookup(onlyFlag); flag != nil {
		only = flag.Value.(pflag.SliceValue).GetSlice() // GetStringArray would lose an empty name, and so select every stack
	}
	return estate.Options{
		Options: a.stackOptions(), Concurrency: cmp.Or(concurrency, defaultConcurrency), ShowPlan: a.ui.view().PlannedAll,
		StackWaivers: a.stackWaivers, Only: only, Planning: a.showPlanning,
		StackUI: func(s *layout.Stack) stack.UI { return a.ui.of(s.Name).frontEnd() },
	}
}

// showPlanning gives a person who watches a sign of life, since refreshes print nothing. A log is better without it.
func (a *app) showPlanning(s *layout.Stack) {
	if u := a.ui.of(s.Name); isTerminal(u.err) && !u.streaming && !u.concise {
		_, _ = fmt.Fprintln(labelled{u, u.err}, "Planning...")
	}
}

func (u *ui) frontEnd() frontEnd { return frontEnd{u.view(), u} }

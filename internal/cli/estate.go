package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
)

// allFlags choose several stacks.
type allFlags struct {
	all     bool
	changed string
}

func (f *allFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.all, "all", false, "work on every stack below this folder")
}

// openEstate is a PLACEHOLDER: all stacks share one UI, so they run one at a time.
func (a *app) openEstate() (*estate.Estate, error) {
	opts := a.stackOptions()
	return estate.Open(a.ctx, estate.Options{
		Options: opts, StackUI: func(*layout.Stack) stack.UI { return opts.UI }, Concurrency: min(1, runtime.NumCPU()),
	})
}

// planAll is a PLACEHOLDER for `plan -all`.
func (a *app) planAll(f stack.PlanOptions, all allFlags) error {
	e, err := a.openEstate()
	if err != nil {
		return err
	}
	made, err := e.Plan(estate.PlanOptions{PlanOptions: f, Changed: all.changed})
	for _, s := range made.Stacks {
		if s.Plan != nil {
			a.ui.say("\nStack %s:", s.Name)
			_ = a.ui.view().Planned(s.Plan)
		}
	}
	return err
}

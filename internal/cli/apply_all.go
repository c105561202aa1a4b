package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/sys"
)

// checkSaved lets a joint plan's file stand for -all. The file has chosen its stacks.
func (f *allFlags) checkSaved(cmd *cobra.Command, env *sys.Env, args []string) error {
	if len(args) == 0 {
		return nil
	}
	f.all = f.all || joint.IsFile(env, args[0])
	for _, name := range []string{"changed", "only"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("a saved plan is applied as it is, so -%s cannot change it", name)
		}
	}
	return nil
}

// applyAll applies the stacks below the working directory, or the joint plan that args names, and says what came of each.
func (a *app) applyAll(operation string, opts estate.ApplyOptions, args []string) error {
	e, err := a.openEstate()
	if err != nil {
		return err
	}
	var outcome estate.Outcome
	switch {
	case a.merged != nil:
		outcome, err = a.applyMergedAll(e, operation, opts)
	case len(args) > 0:
		outcome, err = e.ApplySaved(args[0], opts)
	default:
		outcome, err = e.Apply(operation, opts)
	}
	if err == nil || len(outcome.Stacks) > 0 {
		a.ui.view().AppliedAll(outcome.Mode, a.stackResults(outcome))
	}
	return a.yieldToNewer(err)
}

func (a *app) stackResults(outcome estate.Outcome) []render.StackResult {
	results := make([]render.StackResult, len(outcome.Stacks))
	for i, s := range outcome.Stacks {
		own := a.ui.of(s.Name)
		results[i] = render.StackResult{
			Name: s.Name, End: render.StackEnd(s.Status), Done: s.Done, Changed: s.Status == estate.Applied,
			Outputs: own.outputs, Diagnostics: own.reported, Files: own.files,
		}
		if s.Status == estate.AlreadyApplied || s.Status == estate.Unchanged {
			results[i].End = render.StackApplied
		}
	}
	return results
}

package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/plan"
)

func (a *app) diffCommand() *cobra.Command {
	var detailed bool
	cmd := &cobra.Command{
		Use:     "diff OLD NEW",
		Short:   "Show how the changes of two saved plans differ",
		Example: "  plinth diff reviewed.plan next.plan",
		Args:    a.arguments(2, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			compare := a.comparePlans
			if joint.IsFile(a.env, args[0]) || joint.IsFile(a.env, args[1]) {
				compare = a.compareJointPlans
			}
			differ, err := compare(args)
			return cmp.Or(err, changesExit(differ && detailed))
		},
	}
	a.registerVariables(cmd)
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 2 if the plans differ")
	return cmd
}

func (a *app) comparePlans(paths []string) (differ bool, err error) {
	var plans [2]*plan.Plan
	for i, path := range paths {
		saved, err := a.readPlan(path)
		if err != nil {
			return false, err
		}
		if saved.Plan.Errored {
			return false, a.refuseFailedPlan(path)
		}
		plans[i] = saved.Plan
	}
	return render.Comparison(a.ui.out, plans[0], plans[1], a.ui.style(a.ui.out))
}

func (a *app) compareJointPlans(paths []string) (differ bool, err error) {
	var plans [2]*joint.Plan
	for i, path := range paths {
		plans[i], err = a.readJointPlan(path)
		if err != nil {
			return false, err
		}
		if plans[i].Errored() {
			return false, a.refuseFailedPlan(path)
		}
	}
	return render.JointComparison(a.ui.out, plans[0], plans[1], a.ui.style(a.ui.out))
}

func (a *app) refuseFailedPlan(path string) error {
	return a.ui.fail("Cannot compare a failed plan", "Planning failed part-way, so %s lacks some of its changes.", path)
}

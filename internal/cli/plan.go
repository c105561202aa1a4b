package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/plan"
)

func (a *app) planCommand() *cobra.Command {
	var f planFlags
	var out, generated string
	var detailed bool
	var failOn forbidden
	var format formatFlags
	var all allFlags
	cmd := &cobra.Command{
		Use:     "plan",
		Short:   "Show what applying the configuration would change",
		Example: "  plinth plan\n  plinth plan -var region=eu-west-1 -out=next.plan\n  plinth plan -all -changed=origin/main",
		Args:    a.arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmp.Or(all.check(cmd), f.check(a.env)); err != nil {
				return a.usageError(cmd, err)
			}
			if err := format.check(cmd, a.ui.streaming); err != nil {
				return a.usageError(cmd, err)
			}
			if all.all {
				made, err := a.planAllAs(format, estate.PlanOptions{PlanOptions: f.PlanOptions, Changed: all.changed, Out: out})
				if err != nil {
					return err
				}
				return cmp.Or(a.refuseForbidden(failOn.inJoint(made)), changesExit(detailed && made.HasChanges()))
			}
			made, err := a.planAs(format, f.PlanOptions, out, generated)
			if err != nil {
				return err
			}
			return cmp.Or(a.refuseForbidden(failOn.in(made, "")), changesExit(detailed && made.HasChanges()))
		},
	}
	a.registerVariables(cmd)
	a.registerPlanFlags(cmd, &f)
	f.registerModes(cmd)
	f.registerRetry(cmd)
	f.registerBase(cmd)
	failOn.register(cmd)
	a.registerRules(cmd)
	format.register(cmd)
	all.register(cmd)
	cmd.Flags().StringVar(&out, "out", "", "save the plan in `FILE`, for apply")
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 2 if there are changes")
	cmd.Flags().StringVar(&generated, "generate-config-out", "", "write the blocks that import targets lack to the new `FILE`")
	cmd.Flags().StringVar(&f.WriteMoved, "write-moved", "", "write the moved blocks that the plan suggests to the new `FILE`")
	return cmd
}

// changesExit answers -detailed-exitcode.
func changesExit(changes bool) error {
	if changes {
		return exitChanges
	}
	return nil
}

// exitForbidden answers -fail-on, and a rule that fails.
const exitForbidden exitCode = 3

// forbidden is the kinds of change that -fail-on named.
type forbidden []string

func (f *forbidden) register(cmd *cobra.Command) {
	known := strings.Join(slices.Sorted(maps.Keys(change.Kinds)), ", ")
	cmd.Flags().Func("fail-on", "exit with 3 if the plan has any of these `KINDS` of change: "+known, func(list string) error {
		for kind := range strings.SplitSeq(list, ",") {
			kind = strings.TrimSpace(kind)
			if change.Kinds[kind] == nil {
				return fmt.Errorf("%q is not one of %s", kind, known)
			}
			*f = append(*f, kind)
		}
		return nil
	})
}

// kindOf is "" if c is of no forbidden kind.
func (f forbidden) kindOf(c *plan.Change) string {
	if i := slices.IndexFunc(f, func(kind string) bool { return change.Kinds[kind](c) }); i >= 0 {
		return f[i]
	}
	return ""
}

// in has a line for each forbidden change of a plan, with prefix before its address.
func (f forbidden) in(made *plan.Plan, prefix string) []string {
	var found []string
	for _, c := range made.Changes {
		if kind := f.kindOf(c); kind != "" {
			found = append(found, fmt.Sprintf("%-7s %s", kind, render.InertLine(prefix+c.Addr.String())))
		}
	}
	// What a later round may do counts too, since an apply can go on to it unasked.
	outlook := change.NewOutlook(made.Config.Tree)
	for _, d := range made.Review().Deferrals {
		for _, c := range outlook.Possible(d) {
			if kind := f.kindOf(c); kind != "" {
				found = append(found, fmt.Sprintf("%-7s %s (possible in a later round)", kind, render.InertLine(prefix+d.Change.Addr.String())))
			}
		}
	}
	return found
}

func (f forbidden) inJoint(made *joint.Plan) []string {
	var found []string
	for _, s := range made.Stacks {
		found = append(found, f.in(s.Plan, joint.Address(s.Name, ""))...)
	}
	return found
}

func (a *app) refuseForbidden(found []string) error {
	if len(found) == 0 {
		return nil
	}
	_ = a.ui.fail("The plan has changes that -fail-on forbids", "These need a closer look:\n\n  %s", strings.Join(found, "\n  ")) // always a failure
	return exitForbidden
}

package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "explain PLAN ADDRESS",
		Short:   "Say why a saved plan changes an instance, a resource or a module",
		Example: "  plinth explain next.plan aws_instance.web",
		Args:    a.arguments(2, 2),
		RunE:    func(_ *cobra.Command, args []string) error { return a.explain(args[0], args[1]) },
	}
	a.registerVariables(cmd)
	return cmd
}

func (a *app) explain(path, address string) error {
	target, err := change.ParseDeferred(address)
	if err != nil {
		return a.invalidAddress(err)
	}
	saved, err := a.readPlan(path)
	if err != nil {
		return err
	}
	var changing, idle []*plan.Change
	for _, c := range saved.Plan.Changes {
		switch {
		case !target.Covers(c.Addr.Instance) && (!c.Moved() || !target.Covers(c.Stored.Addr.Instance)):
		case saved.Plan.InDigest(c) || c.Held != nil:
			changing = append(changing, c)
		default:
			idle = append(idle, c)
		}
	}
	deferred := slices.DeleteFunc(slices.Clone(saved.Plan.Review().Deferrals), func(d *change.Deferral) bool { return !d.Concerns(target) })
	if len(deferred) > 0 {
		return a.explainDeferred(saved.Plan, changing, deferred)
	}
	if len(changing) == 0 {
		changing = idle
	}
	if len(changing) == 0 {
		return a.ui.fail("No such object in the plan", "The plan has nothing at %s.%s", target,
			cmp.Or(stack.AddressesCovering(stack.PlannedAddresses(saved.Plan)).Suggest(target), " `plinth show PLAN` lists its changes."))
	}
	return render.Explain(a.ui.out, saved.Plan, changing, a.ui.style(a.ui.out))
}

func (a *app) explainDeferred(made *plan.Plan, changing []*plan.Change, deferred []*change.Deferral) error {
	out, style := a.ui.out, a.ui.style(a.ui.out)
	if err := render.Explain(out, made, changing, style); err != nil {
		return err
	}
	if len(changing) > 0 {
		_, _ = fmt.Fprintln(out) // the next write reports a failure
	}
	return render.ExplainDeferred(out, made, deferred, style)
}

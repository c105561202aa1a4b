package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "explain PLAN ADDRESS",
		Short:   "Say why a saved plan changes an instance, a resource or a module",
		Example: "  plinth explain next.plan aws_instance.web\n  plinth explain all.plan '[prod/app] aws_instance.web'",
		Args:    a.arguments(2, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			if _, _, named := joint.CutAddress(args[1]); named || joint.IsFile(a.env, args[0]) {
				return a.explainJoint(args[0], args[1])
			}
			return a.explain(args[0], args[1])
		},
	}
	a.registerVariables(cmd)
	return cmd
}

// subjects is what a plan has at an address.
type subjects struct {
	changing, idle []*plan.Change
	deferred       []*change.Deferral
}

func subjectsAt(made *plan.Plan, target addr.Target) subjects {
	var found subjects
	for _, c := range made.Changes {
		switch {
		case !target.Covers(c.Addr.Instance) && (!c.Moved() || !target.Covers(c.Stored.Addr.Instance)):
		case made.InDigest(c) || c.Held != nil:
			found.changing = append(found.changing, c)
		default:
			found.idle = append(found.idle, c)
		}
	}
	found.deferred = slices.DeleteFunc(slices.Clone(made.Review().Deferrals), func(d *change.Deferral) bool { return !d.Concerns(target) })
	return found
}

func (s subjects) isEmpty() bool { return len(s.changing)+len(s.idle)+len(s.deferred) == 0 }

func (a *app) explain(path, address string) error {
	target, err := change.ParseDeferred(address)
	if err != nil {
		return a.invalidAddress(err)
	}
	saved, err := a.readPlan(path)
	if err != nil {
		return err
	}
	found := subjectsAt(saved.Plan, target)
	if found.isEmpty() {
		return a.noSuchObject(target, stack.PlannedAddresses(saved.Plan))
	}
	return a.explainSubjects(saved.Plan, found)
}

// explainJoint takes an address with its stack, or a bare one that only one stack has.
func (a *app) explainJoint(path, address string) error {
	saved, err := a.readJointPlan(path)
	if err != nil {
		return err
	}
	candidates := slices.DeleteFunc(slices.Clone(saved.Stacks), func(s *joint.Stack) bool { return s.Plan == nil })
	if name, rest, named := joint.CutAddress(address); named {
		part, err := a.partOf(saved, name)
		if err != nil {
			return err
		}
		candidates, address = []*joint.Stack{part}, rest
	}
	target, err := change.ParseDeferred(address)
	if err != nil {
		return a.invalidAddress(err)
	}
	var holders []*joint.Stack
	var choices []string
	var known []addr.Object
	for _, s := range candidates {
		known = append(known, stack.PlannedAddresses(s.Plan)...)
		if !subjectsAt(s.Plan, target).isEmpty() {
			holders, choices = append(holders, s), append(choices, joint.Address(s.Name, address))
		}
	}
	const listed = 10
	switch {
	case len(holders) == 0:
		return a.noSuchObject(target, known)
	case len(holders) > 1:
		return a.ui.fail("Several stacks have this address", "%d stacks have %s. Put the name of one before it, as in:\n\n  %s",
			len(holders), target, strings.Join(choices[:min(len(choices), listed)], "\n  "))
	}
	if err := render.StackHeading(a.ui.out, holders[0].Name, a.ui.style(a.ui.out)); err != nil {
		return err
	}
	return a.explainSubjects(holders[0].Plan, subjectsAt(holders[0].Plan, target))
}

func (a *app) noSuchObject(target addr.Target, known []addr.Object) error {
	return a.ui.fail("No such object in the plan", "The plan has nothing at %s.%s", target,
		cmp.Or(stack.AddressesCovering(known).Suggest(target), " `plinth show PLAN` lists its changes."))
}

func (a *app) explainSubjects(made *plan.Plan, found subjects) error {
	out, style := a.ui.out, a.ui.style(a.ui.out)
	if len(found.changing)+len(found.deferred) == 0 {
		return render.Explain(out, made, found.idle, style)
	}
	if err := render.Explain(out, made, found.changing, style); err != nil || len(found.deferred) == 0 {
		return err
	}
	if len(found.changing) > 0 {
		_, _ = fmt.Fprintln(out) // the next write reports a failure
	}
	return render.ExplainDeferred(out, made, found.deferred, style)
}

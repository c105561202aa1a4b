package cli

import (
	"slices"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/render/jsonout"
	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// readJointPlan is readPlan for a file that joint.IsFile accepts.
func (a *app) readJointPlan(path string) (*joint.Plan, error) {
	saved, err := estate.ReadPlan(a.ctx, a.estateOptions(), path)
	if err != nil {
		return nil, err
	}
	for _, s := range saved.Stacks {
		if s.Plan != nil {
			a.ui.of(s.Name).quote(secrets.Quotable(s.Plan.Config.Files, s.Plan.Config.Tree.Modules()))
		}
	}
	return saved, nil
}

// partOf finds a stack that has a plan.
func (a *app) partOf(saved *joint.Plan, name string) (*joint.Stack, error) {
	var names []string
	for _, s := range saved.Stacks {
		switch {
		case s.Name != name:
			names = append(names, s.Name)
		case s.Plan == nil:
			return nil, a.ui.fail("The stack has no plan", "Planning failed in %q, or before it. `plinth show PLAN` says why.", name)
		default:
			return s, nil
		}
	}
	return nil, a.ui.fail("No such stack in the plan", "The plan has no stack %q.%s", name, diag.Suggest(name, slices.Values(names)))
}

func (a *app) showJointPlan(path string, f showFlags) error {
	saved, err := a.readJointPlan(path)
	switch {
	case err != nil:
		return err
	case f.stack != "":
		part, err := a.partOf(saved, f.stack)
		if err != nil {
			return err
		}
		return a.writePlanJSON(part.Plan, f.redact)
	case f.redact:
		return jsonout.RedactedJointPlan(a.ui.out, saved)
	case f.asJSON:
		return jsonout.JointPlan(a.ui.out, saved)
	case f.format.isDocument():
		return a.writeJointDocument(a.ui.out, f.format, saved, saved.Diagnostics)
	}
	style := a.ui.style(a.ui.out)
	for _, s := range saved.Stacks {
		if s.Failed() {
			stackView{textView{a.ui.of(s.Name)}}.diagnoseTo(a.ui.out, s.Diagnostics, a.ui.of(s.Name).files)
		}
	}
	if err := render.Diagnostics(a.ui.out, saved.Diagnostics, nil, style, false); err != nil {
		return err
	}
	return render.JointPlan(a.ui.out, saved, style)
}

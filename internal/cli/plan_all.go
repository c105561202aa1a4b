package cli

import (
	"cmp"

	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/estate/joint"
)

// planAllAs is planAs for the stacks below the working directory.
func (a *app) planAllAs(format formatFlags, f estate.PlanOptions) (*joint.Plan, error) {
	stdout := a.ui.reserveOutput(format)
	var made *joint.Plan
	e, err := a.openEstate()
	if err == nil {
		made, err = e.Plan(f)
	}
	switch {
	case a.ctx.Err() != nil:
		return made, err
	case format.isDocument():
		err = a.reportPlanning(err)
		return made, cmp.Or(a.writeJointDocument(stdout, format, made, a.ui.reported), err)
	case made == nil:
		return nil, err
	}
	if err := a.ui.view().PlannedAll(made); err != nil {
		return made, a.reportShowing(err)
	}
	if err == nil && f.Out != "" && made.HasChanges() && a.env.Get("TF_IN_AUTOMATION") == "" {
		a.ui.say("\nSaved the plan to: %s\n\nTo perform exactly these actions, run:\n    plinth apply %[1]q", f.Out)
	}
	return made, err
}

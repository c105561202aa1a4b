package cli

import (
	"cmp"

	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/stack"
)

func (a *app) planAll(f stack.PlanOptions, all allFlags) error {
	e, err := a.openEstate()
	if err != nil {
		return err
	}
	made, err := e.Plan(estate.PlanOptions{PlanOptions: f, Changed: all.changed})
	if made == nil || a.ctx.Err() != nil {
		return err
	}
	return cmp.Or(a.ui.view().PlannedAll(made), err)
}

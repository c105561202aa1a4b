package stack

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/stack/status"
	"github.com/plinth-iac/plinth/plan"
)

// UseInputs gives the variables what plinth.hcl says, for a command that makes no part of a joint plan.
func (s *Stack) UseInputs(feed *upstream.Feed, inputErrors hcl.Diagnostics) error {
	s.takeInputs(feed)
	return s.report(inputErrors)
}

// Status gives each object's conditions: as state has them or, with refresh, as its provider reads them now. It never writes.
func (s *Stack) Status(refresh bool, parallelism int) (none status.Report, err error) {
	if refresh {
		err = s.report(s.load(config.Options{}))
	}
	if err != nil {
		return none, err
	}
	snapshot, err := s.ReadState()
	if err != nil {
		return none, err
	}
	if !refresh {
		return status.OfState(snapshot), nil
	}
	made, _, diags := s.makePlan("", plan.Options{State: snapshot, Mode: plan.RefreshOnly, Survey: true, Parallelism: parallelism})
	if err := s.report(diags); err != nil {
		return none, err
	}
	return status.OfPlan(made), nil
}

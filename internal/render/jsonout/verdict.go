package jsonout

import (
	"slices"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
)

// applyable is Terraform's word for a plan that automation should go on to apply.
// Where only state would change, Terraform counts data sources, and no move in a refresh-only plan.
func applyable(p *plan.Plan) bool {
	if p.Errored || p.Rules.Failed() {
		return false
	}
	holdsData := func(c *plan.Change) bool { return c.Addr.Mode == addr.Data && (c.Stored != nil || c.Prior != nil) }
	switch p.Mode {
	case plan.RefreshOnly:
		return slices.ContainsFunc(p.Changes, holdsData) || withoutMoves(p).HasChanges()
	case plan.Destroy:
		return slices.ContainsFunc(p.Changes, holdsData) && !isNarrowed(p) || p.HasChanges()
	default:
		return p.HasChanges()
	}
}

// withoutMoves leaves out the objects of a refresh-only plan that have only moved.
func withoutMoves(p *plan.Plan) *plan.Plan {
	rest := *p
	rest.Changes = slices.DeleteFunc(slices.Clone(p.Changes), func(c *plan.Change) bool { return c.Moved() && !c.Drifted() })
	return &rest
}

// complete reports whether the plan covers all that the configuration asks for, so that the next one should be empty.
func complete(p *plan.Plan) bool {
	// An object in mode "observe" is never meant to change.
	heldBack := func(c *plan.Change) bool { return c.Held != nil && c.Held.Why != plan.HoldObserved }
	return !p.Errored && p.Complete() && !isNarrowed(p) && !slices.ContainsFunc(p.Changes, heldBack)
}

func isNarrowed(p *plan.Plan) bool { return len(p.Targets) > 0 || len(p.Excludes) > 0 }

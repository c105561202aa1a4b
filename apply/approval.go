package apply

import (
	"slices"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// tracksSteps reports whether a later run may have to take up what this one leaves.
func (a *applier) tracksSteps() bool { return a.Approval != nil && len(a.Approval.Changes) > 0 }

// noting adds a step to the batch that holds its result, so that no failure can part the two.
func (a *applier) noting(batch state.Batch, step review.Step, at addr.Object) state.Batch {
	if a.tracksSteps() {
		batch.Done = append(batch.Done, step.Of(a.Approval, at))
	}
	return batch
}

// beginning adds the approval to the first batch, with the creates of an earlier run whose objects have been found.
func (a *applier) beginning(batch state.Batch) state.Batch {
	batch.Approval = a.Approval
	for _, c := range a.plan.Changes {
		switch {
		case !c.Adopts() || !c.Import.Reclaims:
		case c.Prior.Tainted:
			batch = a.noting(batch, review.Tainted, c.Addr)
		case c.Action == plan.NoOp:
			batch = a.noting(batch, review.Written, c.Addr)
		}
	}
	return batch
}

// finishing leaves of the approval, after the last round, only what says that it has been used.
func (a *applier) finishing(batch state.Batch) state.Batch {
	if a.tracksSteps() && a.plan.Complete() && !slices.ContainsFunc(a.plan.Changes, change.GoesLast) {
		batch.Approval = new(a.Approval.Closed(true))
	}
	return batch
}

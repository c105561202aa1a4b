package stack

import (
	"crypto/rand"
	"slices"

	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// unreviewed stands for the digest of a joint apply that is held to no review. No review matches it, so it approves nothing.
const unreviewed = "unreviewed"

// markUnfinished gives an approval which says only that the apply has begun, or nil if there is nothing to say.
// Without it, -changed would take a stack that read its upstream's new outputs, and then failed, to be up to date.
func (a *Applying) markUnfinished() *state.Approval {
	last := a.snapshot.Approval
	marked := slices.Equal(last.Digests, []string{unreviewed})
	if a.reviews.required || a.made.Mode == plan.RefreshOnly || !a.made.HasChanges() && !marked {
		return nil
	}
	if marked {
		last.Digests = nil
	}
	after := last.Closed(false)
	if len(after.Applied)+len(after.Abandoned) == 0 && marked {
		after = state.Approval{} // the key was the mark's own
	}
	a.opts.Approval, a.afterMark = nil, &after
	during := after
	during.Digests = []string{unreviewed}
	if during.IsZero() {
		during.Key = []byte(rand.Text())
	}
	return &during
}

// unmark follows an apply that has succeeded.
func (a *Applying) unmark() error {
	if a.afterMark == nil {
		return nil
	}
	return a.s.report(stateError(a.s.session.Write(state.Batch{Approval: a.afterMark})))
}

package stack

import (
	"fmt"

	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// An apply that ends between two rounds has changed things. So it says what is done, what is left, and how to go on.

// failed follows an error that has been reported, or an interrupt.
func (r *rounds) failed(err error) error {
	why := "The next round could not be prepared."
	if r.s.ctx.Err() != nil {
		why = "The run was interrupted."
	}
	_ = r.sayStopped(why, r.runAgain()) // always a failure
	return err
}

// stop is for a round that was not approved.
func (r *rounds) stop(mismatches []review.Mismatch, why, advice string) error {
	r.s.outcome.Result, r.s.outcome.Mismatches = Stopped, mismatches
	return r.sayStopped(why, advice)
}

func (r *rounds) refusedByRule() error {
	_ = r.stop(nil, "The next round breaks a rule.", "To go on, mend the configuration or waive the rule, and plan again."+r.replaceAdvice()) // always a failure
	return ErrRuleFailed
}

// handOver stops at a round that goes beyond its review, and shows a plan that a new review can approve.
// The round's own plan would not do: it leaves out what earlier rounds settled, so no other run would have its digest.
func (r *rounds) handOver(mismatches []review.Mismatch, now *state.Snapshot) error {
	s := r.s
	why := "The next round goes beyond the reviewed plan:" + listed(mismatches)
	if r.joint != "" { // a new plan must wait until the other stacks have ended
		return r.stop(mismatches, why, "To go on, review a new plan of all the stacks, and apply that.")
	}
	s.say("\nThat goes beyond the reviewed plan. Planning all that remains, for a new review.")
	next := r.last.NextRound()
	whole, err := r.plan(plan.Options{
		Config: next.Config, Variables: next.Variables, Workspace: next.Workspace, Targets: next.Targets, Excludes: next.Excludes,
		SkipRefresh: next.SkipRefresh, RetryUnknown: next.RetryUnknown, Waivers: next.Waivers, Defer: true,
	}, now)
	if err == nil {
		err = s.ui.Planned(whole)
	}
	switch {
	case err != nil || whole.Rules.Failed():
		return r.stop(mismatches, why, "To go on, make a new plan and review it."+r.replaceAdvice())
	case r.consent == mergedPulls:
		return r.stop(mismatches, why, "To go on, review what remains in a new pull request. Its digest is now "+whole.Digest()+"."+r.replaceAdvice())
	}
	return r.stop(mismatches, why, "To go on, review the plan above. Then run this, with the options that made the first plan:\n\n"+
		"  plinth apply -expect="+whole.Digest()+r.replaceAdvice())
}

func (r *rounds) runAgain() string {
	if r.joint != "" {
		return "To go on, run the same command again."
	}
	if r.opts.Approval != nil && len(r.opts.Approval.Changes) > 0 { // so the run can be resumed
		return "To go on, run the command again, without any plan file."
	}
	return "To go on, plan and apply again." + r.replaceAdvice()
}

// replaceAdvice keeps the next run from repeating a replacement.
func (r *rounds) replaceAdvice() string {
	if len(r.last.NextRound().Replace) == 0 {
		return ""
	}
	return "\n\nLeave out -replace. State remembers any replacement that is still owed."
}

func (r *rounds) sayStopped(why, advice string) error {
	return r.s.fail(fmt.Sprintf("Apply stopped after round %d", r.count), "%s\n\nDone so far: %s\n\nLeft to do:%s\n\n%s",
		why, r.s.outcome.Done.Done(), listed(leftBy(r.last)), advice)
}

// leftover is a line for something that a round has left to the next.
type leftover string

func (l leftover) String() string { return string(l) }

func leftBy(made *plan.Plan) (left []leftover) {
	reviewed := made.Review()
	for _, d := range reviewed.Deferrals {
		left = append(left, leftover(d.Change.Addr.String()))
	}
	for _, c := range made.Changes {
		switch waits := change.NotesOf(c).DeleteDeferred; {
		case waits && c.Action.IsReplace():
			left = append(left, leftover("deleting the old object of "+c.Addr.String()))
		case waits:
			left = append(left, leftover("deleting "+c.Addr.String()))
		case owesReplacement(c):
			left = append(left, leftover("replacing "+c.Addr.String()+", which is still owed"))
		}
	}
	for _, name := range reviewed.DeferredOutputs {
		left = append(left, leftover("output."+name))
	}
	return left
}

func owesReplacement(c *plan.Change) bool {
	return change.NotesOf(c).Kept && c.Prior != nil && c.Prior.Care.OwesReplacement()
}

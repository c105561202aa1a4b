package stack

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// These are the steps that an apply takes as one part of a joint one. No plugin runs between two of them.

// partMark follows a joint digest and its mode in the state, and comes before the stack's own digest. From
// those a later run can put the joint digest together again, although the stacks no longer have their first plans.
const partMark = " part "

// Recorded gives the digest that this stack's plan had when an earlier run admitted it under a joint digest, or "".
func (a *Applying) Recorded(joint string) (own string, finished bool) {
	last, prefix := a.snapshot.Approval, joint+modeSuffixes[a.f.Mode]+partMark
	for i, entry := range slices.Concat(last.Applied, last.Digests) {
		if own, found := strings.CutPrefix(entry, prefix); found {
			return own, i < len(last.Applied)
		}
	}
	return "", false
}

// HoldTo holds the stack to its parts of joint reviews. With none it may change nothing.
func (a *Applying) HoldTo(parts []plan.Summary) (err error) {
	last := a.snapshot.Approval
	last.Digests, last.Applied, last.Abandoned = unmarked(last.Digests), unmarked(last.Applied), unmarked(last.Abandoned)
	a.reviews, err = a.compareReviews(parts, last)
	return err
}

func unmarked(entries []string) []string {
	digests := make([]string, len(entries))
	for i, entry := range entries {
		digests[i], _, _ = strings.Cut(entry, partMark)
	}
	return digests
}

// NeedsNoPlan is IsFinished, unless only a plan can show that the reviews were all that was merged.
func (a *Applying) NeedsNoPlan() bool { return a.reviews.needNoPlan() }

// IsFinished reports whether an earlier run has applied all of the stack's reviews.
func (a *Applying) IsFinished() bool { return a.reviews.finished }

// IsUnfinished reports whether an earlier run has admitted the stack's part, and not finished it.
func (a *Applying) IsUnfinished() bool { return a.reviews.unfinished != nil }

// Replan has PlanPart make a saved plan again, from the configuration, variables and waivers that it holds.
func (a *Applying) Replan(retryUnknown bool) {
	a.restartPlugins() // rules may have needed a schema
	was := a.made.NextRound()
	a.f.SkipRefresh, a.f.RetryUnknown = was.SkipRefresh, was.RetryUnknown || retryUnknown
	a.s.opts.Waivers = was.Waivers
	a.s.config = a.made.Config
	a.s.savedVariables = overlaid(was.Variables, a.opts.Variables)
}

// CheckFresh refuses a saved plan whose state has changed. One stack's apply finds that as it starts, but others may be applied before this one.
func (a *Applying) CheckFresh() error {
	if a.made.State != a.snapshot.Version {
		return a.s.fail("Saved plan is stale", "This stack's state has changed since the plan was made. Nothing was changed. Make a new plan.")
	}
	return a.s.checkContents(a.saved, a.snapshot)
}

// AdmitPart refuses a plan that goes beyond the stack's reviews. made is the stack's part of the plan with the digest joint.
// matched lists the reviews that the plans of all the stacks together are known to be.
func (a *Applying) AdmitPart(made *plan.Plan, joint string, matched []string) error {
	if part := a.s.part; part != nil {
		a.made, a.opts.Pool = made, part.found.Pool
	}
	a.restartPlugins()
	a.joint, a.reviews.matched, a.reviews.mark = joint, matched, partMark+a.made.Digest()
	listed := slices.ContainsFunc(a.reviews.summaries, func(part plan.Summary) bool { return len(part.Changes) > 0 })
	if a.reviews.required && a.made.Digest() == review.NoChangesDigest() && !listed && !a.IsUnfinished() {
		return nil // the stack is no part of what was reviewed
	}
	if err := a.admitPlan(); err != nil {
		return err
	}
	if a.opts.Approval == nil && a.reviews.finished {
		a.s.outcome.Result = AlreadyApplied
	}
	return nil
}

// Record makes the approval durable ahead of any change. A stack that a failure upstream
// keeps from starting could otherwise not show that its next plan, which knows more, was reviewed.
// If the stack follows another, even an apply that nobody reviewed leaves word that it has begun.
func (a *Applying) Record(follows bool) error {
	s, approval := a.s, a.opts.Approval
	s.describe(a.joint, approval)
	if approval == nil || len(approval.Changes) == 0 || s.outcome.Resumed {
		if !follows {
			return nil
		}
		if approval = a.markUnfinished(); approval == nil {
			return nil
		}
	}
	if err := s.session.Write(state.Batch{Approval: approval}); err != nil {
		return s.report(stateError(err))
	}
	if err := s.session.Flush(); err != nil {
		return s.fail("Cannot record the approved plan", "%s. Nothing was changed. To go on, run the same command again.", err)
	}
	rebased := *a.made // the lock has been held since it was checked
	rebased.State = s.session.Version()
	a.made = &rebased
	return nil
}

// FirstPass makes the deletes that must precede a change upstream.
func (a *Applying) FirstPass() error {
	if !slices.ContainsFunc(a.made.Changes, change.GoesFirst) {
		return nil
	}
	defer a.restartPlugins()
	a.opts.Pass = change.FirstPass
	if _, err := a.carryOut(a.made); err != nil {
		return err
	}
	now, err := a.s.session.Snapshot()
	if err != nil {
		return a.s.report(stateError(err))
	}
	a.keepSteps(now)
	a.opts.Pass = change.AfterFirstPass
	return nil
}

// SecondPass applies the plan and its rounds, with the real values of its inputs. Unless
// deletes wait for LastPass, it unlocks the state. Either way, other stacks can then read the outputs.
func (a *Applying) SecondPass(inputs map[string]cty.Value) (waits bool, err error) {
	a.opts.Variables = overlaid(a.opts.Variables, inputs)
	err = a.run(a.made)
	if err != nil || !slices.ContainsFunc(a.last.Changes, change.GoesLast) {
		return false, a.finish(a.made.Mode, err)
	}
	a.restartPlugins()
	if err := a.s.session.Flush(); err != nil {
		return false, a.s.fail("Failed to save state to the backend", "The stacks downstream need its outputs, but %s.", err)
	}
	return true, nil
}

// LastPass makes the deletes that waited for the stacks downstream, and unlocks the state.
func (a *Applying) LastPass() error {
	a.s.say("\nPlanning the deletes that waited for the stacks downstream.")
	later, err := a.next()
	if err == nil {
		err = a.run(later)
	}
	return a.finish(a.made.Mode, err)
}

package stack

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// reviews is what one apply is held to.
type reviews struct {
	// required is false for an apply that is held to none.
	required bool
	// unused are the digests, of those that were given, that no apply to this state has been held to.
	unused []string
	// summaries are those of the unused. That of -expect alone lists no change. With byChange, each approves its changes one by one.
	summaries []plan.Summary
	byChange  bool
	// unfinished, if not nil, is what an earlier run under these digests has left to do.
	unfinished *review.Approved
	// finished means that an earlier run has applied them all.
	finished bool
	// abandoned means that a run under one of them failed, and that another write to the state has followed.
	abandoned bool
	// matched are those that the plan is known to be a part of. Only a joint plan has any.
	matched []string
	// mark follows each digest in the state. Only a joint plan has one.
	mark string
}

// modeSuffixes follow a digest in the state, so that a destroy is never taken for an apply that has been made.
var modeSuffixes = map[plan.Mode]string{plan.Destroy: " destroy", plan.RefreshOnly: " refresh-only"}

// readReviews holds the apply to what its options name.
func (a *Applying) readReviews() (err error) {
	var summaries []plan.Summary
	switch f := a.f; {
	case f.Reviewed != nil:
		summaries, err = f.Reviewed()
	case f.ReviewedPlan != "":
		summaries, err = a.s.summaryOf(f.ReviewedPlan, f.Expect)
	case f.Expect != "":
		summaries = []plan.Summary{{Digest: f.Expect}}
	default:
		return nil
	}
	if err == nil {
		a.reviews, err = a.compareReviews(summaries, a.snapshot.Approval)
	}
	return err
}

// compareReviews sets reviews beside what the state, which is locked, has had applied.
func (a *Applying) compareReviews(summaries []plan.Summary, last state.Approval) (r reviews, err error) {
	s, mode := a.s, a.f.Mode
	r = reviews{required: true, byChange: a.f.Reviewed != nil}
	used := review.UsedDigests(last)
	var given []string
	for _, summary := range summaries {
		given = append(given, summary.Digest+modeSuffixes[mode])
		if !slices.Contains(used, summary.Digest) {
			r.unused, r.summaries = append(r.unused, summary.Digest), append(r.summaries, summary)
		}
	}
	r.abandoned = slices.ContainsFunc(given, func(digest string) bool { return slices.Contains(last.Abandoned, digest) })
	r.finished = len(given) > 0 && hasAll(last.Applied, given)
	if len(last.Digests) == 0 || !hasAll(given, last.Digests) {
		return r, nil
	}
	r.unfinished, err = review.ReadApproved(last)
	if err != nil {
		return r, s.fail("Cannot resume the reviewed plan", "The state's record of it cannot be read: %s. Nothing was changed. Review a new plan.", err)
	}
	return r, nil
}

func hasAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(text string) bool { return !slices.Contains(list, text) })
}

func (s *Stack) summaryOf(path, digest string) ([]plan.Summary, error) {
	saved, err := s.openPlan(path)
	if err != nil {
		return nil, err
	}
	summary := saved.Plan.Summary()
	if summary.Digest != digest {
		return nil, s.fail("The saved plan is not the reviewed one", "%s has the digest %s, and -expect gives %s. Nothing was changed.", path, summary.Digest, digest)
	}
	return []plan.Summary{summary}, nil
}

// needNoPlan is false for reviews of single changes. Those may be fewer than have been merged, which only a plan can show.
func (r reviews) needNoPlan() bool { return r.finished && !r.byChange }

// AlreadyAppliedText is what a run says whose result is AlreadyApplied.
const AlreadyAppliedText = "The reviewed plan has been applied already, so nothing was changed."

// sayAlreadyApplied ends a run that is a repeat of one that succeeded, with the same last lines.
func (s *Stack) sayAlreadyApplied(mode plan.Mode) error {
	if err := s.unlockState(); err != nil {
		return err
	}
	s.outcome.Result = AlreadyApplied
	s.ui.Say(AlreadyAppliedText)
	s.ui.Applied(mode, render.Counts{})
	return nil
}

func (a *Applying) admitPlan() (err error) {
	a.opts.Approval, err = a.s.admit(a.made, a.reviews, a.snapshot)
	return err
}

// admit refuses a plan that goes beyond its reviews. Otherwise it returns what is to replace the state's approval, if anything.
func (s *Stack) admit(made *plan.Plan, r reviews, now *state.Snapshot) (*state.Approval, error) {
	reviewed, last := made.Review(), now.Approval
	if !r.required {
		// After changes that nobody reviewed, the state is no longer where the unfinished apply left it.
		if len(last.Digests) > 0 && made.HasChanges() && made.Mode != plan.RefreshOnly {
			return new(last.Closed(false)), nil
		}
		return nil, nil
	}
	if r.unfinished != nil && len(r.unused) == 0 {
		mismatches := r.unfinished.Exceeding(reviewed, made.Secrets())
		if !r.byChange {
			mismatches = append(mismatches, r.unfinished.LeftOut(reviewed)...)
		}
		if len(mismatches) > 0 {
			return nil, s.refuse(mismatches, "An earlier run applied a part of it, and this plan is not what that left.", "Review a new plan, and apply that.")
		}
		s.outcome.Resumed = true
		s.say("\nAn earlier run left the reviewed plan unfinished. What is left of it is within what was reviewed.")
		return &last, nil
	}
	if err := s.checkReviews(made, r, now); err != nil {
		return nil, err
	}
	var digests []string
	for _, digest := range r.unused {
		if digest != review.NoChangesDigest() {
			digests = append(digests, digest+modeSuffixes[made.Mode]+r.mark)
		}
	}
	if r.unfinished != nil {
		digests, last.Digests = append(digests, last.Digests...), nil
	}
	if len(digests) == 0 {
		return nil, nil
	}
	return s.newApproval(made, digests, last, r.unfinished)
}

// beyondApproval lists what a later round would do that approving the plan shown did not allow. now is the state
// that the round was planned against. If that holds the run to a review, its record counts, since shown may be a resumed plan.
func beyondApproval(shown, later *plan.Plan, now *state.Snapshot) ([]review.Mismatch, error) {
	if len(now.Approval.Changes) == 0 {
		return shown.Review().Later(shown.Secrets()).Exceeding(later.Review(), later.Secrets()), nil
	}
	approved, err := review.ReadApproved(now.Approval)
	if err != nil {
		return nil, fmt.Errorf("the state's record of the reviewed plan cannot be read: %w", err)
	}
	return approved.Exceeding(later.Review(), later.Secrets()), nil
}

func (s *Stack) newApproval(made *plan.Plan, digests []string, last state.Approval, unfinished *review.Approved) (_ *state.Approval, err error) {
	approval := last.Closed(false)
	approval.Digests = digests
	if approval.Key == nil {
		approval.Key = []byte(rand.Text())
	}
	if made.Mode == plan.RefreshOnly { // which is one commit
		return new(approval.Closed(true)), nil
	}
	if unfinished != nil {
		approval.Changes, approval.Done, err = unfinished.Succeed(made.Review(), made.Secrets())
	} else {
		approval.Changes, err = made.Review().Record(approval.Key, made.Secrets())
	}
	if err != nil {
		return nil, s.fail("Cannot record the reviewed plan", "%s.", err)
	}
	return &approval, nil
}

// checkReviews holds a plan to the reviews that have not been used yet.
func (s *Stack) checkReviews(made *plan.Plan, r reviews, now *state.Snapshot) error {
	if slices.Contains(r.unused, made.Digest()) || slices.ContainsFunc(r.matched, func(digest string) bool { return slices.Contains(r.unused, digest) }) {
		return nil
	}
	// Which key there was at the review may have changed since. A digest that any of them gives says truly what it binds.
	planned, reviewed := []plan.Summary{made.Summary()}, made.Review()
	for _, key := range digestKeys(now) {
		reviewed.Key = key
		summary := reviewed.Digests(made.Secrets()).Summary()
		if slices.Contains(r.unused, summary.Digest) {
			return nil
		}
		planned = append(planned, summary)
	}
	const advice = "Review this plan, and apply that."
	switch {
	case r.byChange:
		mismatches := review.Unreviewed(r.summaries, planned)
		if r.unfinished != nil {
			mismatches = inBoth(r.unfinished.Exceeding(reviewed, made.Secrets()), mismatches)
		}
		if len(mismatches) == 0 {
			return nil
		}
		why := "It has changes that no reviewed plan has."
		if r.abandoned {
			why = "A review no longer counts: its apply failed, and another apply or tool has written the state since. These changes need a new one."
		}
		return s.refuse(mismatches, why, advice)
	case len(r.unused) == 0:
		return s.refuse(nil, "The expected digest has been used: for another kind of plan, or by a run that failed, and that another apply has followed.", advice)
	case len(r.summaries[0].Changes) > 0:
		mismatches := make([][]review.Mismatch, len(planned))
		for i := range planned {
			mismatches[i] = review.Mismatches(r.summaries[0], planned[i])
		}
		fewest := slices.MinFunc(mismatches, func(a, b []review.Mismatch) int { return len(a) - len(b) })
		return s.refuse(fewest, "Its digest is "+made.Digest()+".", advice)
	}
	digests := fmt.Sprintf("\n\n  expected %s\n  planned  %s", r.unused[0], made.Digest())
	if !made.HasChanges() {
		return s.refuse(nil, "This plan has no changes, and the expected one has not been applied to this state."+digests, "Check the digest and the workspace.")
	}
	return s.refuse(nil, "A digest alone cannot tell what differs."+digests, "To see that, also give the reviewed plan's file, with -reviewed-plan=FILE. Or review this plan, and apply that.")
}

// inBoth keeps the mismatches whose addresses the others have too.
func inBoth(mismatches, others []review.Mismatch) []review.Mismatch {
	addresses := map[string]bool{}
	for _, m := range others {
		addresses[m.Address] = true
	}
	return slices.DeleteFunc(mismatches, func(m review.Mismatch) bool { return !addresses[m.Address] })
}

// mostListed keeps the error readable below a large plan.
const mostListed = 50

func (s *Stack) refuse(mismatches []review.Mismatch, why, advice string) error {
	s.outcome.Result, s.outcome.Mismatches = Refused, mismatches
	return s.report(Refusal(mismatches, why, advice))
}

// Refusal is the error for a plan that goes beyond its review.
func Refusal(mismatches []review.Mismatch, why, advice string) hcl.Diagnostics {
	return diag.Error(nil, "The plan is not the one that was reviewed", "Nothing was changed. %s%s\n\n%s", why, listed(mismatches), advice)
}

// listed is a paragraph to follow a sentence, or "".
func listed[T fmt.Stringer](items []T) string {
	if len(items) == 0 {
		return ""
	}
	var list strings.Builder
	for _, item := range items[:min(len(items), mostListed)] {
		list.WriteString("\n  " + item.String())
	}
	if more := len(items) - mostListed; more > 0 {
		fmt.Fprintf(&list, "\n  and %d more", more)
	}
	return "\n" + list.String()
}

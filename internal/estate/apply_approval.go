package estate

import (
	"maps"
	"slices"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// A stack's state records its own digest beside the joint one, and is then held to that record. No stack is changed
// until all have theirs. So a stack without one still has the plan that was reviewed, or has changes that were not.

func (a *applying) isReviewed() bool { return len(a.reviews) > 0 || a.options.Reviewed != nil }

func (a *applying) readReviews() (err error) {
	switch f := a.options; {
	case f.Reviewed != nil:
		a.reviews, err = f.Reviewed()
	case f.Expect != "":
		a.reviews, err = a.expected()
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return a.hold()
}

// expected is the one review of -expect. It lists the changes only with -reviewed-plan.
func (a *applying) expected() ([]plan.Summary, error) {
	f := a.options
	if f.ReviewedPlan == "" {
		return []plan.Summary{{Digest: f.Expect}}, nil
	}
	saved, err := a.readPlan(f.ReviewedPlan)
	if err != nil {
		return nil, err
	}
	summary := saved.Summary()
	if summary.Digest != f.Expect {
		return nil, a.report(diag.Error(nil, "The saved plan is not the reviewed one",
			"%s has the digest %s, and -expect gives %s. Nothing was changed.", f.ReviewedPlan, summary.Digest, f.Expect))
	}
	return []plan.Summary{summary}, nil
}

// hold gives each stack the reviews that may concern it.
func (a *applying) hold() error {
	return a.eachPart(a.stacks, func(s *layout.Stack, p *part) error {
		var parts []plan.Summary
		for _, whole := range a.reviews {
			own, _ := p.Recorded(whole.Digest)
			if mine := joint.Part(whole, s.Name); len(mine.Changes) > 0 || len(whole.Changes) == 0 || own != "" {
				parts = append(parts, mine)
			}
		}
		return p.HoldTo(parts)
	})
}

// recorded gives the stacks that an earlier run admitted under a digest, and reports whether it finished them all.
func (a *applying) recorded(digest string) (digests joint.Digests, finished bool) {
	digests, finished = joint.Digests{}, true
	for s, p := range a.parts {
		if own, done := p.Recorded(digest); own != "" {
			digests[s.Name], finished = own, finished && done
		}
	}
	return digests, finished
}

// isFinished is false for reviews of single changes, as it is for one stack.
func (a *applying) isFinished() bool {
	if a.options.Reviewed != nil || len(a.reviews) == 0 {
		return false
	}
	digest := a.reviews[0].Digest
	digests, finished := a.recorded(digest)
	return finished && len(digests) > 0 && digests.Match(digest)
}

func (a *applying) noteFinished() {
	a.outcome.Digest = a.reviews[0].Digest
	for _, p := range a.parts {
		if p.NeedsNoPlan() {
			p.status = AlreadyApplied
		}
	}
}

// dropRepeats lets a run resume although a stack that it finished would change the same things again, as one with
// timestamp() always does. It reports whether it left any out. Those downstream must then be planned with their real outputs.
func (a *applying) dropRepeats(made *joint.Plan) (dropped bool) {
	if !slices.ContainsFunc(a.stacks, func(s *layout.Stack) bool { return a.parts[s].IsUnfinished() }) {
		return false
	}
	reviewed := map[string]bool{}
	for _, whole := range a.reviews {
		for _, c := range whole.Changes {
			reviewed[c.Address] = true
		}
	}
	repeats := map[string]bool{}
	for _, c := range made.Summary().Changes {
		name := joint.StackOf(c.Address)
		soFar, seen := repeats[name]
		repeats[name] = reviewed[c.Address] && (soFar || !seen)
	}
	for _, s := range a.stacks {
		if p := a.parts[s]; p.IsFinished() && repeats[s.Name] {
			p.status, dropped = AlreadyApplied, true
			_ = a.report(diag.Warning(nil, "A finished stack has changes again",
				"An earlier run applied what was reviewed of stack %s. Its plan would change some of the same things again. That is left for a new review.", s.Name))
		}
	}
	return dropped
}

// admit refuses a plan that goes beyond its reviews in any stack.
func (a *applying) admit(made *joint.Plan) error {
	var matched []string
	for _, whole := range a.reviews {
		digests := made.Digests()
		recorded, _ := a.recorded(whole.Digest)
		maps.Copy(digests, recorded)
		if digests.Match(whole.Digest) {
			matched = append(matched, whole.Digest)
		}
	}
	if a.options.Reviewed == nil && len(matched) < len(a.reviews) {
		recorded, _ := a.recorded(a.reviews[0].Digest)
		return a.refuse(made, a.reviews[0], recorded)
	}
	a.outcome.Digest = made.Digest()
	if len(matched) > 0 {
		a.outcome.Digest = matched[0]
	}
	return a.eachPart(a.busy(), func(_ *layout.Stack, p *part) error { return p.AdmitPart(p.made, a.outcome.Digest, matched) })
}

// refuse says what it can of how a plan differs from the expected one.
func (a *applying) refuse(made *joint.Plan, expected plan.Summary, recorded joint.Digests) error {
	why := "Its digest is " + made.Digest() + ", and " + expected.Digest + " was expected."
	complete := len(recorded) > 0 && recorded.Match(expected.Digest)
	switch {
	case complete:
		why = "An earlier run began the reviewed plan, and other stacks have changes now."
	case len(expected.Changes) == 0:
		why += " To see what differs, give the reviewed plan's file with -reviewed-plan."
	}
	a.outcome.Result = stack.Refused
	if complete || len(expected.Changes) > 0 {
		a.outcome.Mismatches = slices.DeleteFunc(review.Mismatches(expected, made.Summary()), func(m review.Mismatch) bool {
			return recorded[joint.StackOf(m.Address)] != "" // its plan is what is left, so differs anyway
		})
	}
	return a.report(stack.Refusal(a.outcome.Mismatches, why, "Review this plan, and apply that."))
}

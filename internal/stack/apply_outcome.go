package stack

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/review"
)

// Result is how an apply ended.
type Result uint8

// The results. Only Failed and Stopped can leave a plan half applied.
const (
	Failed Result = iota
	Applied
	// AlreadyApplied means that an earlier run finished the expected plan, and this one changed nothing.
	AlreadyApplied
	// Refused means that the plan is not within the reviewed one, and nothing was changed.
	Refused
	// Stopped means that some rounds were applied, and that the next one was not approved or broke a rule.
	Stopped
)

// Outcome is what came of an apply. It holds no secret, so it may be posted.
type Outcome struct {
	Result Result
	// Resumed means that the run took up what an earlier one had left of the expected plan.
	Resumed bool
	// Done counts the changes of all this run's rounds, also if it failed.
	Done render.Counts
	// Cause is the first error of a run that Failed. It is nil if the run was cancelled.
	Cause *hcl.Diagnostic
	// Mismatches say why a run was Refused or Stopped. There are none if only the reviewed digest was known.
	Mismatches []review.Mismatch
}

// Outcome tells how Apply or ApplySaved ended.
func (s *Stack) Outcome() Outcome {
	outcome := s.outcome
	if outcome.Result == Failed && s.firstError != nil {
		outcome.Cause = s.opts.Secrets.Set().Diagnostics(hcl.Diagnostics{s.firstError})[0]
	}
	return outcome
}

package render

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// How the planning of one stack ended.
const (
	statusFailed     = "failed"
	statusNotReached = "not reached"
	statusBlocked    = "blocked by a rule"
	statusChanges    = "changes"
	statusNoChanges  = "no changes"
)

// PlanStatus says how the planning of one stack ended.
func PlanStatus(s *joint.Stack) string {
	switch {
	case s.Plan == nil && !s.Diagnostics.HasErrors():
		return statusNotReached
	case s.Failed():
		return statusFailed
	case s.Plan.Rules.Failed():
		return statusBlocked
	case s.Plan.HasChanges():
		return statusChanges
	default:
		return statusNoChanges
	}
}

func statusCounts(p *joint.Plan) map[string]int {
	counts := map[string]int{}
	for _, s := range p.Stacks {
		counts[PlanStatus(s)]++
	}
	return counts
}

// removedStacks counts those that have gone from the configuration, and whose objects may still exist.
func removedStacks(p *joint.Plan) int {
	n := 0
	for _, d := range p.Diagnostics {
		if d.Summary == joint.RemovedSummary {
			n++
		}
	}
	return n
}

// plansOf leaves out the stacks that have none.
func plansOf(p *joint.Plan) []*plan.Plan {
	var plans []*plan.Plan
	for _, s := range p.Stacks {
		if s.Plan != nil {
			plans = append(plans, s.Plan)
		}
	}
	return plans
}

// JointSecrets are those of all the stacks. One stack's may reach another unmarked, through its state.
func JointSecrets(p *joint.Plan) *secrets.Set {
	var sets []*secrets.Set
	for _, made := range plansOf(p) {
		sets = append(sets, made.Secrets())
	}
	return secrets.Union(sets...)
}

// JointCount adds up what applying p would do.
func JointCount(p *joint.Plan) Counts { return Count(plansOf(p)...) }

// JointSummary is Summary for all the stacks.
func JointSummary(p *joint.Plan) string { return Summary(plansOf(p)...) }

// StackEnd is how the apply of one stack ended.
type StackEnd string

// The usual ends. Any other is shown in its own words, as one that needs attention.
const (
	StackApplied    StackEnd = "applied"
	StackFailed     StackEnd = statusFailed
	StackNotReached StackEnd = statusNotReached
)

// StackResult is one stack's part of an apply.
type StackResult struct {
	Name string
	End  StackEnd
	// Done counts this run's changes.
	Done Counts
	// Changed means that this run applied a plan that had changes, if only to the state.
	Changed bool
	// Outputs are those of a stack that is done. No comment repeats them.
	Outputs map[string]state.Output
	// Diagnostics are the stack's, and Files the source that they quote. Only a comment repeats them.
	Diagnostics hcl.Diagnostics
	Files       map[string]*hcl.File
}

func (r StackResult) isIdle() bool { return r.End == StackApplied && r.Done == Counts{} && !r.Changed }

func (r StackResult) isAlarming() bool { return r.End != StackApplied && r.End != StackNotReached }

// JointDone adds up the changes of an apply, and reports whether it finished in every stack.
func JointDone(results []StackResult) (done Counts, complete bool) {
	for _, r := range results {
		done = done.Plus(r.Done)
	}
	return done, !slices.ContainsFunc(results, func(r StackResult) bool { return r.End != StackApplied })
}

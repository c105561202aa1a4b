package estate

import (
	"cmp"
	"errors"
	"slices"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// Outcome is what came of an apply. It holds no secret, so it may be posted.
type Outcome struct {
	// Outcome is that of the whole. Done counts all stacks, and each mismatch has the address that joint.Address gives.
	stack.Outcome
	// Mode is the plan's.
	Mode plan.Mode
	// Digest is the joint digest. It is "" if the run ended before it had one.
	Digest string
	// Stacks is in the layout's order. It is empty if the run failed before it could change anything.
	Stacks []StackOutcome
}

// StackOutcome is one stack's part of an Outcome.
type StackOutcome struct {
	Name   string
	Status Status
	stack.Outcome
}

// Status is how far one stack has got, in the words of the closing summary.
type Status string

// The statuses. Only the first three mean that nothing is left to do.
const (
	Applied        Status = "applied"
	AlreadyApplied Status = "applied by an earlier run"
	Unchanged      Status = "no changes"
	Failed         Status = "failed"
	// Stopped means that a later round was not approved, or broke a rule.
	Stopped    Status = "stopped between rounds"
	NotReached Status = "not reached"
	// Waiting means that all is done but the deletes that wait for a stack downstream.
	Waiting Status = "applied, but for deletes that wait"
)

// end unlocks every stack, and gathers what came of them.
func (a *applying) end(failure error) (Outcome, error) {
	failure = cmp.Or(failure, a.Close())
	if errors.Is(failure, errNotReached) { // and nothing else failed
		failure = a.report(diag.Error(nil, "Apply interrupted", "Some stacks were not reached. To go on, run the same command again."))
	}
	whole := &a.outcome
	var results []stack.Result
	for _, s := range a.stacks {
		p := a.parts[s]
		if p.opened == nil {
			continue
		}
		own := p.opened.Outcome()
		results = append(results, own.Result)
		whole.add(s.Name, own)
		if p.status != "" && (a.executed || failure == nil) {
			whole.Stacks = append(whole.Stacks, StackOutcome{s.Name, p.status, own})
		}
	}
	has := func(status Status) bool {
		return slices.ContainsFunc(whole.Stacks, func(s StackOutcome) bool { return s.Status == status })
	}
	switch {
	case failure == nil && has(AlreadyApplied) && !has(Applied) && !whole.Resumed:
		whole.Result = stack.AlreadyApplied
		a.opts.UI.Say(stack.AlreadyAppliedText)
	case failure == nil:
		whole.Result = stack.Applied
	case slices.Contains(results, stack.Refused):
		whole.Result = stack.Refused
	case has(Stopped) && !has(Failed):
		whole.Result = stack.Stopped
	}
	return *whole, failure
}

func (o *Outcome) add(name string, own stack.Outcome) {
	o.Resumed = o.Resumed || own.Resumed
	o.Done = o.Done.Plus(own.Done)
	o.Cause = cmp.Or(o.Cause, own.Cause)
	for _, m := range own.Mismatches {
		m.Address = joint.Address(name, m.Address)
		o.Mismatches = append(o.Mismatches, m)
	}
}

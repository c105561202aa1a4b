package estate

import (
	"github.com/plinth-iac/plinth/internal/stack"
)

// Outcome is what came of an apply. It holds no secret, so it may be posted.
type Outcome struct {
	// Outcome is that of the whole. Done counts all stacks, and each mismatch has the address that joint.Address gives.
	stack.Outcome
	// Digest is the joint digest. It is "" if the run ended before it had one.
	Digest string
	// Stacks is in the order of applying. It is empty if the run ended before it could change anything.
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

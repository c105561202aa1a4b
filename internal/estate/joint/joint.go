// Package joint holds the plans of several stacks as one: for one review, one digest and one file.
//
// Each stack's plan is an ordinary one. It was made with the planned outputs of the stacks upstream of it,
// so it may be applied only after those have been.
package joint

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/plan"
)

// Plan is the plans of the stacks that one run selected.
type Plan struct {
	Mode plan.Mode
	// Stacks has each after all that are upstream of it.
	Stacks []*Stack
	// Diagnostics are those that concern no one stack.
	Diagnostics hcl.Diagnostics
}

// Stack is one stack's part of a Plan.
type Stack struct {
	Name string
	// Dir is its folder, with slashes, from where the run started. Paths in its plan start there.
	Dir string
	// Upstream names the stacks whose outputs it reads, or that it was told to follow. Some may not be in the plan.
	Upstream []string
	// Saved.Plan is nil if planning failed early, or did not start because a stack upstream failed.
	plan.Saved
	// File is Saved as a plan file holds it, encrypted as the stack's settings say. Only a plan that is saved has it.
	File []byte
	// Diagnostics are those of planning it.
	Diagnostics hcl.Diagnostics
}

// Failed reports whether the stack has no plan that could be applied.
func (s *Stack) Failed() bool { return s.Plan == nil || s.Plan.Errored }

// HasChanges reports whether any stack's plan has.
func (p *Plan) HasChanges() bool {
	return slices.ContainsFunc(p.Stacks, func(s *Stack) bool { return s.Plan != nil && s.Plan.HasChanges() })
}

// Errored reports whether planning failed anywhere. Such a plan cannot be applied.
func (p *Plan) Errored() bool {
	return p.Diagnostics.HasErrors() || slices.ContainsFunc(p.Stacks, (*Stack).Failed)
}

package estate

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/stack/status"
)

// Validation is what checking one stack found. Nothing of it has been shown.
type Validation struct {
	Stack       *layout.Stack
	Diagnostics hcl.Diagnostics
}

// Validate checks the stacks that the change itself reaches, since validation reads no outputs.
func (e *Estate) Validate(sel *Selection) []Validation {
	stacks := slices.DeleteFunc(slices.Clone(sel.Stacks), func(s *layout.Stack) bool { return !sel.Reached(s) })
	found := make([]Validation, len(stacks))
	results := e.eachOpened(stacks, func(s *layout.Stack, opened *stack.Stack) error {
		found[slices.Index(stacks, s)].Diagnostics = opened.Validate()
		return nil
	})
	for i, s := range stacks {
		found[i].Stack = s
		if results[s] != nil {
			found[i].Diagnostics = diag.Error(nil, "Stack not validated", "Its settings could not be read, or the run was interrupted.")
		}
	}
	return found
}

// Health is the conditions of one stack's objects. Report is nil if they could not be read.
type Health struct {
	Stack  *layout.Stack
	Report *status.Report
}

// Status reports on every selected stack, even if it fails for some.
func (e *Estate) Status(sel *Selection, refresh bool, parallelism int) (found []Health, err error) {
	found = make([]Health, len(sel.Stacks))
	stored := e.newPlanning(PlanOptions{}, nil) // with no plan, it gives the outputs in state
	results := e.eachOpened(sel.Stacks, func(s *layout.Stack, opened *stack.Stack) error {
		if refresh {
			if err := opened.UseInputs(stored.feed(s)); err != nil {
				return err
			}
		}
		report, err := opened.Status(refresh, parallelism)
		if err == nil {
			found[slices.Index(sel.Stacks, s)].Report = &report
		}
		return err
	})
	for i, s := range sel.Stacks {
		found[i].Stack, err = s, cmp.Or(err, results[s])
	}
	return found, err
}

// eachOpened runs do on stacks in any order, and keeps each open only for that long.
func (e *Estate) eachOpened(stacks []*layout.Stack, do func(*layout.Stack, *stack.Stack) error) map[*layout.Stack]error {
	return e.each(stacks, anyOrder, func(s *layout.Stack) error {
		opened, err := e.open(e.stackOptions(s))
		if err != nil {
			return err
		}
		return cmp.Or(do(s, opened), opened.Close())
	})
}

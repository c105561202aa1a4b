package estate

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/state"
)

// PlanOptions are what the user asks of a joint plan.
type PlanOptions struct {
	stack.PlanOptions
	// Changed, if not "", is the git reference of -changed.
	Changed string
	// Out, if not "", is the file in which the plan is saved.
	Out string

	// before, if set, may adjust a stack's options just before it is planned, or return errSkip. It may be called concurrently.
	before func(*layout.Stack, *stack.PlanOptions) error
}

// errSkip leaves a stack out of the joint plan. Those downstream then read its state.
var errSkip = errors.New("it is skipped")

// planning is a joint plan that is being made. A stack reads the results of those upstream of it, which are finished.
type planning struct {
	*Estate
	options PlanOptions
	held    map[*layout.Stack]*stack.Stack
	// base is nil without -base.
	base    *base
	results map[*layout.Stack]*planned
	stored  map[*layout.Stack]func() (*upstream.Stack, error)
}

// planned is what has come of one stack. Only its own task writes it.
type planned struct {
	// part is nil if the stack is skipped.
	part *joint.Stack
	// outputs and baseOutputs are nil unless they take the place of those in state.
	outputs, baseOutputs *upstream.Stack
	// refused means that a rule refuses the plan.
	refused bool
	// cipher is set only for a plan that is to be saved.
	cipher    state.Cipher
	cipherErr error
}

// Plan plans each stack with the planned outputs of those upstream of it. Beside an error it may return an errored plan.
func (e *Estate) Plan(f PlanOptions) (*joint.Plan, error) { return e.planAll(f, nil) }

// planAll is the one loop that plans. If held is not nil it plans only those stacks, which the caller has opened, and leaves them open.
func (e *Estate) planAll(f PlanOptions, held map[*layout.Stack]*stack.Stack) (*joint.Plan, error) {
	if err := e.report(slices.Concat(e.checkOptions(f.PlanOptions), checkDestroyed(f.Mode, f.Changed), stack.CheckOut(f.Out))); err != nil {
		return nil, err
	}
	if _, err := e.Select(f.Changed); err != nil {
		return nil, err
	}
	p := e.newPlanning(f, held)
	if f.Base != "" {
		var diags hcl.Diagnostics
		p.base, diags = e.openBase(f.Base)
		if err := e.report(diags); err != nil {
			return nil, err
		}
		defer p.base.commit.Close()
	}
	var stacks []*layout.Stack
	for _, s := range e.selection.Stacks {
		if held == nil || held[s] != nil {
			stacks = append(stacks, s)
			p.results[s].part = newPart(s)
		}
	}
	made, err := p.join(stacks, e.each(stacks, upstreamFirst, p.planStack))
	return made, cmp.Or(p.save(made), err)
}

func (e *Estate) newPlanning(f PlanOptions, held map[*layout.Stack]*stack.Stack) *planning {
	p := &planning{Estate: e, options: f, held: held, results: map[*layout.Stack]*planned{}, stored: map[*layout.Stack]func() (*upstream.Stack, error){}}
	for _, s := range e.Layout.Stacks {
		p.results[s] = &planned{}
		p.stored[s] = sync.OnceValues(func() (*upstream.Stack, error) { return e.storedOutputs(s) })
	}
	return p
}

func newPart(s *layout.Stack) *joint.Stack {
	part := &joint.Stack{Name: s.Name, Dir: s.Dir}
	for _, edge := range s.Upstream {
		part.Upstream = append(part.Upstream, edge.From.Name)
	}
	part.Upstream = slices.Compact(part.Upstream)
	return part
}

// planStack fails only if those downstream cannot be planned.
func (p *planning) planStack(s *layout.Stack) error {
	result := p.results[s]
	if !p.needed(s) {
		result.part = nil
		return nil
	}
	f := stack.PartOptions{PlanOptions: p.options.PlanOptions}
	if p.options.before != nil {
		switch err := p.options.before(s, &f.PlanOptions); {
		case errors.Is(err, errSkip):
			result.part = nil
			return nil
		case err != nil:
			return err
		}
	}
	if p.opts.Planning != nil {
		p.opts.Planning(s)
	}
	f.Feed, f.InputErrors = p.feed(s)
	if p.base != nil {
		f.BaseCommit, f.Feed.Base = p.base.commit, p.baseFeed(s)
	}
	opened, err := p.openToPlan(s)
	if err != nil {
		return err
	}
	part, err := opened.PlanPart(f)
	result.part.Saved, result.part.Diagnostics = part.Saved, part.Diagnostics
	if errors.Is(err, stack.ErrRuleFailed) { // the plan is whole, and a reviewer wants to see what follows from it
		result.refused, err = true, nil
	}
	if p.options.Out != "" && part.Plan != nil {
		result.cipher, result.cipherErr = opened.PlanCipher()
	}
	if p.held == nil {
		err = cmp.Or(err, opened.Close())
	}
	if err == nil {
		result.outputs, result.baseOutputs = plannedOutputs(part.Plan, f.Feed)
	}
	return err
}

func (p *planning) openToPlan(s *layout.Stack) (*stack.Stack, error) {
	if p.held != nil {
		return p.held[s], nil
	}
	opts := p.stackOptions(s)
	heard := &diag.Collector{}
	opts.UI = recordingUI{opts.UI, heard}
	opened, err := p.open(opts)
	if err != nil {
		p.results[s].part.Diagnostics = heard.Sorted()
	}
	return opened, err
}

// recordingUI keeps the diagnostics that it shows.
type recordingUI struct {
	stack.UI
	heard *diag.Collector
}

func (r recordingUI) Diagnostics(diags hcl.Diagnostics) {
	r.heard.Add(diags)
	r.UI.Diagnostics(diags)
}

// join makes one plan of the parts. A failure to plan outranks a rule's refusal.
func (p *planning) join(stacks []*layout.Stack, errs map[*layout.Stack]error) (*joint.Plan, error) {
	made := &joint.Plan{Mode: p.options.Mode}
	var failure, refusal error
	unreached := false
	for _, s := range stacks {
		result, err := p.results[s], errs[s]
		if errors.Is(err, errNotReached) { // its part has neither a plan nor an error, which says so
			unreached, err = true, nil
		}
		if result.part != nil {
			made.Stacks = append(made.Stacks, result.part)
		}
		if result.refused {
			refusal = stack.ErrRuleFailed
		}
		failure = cmp.Or(failure, err)
	}
	if unreached && failure == nil {
		failure = p.report(diag.Error(nil, "Operation cancelled", "Planning was interrupted before it reached every stack. Nothing was changed."))
	}
	diags := p.orderDeletes(made)
	if failure == nil {
		diags = append(diags, p.checkReaders(made)...)
	}
	made.Diagnostics = slices.Concat(p.selection.Diagnostics, diags)
	return made, cmp.Or(failure, p.report(diags), refusal)
}

// ancestors lists the stacks that one follows, directly or not, the nearest first.
func ancestors(s *layout.Stack) []*layout.Stack {
	found, seen := []*layout.Stack{s}, map[*layout.Stack]bool{}
	for i := 0; i < len(found); i++ {
		for _, edge := range found[i].Upstream {
			if !seen[edge.From] {
				seen[edge.From] = true
				found = append(found, edge.From)
			}
		}
	}
	return found[1:]
}

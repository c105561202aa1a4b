// Package holds finds the objects that one stack deletes while another still uses them, and gives those deletes a safe order.
//
// State records no dependency between stacks. So an object is taken to hold another if it has one of the
// values that name it. The cost is linear in the plans' values. No message holds a value.
package holds

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/plan"
)

// Order gives the deletes of a joint plan their turns, and fails where no order is safe.
// To the Upstream of a stack it adds those whose objects it holds, but whose outputs it no longer reads.
func Order(l *layout.Layout, made *joint.Plan) hcl.Diagnostics {
	if made.Mode != plan.Normal { // a destroy goes in reverse anyway
		return nil
	}
	stacks := stacksOf(l, made)
	diags := checkWithdrawnOutputs(stacks)
	if !slices.ContainsFunc(stacks, func(s *stack) bool { return s.deletes }) {
		return diags
	}
	successors, retaken := map[*plan.Change]*plan.Change{}, map[*plan.Change]bool{}
	for _, t := range made.Transfers() {
		successors[t.Deleted], retaken[t.Deleted] = t.Created, t.Named
	}
	names := indexNames(stacks, successors)
	for _, s := range stacks {
		names.findHolders(s)
	}
	diags = append(diags, checkShared(stacks)...)
	for _, s := range stacks {
		diags = append(diags, names.checkUnplanned(s)...)
		diags = append(diags, s.takeTurns(retaken)...)
	}
	return diags
}

// ExportsDeleted reports whether a plan may delete an object that a stack downstream could know of.
// Any plain delete counts: it may be one that a failed run left waiting, after it had changed the outputs.
func ExportsDeleted(p *plan.Plan) bool {
	if slices.ContainsFunc(p.Changes, func(c *plan.Change) bool { return c.Action == plan.Delete }) {
		return true
	}
	if !slices.ContainsFunc(p.Changes, mayBeDeleted) {
		return false
	}
	return slices.ContainsFunc(indexNames([]*stack{{plan: p}}, nil).all, func(n *name) bool { return n.output != "" && n.mayGo() })
}

// stack is one of the layout's, with what is found out about it.
type stack struct {
	*layout.Stack
	// part is nil if the stack was not selected, and plan if it has none that could be applied.
	part *joint.Stack
	plan *plan.Plan
	// deletes means that the run may delete one of its objects.
	deletes bool
	// upstream has one entry for each of the layout's edges, and then those that it no longer reads.
	upstream []*stack
	// ancestors is filled when it is first needed, and only follows the layout's edges.
	ancestors map[*stack]bool

	// held lists the names of its objects that other stacks hold.
	held []*name
	// first says why stacks upstream need these deletes to go first.
	first   map[*plan.Change]string
	ordered bool
	// unreachable is filled by awaitsProvider.
	unreachable map[addr.Object]bool
}

func stacksOf(l *layout.Layout, made *joint.Plan) []*stack {
	byName := map[string]*stack{}
	stacks := make([]*stack, len(l.Stacks))
	for i, found := range l.Stacks {
		s := &stack{Stack: found, first: map[*plan.Change]string{}}
		for _, edge := range found.Upstream {
			s.upstream = append(s.upstream, byName[edge.From.Name])
		}
		stacks[i], byName[s.Name] = s, s
	}
	for _, part := range made.Stacks {
		s := byName[part.Name]
		s.part = part
		if !part.Failed() {
			s.plan, s.deletes = part.Plan, slices.ContainsFunc(part.Plan.Changes, mayBeDeleted)
		}
	}
	return stacks
}

// objects lists the changes of the managed objects that exist.
func (s *stack) objects() []*plan.Change {
	if s.plan == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.plan.Changes), func(c *plan.Change) bool { return c.Addr.Mode != addr.Managed || c.Prior == nil })
}

// mayBeDeleted is also true of a deferred object, which a later round may delete.
func mayBeDeleted(c *plan.Change) bool { return c.Action.Deletes() || change.NotesOf(c).Kept }

func isForgotten(c *plan.Change) bool {
	return c.Action == change.Forget || c.Action == change.ForgetThenCreate
}

// follows reports whether the layout puts s downstream of other, directly or not.
func (s *stack) follows(other *stack) bool {
	if s.ancestors == nil {
		s.ancestors = s.reach(func(s *stack) []*stack { return s.upstream[:len(s.Upstream)] })
	}
	return s.ancestors[other]
}

func (s *stack) reach(next func(*stack) []*stack) map[*stack]bool {
	seen := map[*stack]bool{}
	for queue := []*stack{s}; len(queue) > 0; queue = queue[1:] {
		for _, other := range next(queue[0]) {
			if !seen[other] {
				seen[other], queue = true, append(queue, other)
			}
		}
	}
	return seen
}

// follow puts s after a stack that it no longer reads. It reports false if that would close a cycle.
func (s *stack) follow(former *stack) bool {
	if slices.Contains(s.upstream, former) {
		return true
	}
	if former.reach(func(s *stack) []*stack { return s.upstream })[s] {
		return false
	}
	s.upstream, s.part.Upstream = append(s.upstream, former), append(s.part.Upstream, former.Name)
	return true
}

// describe names one of the stack's objects in a message.
func (s *stack) describe(c *plan.Change) string {
	return s.plan.Secrets().RedactQuoted(c.SummaryAddress()) + " in stack " + s.Name
}

package plan

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
)

// Turns reorders the plan's deletes against those of other stacks. It is for plinth's own use, on a plan that is not Errored.
// Another stack creates objects with the names of those in retaken, so their deletes cannot wait.
func (p *Plan) Turns(retaken map[*Change]bool) change.Turns {
	program, _ := eval.Compile(p.Config) // which planning has done without an error
	return newTurns(p, program, retaken)
}

type turns struct {
	*Plan
	program *eval.Program
	// early and undecided test for the deletes that cannot wait, and for those that a rule may yet stop.
	early, undecided func() func(*Change) bool
}

func newTurns(p *Plan, program *eval.Program, retaken map[*Change]bool) *turns {
	t := &turns{Plan: p, program: program}
	t.early = sync.OnceValue(func() func(*Change) bool {
		hasNamesake := t.namesakes()
		return t.isOrDependsOn(func(c *Change) bool {
			return c.Action == DeleteThenCreate || change.GoesFirst(c) || retaken[c] || hasNamesake(c)
		})
	})
	t.undecided = sync.OnceValue(func() func(*Change) bool {
		waiting := previewed(p.Rules)
		return t.isOrDependsOn(func(c *Change) bool { return waiting[c.Addr] })
	})
	return t
}

func (t *turns) CannotWait(c *Change) bool    { return change.DeletesNow(c) && t.early()(c) }
func (t *turns) AwaitsVerdict(c *Change) bool { return t.undecided()(c) }

// namesakes makes a test for the deletes whose names a create takes. One that waited could delete the new object.
func (t *turns) namesakes() func(*Change) bool {
	taken := map[handle]bool{}
	for _, c := range t.Changes {
		if c.Action == Create {
			taken[t.givenName(c, c.After)] = true
		}
	}
	delete(taken, handle{})
	return func(c *Change) bool { return c.Action == Delete && len(taken) > 0 && taken[t.givenName(c, c.Before)] }
}

// isOrDependsOn makes a test for the picked changes, and for those whose objects depend on one.
func (t *turns) isOrDependsOn(picked func(*Change) bool) func(*Change) bool {
	index := &linker{targets: map[scopedBlock][]*step{}}
	for _, c := range t.Changes {
		if picked(c) {
			index.index(nil, c.Addr.Instance)
			if c.Moved() {
				index.index(nil, c.Stored.Addr.Instance)
			}
		}
	}
	depends := newSearch(func(block addr.Block, within addr.ModuleInstance) bool {
		return len(index.targets[scopedBlock{block, within}]) > 0
	})
	return func(c *Change) bool {
		return picked(c) || c.Prior != nil && depends.find(c.Prior.Dependencies, c.Addr.Module) ||
			c.Stored != nil && depends.find(c.Stored.Dependencies, c.Stored.Addr.Module)
	}
}

func (t *turns) GoFirst(why map[*Change]string) (diags hcl.Diagnostics) {
	precedes := t.isOrDependsOn(func(c *Change) bool { return why[c] != "" })
	written, writes := newUses(t.program), map[addr.Instance]bool{}
	for _, c := range t.Changes {
		if c.Action == Update || c.Action == CreateThenDelete || c.Action == Create {
			writes[c.Addr.Instance] = true
			written.add([]*Change{c})
		}
	}
	for _, c := range t.Changes {
		if !c.Action.Deletes() || !precedes(c) {
			continue
		}
		turn := &change.Turn{First: true, Why: why[c]}
		if turn.Why == "" {
			turn.Why = "it depends on an object that is deleted first"
		}
		outlives := c.CreateBeforeDestroy && (writes[c.Addr.Instance] || written.by(c) != nil)
		if obstacle := t.obstacle(c, outlives); obstacle != "" {
			diags = append(diags, diag.For(c.Addr, diag.Error(nil, "Cannot delete an object before the one that it uses",
				"%s must be deleted before any stack upstream is changed, because %s. But %s.\n\n"+
					"Give the upstream resource create_before_destroy. Or first remove %[1]s from this stack, and apply that.", c.Addr, turn.Why, obstacle))...)
			continue
		}
		change.NotesOf(c).Turn = turn
	}
	return append(diags, t.settle()...)
}

// obstacle says why a delete cannot go first, or is "". With outlives, it must follow a write in its own stack.
func (t *turns) obstacle(c *Change, outlives bool) string {
	switch {
	case outlives:
		return "it is create_before_destroy, so it must last until this stack's other changes are made"
	case !change.DeletesNow(c):
		return "a deferred object may still use it"
	case t.AwaitsVerdict(c):
		return "a rule may yet refuse its replacement, and cannot be checked that early"
	case !t.skipRefresh && !change.NotesOf(c).Refreshed && !c.Adopts():
		return "the settings of its provider are not known that early"
	}
	return ""
}

func (t *turns) GoLast(held map[*Change]*change.Turn) hcl.Diagnostics {
	t.hold(held)
	return t.settle()
}

func (t *turns) hold(held map[*Change]*change.Turn) {
	used := newUses(t.program)
	used.add(slices.DeleteFunc(slices.Clone(t.Changes), func(c *Change) bool { return held[c] == nil || t.CannotWait(c) }))
	for _, c := range t.Changes {
		notes := change.NotesOf(c)
		// A kept object has a turn for the sake of the round that may delete it.
		if !c.Action.Deletes() && !notes.Kept || t.CannotWait(c) {
			continue
		}
		switch user := used.by(c); {
		case held[c] != nil:
			notes.Turn = held[c]
		case user != nil:
			notes.Turn = &change.Turn{UserGoes: held[user].UserGoes, Why: user.Addr.Block().String() + " depends on it, and another stack still uses that"}
		default:
			continue
		}
		notes.DeleteDeferred = c.Action.Deletes()
	}
}

// settle brings up to date what follows from the turns.
func (t *turns) settle() hcl.Diagnostics {
	cascade(t.Changes)
	t.finished()
	s, stuck := t.schedule(context.Background(), t.program, nil, eval.Options{}, func(*Change) graph.Task { return nil }, nil)
	return s.explain(stuck)
}

// keepTurns has a later round go on waiting for the stacks downstream. The round after a Complete one is the last pass itself.
func (pl *planner) keepTurns() (diags hcl.Diagnostics) {
	if pl.previous.Complete() {
		return nil
	}
	earlier, held := map[addr.Instance]*change.Turn{}, map[*Change]*change.Turn{}
	for _, c := range pl.previous.Changes {
		if turn := change.NotesOf(c).Turn; turn != nil && !turn.First {
			earlier[c.Addr.Instance] = turn
		}
	}
	if len(earlier) == 0 {
		return nil
	}
	t := newTurns(pl.plan, pl.program, nil)
	for _, c := range pl.plan.Changes {
		turn := earlier[c.Addr.Instance]
		held[c] = turn
		if turn != nil && turn.UserGoes && t.CannotWait(c) {
			diags = append(diags, diag.For(c.Addr, diag.Error(nil, "A later round would delete an object that another stack uses",
				"%s must be deleted to make way for a new object, but %s. Plan all the stacks again, which can now delete its users first.", c.Addr, turn.Why))...)
		}
	}
	t.hold(held)
	return diags
}

package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/state"
)

// Schedule is for package apply. It builds the graph that carries out the plan:
// a walk of the configuration, in which handler creates and updates, joined by
// a task from remove for each object that is deleted or forgotten.
func (p *Plan) Schedule(ctx context.Context, handler eval.Handler, opts eval.Options, remove func(*Change) graph.Task) (*eval.Walk, hcl.Diagnostics) {
	program, diags := eval.Compile(p.Config)
	if diags.HasErrors() {
		return nil, diags
	}
	s, stuck := p.schedule(ctx, program, handler, opts, remove, previewed(p.Rules))
	diags = s.explain(stuck)
	if !diags.HasErrors() {
		s.guardDeletes()
	}
	return s.walk, diags
}

// schedule is an apply graph with its steps.
type schedule struct {
	walk  *eval.Walk
	steps []*step
	// clashes are the cycles that relations cause.
	clashes hcl.Diagnostics
	// previewed holds the replacements whose deletes must wait for the verdict of a rule.
	previewed map[addr.Object]bool
}

func (p *Plan) schedule(ctx context.Context, program *eval.Program, handler eval.Handler, opts eval.Options, remove func(*Change) graph.Task, previewed map[addr.Object]bool) (schedule, []deadlock) {
	opts.Selection = p.selection(program)
	opts.Defers = !p.Complete()
	var tangled graph.Set
	for {
		s := p.layOut(program, program.NewWalk(ctx, handler, opts), remove)
		s.awaitVerdicts(previewed)
		if !slices.ContainsFunc(s.steps, func(s *step) bool { return s.delete != 0 || relationsOf(s.Change) != nil }) {
			return s, nil
		}
		caught := func(s *step) bool { return tangled.Has(s.write) || tangled.Has(s.delete) || tangled.Has(s.read) }
		var linkers []*linker
		for _, r := range deleteRules {
			l := newLinker(s.walk.Graph, r, s.steps)
			for _, step := range s.steps {
				if !caught(step) {
					l.link(step)
				}
			}
			linkers = append(linkers, l)
		}
		free := slices.DeleteFunc(slices.Clone(s.steps), caught)
		for _, a := range relationRules {
			a.link(s.walk.Graph, s.steps, free)
		}
		if tangled != nil {
			knot := slices.DeleteFunc(slices.Clone(s.steps), func(s *step) bool { return !caught(s) })
			stuck := untangle(ctx, s.walk.Graph, linkers, s.steps, knot)
			for _, a := range relationRules {
				s.clashes = append(s.clashes, a.untangle(s.walk.Graph, s.steps, knot)...)
			}
			return s, stuck
		}
		// layOut numbers its nodes alike each time, so the set holds for the second graph.
		if tangled = s.walk.Graph.Tangled(); tangled == nil {
			return s, nil
		}
	}
}

// selection is what apply evaluates. A destroy needs only its providers.
func (p *Plan) selection(program *eval.Program) eval.Selection {
	if p.Mode == Destroy {
		used := map[addr.ProviderConfig]bool{}
		for _, c := range p.Changes {
			used[c.Provider.Block()] = used[c.Provider.Block()] || c.Action == Delete
		}
		return program.Providers(func(at addr.ProviderConfig) bool { return used[at] })
	}
	if len(p.Targets) == 0 && len(p.Excludes) == 0 {
		return nil
	}
	stored := map[addr.Object]*state.Object{}
	for _, c := range p.Changes {
		if c.Stored != nil {
			stored[c.Addr] = c.Stored
		}
	}
	return newTargeting(p, program, withPossible(stored, p.Unknowns)).selection
}

// layOut makes every node, with the edges that concern a single instance.
func (p *Plan) layOut(program *eval.Program, w *eval.Walk, remove func(*Change) graph.Task) schedule {
	s, g := schedule{walk: w}, w.Graph
	for _, at := range p.modules {
		w.DeclareModule(at)
	}
	for _, d := range p.deferrals {
		if d.Change.Action != Delete {
			w.DeclareDeferred(d.Change.Addr.Instance)
		}
	}
	var current *step
	for _, c := range p.Changes {
		next := &step{Change: c}
		// An object whose deletion is held back may have no instance in the configuration.
		if !c.Unplanned && !c.After.IsNull() && (c.Held == nil || c.Held.Action != Delete) {
			if n := w.DeclareInstance(c.Addr.Instance); c.Action == Read {
				next.read = n
			} else if c.Action != NoOp || c.Awaits { // a resumed wait is the rest of a write
				next.write = n
			}
		}
		switch {
		case c.Action == Forget:
			g.Add(remove(c))
		case change.DeletesNow(c):
			next.delete = g.Add(remove(c))
			if c.DeletedWith == (addr.Instance{}) {
				g.Edge(w.ProviderNode(c.Provider), next.delete)
				g.Edge(next.delete, w.IdleNode(c.Provider))
			}
		}
		switch {
		case c.Action == DeleteThenCreate:
			g.Edge(next.delete, next.write)
		case c.Action == CreateThenDelete:
			g.Edge(next.write, next.delete)
		case c.Addr.Deposed != "" && current != nil && current.Addr.Instance == c.Addr.Instance:
			g.Edge(current.write, next.delete)
		}
		if c.Addr.Deposed == "" {
			current = next
		}
		if next.write != 0 || next.delete != 0 || next.read != 0 {
			next.configured = program.Dependencies(c.Addr.Block(), c.Provider)
			s.steps = append(s.steps, next)
		}
	}
	s.linkParents()
	return s
}

// orderDeletes makes sure that the plan can be applied, before anyone approves it.
func (pl *planner) orderDeletes() hcl.Diagnostics {
	p := pl.plan
	if !slices.ContainsFunc(p.Changes, func(c *Change) bool { return c.Action.Deletes() }) {
		return nil
	}
	for {
		s, stuck := p.schedule(pl.ctx, pl.program, nil, eval.Options{}, func(*Change) graph.Task { return nil }, nil)
		if !createFirst(stuck) {
			return s.explain(stuck)
		}
		pl.walk.Report(pl.cascadeDeletes())
	}
}

// createFirst spreads create_before_destroy to the replacements that cause
// deadlocks. Each is needed by an object with that flag, so this follows stored
// dependencies as Compile follows configured ones. It reports whether there were any.
func createFirst(stuck []deadlock) bool {
	spread := false
	for _, d := range stuck {
		for _, s := range d.early {
			s.Action, s.CreateBeforeDestroy, spread = CreateThenDelete, true, true
		}
	}
	return spread
}

func (s schedule) explain(stuck []deadlock) hcl.Diagnostics {
	if stuck == nil {
		return s.clashes
	}
	names := map[graph.Node]string{}
	for _, step := range s.steps {
		names[step.delete], names[step.write] = "destroy "+step.Addr.String(), "create or update "+step.Addr.String()
	}
	subject, target := stuck[0].subject, stuck[0].target
	last := cmp.Or(subject.delete, subject.write)
	var path strings.Builder
	for _, n := range append(s.walk.Graph.Path(target.delete, last), last, target.delete) {
		if name := names[n]; name != "" {
			path.WriteString("\n  " + name)
		}
	}
	return diag.Error(nil, "Cycle in the order of changes",
		"Each of these must come before the next:%s\n\nState records that %s depends on %s, and holds its id. "+
			"First update one of these objects so that it no longer refers to the next, or delete one outside plinth.",
		path.String(), subject.Addr, target.Addr)
}

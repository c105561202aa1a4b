package plan

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/storage/depset"
	"github.com/plinth-iac/plinth/state"
)

// targeting is the part of a stack that -target or -exclude leaves in a plan.
type targeting struct {
	selection eval.Selection
	// within is nil when the plan is about everything.
	within func(addr.Instance) bool
	// named holds the addresses that -target gives.
	named []addr.Target
}

func (t targeting) includes(at addr.Object) bool { return t.within == nil || t.within(at.Instance) }

// mayInclude is includes for an address that may have addr.AnyKey, where a target may have any.
func (t targeting) mayInclude(at addr.Object) bool {
	if t.includes(at) {
		return true
	}
	steps := append(at.Module.Steps(), addr.Step{Name: at.Resource.String(), Key: at.Key})
	if !slices.ContainsFunc(steps, func(s addr.Step) bool { return s.Key == addr.AnyKey() }) {
		return false
	}
	return slices.ContainsFunc(t.named, func(target addr.Target) bool {
		named := target.Module.Steps()
		if target.Resource != (addr.Resource{}) {
			named = append(named, addr.Step{Name: target.Resource.String(), Key: target.Key})
		}
		return len(named) <= len(steps) && slices.EqualFunc(named, steps[:len(named)], func(a, b addr.Step) bool {
			return a.Name == b.Name && (a.Key == b.Key || a.Key.IsZero() || b.Key == addr.AnyKey())
		})
	})
}

// newTargeting takes state's records by their address after moves.
func newTargeting(p *Plan, program *eval.Program, stored map[addr.Object]*state.Object) targeting {
	only, except := indexTargets(p.Targets), indexTargets(p.Excludes)
	if len(only.given) == 0 && len(except.given) == 0 {
		return targeting{}
	}
	providerFor := func(at addr.Object) addr.ProviderConfig {
		return providerOf(program, p.Config.Tree.Resource(at.Block()), stored[at]).Block()
	}
	if p.Mode != Destroy && len(except.given) > 0 {
		s := program.Excluding(except.coverAll, except.touch)
		return targeting{selection: s, within: func(at addr.Instance) bool {
			if p.Config.Tree.Resource(at.Block()) != nil {
				return !except.cover(at) && program.Selects(s, at.Block())
			}
			return !except.cover(at) && (stored[at.Current()] == nil || program.SelectsProvider(s, providerFor(at.Current())))
		}}
	}
	within := only.cover
	if p.Mode == Destroy {
		within = narrowedDestroy(only, except, program, stored)
	}
	blocks, used := map[addr.Block]bool{}, map[addr.ProviderConfig]bool{}
	for at := range stored {
		if within(at.Instance) {
			blocks[at.Block()], used[providerFor(at)] = true, true
		}
	}
	s := program.Targeted(func(b addr.Block) bool { return blocks[b] || only.touch(b) }, func(at addr.ProviderConfig) bool { return used[at] })
	if p.Mode == Destroy {
		return targeting{selection: s, within: within}
	}
	// A block that is in the plan only because a target needs it is there in full.
	return targeting{selection: s, named: p.Targets, within: func(at addr.Instance) bool {
		return only.cover(at) || !only.touch(at.Block()) && program.Selects(s, at.Block())
	}}
}

// narrowedDestroy picks what a narrowed destroy deletes: the targets and all that
// depends on them, or all but the excluded objects and what those depend on.
func narrowedDestroy(only, except targets, program *eval.Program, stored map[addr.Object]*state.Object) func(addr.Instance) bool {
	dependencies := func(at addr.Object) *depset.Set {
		return merged(stored[at], program.Dependencies(at.Block(), stored[at].Provider))
	}
	if len(except.given) > 0 {
		var kept []*depset.Set
		for at := range stored {
			if except.cover(at.Instance) {
				kept = append(kept, dependencies(at))
			}
		}
		needed := map[addr.Block]bool{}
		for _, block := range depset.New("", nil, kept).All() {
			needed[block] = true
		}
		return func(at addr.Instance) bool { return !except.cover(at) && !needed[at.Block()] }
	}
	// Each target takes its dependents with it, but only in its own instances of the modules that they share.
	hit := map[addr.Block][]addr.ModuleInstance{}
	for at := range stored {
		if only.cover(at.Instance) {
			hit[at.Block()] = append(hit[at.Block()], at.Module)
		}
	}
	reaches := newSearch(func(block addr.Block, within addr.ModuleInstance) bool {
		return slices.ContainsFunc(hit[block], within.Contains)
	})
	dependents := map[addr.Instance]bool{}
	for at := range stored {
		if reaches.find(dependencies(at), at.Module) {
			dependents[at.Instance] = true
		}
	}
	return func(at addr.Instance) bool { return only.cover(at) || dependents[at] }
}

// checkTargeting warns that the plan is partial, and rejects one that would make a move without showing it.
func (pl *planner) checkTargeting() hcl.Diagnostics {
	t, stored, except := pl.targeting, pl.stored, indexTargets(pl.Excludes)
	if t.within == nil || pl.Mode == Adopt { // which makes no move
		return nil
	}
	var hidden []addr.Object
	for at, record := range stored {
		if record.Addr != at && at.Mode == addr.Managed && (!t.includes(at) || except.cover(record.Addr.Instance)) {
			hidden = append(hidden, at)
		}
	}
	if len(hidden) > 0 {
		first := slices.MinFunc(hidden, addr.Object.Compare)
		return diag.Error(nil, "Moved resource instances excluded by targeting",
			"%d moved objects are outside this plan, among them %s, which was %s. Include them, or first apply a plan without -target or -exclude.",
			len(hidden), first, stored[first].Addr)
	}
	return diag.Warning(nil, "Resource targeting is in effect",
		"With -target or -exclude, a plan may leave out changes that the configuration asks for. Plan without them afterwards to see the rest.")
}

// targets answers for many -target or -exclude options in the time of one.
type targets struct {
	given map[addr.Target]bool
	// blocks holds them without keys. A module's has a zero Resource.
	blocks map[addr.Block]bool
}

func indexTargets(all []addr.Target) targets {
	ts := targets{map[addr.Target]bool{}, map[addr.Block]bool{}}
	for _, t := range all {
		ts.given[t], ts.blocks[addr.Instance(t).Block()] = true, true
	}
	return ts
}

// cover reports whether a target includes the instance.
func (ts targets) cover(at addr.Instance) bool {
	for name := range addr.Covering(at) {
		if ts.given[name] {
			return true
		}
	}
	return false
}

// coverAll reports whether a target takes in every instance that block could have.
func (ts targets) coverAll(block addr.Block) bool {
	return ts.cover(addr.Instance{Module: block.Module.Instance(), Resource: block.Resource})
}

// touch reports whether a target may include an instance of block.
func (ts targets) touch(block addr.Block) bool {
	for m := block.Module.Instance(); !m.IsRoot(); m, _ = m.Parent() {
		if ts.blocks[addr.Block{Module: m.Module()}] {
			return true
		}
	}
	return ts.blocks[block]
}

package rules

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/marks"
)

// A deferral stands for changes that are not planned yet. A rule fails for it only if it would fail for them,
// and passes only if it would pass for them all. The round that plans them checks them as it does any other.

// checkDeferred adds one result for each rule that concerns a change that d may lead to.
func (k *Checker) checkDeferred(d *change.Deferral, report *Report) {
	c := d.Change
	if c.Addr.Mode != addr.Managed || len(k.plan.Rules) == 0 {
		return
	}
	kept := d.KeptIn(k.plan.Changes)
	kinds := k.outlook().Possible(d)
	possible := withValues(kinds, c, kept)
	for _, rule := range k.plan.Rules {
		covers := func(c *change.Change) bool {
			blocks := blocksOf(c)
			return slices.ContainsFunc(blocks[:], rule.Covers)
		}
		if !covers(c) && !slices.ContainsFunc(kept, covers) {
			continue
		}
		m, v, writesFail := k.gravest(rule, possible)
		switch {
		case m.change == nil:
			continue
		case v.status == Pass:
			report.Passed++
			continue
		case v.status == Unknown:
			v.message += " The round that plans it checks it."
		case len(kinds) > 1 && (!writesFail || !k.mustChange(rule, c, kept)):
			v = verdict{Unknown, "It fails if a later round plans this " + m.action + ": " + v.message}
		case !k.isWaived(rule.Name, c.Addr.Instance) && k.waivesPart(rule.Name, c.Addr.Instance):
			v = verdict{Unknown, "It fails in a later round for each instance that has no waiver: " + v.message}
		}
		report.Results = append(report.Results, k.result(m, v))
	}
}

// withValues gives each kind of possible change its values, once for each object that it may be made to.
func withValues(kinds []*change.Change, deferred *change.Change, kept []*change.Change) []*change.Change {
	null, unknown := cty.NullVal(deferred.After.Type()), cty.UnknownVal(deferred.After.Type())
	after := unsetAsUnknown(deferred.After)
	var priors []cty.Value
	for _, old := range kept {
		if old.Before.IsNull() || old.Addr.Type != deferred.Addr.Type { // only its provider can bring it to today's schema
			priors = append(priors, unknown)
		} else {
			priors = append(priors, old.Before)
		}
	}
	var possible []*change.Change
	for _, kind := range kinds {
		befores := priors
		switch {
		case kind.Action == change.Create:
			befores = []cty.Value{null}
		case kind.Adopts() || len(kept) == 0:
			befores = []cty.Value{unknown}
		}
		for _, before := range befores {
			c := *kind
			c.Before, c.After = before, after
			if removes(kind) {
				c.After = null
			}
			possible = append(possible, &c)
		}
	}
	return possible
}

func removes(c *change.Change) bool { return c.Action == change.Delete || c.Action == change.Forget }

// unsetAsUnknown allows for defaults: a provider may fill in any attribute or block that is left out, whatever its schema says.
func unsetAsUnknown(arguments cty.Value) cty.Value {
	open, _ := cty.Transform(arguments, func(path cty.Path, v cty.Value) (cty.Value, error) {
		if len(path) == 0 || !v.IsKnown() {
			return v, nil
		}
		_, isAttribute := path[len(path)-1].(cty.GetAttrStep)
		holdsBlocks := v.Type().IsCollectionType() && v.Type().ElementType().IsObjectType()
		if isAttribute && (v.IsNull() || holdsBlocks && marks.Strip(v).LengthInt() == 0) {
			return cty.UnknownVal(v.Type()).WithSameMarks(v), nil
		}
		return v, nil
	})
	return open
}

// gravest gives a rule's worst verdict on the possible changes, and whether it fails every one that writes.
// The match is zero if the rule concerns none.
func (k *Checker) gravest(rule *tree.Rule, possible []*change.Change) (worst match, found verdict, writesFail bool) {
	gravity := map[Status]int{Pass: 1, Unknown: 2, Fail: 3}
	writesFail = true
	for _, c := range possible {
		var v verdict
		m, concerned := matchOf(rule, c)
		if concerned {
			v = k.evaluate(m, c.After)
		}
		if gravity[v.status] > gravity[found.status] {
			worst, found = m, v
		}
		writesFail = writesFail && (v.status == Fail || removes(c))
	}
	return worst, found, writesFail
}

// mustChange reports whether arguments that break a rule have to be written, because no kept object breaks it yet.
func (k *Checker) mustChange(rule *tree.Rule, deferred *change.Change, kept []*change.Change) bool {
	block := k.plan.Tree.Resource(deferred.Addr.Block())
	if len(kept) == 0 || block == nil || block.Lifecycle.IgnoreAll || len(block.Lifecycle.IgnoreChanges) > 0 {
		return false
	}
	return !slices.ContainsFunc(kept, func(c *change.Change) bool {
		return k.evaluate(match{rule: rule, change: c}, c.Before).status != Pass
	})
}

// waivesPart reports whether a waiver names one of the instances that a deferred address stands for.
func (k *Checker) waivesPart(rule string, deferred addr.Instance) bool {
	return slices.ContainsFunc(k.plan.Waivers, func(w Waiver) bool { return w.Rule == rule && deferred.Matches(w.Addr) })
}

// awaitsRound reports whether only a later round can tell if a waiver is needed.
func (k *Checker) awaitsRound(w Waiver) bool {
	return slices.ContainsFunc(k.plan.Rules, func(r *tree.Rule) bool { return r.Name == w.Rule }) &&
		slices.ContainsFunc(k.plan.Deferrals, func(d *change.Deferral) bool {
			return d.Change.Addr.Matches(w.Addr) || w.Addr.Matches(d.Change.Addr.Instance)
		})
}

// replacedEarlier finds the instances whose old objects an earlier round left to be deleted.
// The rules took each delete for half of a replacement then, and must not take it for more now.
func replacedEarlier(changes []*change.Change) map[addr.Instance]bool {
	replaced := map[addr.Instance]bool{}
	for _, c := range changes {
		if earlier := change.NotesOf(c).Earlier; earlier != nil && earlier.Action == change.CreateThenDelete {
			replaced[c.Addr.Instance] = true
		}
	}
	return replaced
}

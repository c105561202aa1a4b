package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/provider/native"
)

// Complete reports whether applying the plan leaves nothing to a later round. It is always true without Options.Defer.
func (p *Plan) Complete() bool {
	// A module that has no resources may still have conditions to check.
	return len(p.deferrals) == 0 && len(p.deferredOutputs) == 0 && !slices.ContainsFunc(p.modules, isTentative)
}

func isTentative(module addr.ModuleInstance) bool {
	_, step := module.Parent()
	return step.Key == addr.AnyKey()
}

func (pl *planner) defers() bool { return pl.Defer && pl.Mode == Normal }

// deferralOf says why an instance waits for a later round, as far as that shows before its provider is called.
func (pl *planner) deferralOf(i *eval.Instance) *eval.Deferral {
	if !pl.defers() {
		return nil
	}
	at := i.Addr.Current()
	if why := cmp.Or(i.Deferral(), pl.mustDefer[at]); why != nil || at.Mode != addr.Managed {
		return why
	}
	if why := i.ImportDeferral(); why != nil && pl.stored[at] == nil {
		return why
	}
	if pl.stored[at] != nil || pl.interrupted[at] != nil || i.Import() != nil { // it would have to be read
		return pl.providerDeferral(i)
	}
	return nil
}

// providerDeferral is nil for an instance that is held back anyway, since no round would help it.
func (pl *planner) providerDeferral(i *eval.Instance) *eval.Deferral {
	if !pl.defers() || i.Of.Blocked() {
		return nil
	}
	return i.ProviderDeferral()
}

// orDefer plans an instance. If that fails through a provider whose settings are unknown, or that asks to defer, it defers the instance instead.
func (pl *planner) orDefer(i *eval.Instance, plan func(*eval.Instance) hcl.Diagnostics) hcl.Diagnostics {
	diags := plan(i)
	if !diags.HasErrors() || pl.change(i.Addr.Current()) != nil {
		return diags
	}
	if why := pl.providerDeferral(i); why != nil {
		return pl.deferInstance(i, why)
	}
	if native.Deferrable(diags) && !i.Of.Blocked() {
		return pl.deferForProvider(i, diags)
	}
	return diags
}

// deferInstance records what is known of an instance, and leaves the rest to a later round.
func (pl *planner) deferInstance(i *eval.Instance, why *eval.Deferral) hcl.Diagnostics {
	i.Defer()
	pl.noteTriggered(i)
	provider, _ := i.Provider() // without its key, if that is not known
	arguments, diags := resource.Foresee(i)
	if diags.HasErrors() {
		return diags
	}
	c := absent(i.Addr.Current(), provider, i.Of.Schema)
	c.Action, c.After = Create, resource.Expected(i.Of.Schema, arguments)
	change.NotesOf(c).Arguments = arguments
	if i.Addr.Mode == addr.Data {
		c.Action = Read
	}
	pl.addDeferral(&change.Deferral{Change: c, Cause: why})
	return diags
}

func (pl *planner) addDeferral(d *change.Deferral) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.deferrals[d.Change.Addr] = d
	pl.working[d.Change.Provider.Block()] = true
}

// deferralOver finds the deferral that covers an instance, once the walk has run.
func (pl *planner) deferralOver(at addr.Instance) *change.Deferral {
	if !pl.defers() {
		return nil
	}
	pl.mu.Lock()
	defer pl.mu.Unlock()
	if len(pl.deferrals) == 0 {
		return nil
	}
	return pl.deferrals[pl.walk.Generalise(at).Current()]
}

// deferOrphan keeps an object that the walk did not plan, if it must wait. It reports whether it does.
func (pl *planner) deferOrphan(at addr.Object) (bool, hcl.Diagnostics) {
	if !pl.defers() || !pl.targeting.includes(at) {
		return false, nil
	}
	d := pl.deferralOver(at.Instance)
	var unread *eval.Deferral
	if d == nil || at.Deposed != "" { // so it is certain to go
		d = nil
		if at.Mode == addr.Managed {
			unread = pl.walk.ProviderDeferral(pl.providerOfOrphan(at))
		}
		if unread == nil {
			return false, nil
		}
	}
	if pl.undecided(at) {
		pl.interrupted[at].Fate = change.Unexamined
	}
	if pl.stored[at] == nil {
		return true, nil
	}
	c, diags := pl.keepDeferred(at)
	if diags.HasErrors() || at.Mode != addr.Managed {
		return true, diags
	}
	if unread != nil {
		d = &change.Deferral{Change: &Change{Addr: at, Provider: c.Provider, Action: Delete}, Cause: unread}
		if tree.Mode(pl.stored[at].Care.Mode) == tree.Observe || pl.forgets(pl.Config.Tree.Resource(at.Block()), pl.stored[at]) {
			d.Change.Action = Forget
		}
		d.Change.After = cty.NullVal(c.Before.Type())
		d.Change.Recorded = d.Change.After
		pl.addDeferral(d)
	}
	pl.mu.Lock()
	defer pl.mu.Unlock()
	d.Kept = append(d.Kept, c.Addr)
	if d.Change.Addr == at {
		d.Change.Before = c.Before
	}
	if d.Change.Addr == c.Addr && d.Change.Action == Create {
		d.Change.Action = Update
	}
	return true, diags
}

// keepDeferredOfFailed stands in for planOrphans after an error, so that a deferred block is still shown with its objects.
func (pl *planner) keepDeferredOfFailed() hcl.Diagnostics {
	if !pl.walk.Failed() {
		return nil
	}
	var kept []addr.Object
	for at := range pl.stored {
		if at.Deposed == "" && pl.changes[at] == nil && pl.targeting.includes(at) && pl.deferralOver(at.Instance) != nil {
			kept = append(kept, at)
		}
	}
	pl.planEachOrphan(kept)
	return nil
}

// keepDeferred leaves an object as state holds it. A move to another type waits too, since only the provider can make it.
func (pl *planner) keepDeferred(at addr.Object) (*Change, hcl.Diagnostics) {
	stored := pl.stored[at]
	if stored.Addr.Type != at.Type {
		at = stored.Addr
	}
	c, diags := pl.recall(at, stored)
	if c != nil {
		change.NotesOf(c).Kept = true
		pl.noteOwed(c)
		pl.add(c)
	}
	return c, diags
}

func (pl *planner) listDeferrals() hcl.Diagnostics {
	p := pl.plan
	p.deferrals = slices.SortedFunc(maps.Values(pl.deferrals), func(a, b *change.Deferral) int { return a.Change.Addr.Compare(b.Change.Addr) })
	for _, d := range p.deferrals {
		slices.SortFunc(d.Kept, addr.Object.Compare)
	}
	p.deferredOutputs = pl.walk.DeferredOutputs()
	return nil
}

// causesOfDeferral lists why anything waits, but for what only follows from another deferral.
func (pl *planner) causesOfDeferral() []*eval.Deferral {
	causes := slices.Clone(pl.walk.Deferrals())
	for _, d := range pl.plan.deferrals {
		if d.Cause.Reason != eval.PrerequisiteDeferred {
			causes = append(causes, d.Cause)
		}
	}
	slices.SortFunc(causes, func(a, b *eval.Deferral) int { return cmp.Compare(a.Why, b.Why) })
	return slices.CompactFunc(causes, func(a, b *eval.Deferral) bool { return a.Why == b.Why && a.Source == b.Source })
}

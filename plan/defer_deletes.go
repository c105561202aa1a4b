package plan

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
)

// deferDeletes keeps alive, until a later round, whatever a deferred object may still use.
// The deletes stay in the plan, where reviewers and policies see them, and only their turn moves.
func (pl *planner) deferDeletes() hcl.Diagnostics {
	if len(pl.plan.deferrals) == 0 {
		return nil
	}
	kept := slices.DeleteFunc(slices.Clone(pl.plan.Changes), func(c *Change) bool {
		return !change.NotesOf(c).Kept || c.Addr.Mode != addr.Managed
	})
	used := newUses(pl.program)
	for {
		used.add(kept)
		kept = nil
		for _, c := range pl.plan.Changes {
			lasts := c.Action != DeleteThenCreate && change.DeletesNow(c)
			// What a provider defers may be a misspelt successor of what it would delete.
			doubtful := pl.putOff[c.Provider.Block()] != nil
			if lasts && (doubtful || used.by(c) != nil || c.Addr.Deposed != "" && pl.deferralOver(c.Addr.Instance) != nil) {
				change.NotesOf(c).DeleteDeferred = true
				kept = append(kept, c)
			}
		}
		if len(kept) == 0 {
			return pl.deferReplacements(used)
		}
	}
}

// deferReplacements handles the replacements that delete first, while a deferred object may use the old object.
// One that the deferred work waits for must go ahead. To create first instead could take over the old object, and then delete it.
func (pl *planner) deferReplacements(used *uses) (diags hcl.Diagnostics) {
	isAwaited := sync.OnceValue(pl.awaitedChanges)
	for _, c := range pl.plan.Changes {
		if c.Action != DeleteThenCreate {
			continue
		}
		user := used.by(c)
		if user == nil {
			continue
		}
		source := pl.Config.Tree.Resource(c.Addr.Block()).Range
		if !isAwaited()(c) {
			// Its dependents have been planned with the new object, so Make starts again.
			pl.mustDefer[c.Addr] = &eval.Deferral{Reason: eval.PrerequisiteDeferred, Source: source,
				Why: "it must be replaced, and " + user.Addr.String() + ", which is deferred, may still use it"}
			continue
		}
		diags = append(diags, diag.For(c.Addr, diag.Warning(&source, "Object is replaced while a deferred one may use it",
			"%s depends on %s, and cannot be planned until that has been replaced. So the old object is deleted first, while the other still exists. "+
				"If it must outlive what uses it, give it create_before_destroy, or first destroy those objects with -target.", user.Addr, c.Addr))...)
	}
	return diags
}

// awaitedChanges gives a test of whether deferred work may wait for a change, directly or not.
func (pl *planner) awaitedChanges() func(*Change) bool {
	needed := newUses(pl.program)
	seen := map[*addr.Instance]bool{} // many causes may share one long list
	for _, cause := range pl.causesOfDeferral() {
		if cause.Reason == eval.PrerequisiteAbsent { // only its provider knows what it lacks
			return func(*Change) bool { return true }
		}
		if len(cause.Awaited) == 0 || seen[&cause.Awaited[0]] {
			continue
		}
		seen[&cause.Awaited[0]] = true
		for _, at := range cause.Awaited {
			c := &Change{Addr: at.Current()}
			needed.add([]*Change{c})
			needed.users[scopedBlock{at.Block(), at.Module}] = c
		}
	}
	return func(c *Change) bool { return needed.by(c) != nil }
}

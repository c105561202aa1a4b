package plan

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/state"
)

// moveIntents files the intents under their addresses after moves. One that shares its address with a record goes where that goes.
func (pl *planner) moveIntents() hcl.Diagnostics {
	if len(pl.State.Intents) == 0 {
		return nil
	}
	placed := make(map[addr.Object]addr.Object, len(pl.stored))
	for at, record := range pl.stored {
		placed[record.Addr] = at
	}
	pl.interrupted = map[addr.Object]*change.Interrupted{}
	for _, intent := range pl.State.Intents {
		from := intent.Object.Addr
		at, recorded := placed[from]
		if !recorded {
			at = from
			at.Instance, _ = pl.moves.follow(from.Instance)
			if pl.stored[at] != nil {
				at = from
			}
		}
		if pl.interrupted[at] != nil || !recorded && pl.stored[at] != nil {
			return diag.Error(nil, "Conflicting moves", "%s has its outcome unknown, and would share the address %s with another object. "+
				"Apply without the move first, or run `plinth state resolve` on it.", from, at)
		}
		pl.interrupted[at] = &change.Interrupted{Addr: at, Intent: intent, Fate: change.Unexamined}
	}
	pl.plan.Unknowns = slices.SortedFunc(maps.Values(pl.interrupted), func(a, b *change.Interrupted) int { return a.Addr.Compare(b.Addr) })
	return nil
}

// presumeResolutions gives each call within the plan the resolution that it has if nothing is learned of it.
func (pl *planner) presumeResolutions() {
	for at, u := range pl.interrupted {
		switch {
		case pl.Mode == Adopt || !pl.targeting.includes(at):
		case !isCreate(u) && pl.stored[at] == nil:
			u.Fate = change.Reread // another tool has dropped the record
		case !isCreate(u) || pl.Mode == RefreshOnly: // a refresh adopts nothing, since it may go unseen
		case pl.RetryUnknown:
			u.Fate = change.Retried
		default:
			u.Fate = change.Undecided
		}
	}
}

// withPossible adds to stored the records that interrupted creates would have had.
func withPossible(stored map[addr.Object]*state.Object, interrupted []*change.Interrupted) map[addr.Object]*state.Object {
	if len(interrupted) == 0 {
		return stored
	}
	all := maps.Clone(stored)
	for _, u := range interrupted {
		if !isCreate(u) {
			continue
		}
		record := *intendedRecord(u)
		if old := stored[u.Addr]; old != nil {
			record.Dependencies = merged(old, record.Dependencies)
		}
		all[u.Addr] = &record
	}
	return all
}

// resolveCreate takes what an import finds at an address for the user's word on its interrupted create.
func (pl *planner) resolveCreate(at addr.Object, how change.Resolution) {
	if u := pl.interrupted[at]; isCreate(u) {
		u.Fate = how
	}
}

func (pl *planner) undecided(at addr.Object) bool {
	u := pl.interrupted[at]
	return u != nil && u.Fate == change.Undecided
}

// possibleUsers stands in for the objects that may exist, so that what they depend on is kept.
func possibleUsers(interrupted []*change.Interrupted) []*Change {
	var users []*Change
	for _, u := range interrupted {
		if u.MayExist() {
			users = append(users, &Change{Addr: u.Addr, Provider: u.Intent.Object.Provider, Prior: intendedRecord(u)})
		}
	}
	return users
}

// isCreate takes nil, which stands for no call.
func isCreate(u *change.Interrupted) bool { return u != nil && u.Intent.Operation == state.Create }

// intendedRecord is the intent's record, at its address after moves.
func intendedRecord(u *change.Interrupted) *state.Object { return u.Intent.At(u.Addr).Object }

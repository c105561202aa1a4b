package plan

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
)

// A later round plans only what the earlier ones left. Planning the rest again would cost its reads twice, and would
// repeat a change that every plan has, such as one that -replace or timestamp() asks for, so that rounds never ended.

// NextRound gives the options that plan what p deferred, once p has been applied. The caller
// adds the new State, the Pool, the ephemeral Variables that a saved plan lacks, and any Observer.
func (p *Plan) NextRound() Options {
	return Options{
		Config: p.Config, Variables: p.Variables, Workspace: p.Workspace, Targets: p.Targets, Excludes: p.Excludes,
		SkipRefresh: p.skipRefresh, RetryUnknown: p.retryUnknown, Replace: p.replace, DigestKey: p.digestKey,
		Waivers: slices.Concat(p.Rules.Waivers, p.Rules.Unused), Defer: true, previous: p,
	}
}

// settledBy gives the change that an earlier round planned for an object and has made, or nil.
func (pl *planner) settledBy(at addr.Object) *Change {
	if pl.previous == nil || pl.stored[at] == nil {
		return nil
	}
	changes := pl.previous.Changes
	index, found := slices.BinarySearchFunc(changes, at, func(c *Change, at addr.Object) int { return c.Addr.Compare(at) })
	if !found || changes[index].Held != nil || change.NotesOf(changes[index]).Kept || changes[index].Action == Delete {
		return nil
	}
	return changes[index]
}

// useSettled gives an instance the value that an earlier round left it with, and calls no provider.
func (pl *planner) useSettled(i *eval.Instance, earlier *Change) hcl.Diagnostics {
	stored := pl.stored[earlier.Addr]
	var c *Change
	if earlier.Action == NoOp && earlier.Prior.Equal(stored) { // which saves decoding it
		value := earlier.Before
		c = &Change{Addr: earlier.Addr, Provider: earlier.Provider, Action: NoOp, Unplanned: true, Stored: stored, Prior: stored, Recorded: value, Before: value, After: value}
	} else {
		var diags hcl.Diagnostics
		c, diags = pl.recall(earlier.Addr, stored)
		if diags.HasErrors() {
			return diags
		}
	}
	earlier = cmp.Or(change.NotesOf(earlier).Earlier, earlier)
	if earlier.Action != NoOp && earlier.Action != Read {
		change.NotesOf(c).Earlier = earlier
		i.Of.MarkWritten()
	}
	pl.add(c)
	i.Set(c.Before)
	return nil
}

// noteArguments keeps what a block says, if its change may have to be held to an approved deferral.
func (pl *planner) noteArguments(c *Change, client resource.Client, in resource.Input) {
	if pl.previous != nil || len(pl.State.Approval.Changes) > 0 {
		change.NotesOf(c).Arguments = client.Foreseen(in)
	}
}

// asPlanned is the change that an object has had in this run, whichever round made it.
func asPlanned(c *Change) *Change { return cmp.Or(change.NotesOf(c).Earlier, c) }

// checkProgress refuses a plan that would defer the same work again. Each round settles something, so rounds end.
func (pl *planner) checkProgress() (diags hcl.Diagnostics) {
	p := pl.plan
	// With an undecided create the apply fails, and says what to do.
	undecided := func(u *Unknown) bool { return u.Fate == change.Undecided }
	if p.Complete() || p.awaitsUpstream() || slices.ContainsFunc(p.Changes, pl.makesProgress) || slices.ContainsFunc(p.Unknowns, undecided) {
		return nil
	}
	if len(pl.putOff) > 0 {
		return pl.errorsPutOff() // which says more than that nothing can be done
	}
	for _, cause := range pl.causesOfDeferral() {
		diags = append(diags, cause.Stuck()...)
	}
	if len(diags) == 0 && len(p.deferrals) > 0 { // they wait only for each other
		return p.deferrals[0].Cause.Stuck()
	}
	return diags
}

// makesProgress reports whether applying a change settles something.
func (pl *planner) makesProgress(c *Change) bool {
	switch c.Action {
	case NoOp:
		return c.Awaits
	case Read: // a check reads again in every round
		return pl.Config.Tree.Resource(c.Addr.Block()).Check == nil
	case Delete:
		return change.DeletesNow(c)
	default:
		return true
	}
}

package plan

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/lifecycle"
)

// The reasons to hold a change back.
const (
	HoldObserved Hold = "observed"
	HoldPaused   Hold = "paused"
	// HoldBlocked is for an object that needs one whose creation, or the wait that ends it, is held back.
	HoldBlocked Hold = "blocked"
	// HoldInUse is for the deletion of what a held object depends on, or one that may exist.
	HoldInUse Hold = "in_use"
	// HoldUnknown is for an address whose create was interrupted, and is undecided.
	HoldUnknown Hold = "unknown"
)

// hold turns a change into a NoOp.
func (pl *planner) hold(c *Change, why Hold) {
	c.Held = &Held{Why: why, Action: c.Action, Reason: c.Reason, After: c.After, ReplacePaths: c.ReplacePaths}
	c.Action, c.Reason, c.After, c.ReplacePaths = NoOp, "", c.Before, nil
	if c.Prior == nil {
		c.Unplanned = true
		return
	}
	record := *c.Prior
	if c.Stored != nil {
		record.Dependencies = c.Stored.Dependencies // it has not been written, so it uses the old ones
	}
	if why == HoldObserved {
		record.Care = record.Care.With(lifecycle.Condition{Type: lifecycle.Drifted, Holds: true, Reason: "Observed",
			Message: "It differs from its configuration.", Since: pl.now})
	}
	c.Prior = shared(c.Stored, &record)
}

// holdBack applies an instance's mode to its planned change.
func (pl *planner) holdBack(i *eval.Instance, c *Change) hcl.Diagnostics {
	switch mode := i.Of.Config.Lifecycle.Mode; {
	case c.Action == NoOp:
	case pl.undecided(c.Addr):
		pl.hold(c, HoldUnknown)
		i.Of.MarkWithheld()
	case mode == tree.Observe && c.Prior == nil:
		return diag.For(c.Addr, diag.Error(&i.Of.Config.Range, "Observed object is missing",
			"%s has mode = \"observe\", so plinth will not create it, and it has no object. To observe an existing one, import it.", c.Addr))
	case mode == tree.Observe:
		pl.hold(c, HoldObserved)
	case mode == tree.Paused:
		pl.hold(c, HoldPaused)
	case i.Of.Blocked():
		pl.hold(c, HoldBlocked)
	case pl.mustWait[c.Addr] && c.Action.Deletes():
		pl.hold(c, HoldInUse)
		i.Of.MarkWithheld()
	}
	// Nobody waits for a paused object, so while it is pending it cannot release its dependents.
	if c.Held != nil && c.Prior == nil || c.Prior != nil && c.Prior.Care.Pending && c.Prior.Care.Mode == string(tree.Paused) {
		i.Of.MarkWithheld()
	}
	return nil
}

// holdDependencies keeps alive whatever an object still uses because its own change is held back,
// and whatever is used by the objects that may exist.
func (pl *planner) holdDependencies() hcl.Diagnostics {
	changes, possible := pl.plan.Changes, possibleUsers(pl.plan.Unknowns)
	used := newUses(pl.program)
	held := slices.DeleteFunc(slices.Clone(changes), func(c *Change) bool { return c.Held == nil || c.Held.Why == HoldObserved || c.Prior == nil })
	held = append(held, possible...)
	for len(held) > 0 {
		used.add(held)
		held = nil
		for _, c := range changes {
			if c.Action == Delete && (used.by(c) != nil || pl.awaitsSuccessor(c)) {
				pl.hold(c, HoldInUse)
				held = append(held, c)
			}
		}
	}
	var diags hcl.Diagnostics
	for _, c := range changes {
		if !c.Action.Deletes() {
			continue
		}
		// Its dependents have been planned with the new object, so a replacement cannot simply be held back.
		if by := used.by(c); by != nil {
			if len(possible) > 0 {
				pl.mustWait[c.Addr] = true // Make starts again
			}
			diags = append(diags, diag.For(c.Addr, diag.Error(&pl.Config.Tree.Resource(c.Addr.Block()).Range, "Replacement would strand a paused object",
				"%s must be replaced, but %s depends on it and its own change is held back. Resume that object, or pause this one too.", c.Addr, by.Addr))...)
		}
	}
	return diags
}

// awaitsSuccessor reports whether a deposed object must stay because work on its replacement is blocked.
func (pl *planner) awaitsSuccessor(c *Change) bool {
	current := pl.changes[c.Addr.Current()]
	return c.Addr.Deposed != "" && current != nil && current.Held != nil && (current.Held.Why == HoldBlocked || current.Held.Why == HoldUnknown)
}

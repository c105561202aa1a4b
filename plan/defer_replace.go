package plan

import (
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/lifecycle"
)

// What asks for a replacement may be over before a deferred object has its turn, and the run may end in between.
// So the object's record says that the replacement is owed. An apply saves that before it changes anything.

// noteTriggered finds the objects under a deferred instance for which replace_triggered_by fires.
func (pl *planner) noteTriggered(i *eval.Instance) {
	if len(i.Of.Config.Lifecycle.ReplaceTriggeredBy) == 0 {
		return
	}
	objects := []addr.Object{i.Addr.Current()}
	if i.Tentative() {
		objects = pl.byBlock[i.Addr.Whole()]
	}
	for _, at := range objects {
		for _, trigger := range i.Of.Config.Lifecycle.ReplaceTriggeredBy {
			// What cannot be evaluated yet is left to the round that plans the object.
			if fired, _ := pl.fires(i.WithKey(at.Key), trigger); fired != nil {
				pl.mu.Lock()
				pl.triggered[at.Instance] = true
				pl.mu.Unlock()
			}
		}
	}
}

// noteOwed marks the record of a kept object, if this plan would have replaced it on request.
func (pl *planner) noteOwed(c *Change) {
	if c.Prior == nil || c.Addr.Mode != addr.Managed || c.Addr.Deposed != "" {
		return
	}
	owed := lifecycle.Condition{Type: lifecycle.ReplacementOwed, Holds: true, Since: pl.now}
	switch {
	case pl.triggered[c.Addr.Instance]:
		owed.Reason, owed.Message = lifecycle.Triggered, "replace_triggered_by fired while it was deferred."
	case pl.replace[c.Addr.Instance]:
		owed.Reason, owed.Message = lifecycle.Requested, "-replace named it while it was deferred."
	default:
		return
	}
	record := *c.Prior
	record.Care = record.Care.With(owed)
	c.Prior = &record
}

// owedBy gives the reason for a replacement that an earlier run left undone, or "".
func owedBy(c *Change) Reason {
	if c.Prior == nil {
		return ""
	}
	switch owed, _ := c.Prior.Care.Condition(lifecycle.ReplacementOwed); owed.Reason {
	case lifecycle.Triggered:
		return ReplaceTriggered
	case lifecycle.Requested:
		return ReplaceRequested
	}
	return ""
}

package change

import (
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/eval"
)

// Deferral is an instance, or all the instances of a block whose keys are unknown, that a plan leaves to a later round.
type Deferral struct {
	// Change is what is known so far. It has no records, and is not among the plan's changes.
	//
	// Its address has addr.AnyKey at each step whose keys are unknown. Its action is Read for a data source, Delete or Forget for an
	// object that has left the configuration, Update for one instance that has an object, whatever that may turn out to need,
	// and otherwise Create. After holds the arguments as they are written, and is unknown where a provider would compute a value.
	Change *Change
	Cause  *eval.Deferral
	// Kept lists, in order, the managed objects that state holds under it. Each has a change of its own, which does nothing.
	Kept []addr.Object
}

// SummaryAddress differs from that of any change, since a kept object may have one at the same address.
func (d *Deferral) SummaryAddress() string { return d.Change.SummaryAddress() + " (deferred)" }

// DeletesNow reports whether applying the change destroys an object in this round.
func DeletesNow(c *Change) bool { return c.Action.Deletes() && !c.notes.DeleteDeferred }

package change

import (
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/state"
)

// Interrupted is a provider call of an earlier run, whose result never reached state.
type Interrupted struct {
	// Addr is after moves. Intent is as state holds it.
	Addr   addr.Object
	Intent *state.Intent
	Fate   Resolution
}

// Resolution is what a plan makes of an interrupted call.
type Resolution string

// The resolutions.
const (
	Unexamined Resolution = "deferred"  // the plan does not look into it
	Reread     Resolution = "read"      // an update or delete whose object has been read again
	Found      Resolution = "found"     // a create whose object the plan adopts
	Absent     Resolution = "absent"    // a create that certainly made nothing
	Retried    Resolution = "retried"   // a create that -retry-unknown takes for never made
	Undecided  Resolution = "undecided" // a create that only the user can resolve
)

// Settled reports whether applying the plan drops the intent.
func (u *Interrupted) Settled() bool { return u.Fate != Unexamined && u.Fate != Undecided }

// MayExist reports whether there may still be an object that the plan knows nothing of.
func (u *Interrupted) MayExist() bool {
	return u != nil && u.Intent.Operation == state.Create && !u.Settled()
}

// SummaryAddress differs from that of the address's change.
func (u *Interrupted) SummaryAddress() string { return u.Addr.Instance.String() + " (outcome unknown)" }

package render

import (
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
)

var holdNotes = map[plan.Hold]string{
	plan.HoldObserved: `mode is "observe", so plinth only reports how it differs`,
	plan.HoldPaused:   `mode is "paused"`,
	plan.HoldBlocked:  "it needs an object whose creation is held back, or paused before it was ready",
	plan.HoldInUse:    "an object that is held back depends on it, or one that may exist does",
	plan.HoldUnknown:  "outcome unknown: an earlier create may have made an object for this address",
}

// held is the diff that a change would have had, worded so that no tool takes it for one to be made.
// It is nil if there is none to show.
func (d *differ) held(c *plan.Change) (*objectDiff, error) {
	if c.Held == nil || c.Addr.Mode != addr.Managed {
		return nil, nil
	}
	would := *c
	would.Action, would.Reason, would.After, would.ReplacePaths = c.Held.Action, c.Held.Reason, c.Held.After, c.Held.ReplacePaths
	would.Held, would.Import = nil, nil
	o, err := d.change(&would)
	if err != nil {
		return nil, err
	}
	switch {
	case c.Held.Why == plan.HoldObserved:
		o.outcome = "differs from its configuration"
	case would.Action == plan.Delete:
		o.outcome = "is left in place"
	case would.Action.IsReplace():
		o.outcome = "would be replaced"
	default:
		o.outcome = strings.Replace(o.outcome, "will", "would", 1)
	}
	o.notes = append([]string{holdNotes[c.Held.Why]}, o.notes...)
	return o, nil
}

func (p *printer) heldSection(d *differ) (found bool, err error) {
	for _, c := range d.plan.Changes {
		o, err := d.held(c)
		if err != nil {
			return false, err
		}
		if o == nil {
			continue
		}
		if !found {
			found = true
			p.note(cyan, "These changes are held back, and will not be made")
		}
		p.objectDiff(o)
	}
	return found, nil
}

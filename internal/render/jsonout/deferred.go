package jsonout

import (
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/plan"
)

// deferredChanges writes Terraform's deferred_changes.
func (w *planWriter) deferredChanges() {
	deferrals := w.plan.Review().Deferrals
	if len(deferrals) == 0 {
		return
	}
	w.open("deferred_changes", '[')
	for _, d := range deferrals {
		w.open("", '{')
		w.text("reason", string(d.Cause.Reason))
		w.resourceChange("resource_change", d.Change)
		w.close('}')
	}
	w.close(']')
}

type objectAddress struct {
	Address string `json:"address"`
	Deposed string `json:"deposed,omitempty"`
}

func describeObject(at addr.Object) objectAddress {
	return objectAddress{at.Instance.String(), at.Deposed}
}

// deferral is what Terraform's format does not say of one.
type deferral struct {
	objectAddress
	Why     string          `json:"why"`
	File    string          `json:"file,omitempty"`
	Line    int             `json:"line,omitempty"`
	Awaited []string        `json:"awaited,omitempty"`
	Kept    []objectAddress `json:"kept,omitempty"`
}

func describeDeferral(d *change.Deferral) *deferral {
	described := &deferral{objectAddress: describeObject(d.Change.Addr), Why: d.Cause.Why, File: d.Cause.Source.Filename, Line: d.Cause.Source.Start.Line}
	for _, at := range d.Cause.Awaited {
		described.Awaited = append(described.Awaited, at.String())
	}
	for _, at := range d.Kept {
		described.Kept = append(described.Kept, describeObject(at))
	}
	return described
}

// turn is a delete whose time another stack decides.
type turn struct {
	objectAddress
	Turn string `json:"turn"`
	Why  string `json:"why"`
}

func deleteTurn(c *plan.Change) string {
	switch {
	case change.GoesFirst(c):
		return "first"
	case change.GoesLast(c):
		return "last"
	default:
		return ""
	}
}

// deferrals writes the members of the extension that tell of later rounds.
func (w *planWriter) deferrals() {
	left := w.plan.Review()
	var deferrals []*deferral
	for _, d := range left.Deferrals {
		deferrals = append(deferrals, describeDeferral(d))
	}
	var deletes []objectAddress
	var turns []turn
	for _, c := range w.plan.Changes {
		if when := deleteTurn(c); when != "" {
			turns = append(turns, turn{describeObject(c.Addr), when, change.NotesOf(c).Turn.Why})
		} else if change.NotesOf(c).DeleteDeferred {
			deletes = append(deletes, describeObject(c.Addr))
		}
	}
	if len(deferrals) > 0 {
		w.marshal("deferrals", deferrals)
	}
	if len(deletes) > 0 {
		w.marshal("deferred_deletes", deletes)
	}
	if len(turns) > 0 {
		w.marshal("delete_turns", turns)
	}
	if len(left.DeferredOutputs) > 0 {
		w.marshal("deferred_outputs", left.DeferredOutputs)
	}
}

func (e *Events) deferrals(p *plan.Plan) {
	for _, d := range p.Review().Deferrals {
		described := e.describeChange(d.Change, false)
		described.Reason = string(d.Cause.Reason)
		text := e.secrets.Set().RedactQuoted(described.Resource.Addr + ": Deferred, because " + d.Cause.Why)
		e.send(message{Type: "deferred_change", Text: text, Change: described, Deferral: describeDeferral(d)})
	}
}

// Package status sums up the conditions of a stack's objects. It calls no provider.
package status

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/lifecycle"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// Report is the status of a stack. Its JSON form is that of `status -json`.
type Report struct {
	FormatVersion string `json:"format_version"`
	// Objects has those with a problem first.
	Objects []Object `json:"objects"`
	// Available says that everything meant to exist is ready. Degraded says that something
	// needs attention, which need not make the stack unavailable.
	Available Condition `json:"available"`
	Degraded  Condition `json:"degraded"`
}

// Object is the status of one managed object.
type Object struct {
	Address    string      `json:"address"`
	Mode       string      `json:"mode"`
	Problem    bool        `json:"problem"`
	Conditions []Condition `json:"conditions"`

	unavailable, degraded bool
}

// Condition is one fact. Since is zero where state does not say.
type Condition struct {
	Type    string    `json:"type"`
	Status  bool      `json:"status"`
	Reason  string    `json:"reason"`
	Message string    `json:"message,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Problem means that Status is not the healthy one.
	Problem bool `json:"problem"`
}

// Redact takes known out of the objects' messages. Addresses stay whole, for programs.
func (r Report) Redact(known *secrets.Set) {
	for _, o := range r.Objects {
		for i, c := range o.Conditions {
			o.Conditions[i].Message = known.Redact(c.Message)
		}
	}
}

// Healthy reports whether no object has a problem.
func (r Report) Healthy() bool { return len(r.Objects) == 0 || !r.Objects[0].Problem }

// OfState reports what state records.
func OfState(snapshot *state.Snapshot) Report {
	var objects []Object
	for _, record := range snapshot.Objects {
		if record.Addr.Mode == addr.Managed {
			objects = append(objects, describe(record))
		}
	}
	return sum(withInterrupted(objects, snapshot.Intents))
}

// OfPlan reports what a plan made with Options.Survey found.
func OfPlan(p *plan.Plan) Report {
	var objects []Object
	for _, c := range p.Changes {
		block := p.Config.Tree.Resource(c.Addr.Block())
		switch {
		case c.Addr.Mode != addr.Managed:
		case c.Prior != nil:
			objects = append(objects, describe(c.Prior))
		case c.Stored == nil:
			objects = append(objects, missing(&state.Object{Addr: c.Addr, Care: lifecycle.Status{}.WithSettings(p.Config.Tree, c.Addr.Block())}, "", p.Timestamp))
		case !c.Stored.Care.IsDeleting() && c.Addr.Deposed == "" && block != nil:
			objects = append(objects, missing(c.Stored, change.NotesOf(c).Discrepancies[""].Why, p.Timestamp))
		}
	}
	var intents []*state.Intent
	for _, u := range p.Unknowns {
		intents = append(intents, u.Intent.At(u.Addr))
	}
	return sum(withInterrupted(objects, intents))
}

// withInterrupted adds a condition for each intent, and an object where there is only the intent.
func withInterrupted(objects []Object, intents []*state.Intent) []Object {
	if len(intents) == 0 {
		return objects
	}
	index := make(map[string]int, len(objects))
	for i, o := range objects {
		index[o.Address] = i
	}
	for _, intent := range intents {
		record := intent.Object
		i, recorded := index[record.Addr.String()]
		if !recorded {
			i = len(objects)
			objects = append(objects, newObject(record))
			objects[i].unavailable = intent.Operation == state.Create
		}
		o := &objects[i]
		o.Problem, o.degraded = true, true
		o.Conditions = slices.Insert(o.Conditions, 0, Condition{
			Type: "Recorded", Reason: "OutcomeUnknown", Since: intent.Since, Problem: true,
			Message: "Its " + string(intent.Operation) + " is still running, or was cut short: outcome unknown. `plinth plan` says what comes next.",
		})
	}
	return objects
}

// missing describes an object that was not found. why is "" if that is known to be drift.
func missing(stored *state.Object, why string, now time.Time) Object {
	record := *stored
	record.Tainted, record.Care.Conditions = false, nil
	record.Care = record.Care.With(lifecycle.Condition{Type: lifecycle.Ready, Reason: "Missing", Message: "The object does not exist.", Since: now})
	if stored.Attributes != nil {
		message := "Deleted outside plinth."
		if why != "" {
			message = "It " + why + "."
		}
		record.Care = record.Care.With(lifecycle.Condition{Type: lifecycle.Drifted, Holds: true, Reason: "Deleted", Message: message, Since: now})
	}
	return describe(&record)
}

// healthy is the status that each type of condition has when all is well.
var healthy = map[string]bool{lifecycle.Ready: true, lifecycle.TagsConverged: true, lifecycle.Adopted: true, lifecycle.Deleting: false, lifecycle.Drifted: false}

func newObject(record *state.Object) Object {
	return Object{Address: record.Addr.String(), Mode: cmp.Or(record.Care.Mode, string(tree.Manage))}
}

func describe(record *state.Object) Object {
	o := newObject(record)
	leaving := record.Care.IsDeleting() || record.Addr.Deposed != ""
	for _, c := range conditionsOf(record) {
		problem := c.Holds != healthy[c.Type]
		o.Conditions = append(o.Conditions, Condition{c.Type, c.Holds, c.Reason, c.Message, c.Since, problem})
		o.Problem = o.Problem || problem
		o.unavailable = o.unavailable || problem && c.Type == lifecycle.Ready && !leaving
		// What is only under way has not gone wrong.
		o.degraded = o.degraded || problem && c.Reason != "Waiting"
	}
	return o
}

func conditionsOf(record *state.Object) []lifecycle.Condition {
	status := record.Care
	if deleting, ok := status.Condition(lifecycle.Deleting); ok {
		return []lifecycle.Condition{deleting}
	}
	if record.Addr.Deposed != "" {
		return []lifecycle.Condition{{Type: lifecycle.Deleting, Holds: true, Reason: "Deposed", Message: "It has been replaced, and the next apply deletes it."}}
	}
	ready, ok := status.Condition(lifecycle.Ready)
	switch {
	case record.Tainted:
		ready = lifecycle.Condition{Type: lifecycle.Ready, Reason: "Tainted", Message: "The next apply replaces it."}
	case !ok:
		ready = lifecycle.Condition{Type: lifecycle.Ready, Holds: true, Reason: "Exists"}
	}
	conditions := []lifecycle.Condition{ready}
	for _, kind := range []string{lifecycle.TagsConverged, lifecycle.Drifted, lifecycle.ReplacementOwed} {
		if found, ok := status.Condition(kind); ok {
			conditions = append(conditions, found)
		}
	}
	if from := record.Adopted.From; from != "" {
		conditions = append(conditions, lifecycle.Condition{Type: lifecycle.Adopted, Holds: true, Reason: "Imported", Message: "From " + from + ".", Since: record.Adopted.At})
	}
	return conditions
}

func sum(objects []Object) Report {
	var problems, rest []Object
	unavailable, degraded := 0, 0
	for _, o := range objects {
		if o.Problem {
			problems = append(problems, o)
		} else {
			rest = append(rest, o)
		}
		if o.unavailable {
			unavailable++
		}
		if o.degraded {
			degraded++
		}
	}
	r := Report{
		FormatVersion: "1.0", Objects: append([]Object{}, slices.Concat(problems, rest)...),
		Available: Condition{Type: "Available", Status: true, Reason: "AllReady"},
		Degraded:  Condition{Type: "Degraded", Reason: "AsExpected"},
	}
	of := " of " + strconv.Itoa(len(objects))
	if unavailable > 0 {
		r.Available = Condition{Type: "Available", Reason: "NotReady", Message: "Objects not ready: " + strconv.Itoa(unavailable) + of + ".", Problem: true}
	}
	if degraded > 0 {
		r.Degraded = Condition{Type: "Degraded", Status: true, Reason: "Problems", Message: "Objects that need attention: " + strconv.Itoa(degraded) + of + ".", Problem: true}
	}
	return r
}

// Package rules checks the changes of a plan against rule blocks.
//
// A rule sees one change and nothing else, so nothing that the configuration declares can bend it.
// Only a condition that is known to be true passes. No message holds a sensitive value.
package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
)

// Report is what the rules say of a plan. It is zero if there are neither rules nor waivers.
type Report struct {
	// Results leaves out the passes. They are in the order of their Outcome, then by rule and address.
	Results []Result
	// Passed counts the pairs of a rule and a change that passed.
	Passed int
	// Waivers are those that waive a result, or may in a later round, and Unused the rest of those given. Both are sorted.
	Waivers, Unused []Waiver
}

// Status is what a rule says of one change.
type Status string

// The statuses.
const (
	Pass    Status = "pass"
	Fail    Status = "fail"
	Unknown Status = "unknown"
)

// Result is one rule's verdict on one change.
type Result struct {
	Rule string
	// File and Line are where the rule is written. Outside means that this is not in the configuration.
	File    string
	Line    int
	Outside bool
	// Warning is the rule's severity.
	Warning bool

	Addr addr.Object
	// Action is the word of the rule's actions that the change has.
	Action string
	Status Status
	Waived bool
	// Message is plain text, which may have several lines. It is never empty.
	Message string

	// BeforeDelete means that the old object's deletion must wait until this result is known.
	BeforeDelete bool
}

// Outcome is what a result means for the plan. The gravest is the least.
type Outcome uint8

// The outcomes. Only Failed keeps a plan from being applied.
const (
	Failed Outcome = iota
	Waived
	Warned
	NotYetKnown
)

func (o Outcome) String() string {
	return [...]string{"failed", "waived", "warning", "not yet known"}[o]
}

// Outcome weighs the status, the severity and any waiver.
func (r Result) Outcome() Outcome {
	switch {
	case r.Waived:
		return Waived
	case r.Status == Unknown:
		return NotYetKnown
	case r.Warning:
		return Warned
	}
	return Failed
}

// Count counts the results that have an outcome.
func (r Report) Count(outcome Outcome) int {
	n := 0
	for _, result := range r.Results {
		if result.Outcome() == outcome {
			n++
		}
	}
	return n
}

// Failed reports whether a rule keeps the plan from being applied.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r.Results, func(result Result) bool { return result.Outcome() == Failed })
}

// Refusal is the error for a plan that has Failed. It lists the first failures, unless the plan has just shown them.
func (r Report) Refusal(listed bool) hcl.Diagnostics { return r.RefusalIn("", listed) }

// RefusalIn is Refusal for one of several stacks, whose name a waiver needs.
func (r Report) RefusalIn(stack string, listed bool) hcl.Diagnostics {
	const most = 20
	failures := r.Results[:r.Count(Failed)]
	var list strings.Builder
	if listed {
		for _, f := range failures[:min(len(failures), most)] {
			fmt.Fprintf(&list, "  %s: %s %s\n    %s\n", f.Rule, f.Action, f.Addr, strings.ReplaceAll(f.Message, "\n", "\n    "))
		}
		if len(failures) > most {
			fmt.Fprintf(&list, "  and %d more\n", len(failures)-most)
		}
		list.WriteString("\n")
	}
	summary := "The plan breaks rule " + failures[0].Rule
	if failures[len(failures)-1].Rule != failures[0].Rule {
		summary += " and others"
	}
	waiver := Waiver{failures[0].Rule, failures[0].Addr.Instance}
	return diag.Error(nil, summary, "%sIt cannot be applied, so none of its changes was made. To make an exception, plan again with a waiver:\n\n  -waive=%s",
		list.String(), WaiveOption(waiver, stack))
}

// WaiveOption is the value of -waive, as a shell takes it. stack is "" for one that runs alone.
func WaiveOption(w Waiver, stack string) string {
	if stack == "" {
		return quoted(w.String())
	}
	return quoted(w.Rule + ":[" + stack + "] " + w.Addr.String())
}

// quoted keeps a shell from reading the quotes and brackets of a key.
func quoted(word string) string {
	if !strings.Contains(word, "[") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

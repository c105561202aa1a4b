package generate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/adopt/known"
	"github.com/plinth-iac/plinth/internal/diag"
)

// note is something that the user must check in a block.
type note struct {
	// summary is "" for a note that needs no warning, since it may well not apply.
	summary string
	// text follows the address and a colon. It quotes no value.
	text string
	// lead, if not "", stands in the warning in place of the address.
	lead string
}

// review notes what is amiss with the chosen arguments, and gives every note as a warning.
func (g *generator) review() (warnings hcl.Diagnostics) {
	for _, i := range g.instances() {
		if problem := i.problem(); problem != "" {
			g.targets.withdraw(i)
			i.notes = append(i.notes, note{
				summary: "Generated configuration needs attention", text: problem + ".",
				lead: "No configuration was found that leaves " + i.Addr.String() + " unchanged. The closest is written",
			})
		}
		for _, name := range i.body.standIns() {
			i.notes = append(i.notes, note{summary: "Generated configuration has a stand-in", text: "the provider needs " + name +
				" or the like, and does not reveal it. Set its variable, and then take it out of ignore_changes."})
		}
		if names := i.body.unread(); names != nil {
			i.notes = append(i.notes, note{text: "an import does not read " + listOf(names) + ". To set one, take it out of ignore_changes."})
		}
		risks := known.Of(i.Addr.Type).Risks(i.Before)
		for _, name := range slices.Sorted(maps.Keys(risks)) {
			i.notes = append(i.notes, note{summary: "Risky value of " + name, text: name + " is risky. " + risks[name]})
		}
		for _, n := range i.notes {
			if n.summary == "" {
				continue
			}
			lead := cmp.Or(n.lead, "Check "+i.Addr.String())
			warnings = append(warnings, diag.For(i.Addr, diag.Warning(diag.At(i.block.Range), n.summary, "%s: %s", lead, n.text))...)
		}
	}
	return warnings
}

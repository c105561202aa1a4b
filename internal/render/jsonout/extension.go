package jsonout

import (
	"time"

	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// extension writes the "plinth" member, which holds all that OpenTofu's format has no place for.
func (w *planWriter) extension() {
	w.open("plinth", '{')
	if !w.plan.Errored {
		w.text("digest", w.plan.Digest())
	}
	if unbound := w.plan.Unbound(); len(unbound) > 0 && !w.plan.Errored {
		w.marshal("unbound", unbound)
	}
	w.unknowns()
	w.cascades()
	w.deferrals()
	w.causes()
	w.rules()
	w.close('}')
}

type unknownOutcome struct {
	Address   string          `json:"address"`
	Deposed   string          `json:"deposed,omitempty"`
	Operation state.Operation `json:"operation"`
	Since     time.Time       `json:"since"`
	Fate      plan.Fate       `json:"fate"`
	Message   string          `json:"message"`
}

func (w *planWriter) unknowns() {
	var list []unknownOutcome
	for _, u := range w.plan.Unknowns {
		list = append(list, unknownOutcome{u.Addr.Instance.String(), u.Addr.Deposed, u.Intent.Operation, u.Intent.Since, u.Fate, render.Unknown(u)})
	}
	if len(list) > 0 {
		w.marshal("unknown_outcomes", list)
	}
}

type cascade struct {
	Address    string   `json:"address"`
	Deposed    string   `json:"deposed,omitempty"`
	TakesAlong []string `json:"takes_along"`
}

func (w *planWriter) cascades() {
	var list []cascade
	for _, c := range w.plan.Changes {
		if len(c.TakesAlong) > 0 {
			list = append(list, cascade{c.Addr.Instance.String(), c.Addr.Deposed, c.TakesAlong})
		}
	}
	if len(list) > 0 {
		w.marshal("cascades", list)
	}
}

type causeLink struct {
	Text string `json:"text"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Because is an index into the same list, which keeps long chains linear in size.
	Because *int `json:"because,omitempty"`
}

type explainedChange struct {
	Address string      `json:"address"`
	Deposed string      `json:"deposed,omitempty"`
	Causes  []int       `json:"causes,omitempty"`
	Origin  plan.Origin `json:"origin,omitempty"`
}

func (w *planWriter) causes() {
	var links []causeLink
	index := map[*plan.Cause]int{}
	for i, c := range w.plan.Links() {
		link := causeLink{Text: c.Text, File: c.File, Line: c.Line}
		if because, ok := index[c.Because]; ok {
			link.Because = &because
		}
		index[c], links = i, append(links, link)
	}
	var changes []explainedChange
	for _, c := range w.plan.Changes {
		if len(c.Causes) == 0 && c.Origin == "" {
			continue
		}
		change := explainedChange{Address: c.Addr.Instance.String(), Deposed: c.Addr.Deposed, Origin: c.Origin}
		for _, last := range c.Causes {
			change.Causes = append(change.Causes, index[last])
		}
		changes = append(changes, change)
	}
	if len(links) > 0 {
		w.marshal("causes", links)
	}
	if len(changes) > 0 {
		w.marshal("changes", changes)
	}
}

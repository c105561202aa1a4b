package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
)

// nearestLinks is how much of a chain is shown.
const nearestLinks = 6

// gatherCauses lists each root cause with its changes, the destructive ones first.
func (r *review) gatherCauses() {
	byRisk := func(a, b *plan.Change) int { return cmp.Compare(lossRank(a), lossRank(b)) }
	groups := byRootCause(r.plan)
	for _, g := range groups {
		slices.SortStableFunc(g.Changes, byRisk)
	}
	slices.SortStableFunc(groups, func(a, b causeGroup) int { return byRisk(a.Changes[0], b.Changes[0]) })
	roots := rootCauses{}
	for _, g := range groups {
		members := r.effectLines(g, roots)
		line := "- " + r.link(g.Root) + " causes " + counted(len(g.Changes), "change") + "\n"
		r.causes.add(1, line, line+firstOf(members, clippedItems), line+strings.Join(members, ""))
	}
}

// route is equal for the instances of a block to which one thing happens by way of the same lines.
type route struct {
	block  addr.Block
	action plan.Action
	places [nearestLinks]linkPlace
}

type linkPlace struct {
	file string
	line int
}

func routeOf(c *plan.Change, last *plan.Cause) route {
	found := route{block: c.Addr.Block(), action: c.Action}
	for i := 0; i < nearestLinks && last != nil; i, last = i+1, last.Because {
		found.places[i] = linkPlace{last.File, last.Line}
	}
	return found
}

// effectLines gives each route one line, which names its first instance.
func (r *review) effectLines(g causeGroup, roots rootCauses) []string {
	type effect struct {
		first  *plan.Change
		last   *plan.Cause
		others int
	}
	var effects []*effect
	byRoute := map[route]*effect{}
	for _, c := range g.Changes {
		last := c.Causes[slices.IndexFunc(c.Causes, func(cause *plan.Cause) bool { return roots.of(cause) == g.Root })]
		key := routeOf(c, last)
		if e := byRoute[key]; e != nil {
			e.others++
			continue
		}
		byRoute[key] = &effect{first: c, last: last}
		effects = append(effects, byRoute[key])
	}
	lines := make([]string, len(effects))
	for i, e := range effects {
		subject := r.address(e.first.Addr.String())
		if e.others > 0 {
			subject += " and " + counted(e.others, "other instance")
		}
		lines[i] = "  - " + cmp.Or(lossWords[e.first.Action], string(e.first.Action)) + " " + subject + r.chain(e.last) + "\n"
	}
	return lines
}

func lossRank(c *plan.Change) int {
	if lossWords[c.Action] != "" {
		return 0
	}
	return 1
}

// rootCauses remembers where each chain begins, so that long chains cost no more than their links.
type rootCauses map[*plan.Cause]*plan.Cause

func (roots rootCauses) of(c *plan.Cause) *plan.Cause {
	if c.Because == nil {
		return c
	}
	if roots[c] == nil {
		roots[c] = roots.of(c.Because)
	}
	return roots[c]
}

// chain gives the links between the root and last, or the nearest few.
func (r *review) chain(last *plan.Cause) string {
	var links []string
	for ; last.Because != nil; last = last.Because {
		if len(links) == nearestLinks {
			links = append(links, "…")
			break
		}
		links = append(links, r.link(last))
	}
	if len(links) == 0 {
		return ""
	}
	slices.Reverse(links)
	return ": → " + strings.Join(links, " → ")
}

func (r *review) link(c *plan.Cause) string { return r.address(c.Text) + sourceNote(c.File, c.Line) }

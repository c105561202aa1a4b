package render

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

// A longer list of links keeps only its ends.
const linksFirst, linksLast = 24, 8

var terminalOrigins = map[plan.Origin]string{
	plan.OriginBranch: "caused by this branch",
	plan.OriginDrift:  "caused by drift",
	plan.OriginBase:   "already pending on the base",
}

// linkLine is a link in a drawn tree. fork marks one of several that follow from the same link.
type linkLine struct {
	link  *plan.Cause
	depth int
	fork  bool
}

// causeSection draws each root cause with all that follows from it. No line starts as a diff's lines do.
func (p *printer) causeSection(shown *plan.Plan) {
	links := shown.Links()
	if len(links) == 0 || shown.Mode == plan.Destroy {
		return
	}
	effects := map[*plan.Cause][]*plan.Cause{}
	for _, link := range links {
		effects[link.Because] = append(effects[link.Because], link)
	}
	p.put("\n", p.paint(bold, "Why:"), "\n")
	for _, root := range effects[nil] {
		var lines []linkLine
		for stack := []linkLine{{link: root}}; len(stack) > 0; {
			line := stack[len(stack)-1]
			stack, lines = stack[:len(stack)-1], append(lines, line)
			next := effects[line.link]
			if line.fork {
				line.depth++
			}
			for i := len(next) - 1; i >= 0; i-- {
				stack = append(stack, linkLine{next[i], line.depth, len(next) > 1})
			}
		}
		p.linkLines(lines)
	}
}

func (p *printer) linkLines(lines []linkLine) {
	p.put("\n")
	skipped := len(lines) - linksFirst - linksLast
	for i, line := range lines {
		if skipped > 1 && i >= linksFirst && i < linksFirst+skipped {
			if i == linksFirst {
				p.put("    ", p.paint(grey, "… "+counted(skipped, "more link")+" …"), "\n")
			}
			continue
		}
		const deepest = 12
		text, indent := p.address(line.link.Text), strings.Repeat("  ", 2+min(line.depth, deepest))
		switch {
		case i == 0:
			p.put("  ", p.paint(bold, text))
		case line.fork:
			p.put(indent, "↳ ", text)
		default:
			p.put(indent, "→ ", text)
		}
		if line.link.File != "" {
			p.put(" ", p.paint(grey, "("+inert(line.link.File)+":"+strconv.Itoa(line.link.Line)+")"))
		}
		p.put("\n")
	}
}

// Explain writes what a plan does to each of the given objects, and why.
func Explain(w io.Writer, shown *plan.Plan, changes []*plan.Change, s Style) error {
	out := newPrinter(w, s)
	out.Secrets = secrets.Union(shown.Secrets(), s.Secrets)
	for i, c := range secrets.HiddenLast(out.Secrets, changes, (*plan.Change).SummaryAddress) {
		if i > 0 {
			out.put("\n")
		}
		o := &objectDiff{action: c.Action, subject: inert(c.Addr.String()), outcome: "does not change"}
		switch {
		case isListed(c, shown.Mode):
			o.describe(c, out.Secrets)
			if c.Held != nil {
				o.notes = append(o.notes, "a change to it is held back: "+inert(string(c.Held.Why)))
			}
		case c.Held != nil:
			o.outcome = fmt.Sprintf("has a change that is held back (%s)", inert(string(c.Held.Why)))
		}
		o.redact(out.Secrets, c)
		out.put(out.paint(bold, o.subject), " ", o.outcome, "\n")
		for _, note := range withOrigin(o.notes, c) {
			out.put("(", note, ")\n")
		}
		for _, last := range c.Causes {
			var lines []linkLine
			for _, link := range last.Chain() {
				lines = append(lines, linkLine{link: link})
			}
			out.linkLines(lines)
		}
		switch {
		case len(c.Causes) > 0:
		case c.Action == plan.Create:
			out.put("\n  It is in the configuration, and not yet in state.\n")
		case c.Action == plan.Update:
			out.put("\n  No variable, other change or drift leads to this: it comes from its own block, or from its provider.\n")
		}
	}
	return out.out.Flush()
}

func withOrigin(notes []string, c *plan.Change) []string {
	if note := terminalOrigins[c.Origin]; note != "" {
		return append(notes, note)
	}
	return notes
}

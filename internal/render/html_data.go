package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/plan"
)

// pageData is all that the HTML page knows of a plan.
type pageData struct {
	Headline string `json:"headline"`
	Failed   bool   `json:"failed,omitempty"`
	// Facts are short remarks on how the plan was made.
	Facts  []string `json:"facts,omitempty"`
	Digest string   `json:"digest,omitempty"`
	// Kinds has every kind of change, the riskiest first.
	Kinds    []string    `json:"kinds"`
	Causes   []pageCause `json:"causes,omitempty"`
	Errors   []pageRow   `json:"errors,omitempty"`
	Rules    []pageRow   `json:"rules,omitempty"`
	Unknowns []pageRow   `json:"unknowns,omitempty"`
	Changes  []pageRow   `json:"changes,omitempty"`
	Deferred []pageRow   `json:"deferred,omitempty"`
	Checks   []pageRow   `json:"checks,omitempty"`
	Renames  []pageRow   `json:"renames,omitempty"`
	Drift    []pageRow   `json:"drift,omitempty"`
	Held     []pageRow   `json:"held,omitempty"`
	Outputs  []pageRow   `json:"outputs,omitempty"`
	Warnings []pageRow   `json:"warnings,omitempty"`
	Stacks   []pageRow   `json:"stacks,omitempty"`
}

// pageRow is one entry of any of the page's lists.
type pageRow struct {
	// Kinds has more than one where, say, an update is also a move. The first labels the row.
	Kinds   []string    `json:"kinds"`
	Stack   string      `json:"stack,omitempty"`
	Subject string      `json:"subject"`
	Outcome string      `json:"outcome,omitempty"`
	Module  string      `json:"module,omitempty"`
	Origin  plan.Origin `json:"origin,omitempty"`
	Notes   []string    `json:"notes,omitempty"`
	// Causes indexes pageData.Causes.
	Causes []int `json:"causes,omitempty"`
	// Lines each begin with a tone, which is not part of the text.
	Lines []string `json:"lines,omitempty"`
}

// pageCause is a link of a chain. Because is the index of an earlier one, or -1.
type pageCause struct {
	Text    string `json:"text"`
	At      string `json:"at,omitempty"`
	Because int    `json:"because"`
}

var pageKinds = []string{"delete", "replace", "forget", "import", "move", "update", "create", "read", "wait", "mode"}

type pageBuilder struct {
	pageData
	*linePrinter
	causeIndex map[*plan.Cause]int
	shared     sharedLinks
	// links has what each of Causes shows.
	links []*plan.Cause
	// stack is the one whose rows are being added.
	stack *shownStack
}

func newPageData(d *document) (*pageData, error) {
	b := &pageBuilder{linePrinter: newLinePrinter(), causeIndex: map[*plan.Cause]int{}, shared: sharedLinks{}}
	b.Kinds, b.Failed = pageKinds, d.errored
	for _, s := range d.stacks {
		b.stack, b.Secrets = s, s.secrets
		b.Failed = b.Failed || s.diagnostics.HasErrors()
		if err := b.addPlan(s.differ); err != nil {
			return nil, err
		}
		b.Secrets = d.options.Secrets
		b.addProblems()
		b.addRules(s.plan.Rules)
	}
	sortByKind(b.Changes, pageKinds)
	sortByKind(b.Rules, outcomeKinds[:])
	b.summarise(d)
	return &b.pageData, nil
}

func sortByKind(rows []pageRow, kinds []string) {
	slices.SortStableFunc(rows, func(x, y pageRow) int { return slices.Index(kinds, x.Kinds[0]) - slices.Index(kinds, y.Kinds[0]) })
}

// add puts a row of the present stack in a list.
func (b *pageBuilder) add(list *[]pageRow, row pageRow) {
	row.Stack = inert(b.stack.name)
	*list = append(*list, row)
}

func (b *pageBuilder) addPlan(d *differ) error {
	p := d.plan
	for _, c := range p.Changes {
		if err := b.addObject(d, c); err != nil {
			return err
		}
	}
	if err := b.addDeferred(d); err != nil {
		return err
	}
	for _, o := range p.Outputs {
		if o.Action != plan.NoOp {
			n := d.output(o)
			b.entry(&n, len([]rune(n.name)), place{column: 2, tail: b.outputTail(d, o, &n)})
			b.add(&b.Outputs, pageRow{Kinds: []string{string(o.Action)}, Subject: n.name, Lines: b.take()})
		}
	}
	for _, r := range p.Renames() {
		b.put(Inert(b.Secrets.RedactQuoted(r.Block())))
		b.add(&b.Renames, pageRow{
			Kinds: []string{"move"}, Subject: b.address(r.From.String()), Outcome: "looks renamed to " + b.address(r.To.String()), Lines: b.take(),
		})
	}
	for _, u := range p.Unknowns {
		b.add(&b.Unknowns, pageRow{
			Kinds: []string{"warning"}, Subject: b.address(u.Addr.String()), Outcome: unknownOutcome(u), Notes: []string{resolutionNote(u, strconv.Quote)},
		})
	}
	b.addChecks(p.Checks)
	return nil
}

func (b *pageBuilder) addObject(d *differ, c *plan.Change) error {
	drift, held, o, err := d.diffs(c)
	if drift != nil {
		b.add(&b.Drift, b.row(drift, "drift"))
	}
	if held != nil {
		b.add(&b.Held, b.row(held, "held"))
	}
	if o == nil {
		return err
	}
	row := b.row(o, pageKindsOf(c)...)
	row.Origin = c.Origin
	for _, cause := range c.Causes {
		row.Causes = append(row.Causes, b.cause(cause))
	}
	b.add(&b.Changes, row)
	return nil
}

func (b *pageBuilder) addDeferred(d *differ) error {
	blocks, err := d.deferredBlocks(d.deferrals())
	for _, block := range blocks {
		row := pageRow{Kinds: []string{"deferred"}, Subject: block.subject, Outcome: deferredOutcome}
		for _, o := range block.variants {
			b.notesAndBody(o)
			if o.action == plan.Delete || o.action == plan.Forget {
				row.Kinds = []string{string(o.action), "deferred"}
			}
		}
		row.Lines = b.take()
		b.add(&b.Deferred, row)
	}
	return err
}

func (b *pageBuilder) row(o *objectDiff, kinds ...string) pageRow {
	b.put(b.symbol(o.action), " ")
	b.resource(o.addr.Resource, &o.body, place{column: step, whole: o.whole})
	return pageRow{
		Kinds: kinds, Subject: o.subject, Outcome: o.outcome, Module: string(o.addr.Module.Module()), Notes: o.notes, Lines: b.take(),
	}
}

func pageKindsOf(c *plan.Change) []string {
	var kinds []string
	switch {
	case c.Action.IsReplace():
		kinds = append(kinds, "replace")
	case c.Action != plan.NoOp:
		kinds = append(kinds, string(c.Action))
	}
	if c.Adopts() {
		kinds = append(kinds, "import")
	}
	if c.Awaits {
		kinds = append(kinds, "wait")
	}
	if c.Moved() {
		kinds = append(kinds, "move")
	}
	if c.Action == plan.NoOp && c.ChangesMode() {
		kinds = append(kinds, "mode")
	}
	return kinds
}

// cause gives c's index, adding it and the links before it if they are new.
func (b *pageBuilder) cause(c *plan.Cause) int {
	if c == nil {
		return -1
	}
	if i, known := b.causeIndex[c]; known {
		return i
	}
	link := pageCause{Text: b.address(c.Text), Because: b.cause(c.Because)}
	var because *plan.Cause
	if link.Because >= 0 {
		because = b.links[link.Because]
	}
	if first := b.shared.first(b.stack, c, because); first != c {
		b.causeIndex[c] = b.causeIndex[first]
		return b.causeIndex[c]
	}
	if b.stack.name != "" && because != nil && !strings.Contains(c.Text, inStack) {
		link.Text += inStack + inert(b.stack.name)
	}
	if c.File != "" {
		link.At = inert(b.stack.fromTop(c.File)) + ":" + strconv.Itoa(c.Line)
	}
	b.causeIndex[c] = len(b.Causes)
	b.Causes, b.links = append(b.Causes, link), append(b.links, c)
	return b.causeIndex[c]
}

func (b *pageBuilder) addChecks(checks []*plan.Check) {
	for address, at := range failedChecks(checks) {
		row := pageRow{Kinds: []string{string(at.Status)}, Subject: b.address(address)}
		for _, message := range at.Problems {
			row.Notes = append(row.Notes, Inert(b.Secrets.Redact(message)))
		}
		b.add(&b.Checks, row)
	}
}

func (b *pageBuilder) addProblems() {
	for _, pr := range fold(b.stack.diagnostics, b.Style) {
		b.put(strings.Join(b.location(pr, b.stack.files), "\n"))
		row := pageRow{Kinds: []string{"error"}, Subject: Inert(strings.TrimSpace(pr.Summary)), Lines: b.take()}
		if detail := strings.TrimSpace(pr.Detail); detail != "" {
			row.Notes = append(row.Notes, Inert(detail))
		}
		if len(pr.others) > 0 {
			row.Notes = append(row.Notes, pr.foldedNote())
		}
		if pr.isWarning() {
			row.Kinds[0] = "warning"
			b.add(&b.Warnings, row)
		} else {
			b.add(&b.Errors, row)
		}
	}
}

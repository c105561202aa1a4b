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
}

// pageRow is one entry of any of the page's lists.
type pageRow struct {
	// Kinds has more than one where, say, an update is also a move. The first labels the row.
	Kinds   []string    `json:"kinds"`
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
}

func newPageData(p *plan.Plan, options DocumentOptions) (*pageData, error) {
	b := &pageBuilder{linePrinter: newLinePrinter(), causeIndex: map[*plan.Cause]int{}}
	b.Kinds, b.Failed = pageKinds, p.Errored || options.Diagnostics.HasErrors()
	d := newDiffer(p)
	b.Secrets = d.secrets
	for _, c := range d.plan.Changes {
		if err := b.addObject(d, c); err != nil {
			return nil, err
		}
	}
	if err := b.addDeferred(d); err != nil {
		return nil, err
	}
	slices.SortStableFunc(b.Changes, func(x, y pageRow) int {
		return slices.Index(pageKinds, x.Kinds[0]) - slices.Index(pageKinds, y.Kinds[0])
	})
	for _, o := range p.Outputs {
		if o.Action != plan.NoOp {
			n := d.output(o)
			b.entry(&n, len([]rune(n.name)), place{column: 2, tail: b.outputTail(d, o, &n)})
			b.Outputs = append(b.Outputs, pageRow{Kinds: []string{string(o.Action)}, Subject: n.name, Lines: b.take()})
		}
	}
	for _, r := range p.Renames() {
		b.put(Inert(b.Secrets.RedactQuoted(r.Block())))
		b.Renames = append(b.Renames, pageRow{
			Kinds: []string{"move"}, Subject: b.address(r.From.String()), Outcome: "looks renamed to " + b.address(r.To.String()), Lines: b.take(),
		})
	}
	for _, u := range p.Unknowns {
		b.Unknowns = append(b.Unknowns, pageRow{
			Kinds: []string{"warning"}, Subject: b.address(u.Addr.String()), Outcome: unknownOutcome(u), Notes: []string{resolutionNote(u, strconv.Quote)},
		})
	}
	b.addChecks(p.Checks)
	b.addProblems(options)
	b.addRules(p.Rules)
	b.summarise(p)
	return &b.pageData, nil
}

func (b *pageBuilder) addObject(d *differ, c *plan.Change) error {
	drift, held, o, err := d.diffs(c)
	if drift != nil {
		b.Drift = append(b.Drift, b.row(drift, "drift"))
	}
	if held != nil {
		b.Held = append(b.Held, b.row(held, "held"))
	}
	if o == nil {
		return err
	}
	row := b.row(o, pageKindsOf(c)...)
	row.Origin = c.Origin
	for _, cause := range c.Causes {
		row.Causes = append(row.Causes, b.cause(cause))
	}
	b.Changes = append(b.Changes, row)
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
		b.Deferred = append(b.Deferred, row)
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
	if c.File != "" {
		link.At = inert(c.File) + ":" + strconv.Itoa(c.Line)
	}
	b.causeIndex[c] = len(b.Causes)
	b.Causes = append(b.Causes, link)
	return b.causeIndex[c]
}

func (b *pageBuilder) addChecks(checks []*plan.Check) {
	for address, at := range failedChecks(checks) {
		row := pageRow{Kinds: []string{string(at.Status)}, Subject: b.address(address)}
		for _, message := range at.Problems {
			row.Notes = append(row.Notes, Inert(b.Secrets.Redact(message)))
		}
		b.Checks = append(b.Checks, row)
	}
}

func (b *pageBuilder) addProblems(o DocumentOptions) {
	b.Secrets = o.Secrets
	for _, pr := range fold(o.Diagnostics, b.Style) {
		b.put(strings.Join(b.location(pr, o.Files), "\n"))
		row := pageRow{Kinds: []string{"error"}, Subject: Inert(strings.TrimSpace(pr.Summary)), Lines: b.take()}
		if detail := strings.TrimSpace(pr.Detail); detail != "" {
			row.Notes = append(row.Notes, Inert(detail))
		}
		if len(pr.others) > 0 {
			row.Notes = append(row.Notes, pr.foldedNote())
		}
		if pr.isWarning() {
			row.Kinds[0] = "warning"
			b.Warnings = append(b.Warnings, row)
		} else {
			b.Errors = append(b.Errors, row)
		}
	}
}

// addUnbound says beside the digest that it leaves out some secrets, and among the warnings which.
func (b *pageBuilder) addUnbound(p *plan.Plan) {
	all := p.Unbound()
	if len(all) > 0 {
		b.Facts = append(b.Facts, "The digest does not bind the secrets of "+counted(len(all), "change"))
	}
	for _, unbound := range all {
		row := pageRow{Kinds: []string{"warning"}, Subject: b.address(unbound.Address), Outcome: "has secrets that the digest does not bind"}
		for _, name := range unbound.Attributes {
			row.Notes = append(row.Notes, inert(name))
		}
		b.Warnings = append(b.Warnings, row)
	}
}

var pageModes = map[plan.Mode]string{plan.Destroy: "Destroy plan", plan.RefreshOnly: "Refresh-only plan", plan.Adopt: "Import-only plan"}

func (b *pageBuilder) summarise(p *plan.Plan) {
	switch {
	case b.Failed:
		b.Headline = "Planning failed"
	case len(b.Changes) > 0 || !p.Complete():
		b.Headline = strings.TrimSuffix(Summary(p), ".")
	case needsDecision(p):
		b.Headline = "Waiting for a decision"
	case p.HasChanges():
		b.Headline = "Only the state changes"
	default:
		b.Headline = "No changes"
	}
	if b.Failed {
		b.Facts = append(b.Facts, "This plan is incomplete, and cannot be applied")
	} else {
		b.Digest = p.Digest()
		b.addUnbound(p)
	}
	if mode := pageModes[p.Mode]; mode != "" {
		b.Facts = append(b.Facts, mode)
	}
	if len(p.Targets)+len(p.Excludes) > 0 {
		b.Facts = append(b.Facts, "Covers only part of the configuration")
	}
	if p.Workspace != "" {
		b.Facts = append(b.Facts, "Workspace "+inert(p.Workspace))
	}
	if !p.Timestamp.IsZero() {
		b.Facts = append(b.Facts, p.Timestamp.UTC().Format("2006-01-02 15:04 UTC"))
	}
}

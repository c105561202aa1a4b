package render

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/plan"
)

// Markdown writes p as a comment for a pull request. p may be nil.
// If MaxSize cannot hold even the counts, it writes nothing and fails.
func Markdown(w io.Writer, p *plan.Plan, o DocumentOptions) error {
	return newComment(newDocument(p, o)).write(w)
}

// JointMarkdown is Markdown for several stacks. Its riskiest changes come first, whichever stack they are in.
func JointMarkdown(w io.Writer, p *joint.Plan, o DocumentOptions) error {
	return newComment(newJointDocument(p, o)).write(w)
}

func (c *comment) write(w io.Writer) error {
	if err := c.gather(); err != nil {
		return err
	}
	head, foot := c.verdict(), c.foot()
	if err := c.fit(cmp.Or(c.options.MaxSize, DefaultMaxSize), len(head)+len(foot)); err != nil {
		return err
	}
	var b strings.Builder
	b.WriteString(head)
	for _, s := range c.sections {
		s.write(&b)
	}
	b.WriteString(c.leftOut(false))
	b.WriteString(foot)
	_, err := io.WriteString(w, b.String())
	return err
}

// comment is the Markdown of a document, in the making.
type comment struct {
	*document
	roots rootCauses
	// sections is in the order of the page.
	sections []*section
	errors, removed, rules, checks, unknownRows, lossRows, otherRows, moreRows, dropped,
	lossNames, stackRows, renames, moves, causes, lossDiffs, otherDiffs, unbound, warnings *section
	// counts has the number of changes of each kind, by its words in the verdict.
	counts map[string]int
}

// stackComment adds one stack to a comment.
type stackComment struct {
	*comment
	*shownStack
}

func newComment(d *document) *comment {
	c := &comment{document: d, roots: rootCauses{}, counts: map[string]int{}}
	open := func(noun, lead string) *section {
		s := &section{noun: noun, lead: lead}
		c.sections = append(c.sections, s)
		return s
	}
	collapsed := func(noun, title string) *section {
		s := open(noun, "")
		s.title = title
		return s
	}
	c.errors = open("error", "\n")
	c.removed = open("removed stack", "\n")
	c.rules = open("rule result", "\n")
	c.checks = open("failed check", "\n")
	// These three make one table, so only the first that has rows gets a lead.
	c.unknownRows = open("unknown outcome", "")
	c.lossRows = open("destructive change", "")
	c.otherRows = open("other change", "")
	c.moreRows = collapsed("lesser change", "The rest of the table")
	c.moreRows.lead = c.tableHead()
	c.dropped = open("difference", "\nSince the previous push:\n\n")
	c.lossNames = collapsed("destructive change name", "Every address in the shortened destructive rows")
	c.stackRows = collapsed("stack total", "Stacks")
	c.stackRows.lead = stacksHead
	c.renames = collapsed("rename", "Blocks to paste for the likely renames")
	c.moves = collapsed("move hint", "Blocks to paste for the likely moves between stacks")
	c.causes = collapsed("root cause", "Chains of causes")
	c.lossDiffs = collapsed("destructive diff", "Diffs of what is destroyed, replaced or forgotten")
	c.otherDiffs = collapsed("other diff", "Diffs of the other changes")
	c.unbound = collapsed("unbound value", "Secret values that the digest does not bind")
	c.warnings = collapsed("warning", "Warnings")
	return c
}

// gather fills every section.
func (c *comment) gather() error {
	var entries []*entry
	var effects []effect
	for _, s := range c.stacks {
		part := &stackComment{c, s}
		found, err := part.entries()
		if err != nil {
			return err
		}
		entries, effects = append(entries, found...), append(effects, part.effects()...)
		part.gatherProblems()
		part.gatherChecks()
		part.gatherUnbound()
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.risk, b.risk) })
	c.gatherRules()
	c.gatherMoves(entries)
	c.gatherTable(entries)
	c.gatherStacks()
	c.gatherCauses(effects)
	c.gatherDiffs(entries)
	return nil
}

// The kinds of change that the verdict counts.
const (
	toDestroy = "to destroy"
	toReplace = "to replace"
	toForget  = "to forget"
	toImport  = "to import"
	toMove    = "to move"
	toUpdate  = "to update"
	toCreate  = "to create"
	toRead    = "to read"
	toAwait   = "to wait for"

	// These are nouns.
	unknownOutcomes = "unknown outcome"
	modeChanges     = "mode change"
	outputChanges   = "output"
	driftedObjects  = "drifted object"
	uncertainReads  = "other difference"
	heldChanges     = "held change"
	deferredNoun    = "deferred block"
)

// verdict is the first line, which is never left out.
func (c *comment) verdict() string {
	head := "### Plan"
	if c.options.Title != "" {
		head += " for " + code(c.options.Title)
	}
	counts := c.tally()
	switch {
	case c.errored && counts == "":
		return head + " failed" + c.failures() + "\n"
	case c.errored:
		return head + " failed" + c.failures() + "\n\nThis plan is incomplete and cannot be applied: " + counts + ".\n"
	case c.has(failsRule):
		head += " is blocked by " + counted(c.failedRules(), "rule")
	case !c.has((*plan.Plan).HasChanges):
		counts = strings.TrimSuffix("no changes, "+counts, ", ")
	}
	return head + ": " + counts + c.reach() + "\n"
}

func (c *comment) failedRules() int {
	names := map[string]bool{}
	for _, result := range c.ruleReport().Results {
		if result.Outcome() == rules.Failed {
			names[result.Rule] = true
		}
	}
	return len(names)
}

func (c *comment) tally() string {
	var parts []string
	for _, kind := range []string{toDestroy, toReplace, toForget, toImport, toMove, toUpdate, toCreate, toRead, toAwait} {
		if n := c.counts[kind]; n > 0 {
			parts = append(parts, strconv.Itoa(n)+" "+kind)
		}
	}
	for _, noun := range []string{c.removed.noun, deferredNoun, unknownOutcomes, modeChanges, outputChanges, c.checks.noun, driftedObjects, uncertainReads, heldChanges} {
		if n := c.counts[noun]; n > 0 {
			parts = append(parts, counted(n, noun))
		}
	}
	return strings.Join(parts, ", ")
}

// foot is the end, which is never left out. Scripts read the whole digest from its hidden line.
func (c *comment) foot() string {
	if c.errored {
		return ""
	}
	var notes []string
	if c.has(isPartial) {
		notes = append(notes, "**This plan covers only part of the configuration.**")
	}
	if c.has(isIncomplete) {
		notes = append(notes, "**The apply plans what is deferred in later rounds.**")
	}
	if c.options.Since != nil && len(c.options.Since) == 0 {
		notes = append(notes, "No change differs from the previous push.")
	}
	if c.has(hasOrigins) {
		notes = append(notes, "Changes come from this branch, unless their row says otherwise.")
	}
	if report := c.ruleReport(); report.Passed > 0 && len(report.Results) == 0 {
		notes = append(notes, "All rules pass.")
	}
	const shortDigest = 12
	digest := c.digest()
	notes = append(notes, "Plan digest "+code(digest[:shortDigest])+".")
	return "\n" + strings.Join(notes, " ") + "\n\n<!--\nDigest: " + code(digest) + "\n-->\n"
}

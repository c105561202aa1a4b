package render

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/plan"
)

// risk orders the table. The riskiest is the least.
type risk uint8

const (
	riskUnknown risk = iota
	riskDestroy
	riskReplace
	riskForget
	// riskFlagged is any lesser change that a rule speaks of, or that sets a wide value.
	riskFlagged
	riskUpdate
	riskImport
	riskCreate
	riskDeferred
	riskMove
	riskDrift
	riskHeld
	riskRetag
	riskPassive
	riskOutput
)

// entry is all that a comment says of one object or output. Its strings are Markdown, but for subject.
type entry struct {
	// addr is zero for an output, and change is nil unless the plan acts on the object or holds it back.
	addr   addr.Object
	change *plan.Change
	// subject is the redacted address, as plain text.
	subject string
	// stack is "" in a single plan.
	stack  string
	risk   risk
	action string
	facts  []fact
	why    string
	// alerts are shown however little room there is, and marks only with the rest of the row.
	alerts, marks []string
	// diffs go in the collapsed part.
	diffs []*objectDiff
	// folded means that another entry's row tells of this one.
	folded bool
}

func (e *entry) destructive() bool { return e.risk >= riskDestroy && e.risk <= riskForget }

func (e *entry) flag() { e.risk = min(e.risk, riskFlagged) }

// entries has one entry for each thing that the plan tells of.
func (c *stackComment) entries() ([]*entry, error) {
	var entries []*entry
	for _, change := range c.plan.Changes {
		e, err := c.objectEntry(change)
		if err != nil {
			return nil, err
		}
		if e != nil {
			entries = append(entries, e)
		}
	}
	deferred, err := c.deferredEntries()
	if err != nil {
		return nil, err
	}
	entries = append(entries, deferred...)
	for _, output := range c.plan.Outputs {
		if output.Action != plan.NoOp {
			entries = append(entries, c.outputEntry(output))
		}
	}
	return c.annotate(entries), nil
}

func (c *stackComment) newEntry(object addr.Object) *entry {
	return &entry{addr: object, stack: c.name, subject: c.secrets.RedactQuoted(object.String())}
}

// objectEntry is nil if there is nothing to say of the object.
func (c *stackComment) objectEntry(change *plan.Change) (*entry, error) {
	drift, held, planned, err := c.diffs(change)
	if err != nil || drift == nil && held == nil && planned == nil {
		return nil, err
	}
	e := c.newEntry(change.Addr)
	if planned != nil {
		c.addPlanned(e, change, planned)
	}
	if held != nil {
		c.addHeld(e, change, held)
	}
	if drift != nil {
		c.addDrift(e, change, drift)
	}
	if change.Moved() {
		c.counts[toMove]++
		e.facts = slices.Insert(e.facts, 0, fact{lead: "moved from", value: " " + c.address(change.Stored.Addr.String()), weight: weightLeading})
	}
	if mark := originMarks[change.Origin]; mark != "" {
		e.marks = append(e.marks, mark)
	}
	return e, nil
}

var originMarks = map[plan.Origin]string{
	plan.OriginDrift: "_drift, not this branch_",
	plan.OriginBase:  "_already pending on the base_",
}

func hasOrigins(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Changes, func(change *plan.Change) bool { return change.Origin != "" })
}

// actionKind is how an action is named, counted and ordered.
type actionKind struct {
	word, counted string
	risk          risk
}

var actionKinds = map[plan.Action]actionKind{
	plan.Delete:           {"destroy", toDestroy, riskDestroy},
	plan.DeleteThenCreate: {"replace", toReplace, riskReplace},
	plan.CreateThenDelete: {"replace, creating first", toReplace, riskReplace},
	plan.ForgetThenCreate: {"forget and replace", toReplace, riskReplace},
	plan.Forget:           {"forget", toForget, riskForget},
	plan.Update:           {"update", toUpdate, riskUpdate},
	plan.Create:           {"create", toCreate, riskCreate},
	plan.Read:             {"read", toRead, riskPassive},
}

func kindOf(change *plan.Change) actionKind {
	switch {
	case change.Action != plan.NoOp:
		return actionKinds[change.Action]
	case change.Adopts():
		return actionKind{word: "import", risk: riskImport}
	case change.Awaits:
		return actionKind{"wait", toAwait, riskPassive}
	case change.ChangesMode():
		return actionKind{"set mode", modeChanges, riskMove}
	default:
		return actionKind{word: "move", risk: riskMove}
	}
}

func (c *stackComment) addPlanned(e *entry, change *plan.Change, o *objectDiff) {
	kind := kindOf(change)
	c.counts[kind.counted]++
	e.change, e.action, e.risk, e.diffs = change, kind.word, kind.risk, []*objectDiff{o}
	if change.Action == plan.Update && onlyTags(&o.body) {
		keepWriteOnly(&o.body)
		e.risk = riskRetag
	}
	if change.Adopts() {
		c.counts[toImport]++
		e.risk = min(e.risk, riskImport)
		if change.Action != plan.NoOp {
			e.action = "import and " + e.action
		}
	}
	if e.destructive() {
		e.action = "**" + e.action + "**"
	}
	e.facts = append(lifecycleFacts(change), c.factsOf(change, o)...)
	if slices.ContainsFunc(e.facts, fact.isWide) {
		e.flag()
	}
	e.why = c.why(change)
	e.marks = append(e.marks, c.deleteTimeMarks(change)...)
	for _, note := range c.overwriteNotes(change, code) {
		e.marks = append(e.marks, "**"+note+"**")
	}
}

// lifecycleFacts are what the attributes do not tell.
func lifecycleFacts(change *plan.Change) []fact {
	var facts []fact
	if n := len(change.TakesAlong); n > 0 {
		facts = append(facts, fact{lead: "**takes along " + counted(n, "object") + "**", weight: weightLeading})
	}
	if change.ChangesMode() {
		facts = append(facts, fact{lead: "mode becomes " + code(cmp.Or(change.Prior.Care.Mode, string(tree.Manage))), weight: weightLeading})
	}
	return facts
}

func (c *stackComment) addHeld(e *entry, change *plan.Change, o *objectDiff) {
	c.counts[heldChanges]++
	e.diffs = append(e.diffs, o)
	words := actionKinds[o.action].word + " held back"
	if e.change != nil {
		e.marks = append(e.marks, "_"+words+"_")
		return
	}
	e.change, e.action, e.risk = change, words, riskHeld
	e.facts, e.why = c.factsOf(change, o), prose(holdNotes[change.Held.Why])
}

func (c *stackComment) addDrift(e *entry, change *plan.Change, o *objectDiff) {
	e.diffs = append(e.diffs, o)
	if o.action == plan.NoOp {
		e.action, e.risk = "move", riskMove
		return
	}
	action, noun, words := "drift", driftedObjects, "changed outside plinth"
	switch {
	case o.uncertain:
		action, noun = "differs from state", uncertainReads
	case o.action == plan.Delete:
		words = "deleted outside plinth"
	}
	c.counts[noun]++
	switch {
	case e.change == nil:
		e.action, e.risk, e.facts, e.why = action, riskDrift, c.factsOf(change, o), words
		if o.uncertain {
			e.why = c.phrase(cmp.Or(strings.Join(o.notes, "; "), o.outcome))
		}
	case !o.uncertain && !strings.Contains(e.why, words):
		e.marks = append(e.marks, "_"+words+"_")
	}
}

func (c *stackComment) outputEntry(output *plan.OutputChange) *entry {
	c.counts[outputChanges]++
	n := c.output(output)
	o := &objectDiff{subject: output.SummaryAddress(), body: node{form: formBody, edit: n.edit, children: []node{n}}, whole: n.edit != changed}
	e := &entry{subject: o.subject, stack: c.name, action: "output", risk: riskOutput, facts: outputFacts(&n), diffs: []*objectDiff{o}}
	if c.defersOutput(output.Name) {
		e.why = deferredOutputNote
	}
	return e
}

func (c *stackComment) address(text string) string { return code(c.secrets.RedactQuoted(text)) }

// located is address for the lists that mix stacks.
func (c *stackComment) located(text string) string {
	return code(located(c.name, c.secrets.RedactQuoted(text)))
}

// position is a place in the source, which is a link if the caller has one for it.
func (c *stackComment) position(file string, line int) string {
	file = c.fromTop(file)
	if c.options.Link != nil {
		if url := c.options.Link(file, line); url != "" {
			// The link has the whole path.
			return "[" + unlinked(path.Join(path.Base(path.Dir(file)), path.Base(file)), line) + "](" + url + ")"
		}
	}
	return unlinked(file, line)
}

func unlinked(file string, line int) string { return code(file + ":" + strconv.Itoa(line)) }

// at is a position that follows some words, or "" if there is no file.
func (c *stackComment) at(file string, line int) string {
	if file == "" {
		return ""
	}
	return " at " + c.position(file, line)
}

func onlyTags(body *node) bool {
	return body.edit != kept && body.form == formBody && !slices.ContainsFunc(body.children, func(n node) bool {
		return n.edit != kept && n.form != formWriteOnly && !slices.Contains(resource.Tagging, n.name)
	})
}

// keepWriteOnly counts write-only attributes as unchanged. They seem to change only because their object does.
func keepWriteOnly(body *node) {
	for i := range body.children {
		if body.children[i].form == formWriteOnly {
			body.children[i].edit = kept
		}
	}
}

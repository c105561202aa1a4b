package render

import (
	"slices"

	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/plan"
)

// deferredEntries has an entry for each deferral. The table joins those of a block, as it does other instances.
func (c *stackComment) deferredEntries() ([]*entry, error) {
	c.counts[deferredNoun] += deferredBlocks(c.plan.Review().Deferrals)
	var entries []*entry
	for _, d := range c.deferrals() {
		o, err := c.deferral(d)
		if err != nil {
			return nil, err
		}
		entries = append(entries, c.deferredEntry(d, o))
	}
	return entries, nil
}

func (c *stackComment) deferredEntry(d *change.Deferral, o *objectDiff) *entry {
	e := c.newEntry(d.Change.Addr)
	e.action, e.risk, e.diffs = "deferred", riskDeferred, []*objectDiff{o}
	shown := *o
	shown.action = d.Change.Action
	e.facts = c.factsOf(d.Change, &shown)
	switch kind := actionKinds[d.Change.Action]; {
	case kind.risk <= riskForget:
		c.counts[kind.counted]++
		e.action, e.risk = "**"+kind.word+"**, deferred", kind.risk
	case len(d.Kept) > 0:
		e.marks = append(e.marks, "**"+keptNote(d, len(d.Kept))+"**")
		e.flag()
	case d.Change.Action == plan.Read:
		e.action, e.risk = "read, deferred", riskPassive
	default:
		e.action = "create, deferred"
	}
	if slices.ContainsFunc(e.facts, fact.isWide) {
		e.flag()
	}
	e.why = c.phrase(whyDeferred(d))
	if source := d.Cause.Source; source.Filename != "" {
		e.why += " (" + c.position(source.Filename, source.Start.Line) + ")"
	}
	if awaited := awaitedNames(d); awaited != "" {
		e.why = lines(e.why, c.phrase("waits for "+awaited))
	}
	return e
}

// deleteTimeMarks tell of a delete that is not made with the rest of its plan.
func (c *stackComment) deleteTimeMarks(planned *plan.Change) []string {
	if note := turnNote(planned); note != "" {
		return []string{c.phrase(note)}
	}
	if change.NotesOf(planned).DeleteDeferred {
		return []string{"_deleted in a later round_"}
	}
	return nil
}

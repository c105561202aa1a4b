package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/plan"
)

// annotate folds into each entry what the rest of the plan says of its object, so that no other part need name it.
func (c *stackComment) annotate(entries []*entry) []*entry {
	byAddress := make(map[addr.Object]*entry, len(entries))
	for _, e := range entries {
		byAddress[e.addr] = e
	}
	entryOf := func(object addr.Object) *entry {
		if byAddress[object] == nil {
			e := c.newEntry(object)
			e.action, e.risk = "none", riskPassive
			byAddress[object], entries = e, append(entries, e)
		}
		return byAddress[object]
	}
	for _, u := range c.plan.Unknowns {
		c.markUnknown(entryOf(u.Addr), u)
	}
	for _, result := range c.plan.Rules.Results {
		markRule(entryOf(result.Addr), result)
	}
	c.markRenames(entries)
	c.markSince(entries)
	return entries
}

func (c *stackComment) markUnknown(e *entry, u *plan.Unknown) {
	c.counts[unknownOutcomes]++
	e.alerts = append(e.alerts, "**outcome unknown** of an earlier "+prose(string(u.Intent.Operation)))
	e.marks = append(e.marks, resolutionNote(u, code))
	if e.risk == riskHeld && e.change.Held.Why == plan.HoldUnknown {
		e.why = ""
	}
	if !e.destructive() {
		e.risk = riskUnknown
	}
}

func markRule(e *entry, result rules.Result) {
	name := code(result.Rule)
	e.alerts = append(e.alerts, map[rules.Outcome]string{
		rules.Failed:      "**fails " + name + "**",
		rules.Waived:      "**waived: " + name + "**",
		rules.Warned:      "warning from " + name,
		rules.NotYetKnown: name + " not yet known",
	}[result.Outcome()])
	e.flag()
}

// markRenames joins the delete and the create of each likely rename, and gathers the blocks that would prevent both.
func (c *stackComment) markRenames(entries []*entry) {
	targets := map[addr.Target]addr.Target{}
	for _, rename := range c.plan.Renames() {
		targets[rename.From] = rename.To
		block := fence("hcl", c.secrets.RedactQuoted(Inert(strings.TrimSpace(rename.Block())))+"\n")
		if c.name != "" {
			block = "\nIn " + code(c.name) + ":\n" + block
		}
		c.renames.add(1, block)
	}
	if len(targets) == 0 {
		return
	}
	creates := map[string]*entry{}
	for _, e := range entries {
		if e.change != nil && e.change.Action == plan.Create {
			creates[e.addr.String()] = e
		}
	}
	for _, e := range entries {
		if e.risk != riskDestroy || e.change == nil {
			continue
		}
		for from := range addr.Covering(e.addr.Instance) {
			to, found := targets[from]
			if !found {
				continue
			}
			if created := creates[to.String()+strings.TrimPrefix(e.addr.String(), from.String())]; created != nil {
				joinRename(e, created)
				break
			}
		}
	}
}

// joinRename leaves the create a row of its own only if there is something to warn of.
func joinRename(deleted, created *entry) {
	deleted.alerts = append(deleted.alerts, "**likely a rename**")
	deleted.why = afterMove(change.NotesOf(deleted.change).Successor)
	if created.risk != riskCreate {
		created.alerts = append(created.alerts, "likely a rename")
		return
	}
	created.folded = true
	deleted.action = "**destroy** and create"
	deleted.facts = slices.Insert(deleted.facts, 0, fact{lead: "new address", value: " " + code(created.subject), weight: weightLeading})
}

// afterMove says what the suggested block would do.
func afterMove(successor *change.Successor) string {
	const keeps = "a `moved` block below would keep it"
	if successor == nil || len(successor.Changes) == 0 && !successor.Replaced {
		return keeps
	}
	var names []string
	for _, name := range successor.Changes[:min(len(successor.Changes), listedNames)] {
		names = append(names, code(name))
	}
	changes := strings.Join(names, ", ") + andMore(len(successor.Changes)-len(names))
	if successor.Replaced {
		return strings.TrimSuffix("even if moved, it is replaced because of "+changes, " because of ")
	}
	return keeps + ", and update " + changes
}

// markSince says how each entry differs from the previous push, and lists the differences that have no entry.
func (c *stackComment) markSince(entries []*entry) {
	since := c.since()
	if len(since) == 0 {
		return
	}
	bySummary := make(map[string]*entry, len(entries))
	for _, e := range entries {
		bySummary[e.subject] = e
		if e.change != nil {
			bySummary[c.secrets.RedactQuoted(e.change.SummaryAddress())] = e
		}
	}
	for _, u := range c.plan.Unknowns {
		bySummary[c.secrets.RedactQuoted(u.SummaryAddress())] = bySummary[c.secrets.RedactQuoted(u.Addr.String())]
	}
	for _, d := range c.plan.Review().Deferrals {
		bySummary[c.secrets.RedactQuoted(d.SummaryAddress())] = bySummary[c.secrets.RedactQuoted(d.Change.Addr.String())]
	}
	for _, d := range since {
		e, mark := bySummary[d.Address], "_"+sinceText(d)+"_"
		switch {
		case e == nil || d.New == "":
			c.dropped.add(1, "- "+c.located(d.Address)+": "+sinceText(d)+"\n")
		case !slices.Contains(e.marks, mark):
			e.marks = append(e.marks, mark)
		}
	}
}

// since has this stack's differences. The one without a name gets those that belong to no other.
func (c *stackComment) since() []plan.Difference {
	var own []plan.Difference
	for _, d := range c.options.Since {
		stack, address, _ := joint.CutAddress(d.Address)
		switch {
		case stack == c.name:
			d.Address = address
			own = append(own, d)
		case c.name == "" && !slices.ContainsFunc(c.stacks, func(s *shownStack) bool { return s.name == stack }):
			own = append(own, d)
		}
	}
	return own
}

// sinceText never repeats an action as it was given, since that was read from a comment.
func sinceText(d plan.Difference) string {
	was := cmp.Or(actionKinds[d.Old].word, "another change")
	switch {
	case d.Old == "":
		return "new in this push"
	case d.New == "":
		return "no longer planned, was " + was
	case d.Old == d.New:
		return "other values in this push"
	default:
		return "was " + was + " before this push"
	}
}

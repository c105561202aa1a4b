package render

import (
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/plan"
)

var pageModes = map[plan.Mode]string{plan.Destroy: "Destroy plan", plan.RefreshOnly: "Refresh-only plan", plan.Adopt: "Import-only plan"}

// summarise fills the head of the page.
func (b *pageBuilder) summarise(d *document) {
	b.Headline = b.headline(d)
	b.addRuleFacts(d.ruleReport())
	if b.Failed {
		b.Facts = append(b.Facts, "This plan is incomplete, and cannot be applied")
	} else {
		b.Digest = d.digest()
		b.addUnbound(d)
	}
	first := d.stacks[0].plan
	if mode := pageModes[first.Mode]; mode != "" {
		b.Facts = append(b.Facts, mode)
	}
	if d.has(isPartial) {
		b.Facts = append(b.Facts, "Covers only part of the configuration")
	}
	if first.Workspace != "" {
		b.Facts = append(b.Facts, "Workspace "+inert(first.Workspace))
	}
	if d.joint != nil {
		b.addStacks(d.joint)
		b.addMoves(d.joint)
	}
	latest := slices.MaxFunc(d.plans(), func(x, y *plan.Plan) int { return x.Timestamp.Compare(y.Timestamp) })
	if !latest.Timestamp.IsZero() {
		b.Facts = append(b.Facts, latest.Timestamp.UTC().Format("2006-01-02 15:04 UTC"))
	}
}

func (b *pageBuilder) headline(d *document) string {
	switch {
	case b.Failed:
		return "Planning failed"
	case len(b.Changes) > 0 || d.has(isIncomplete):
		return strings.TrimSuffix(Summary(d.plans()...), ".")
	case d.has(needsDecision):
		return "Waiting for a decision"
	case d.has((*plan.Plan).HasChanges):
		return "Only the state changes"
	default:
		return "No changes"
	}
}

// addUnbound says beside the digest that it leaves out some secrets, and among the warnings which.
func (b *pageBuilder) addUnbound(d *document) {
	before := len(b.Warnings)
	for _, s := range d.stacks {
		b.stack = s
		for _, unbound := range s.plan.Unbound() {
			row := pageRow{Kinds: []string{"warning"}, Subject: b.address(unbound.Address), Outcome: "has secrets that the digest does not bind"}
			for _, name := range unbound.Attributes {
				row.Notes = append(row.Notes, inert(name))
			}
			b.add(&b.Warnings, row)
		}
	}
	if n := len(b.Warnings) - before; n > 0 {
		b.Facts = append(b.Facts, "The digest does not bind the secrets of "+counted(n, "change"))
	}
}

var statusKinds = map[string]string{statusFailed: "error", statusBlocked: "fail", statusNotReached: "skipped", statusChanges: "update", statusNoChanges: "none"}

func (b *pageBuilder) addStacks(p *joint.Plan) {
	b.Facts = append(b.Facts, counted(len(p.Stacks), "stack"))
	if n := removedStacks(p); n > 0 {
		b.Facts = append(b.Facts, counted(n, "stack")+" removed, but not destroyed: see the warnings")
	}
	for _, s := range p.Stacks {
		row := pageRow{Kinds: []string{statusKinds[PlanStatus(s)]}, Subject: inert(s.Name), Outcome: plannedRow(s).text}
		row.Notes = append(row.Notes, "Its folder is "+inert(s.Dir)+".")
		if len(s.Upstream) > 0 {
			row.Notes = append(row.Notes, "It follows "+inert(strings.Join(s.Upstream, ", "))+".")
		}
		b.Stacks = append(b.Stacks, row)
	}
	sortByKind(b.Stacks, []string{"error", "fail", "skipped", "update", "none"})
}

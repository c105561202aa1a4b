package render

import (
	"io"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

// JointPlan writes the plan of each stack that has something to show, a table of the stacks, their total and one digest.
func JointPlan(w io.Writer, p *joint.Plan, s Style) error {
	out := newPrinter(w, s)
	out.Secrets, out.OmitDigest = JointSecrets(p), true
	var rows []stackRow
	for _, part := range p.Stacks {
		rows = append(rows, plannedRow(part))
		if part.Plan == nil || isQuiet(part.Plan) {
			continue
		}
		out.stackHeading(part.Name)
		if err := out.plan(newDifferHiding(part.Plan, out.Secrets)); err != nil {
			return err
		}
	}
	out.moveSection(p)
	out.stackTable(rows)
	if n := removedStacks(p); n > 0 {
		out.put("  ", out.paint(bold+yellow, "("+counted(n, "stack")+": removed, but not destroyed)"), "\n")
	}
	out.jointTotal(p)
	return out.out.Flush()
}

// isQuiet reports whether a plan would say no more than that there are no changes.
func isQuiet(p *plan.Plan) bool {
	return !p.HasChanges() && len(p.Unknowns) == 0 && !slices.ContainsFunc(p.Changes, func(c *plan.Change) bool { return c.Held != nil })
}

func newDifferHiding(p *plan.Plan, hidden *secrets.Set) *differ {
	d := newDiffer(p)
	d.secrets = hidden
	return d
}

func (p *printer) stackHeading(name string) {
	title := "Stack " + inert(name)
	p.put("\n", p.paint(grey, "══ "), p.paint(bold, title), " ", p.paint(grey, strings.Repeat("═", max(p.width()-columns(title)-5, 2))), "\n")
}

// StackHeading begins what is said of one stack.
func StackHeading(w io.Writer, name string, s Style) error {
	out := newPrinter(w, s)
	out.stackHeading(name)
	return out.out.Flush()
}

// stackRow is a line of the table of stacks.
type stackRow struct {
	name, text string
	alarm      bool
	// common marks a row that, among many, is counted and not listed.
	common bool
}

func plannedRow(s *joint.Stack) stackRow {
	status := PlanStatus(s)
	row := stackRow{name: s.Name, text: status, alarm: status == statusFailed || status == statusBlocked}
	switch status {
	case statusChanges:
		row.text = stackCounts(s.Plan)
	case statusBlocked:
		row.text += ": " + stackCounts(s.Plan)
	case statusNoChanges, statusNotReached:
		row.common = isQuietStack(s)
	}
	return row
}

// notableRows leaves out the stacks that have nothing to show, and has the alarming ones first.
func notableRows(p *joint.Plan) []stackRow {
	var alarming, others []stackRow
	for _, s := range p.Stacks {
		switch row := plannedRow(s); {
		case row.alarm:
			alarming = append(alarming, row)
		case !row.common || s.Plan == nil:
			others = append(others, row)
		}
	}
	return append(alarming, others...)
}

func isQuietStack(s *joint.Stack) bool { return s.Plan == nil || isQuiet(s.Plan) }

func stackCounts(p *plan.Plan) string {
	text := strings.TrimSuffix(Count(p).Planned(), ".")
	switch {
	case !p.Complete():
		return text + "; deferred: " + Deferred(p)
	case Count(p) == Counts{}:
		return "only the state changes"
	default:
		return text
	}
}

func (p *printer) stackTable(rows []stackRow) {
	const longestTable, widestName = 20, 48
	var listed []stackRow
	var unlisted []string
	counts, width := map[string]int{}, 0
	for _, row := range rows {
		if row.common && len(rows) > longestTable {
			if counts[row.text]++; counts[row.text] == 1 {
				unlisted = append(unlisted, row.text)
			}
			continue
		}
		listed = append(listed, row)
		width = max(width, min(columns(inert(row.name)), widestName))
	}
	p.put("\n", p.paint(bold, "Stacks:"), "\n")
	for _, row := range listed {
		if row.alarm {
			row.text = p.paint(bold+red, row.text)
		}
		p.put("  ", inert(row.name))
		p.pad(width - columns(inert(row.name)))
		p.put("  ", row.text, "\n")
	}
	for _, text := range unlisted {
		p.put("  ", p.paint(grey, "("+counted(counts[text], "stack")+": "+text+")"), "\n")
	}
	if len(rows) == 0 {
		p.put("  none\n")
	}
}

func (p *printer) jointTotal(shown *joint.Plan) {
	plans := plansOf(shown)
	switch {
	case shown.Errored():
		p.put("\n", p.paint(bold+red, "Planning failed."), p.paint(bold, " No stack of this plan can be applied."), "\n")
	case !shown.HasChanges():
		p.put("\n", p.paint(bold+green, "No changes."), "\n")
	default:
		p.put("\n", p.paint(bold, "Total:"), " ", Count(plans...).Planned(), "\n")
		if deferred := Deferred(plans...); deferred != "" {
			p.put(p.paint(bold, "Deferred:"), " ", deferred, ".\n")
		}
		p.put(p.paint(bold, "Digest:"), " ", shown.Digest(), "\n")
		var unbound []review.Unbound
		for _, s := range shown.Stacks {
			for _, u := range s.Plan.Unbound() {
				u.Address = joint.Address(s.Name, u.Address)
				unbound = append(unbound, u)
			}
		}
		p.unboundList(unbound)
	}
}

// JointApplySummary writes the outputs of the stacks that have changed, how the apply of each stack ended, and the total.
func JointApplySummary(w io.Writer, mode plan.Mode, results []StackResult, s Style) error {
	out := newPrinter(w, s)
	var rows []stackRow
	for _, r := range results {
		rows = append(rows, stackRow{name: r.Name, text: r.text(), alarm: r.isAlarming(), common: r.isIdle()})
		if r.Changed && len(r.Outputs) > 0 {
			out.put("\n", out.paint(bold, "Outputs of "+inert(r.Name)+":"), "\n\n")
			out.outputs(r.Outputs, s.Secrets)
		}
	}
	out.stackTable(rows)
	done, complete := JointDone(results)
	if complete {
		out.put("\n", out.paint(bold+green, done.Applied(mode)), "\n")
	} else {
		out.put("\n", out.paint(bold+red, "Not every stack was applied."), " This run: ", done.Done(), "\n")
	}
	return out.out.Flush()
}

func (r StackResult) text() string {
	done := strings.TrimSuffix(r.Done.Done(), ".")
	switch {
	case r.isIdle():
		return statusNoChanges
	case r.End == StackApplied && r.Done == Counts{}:
		return "only the state changed"
	case r.End == StackApplied:
		return done
	case r.Done == Counts{}:
		return string(r.End)
	default:
		return string(r.End) + ": " + done
	}
}

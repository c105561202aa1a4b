package render

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

// Plan writes p for review: drift, then actions, then outputs.
func Plan(w io.Writer, p *plan.Plan, s Style) error {
	out, d := newPrinter(w, s), newDiffer(p)
	if s.AmongStacks {
		d.secrets = secrets.Union(d.secrets, s.Secrets)
	}
	out.Secrets = d.secrets
	if err := out.plan(d); err != nil {
		return err
	}
	return out.out.Flush()
}

func (p *printer) plan(d *differ) error {
	shown := d.plan
	drifted, err := p.driftSection(d)
	if err != nil {
		return err
	}
	p.unknownSection(d)
	var listed []*plan.Change
	for _, c := range d.plan.Changes {
		if isListed(c, shown.Mode) {
			listed = append(listed, c)
		}
	}
	outputs := slices.ContainsFunc(shown.Outputs, func(o *plan.OutputChange) bool { return o.Action != plan.NoOp })
	acts := len(listed) > 0 || !shown.Complete()
	idle := !acts && !outputs
	if idle && drifted && shown.Mode == plan.RefreshOnly && !shown.Errored {
		p.digestLine(d)
		return nil
	}
	held, err := p.noteSection(d, d.held, "These changes are held back, and will not be made", "")
	if err != nil {
		return err
	}
	if drifted || held || len(shown.Unknowns) > 0 {
		p.put("\n", p.paint(grey, strings.Repeat("─", p.width()-1)), "\n")
	}
	if acts {
		if err := p.actionSection(d, listed); err != nil {
			return err
		}
	}
	if outputs {
		p.outputSection(d)
	}
	if !acts {
		p.noActions(shown, outputs, held)
		p.digestLine(d)
	}
	p.renameSection(d)
	return nil
}

// noteSection lists the diffs that find gives, under a heading if there are any.
func (p *printer) noteSection(d *differ, find func(*plan.Change) (*objectDiff, error), title, lead string) (found bool, err error) {
	for _, c := range d.plan.Changes {
		o, err := find(c)
		if err != nil {
			return false, err
		}
		if o == nil {
			continue
		}
		if !found {
			found = true
			p.note(cyan, title)
			p.put(lead)
		}
		p.objectDiff(o)
	}
	return found, nil
}

func (p *printer) driftSection(d *differ) (bool, error) {
	lead := "\n" + wrap("These objects no longer match what the last apply recorded:", p.width()) + "\n"
	only := func(uncertain bool) func(*plan.Change) (*objectDiff, error) {
		return func(c *plan.Change) (*objectDiff, error) {
			o, err := d.drift(c)
			if o != nil && o.uncertain != uncertain {
				o = nil
			}
			return o, err
		}
	}
	drifted, err := p.noteSection(d, only(false), "Objects have changed outside of plinth", lead)
	if err != nil {
		return false, err
	}
	found, err := p.noteSection(d, only(true), "Objects differ from what the last apply recorded", "")
	found = found || drifted
	switch {
	case !found:
	case d.plan.Mode == plan.RefreshOnly:
		p.put("\n")
		p.paragraph("This plan is refresh-only. Applying it records these values in the state, and leaves the real objects as they are.")
	default:
		p.put("\n")
		p.paragraph("The plan below draws on these values, and may undo or react to them. To keep one, change the configuration to match it or list it in ignore_changes.")
	}
	return found, err
}

// legend lists the actions in the order that a plan explains them.
var legend = []struct {
	action          plan.Action
	symbol, meaning string
}{
	{plan.Create, "  +", "create"},
	{plan.Update, "  ~", "update in-place (current -> planned)"},
	{plan.Delete, "  -", "destroy"},
	{plan.DeleteThenCreate, "-/+", "destroy and then create replacement"},
	{plan.CreateThenDelete, "+/-", "create replacement and then destroy"},
	{plan.Read, " <=", "read (data resources)"},
	{plan.Forget, "  .", "forget"},
	{plan.ForgetThenCreate, "./+", "forget and then create replacement"},
}

var colorSymbols = func() *strings.Replacer {
	s := Style{Color: true}
	return strings.NewReplacer("+", s.paint(green, "+"), "-", s.paint(red, "-"), ".", s.paint(red, "."),
		"~", s.paint(yellow, "~"), "<=", s.paint(cyan, "<="))
}()

func (p *printer) symbol(action plan.Action) string {
	for _, entry := range legend {
		switch {
		case entry.action != action:
		case p.Color:
			return colorSymbols.Replace(entry.symbol)
		default:
			return entry.symbol
		}
	}
	return "   "
}

func (p *printer) actionSection(d *differ, listed []*plan.Change) error {
	used := map[plan.Action]bool{}
	for _, c := range listed {
		if c.Action != plan.NoOp {
			used[c.Action] = true
		}
	}
	if len(used) > 0 {
		p.paragraph("Resource actions are indicated with the following symbols:")
	}
	for _, entry := range legend {
		if used[entry.action] {
			p.put(p.symbol(entry.action), " ", entry.meaning, "\n")
		}
	}
	switch {
	case len(listed) == 0:
	case d.plan.Errored:
		p.put("\nplinth planned the following actions, but then encountered a problem:\n")
	default:
		p.put("\nplinth will perform the following actions:\n")
	}
	for _, c := range listed {
		o, err := d.change(c)
		if err != nil {
			return err
		}
		o.notes = withOrigin(o.notes, c)
		p.objectDiff(o)
	}
	if err := p.deferredSection(d); err != nil {
		return err
	}
	p.causeSection(d.plan)
	p.ruleSection(d.plan.Rules)
	p.decisionParagraph(d.plan)
	p.put("\n", p.paint(bold, "Plan:"), " ", Count(d.plan).Planned(), "\n")
	if !d.plan.Complete() {
		p.put(p.paint(bold, "Deferred:"), " ", Deferred(d.plan), ".\n")
	}
	p.digestLine(d)
	return nil
}

func (p *printer) objectDiff(o *objectDiff) {
	outcome := o.outcome
	if o.action.Deletes() {
		outcome = p.paint(bold+red, outcome)
	}
	p.put("\n  ", p.paint(bold, "# "+o.subject), " ", outcome, "\n")
	p.notesAndBody(o)
}

func (p *printer) notesAndBody(o *objectDiff) {
	for _, note := range o.notes {
		p.put("  # (", note, ")\n")
	}
	p.put(p.symbol(o.action), " ")
	p.resource(o.addr.Resource, &o.body, place{column: step, whole: o.whole})
}

func (p *printer) resource(r addr.Resource, body *node, at place) {
	keyword := "resource"
	if r.Mode != addr.Managed {
		keyword = r.Mode.String()
	}
	p.put(keyword, ` "`, inert(r.Type), `" "`, inert(r.Name), `" `)
	p.body(body, at)
	p.put("\n")
}

func (p *printer) outputSection(d *differ) {
	outputs, nameWidth := d.plan.Outputs, 0
	for _, o := range outputs {
		nameWidth = max(nameWidth, utf8.RuneCountInString(attributeName(o.Name)))
	}
	p.put("\n", p.paint(bold, "Changes to Outputs:"), "\n")
	for _, o := range outputs {
		if o.Action != plan.NoOp {
			n := d.output(o)
			p.entry(&n, nameWidth, place{column: step, tail: p.outputTail(d, o, &n)})
		}
	}
}

func (p *printer) outputTail(d *differ, o *plan.OutputChange, n *node) string {
	if d.defersOutput(o.Name) {
		return " " + p.paint(grey, "# "+deferredOutputNote)
	}
	return p.nulled(n)
}

// noActions ends a plan that does nothing to any object.
func (p *printer) noActions(shown *plan.Plan, outputs, held bool) {
	verdict := func(rest, detail string) {
		p.put("\n", p.paint(bold+green, "No changes."), p.paint(bold, rest), "\n")
		p.paragraph(detail)
	}
	switch {
	case shown.Errored:
		p.put("\n", p.paint(bold+red, "Planning failed."), p.paint(bold, " An error kept plinth from finishing this plan."), "\n")
	case needsDecision(shown):
		p.decisionParagraph(shown)
	case outputs:
		p.paragraph("Applying this plan saves these output values in the state, and changes no real infrastructure.")
	case slices.ContainsFunc(shown.Unknowns, (*plan.Unknown).Settled):
		p.paragraph("Applying this plan records what became of the calls above, and changes no real infrastructure.")
	case held:
		verdict(" Some are held back, as shown above.", "Apart from those, plinth found nothing to do.")
	case shown.Mode == plan.Destroy:
		verdict(" No objects need to be destroyed.", "Nothing was created, or it has all been deleted already.")
	case shown.Mode == plan.RefreshOnly:
		verdict(" Your infrastructure still matches the configuration.", "The real objects are as the state records them.")
	default:
		verdict(" Your infrastructure matches the configuration.", "plinth found nothing to create, update or destroy.")
	}
}

// digestLine names the changes above it, for `apply -expect`.
func (p *printer) digestLine(d *differ) {
	if p.OmitDigest || d.plan.Errored || !d.plan.HasChanges() {
		return
	}
	p.put(p.paint(bold, "Digest:"), " ", d.plan.Digest(), "\n")
	p.unboundList(d.plan.Unbound())
}

func (p *printer) unboundList(unbound []review.Unbound) {
	const listed = 10
	if len(unbound) > 0 {
		p.put("The state has no key for it yet, so it does not bind the secrets in:\n")
	}
	for _, u := range unbound[:min(len(unbound), listed)] {
		p.put("  ", inert(u.Address))
		if len(u.Attributes) > 0 {
			p.put(": ", inert(strings.Join(u.Attributes, ", ")))
		}
		p.put("\n")
	}
	if len(unbound) > listed {
		p.put("  and ", strconv.Itoa(len(unbound)-listed), " more\n")
	}
}

// renameSection prints its blocks at the margin, ready to paste.
func (p *printer) renameSection(d *differ) {
	renames := d.plan.Renames()
	if len(renames) == 0 {
		return
	}
	p.note(cyan, "Some objects seem only to have a new address")
	p.paragraph("To keep them instead of destroying and creating them, add this to the root module:")
	for _, r := range renames {
		p.put("\n", Inert(d.secrets.RedactQuoted(r.Block())))
	}
}

package render

import (
	"io"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

// comparedPlan is one side of a comparison, with its changes by their address in a summary.
type comparedPlan struct {
	*differ
	changes  map[string][]*plan.Change
	outputs  map[string]*plan.OutputChange
	unknowns map[string]*plan.Unknown
	deferred map[string]*change.Deferral
}

func newComparedPlan(p *plan.Plan) comparedPlan {
	side := comparedPlan{newDiffer(p), map[string][]*plan.Change{}, map[string]*plan.OutputChange{}, map[string]*plan.Unknown{}, map[string]*change.Deferral{}}
	for _, d := range side.deferrals() {
		side.deferred[side.secrets.RedactQuoted(d.SummaryAddress())] = d
	}
	for _, u := range p.Unknowns {
		if u.Addr.Deposed == "" {
			side.unknowns[side.secrets.RedactQuoted(u.SummaryAddress())] = u
		}
	}
	for _, c := range p.Changes {
		if p.InDigest(c) {
			address := side.secrets.RedactQuoted(c.SummaryAddress())
			side.changes[address] = append(side.changes[address], c)
		}
	}
	for _, o := range p.Outputs {
		side.outputs[o.SummaryAddress()] = o
	}
	return side
}

// Comparison writes how the changes of two plans differ, and reports whether they do.
func Comparison(w io.Writer, earlier, later *plan.Plan, s Style) (bool, error) {
	out := newPrinter(w, s)
	differences := plan.Compare(earlier.Summary(), later.Summary())
	if err := out.differences(earlier, later, differences); err != nil {
		return true, err
	}
	out.differenceTally(differences)
	return len(differences) > 0, out.out.Flush()
}

// JointComparison is Comparison for several stacks. A stack that one plan lacks has no changes there.
func JointComparison(w io.Writer, earlier, later *joint.Plan, s Style) (bool, error) {
	out := newPrinter(w, s)
	out.Secrets = secrets.Union(JointSecrets(earlier), JointSecrets(later))
	var names []string
	sides := map[string]*[2]*plan.Plan{}
	for i, side := range []*joint.Plan{later, earlier} {
		for _, part := range side.Stacks {
			if sides[part.Name] == nil {
				names, sides[part.Name] = append(names, part.Name), &[2]*plan.Plan{{}, {}}
			}
			sides[part.Name][i] = part.Plan
		}
	}
	var all []plan.Difference
	for _, name := range names {
		is, was := sides[name][0], sides[name][1]
		differences := plan.Compare(was.Summary(), is.Summary())
		if len(differences) > 0 {
			out.stackHeading(name)
		}
		if err := out.differences(was, is, differences); err != nil {
			return true, err
		}
		all = append(all, differences...)
	}
	out.differenceTally(all)
	return len(all) > 0, out.out.Flush()
}

// sortDifferences gives the addresses that only the old plan has, those that only the new one has, and the rest.
func sortDifferences(differences []plan.Difference) (dropped, gained, altered []string) {
	for _, d := range differences {
		switch {
		case d.New == "":
			dropped = append(dropped, d.Address)
		case d.Old == "":
			gained = append(gained, d.Address)
		default:
			altered = append(altered, d.Address)
		}
	}
	return dropped, gained, altered
}

func (p *printer) differences(earlier, later *plan.Plan, differences []plan.Difference) error {
	if len(differences) == 0 {
		return nil
	}
	was, is := newComparedPlan(earlier), newComparedPlan(later)
	was.secrets = secrets.Union(was.secrets, is.secrets, p.Secrets)
	is.secrets = was.secrets
	dropped, gained, altered := sortDifferences(differences)
	for _, section := range []struct {
		title     string
		addresses []string
		show      func(address string) error
	}{
		{"Only in the old plan:", dropped, func(address string) error { return p.asPlanned(was, address) }},
		{"Only in the new plan:", gained, func(address string) error { return p.asPlanned(is, address) }},
		{"In both, from the old plan to the new:", altered, func(address string) error { return p.altered(was, is, address) }},
	} {
		if len(section.addresses) > 0 {
			p.put("\n", p.paint(bold, section.title), "\n")
		}
		for _, address := range section.addresses {
			if err := section.show(address); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *printer) differenceTally(differences []plan.Difference) {
	if len(differences) == 0 {
		p.put(p.paint(bold+green, "No differences."), " The plans have the same changes.\n")
		return
	}
	dropped, gained, altered := sortDifferences(differences)
	p.put("\n", p.paint(bold, "Differences:"), " ", strconv.Itoa(len(dropped)), " only in the old plan, ",
		strconv.Itoa(len(gained)), " only in the new, ", strconv.Itoa(len(altered)), " changed.\n")
}

// asPlanned shows a change as its own plan does.
func (p *printer) asPlanned(side comparedPlan, address string) error {
	if o := side.outputs[address]; o != nil {
		n := side.output(o)
		p.outputDiff(address, "will change", &n)
	}
	if u := side.unknowns[address]; u != nil {
		p.put("\n  ", p.paint(bold, "# "+inert(address)), ": ", resolutionNote(u, strconv.Quote), "\n")
	}
	if d := side.deferred[address]; d != nil {
		o, err := side.deferral(d)
		if err != nil {
			return err
		}
		p.objectDiff(o)
	} else if side.outputs[address] == nil && side.unknowns[address] == nil && side.changes[address] == nil {
		p.put("\n  ", p.paint(bold, "# "+inert(address)), "\n") // a waiver
	}
	describe := side.change
	if side.plan.Mode == plan.RefreshOnly {
		describe = side.drift
	}
	for _, c := range side.changes[address] {
		o, err := describe(c)
		if err != nil {
			return err
		}
		if o != nil {
			p.objectDiff(o)
		}
	}
	return nil
}

func (p *printer) outputDiff(address, outcome string, n *node) {
	p.put("\n  ", p.paint(bold, "# "+inert(address)), " ", outcome, "\n")
	p.entry(n, columns(n.name), place{column: step, tail: p.nulled(n)})
}

// altered shows the values that differ or, where more than values do, both changes.
func (p *printer) altered(was, is comparedPlan, address string) error {
	if p.alteredOutput(is, was.outputs[address], is.outputs[address]) || p.alteredValues(was, is, address) {
		return nil
	}
	p.put("\n  ", p.paint(bold, "The old plan has:"), "\n")
	if err := p.asPlanned(was, address); err != nil {
		return err
	}
	p.put("\n  ", p.paint(bold, "The new plan has:"), "\n")
	return p.asPlanned(is, address)
}

const (
	otherStart = "starts from other values"
	otherGoal  = "is planned with other values"
)

func (p *printer) alteredOutput(side comparedPlan, a, b *plan.OutputChange) (shown bool) {
	if a == nil || b == nil || a.Action != b.Action || a.BeforeSensitive != b.BeforeSensitive || a.AfterSensitive != b.AfterSensitive {
		return false
	}
	secret := a.BeforeSensitive || a.AfterSensitive
	show := func(outcome string, x, y cty.Value) {
		if !x.RawEquals(y) {
			n := side.output(&plan.OutputChange{Name: a.Name, Action: plan.Update, Before: x, After: y, BeforeSensitive: secret, AfterSensitive: secret})
			p.outputDiff(a.SummaryAddress(), outcome, &n)
			shown = true
		}
	}
	show(otherStart, a.Before, b.Before)
	show(otherGoal, a.After, b.After)
	return shown
}

func (p *printer) alteredValues(was, is comparedPlan, address string) (shown bool) {
	a, b := was.only(address), is.only(address)
	if a == nil || b == nil || was.plan.Mode == plan.RefreshOnly || is.plan.Mode == plan.RefreshOnly {
		return false
	}
	schemaA, errA := was.schema(a)
	schemaB, errB := is.schema(b)
	if errA != nil || errB != nil || !sameButForValues(a, b) {
		return false
	}
	startA, goalA := was.reader.object(a.Before, schemaA), was.reader.object(a.After, schemaA)
	startB, goalB := is.reader.object(b.Before, schemaB), is.reader.object(b.After, schemaB)
	conceal(is.secrets, startA, goalA, startB, goalB)
	show := func(outcome string, x, y *content) {
		if body := diffObjects(x, y); body.edit != kept {
			p.objectDiff(&objectDiff{addr: b.Addr, action: plan.Update, subject: inert(is.secrets.RedactQuoted(address)), outcome: outcome, body: body})
			shown = true
		}
	}
	show(otherStart, startA, startB)
	show(otherGoal, goalA, goalB)
	return shown
}

// only is the one change or deferral at an address, or nil.
func (side comparedPlan) only(address string) *plan.Change {
	if d := side.deferred[address]; d != nil {
		return d.Change
	}
	if changes := side.changes[address]; len(changes) == 1 {
		return changes[0]
	}
	return nil
}

func sameButForValues(a, b *plan.Change) bool {
	return a.Action == b.Action && a.Reason == b.Reason && a.Provider == b.Provider && a.Awaits == b.Awaits && a.DeletedWith == b.DeletedWith &&
		change.NotesOf(a).DeleteDeferred == change.NotesOf(b).DeleteDeferred && change.GoesFirst(a) == change.GoesFirst(b) &&
		a.Moved() == b.Moved() && (!a.Moved() || a.Stored.Addr.Instance == b.Stored.Addr.Instance) &&
		a.Adopts() == b.Adopts() && (a.Import == nil) == (b.Import == nil) && (a.Import == nil || a.Import.String() == b.Import.String())
}

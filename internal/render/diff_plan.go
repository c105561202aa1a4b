package render

import (
	"fmt"
	"strings"
	"sync"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/decode"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
)

// objectDiff is all that any format shows of one object's change.
type objectDiff struct {
	addr   addr.Object
	action plan.Action
	// subject and outcome make a sentence, such as "a.b" "will be created". Notes say why.
	subject, outcome string
	notes            []string
	body             node
	// whole shows the attributes that do not change too.
	whole bool
	// uncertain marks a difference from state that is not known to be drift. Its notes say why.
	uncertain bool
}

// differ builds the diffs of one plan.
type differ struct {
	plan   *plan.Plan
	reader reader
	// secrets is hidden from every diff. Other text, such as a check's message, must go through it too.
	secrets  *secrets.Set
	relevant map[addr.Instance]*pathTree
	blocks   map[addr.Block]*decode.Written
	outlook  func() change.Outlook
}

func newDiffer(p *plan.Plan) *differ {
	shown := *p
	shown.Changes = secrets.HiddenLast(p.Secrets(), p.Changes, (*plan.Change).SummaryAddress)
	d := &differ{plan: &shown, reader: reader{}, secrets: p.Secrets(), relevant: map[addr.Instance]*pathTree{}}
	d.blocks = map[addr.Block]*decode.Written{}
	d.outlook = sync.OnceValue(func() change.Outlook { return change.NewOutlook(p.Config.Tree) })
	for _, attribute := range p.Relevant {
		if d.relevant[attribute.Resource] == nil {
			d.relevant[attribute.Resource] = &pathTree{}
		}
		d.relevant[attribute.Resource].add(attribute.Path)
	}
	return d
}

func (d *differ) schema(c *plan.Change) (*providers.Schema, error) {
	schema := d.plan.Schemas.Resource(c.Provider.Provider, c.Addr.Resource)
	if schema == nil {
		return nil, errNoSchema(c.Addr)
	}
	return schema, nil
}

func errNoSchema(object addr.Object) error {
	return fmt.Errorf("cannot show %s: its schema, which says what is sensitive, is missing", inert(object.String()))
}

// isListed reports whether c is among the actions that a plan shows.
func isListed(c *plan.Change, mode plan.Mode) bool {
	if c.Addr.Mode != addr.Managed {
		return c.Action == plan.Read
	}
	return c.Action != plan.NoOp || c.Adopts() || c.Awaits || c.ChangesMode() || c.Moved() && mode != plan.RefreshOnly
}

// diffs gives all that a document shows of c. Each may be nil.
func (d *differ) diffs(c *plan.Change) (drift, held, change *objectDiff, err error) {
	drift, err = d.drift(c)
	if err == nil {
		held, err = d.held(c)
	}
	if err == nil && isListed(c, d.plan.Mode) {
		change, err = d.change(c)
	}
	return drift, held, change, err
}

func (d *differ) change(c *plan.Change) (*objectDiff, error) {
	schema, err := d.schema(c)
	if err != nil {
		return nil, err
	}
	before, after := d.reader.object(c.Before, schema), d.reader.object(c.After, schema)
	conceal(d.secrets, before, after)
	switch c.Action {
	case plan.Forget, plan.NoOp:
		after = before
	case plan.Create, plan.Read:
		before = nil
	}
	if len(c.ReplacePaths) > 0 && after != nil {
		var paths pathTree
		for _, path := range c.ReplacePaths {
			paths.add(path)
		}
		markForcing(before, after, &paths)
	}
	replaced := c.Action.IsReplace() && after != nil
	if replaced {
		markUnset(after, d.written(c))
	}
	o := &objectDiff{addr: c.Addr, action: c.Action, body: diffObjects(before, after), whole: c.Action == plan.Forget || c.Adopts()}
	if replaced {
		o.body.countUnset()
	}
	o.describe(c, d.secrets)
	o.notes = append(o.notes, d.overwriteNotes(c, attributeName)...)
	o.redact(d.secrets, c)
	return o, nil
}

func diffObjects(before, after *content) node {
	if before == nil && after == nil {
		return node{form: formBody}
	}
	return diff(before, after)
}

// drift is what refreshing found, or nil if there is nothing worth showing:
// outside a refresh-only plan, that is whatever no change draws on.
func (d *differ) drift(c *plan.Change) (*objectDiff, error) {
	all := d.plan.Mode == plan.RefreshOnly
	paths := d.relevantPaths(c.Addr.Instance)
	if !all && len(paths) == 0 {
		return nil, nil
	}
	drifted := c.Drifted()
	if !drifted && (!all || !c.Moved()) {
		return nil, nil
	}
	schema, err := d.schema(c)
	if err != nil {
		return nil, err
	}
	recorded, found := d.reader.object(c.Recorded, schema), d.reader.object(c.Before, schema)
	conceal(d.secrets, recorded, found, d.reader.object(c.After, schema))
	o := &objectDiff{addr: c.Addr, action: plan.Update, subject: inert(c.Addr.String()), outcome: "has changed"}
	if found == nil {
		o.action, o.outcome = plan.Delete, "has been deleted"
	}
	if !all {
		found = onlyRelevant(recorded, found, paths)
	}
	o.body = diffObjects(recorded, found)
	switch {
	case !drifted:
		o.action = plan.NoOp
		o.describe(c, d.secrets)
	case !all && o.body.edit == kept:
		return nil, nil
	case c.Moved():
		o.notes = []string{movedNote(c)}
	}
	notes, uncertain := discrepancyNotes(c, paths, all)
	o.notes, o.uncertain = append(o.notes, notes...), uncertain
	switch {
	case uncertain && c.Prior == nil:
		o.outcome = "was not found"
	case uncertain:
		o.outcome = "reads differently"
	}
	o.redact(d.secrets, c)
	return o, nil
}

func (d *differ) relevantPaths(instance addr.Instance) []*pathTree {
	var paths []*pathTree
	if own := d.relevant[instance]; own != nil {
		paths = append(paths, own)
	}
	if every := d.relevant[instance.Whole()]; every != nil && !instance.Key.IsZero() {
		paths = append(paths, every)
		// A path into a whole resource may begin with an instance's key.
		if key, _ := indexKey(instance.Key.Value()); every.next[key] != nil {
			paths = append(paths, every.next[key])
		}
	}
	return paths
}

// output compares the two sides of a root output.
func (d *differ) output(o *plan.OutputChange) node {
	before, after := readOutput(o.Before, o.BeforeSensitive), readOutput(o.After, o.AfterSensitive)
	switch {
	case before.shape == shapeNull && o.Action != plan.Delete:
		after.concealed = before.secret
		before = nil
	case after.shape == shapeNull:
		before.concealed = after.secret
		after = nil
	}
	conceal(d.secrets, before, after)
	n := diff(before, after)
	if n.edit == kept {
		n.edit = changed // only its type has
	}
	n.name = attributeName(o.Name)
	return n
}

var holdNotes = map[plan.Hold]string{
	plan.HoldObserved: `mode is "observe", so plinth only reports how it differs`,
	plan.HoldPaused:   `mode is "paused"`,
	plan.HoldBlocked:  "it needs an object whose creation is held back, or paused before it was ready",
	plan.HoldInUse:    "an object that is held back depends on it, or one that may exist does",
	plan.HoldUnknown:  "outcome unknown: an earlier create may have made an object for this address",
}

// held is the diff that a change would have had, worded so that no tool takes it for one to be made.
// It is nil if there is none to show.
func (d *differ) held(c *plan.Change) (*objectDiff, error) {
	if c.Held == nil || c.Addr.Mode != addr.Managed {
		return nil, nil
	}
	would := *c
	would.Action, would.Reason, would.After, would.ReplacePaths = c.Held.Action, c.Held.Reason, c.Held.After, c.Held.ReplacePaths
	would.Held, would.Import = nil, nil
	o, err := d.change(&would)
	if err != nil {
		return nil, err
	}
	switch {
	case c.Held.Why == plan.HoldObserved:
		o.outcome = "differs from its configuration"
	case would.Action == plan.Delete:
		o.outcome = "is left in place"
	case would.Action.IsReplace():
		o.outcome = "would be replaced"
	default:
		o.outcome = strings.Replace(o.outcome, "will", "would", 1)
	}
	o.notes = append([]string{holdNotes[c.Held.Why]}, o.notes...)
	return o, nil
}

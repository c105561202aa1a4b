package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/decode"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

const (
	deferredOutcome    = "is deferred"
	deferredDeleteNote = "the delete waits for a later round, since a deferred object may still use this one"
	deferredImportNote = "an import block names this resource, so a later round may import it rather than create it"
	deferredOutputNote = "deferred to a later round"
)

// deferredBlock is what a plan defers of one block, in one module instance.
type deferredBlock struct {
	subject string
	// variants has one diff for all the instances of which the same is known.
	variants []*objectDiff
}

// Deferred says in a few words what the plans leave to later rounds, or is "" if nothing.
func Deferred(plans ...*plan.Plan) string {
	blocks, kept, deletes, outputs, complete := 0, 0, 0, 0, true
	for _, p := range plans {
		left := p.Review()
		blocks += deferredBlocks(left.Deferrals)
		outputs += len(left.DeferredOutputs)
		complete = complete && p.Complete()
		for _, d := range left.Deferrals {
			if d.Change.Action == plan.Delete {
				deletes++
			} else {
				kept += len(d.Kept)
			}
		}
	}
	var parts []string
	if blocks > 0 {
		parts = append(parts, counted(blocks, "block"))
	}
	if kept > 0 {
		parts[0] += " with " + counted(kept, "existing object")
	}
	if deletes > 0 {
		parts = append(parts, strconv.Itoa(deletes)+" more to destroy")
	}
	if outputs > 0 {
		parts = append(parts, counted(outputs, "output"))
	}
	if len(parts) == 0 && !complete {
		return "the conditions in modules whose keys are unknown"
	}
	return strings.Join(parts, ", ")
}

// Summary is the counts of the plans on one line.
func Summary(plans ...*plan.Plan) string {
	line := "Plan: " + Count(plans...).Planned()
	if slices.ContainsFunc(plans, isIncomplete) {
		line += " Deferred: " + Deferred(plans...) + "."
	}
	return line
}

// deferredBlocks takes deferrals in address order.
func deferredBlocks(deferrals []*change.Deferral) int {
	n := 0
	for i, d := range deferrals {
		if i == 0 || d.Change.Addr.Whole() != deferrals[i-1].Change.Addr.Whole() {
			n++
		}
	}
	return n
}

func (d *differ) deferrals() []*change.Deferral { return d.ordered(d.plan.Review().Deferrals) }

func (d *differ) ordered(deferrals []*change.Deferral) []*change.Deferral {
	return secrets.HiddenLast(d.secrets, deferrals, func(deferred *change.Deferral) string { return deferred.Change.SummaryAddress() })
}

// deferral is the diff of one deferral, under its own address.
func (d *differ) deferral(deferred *change.Deferral) (*objectDiff, error) {
	o, err := d.deferredArguments(deferred.Change)
	if err != nil {
		return nil, err
	}
	o.notes = d.deferralNotes(deferred, len(deferred.Kept))
	o.redact(d.secrets, deferred.Change)
	return o, nil
}

// deferredArguments shows what the block sets. What it leaves out, or sets to null, is up to a provider that has not planned it yet.
func (d *differ) deferredArguments(c *plan.Change) (*objectDiff, error) {
	schema, err := d.schema(c)
	if err != nil {
		return nil, err
	}
	before := d.reader.object(c.Before, schema)
	var after *content
	if !c.After.IsNull() {
		after = d.reader.object(change.NotesOf(c).Arguments, schema)
		dropUnwritten(after, d.written(c))
	}
	conceal(d.secrets, before, after)
	o := &objectDiff{addr: c.Addr, action: c.Action, subject: inert(c.Addr.String()), outcome: deferredOutcome}
	switch {
	case c.Action == plan.Forget:
		o.whole, o.body = true, diffObjects(before, before)
	case after == nil:
		o.body = diffObjects(before, nil)
	case d.outlook().MayImport(c):
		o.action, o.whole, o.body = plan.NoOp, true, diffObjects(after, after)
	case before == nil:
		o.body = diffObjects(nil, after)
	default:
		o.action, o.whole, o.body = plan.NoOp, true, diff(knownBefore(before, after), after)
	}
	return o, nil
}

// dropUnwritten goes by syntax, since a write-only attribute is null whether or not it is set.
func dropUnwritten(c *content, written *decode.Written) {
	c.items = slices.DeleteFunc(c.items, func(item *content) bool {
		own := written
		if c.shape == shapeBody {
			own = written.Member(item.key)
		}
		dropUnwritten(item, own)
		return own == nil && item.shape == shapeWriteOnly
	})
}

// knownBefore is after, but with the old value of each plain argument. Within others, a default would seem to be removed.
func knownBefore(before, after *content) *content {
	if after.shape != shapeBody {
		return after
	}
	old := &content{shape: shapeBody}
	for was, is := range counterparts(before, after) {
		switch {
		case is == nil:
		case is.shape >= shapeBody || is.shape == shapeUnknown || is.shape == shapeWriteOnly:
			old.add(is.key, is)
		case was != nil:
			old.add(was.key, was)
		}
	}
	return old
}

// deferralNotes says why something waits, for what, and what becomes of the objects meanwhile. kept counts those.
func (d *differ) deferralNotes(deferred *change.Deferral, kept int) []string {
	notes := []string{inert("because " + whyDeferred(deferred))}
	if awaited := awaitedNames(deferred); awaited != "" {
		notes = append(notes, inert("waits for "+awaited))
	}
	if d.outlook().MayImport(deferred.Change) {
		notes = append(notes, deferredImportNote)
	}
	if note := keptNote(deferred, kept); note != "" {
		notes = append(notes, note)
	}
	return notes
}

// whyDeferred says "its count" for a block's own, since the reason stands beside the address.
func whyDeferred(d *change.Deferral) string {
	argument, rest, own := strings.Cut(d.Cause.Why, " of "+d.Change.Addr.Whole().String()+" ")
	if !own || d.Cause.Reason != eval.KeysUnknown {
		return d.Cause.Why
	}
	return "its " + strings.TrimPrefix(argument, "the ") + " " + rest
}

func awaitedNames(d *change.Deferral) string {
	var names []string
	for _, at := range d.Cause.Awaited[:min(len(d.Cause.Awaited), listedNames)] {
		names = append(names, at.String())
	}
	return strings.Join(names, ", ") + andMore(len(d.Cause.Awaited)-len(names))
}

func keptNote(d *change.Deferral, kept int) string {
	if kept == 0 {
		return ""
	}
	note := "keeps " + counted(kept, "existing object") + " for now, which a later round "
	switch d.Change.Action {
	case plan.Delete:
		return note + "will destroy"
	case plan.Forget:
		return note + "will forget"
	case plan.Update:
		return note + "may update or replace"
	default:
		return note + "may update, replace or destroy"
	}
}

// deferredBlocks groups deferrals by block, and within one by all that is shown of them.
func (d *differ) deferredBlocks(deferrals []*change.Deferral) ([]*deferredBlock, error) {
	var order []addr.Instance
	members := map[addr.Instance][]*change.Deferral{}
	for _, deferred := range deferrals {
		block := deferred.Change.Addr.Whole()
		if members[block] == nil {
			order = append(order, block)
		}
		members[block] = append(members[block], deferred)
	}
	blocks := make([]*deferredBlock, len(order))
	for i, at := range order {
		variants, err := d.variants(members[at])
		if err != nil {
			return nil, err
		}
		switch all := members[at]; {
		case len(all) == 1:
			at = all[0].Change.Addr.Instance
		case slices.ContainsFunc(all, func(m *change.Deferral) bool { return !m.Change.Addr.Key.IsZero() }):
			at.Key = addr.AnyKey()
		}
		blocks[i] = &deferredBlock{inert(d.secrets.RedactQuoted(at.String())), variants}
	}
	return blocks, nil
}

// variant is the deferrals of one block that look alike.
type variant struct {
	diff  *objectDiff
	first *change.Deferral
	keys  []string
	kept  int
}

func (d *differ) variants(deferrals []*change.Deferral) ([]*objectDiff, error) {
	var order []*variant
	index := map[string]*variant{}
	for _, deferred := range deferrals {
		c := deferred.Change
		o, err := d.deferredArguments(c)
		if err != nil {
			return nil, err
		}
		looks := strings.Join(append(d.deferralNotes(deferred, 0), string(c.Action), bodyText(&o.body, true)), "\n")
		if index[looks] == nil {
			index[looks] = &variant{diff: o, first: deferred}
			order = append(order, index[looks])
		}
		v := index[looks]
		v.kept += len(deferred.Kept)
		if key := strings.TrimSpace(strings.TrimPrefix(c.Addr.String(), c.Addr.Whole().String())); key != "" && c.Addr.Key != addr.AnyKey() {
			v.keys = append(v.keys, key)
		}
	}
	diffs := make([]*objectDiff, len(order))
	for i, v := range order {
		if len(v.keys) > 0 && (len(deferrals) > 1 || v.first.Change.Addr.Deposed != "") {
			v.diff.notes = []string{inert(counted(len(v.keys), "instance") + ": " + strings.Join(v.keys, ", "))}
		}
		v.diff.notes = append(v.diff.notes, d.deferralNotes(v.first, v.kept)...)
		v.diff.redact(d.secrets, v.first.Change)
		diffs[i] = v.diff
	}
	return diffs, nil
}

func (d *differ) defersOutput(name string) bool {
	_, found := slices.BinarySearch(d.plan.Review().DeferredOutputs, name)
	return found
}

package review

import (
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
)

// explainer works out the causes of a plan's changes, each once.
type explainer struct {
	*Plan
	walk  *eval.Walk
	roots eval.Roots
	// tracer knows no earlier values. sinceBase takes them from the base, for objects that match it.
	tracer, sinceBase *eval.Tracer
	base              *Base

	changes    map[addr.Object]*change.Change
	instances  map[addr.Instance][]*change.Change
	deposed    map[addr.Instance][]*change.Change
	reasons    map[*change.Change][]*eval.Link
	attributes map[changedAttribute][]*eval.Link
	recorded   map[*change.Change]cty.Value
	watched    map[addr.Instance][]*eval.Link
	// drifts holds the roots that are changes made outside plinth, and literals those that are an argument's own text.
	drifts, literals map[*eval.Link]bool
	continued        map[continuation]*eval.Link
	causes           map[*eval.Link]*change.Cause

	// feed is nil for a stack that is planned alone. chains and imported hold the links that are copied from other stacks.
	feed         *upstream.Feed
	remoteStates map[addr.Instance]*upstream.Stack
	chains       map[upstream.Read][]*eval.Link
	imported     map[*eval.Link]upstream.Link

	findings  map[changedAttribute][]finding
	layouts   map[*change.Change]cty.Type
	witnesses func() witnesses
	siblings  func() siblings
}

type changedAttribute struct {
	of   *change.Change
	name string
}

// Explain fills in each change's Causes, its discrepancies and, given a base, its Origin. walk is the one that made the plan.
// Given a feed, it continues the chains of other stacks' outputs, and leaves there those of this stack's.
func (p *Plan) Explain(walk *eval.Walk, base *Base, feed *upstream.Feed) {
	exports := feed != nil && slices.ContainsFunc(p.Outputs, func(o *change.Output) bool { return o.Action != change.NoOp })
	if base == nil && !exports && !slices.ContainsFunc(p.Changes, needsCause) && !slices.ContainsFunc(p.Changes, differsFromState) {
		return
	}
	e := &explainer{
		Plan: p, walk: walk, changes: make(map[addr.Object]*change.Change, len(p.Changes)), roots: eval.Roots{}, base: base,
		instances: map[addr.Instance][]*change.Change{}, reasons: map[*change.Change][]*eval.Link{}, attributes: map[changedAttribute][]*eval.Link{},
		recorded: map[*change.Change]cty.Value{}, watched: map[addr.Instance][]*eval.Link{},
		drifts: map[*eval.Link]bool{}, literals: map[*eval.Link]bool{}, causes: map[*eval.Link]*change.Cause{},
		continued: map[continuation]*eval.Link{}, findings: map[changedAttribute][]finding{}, layouts: map[*change.Change]cty.Type{},
		deposed: map[addr.Instance][]*change.Change{},
	}
	e.witnesses, e.siblings = sync.OnceValue(e.findWitnesses), sync.OnceValue(e.findSiblings)
	var readInput func(string, bool) []*eval.Link
	if feed != nil {
		e.feed, e.remoteStates, readInput = feed, feed.Reads(), e.readInput
		e.chains, e.imported = map[upstream.Read][]*eval.Link{}, map[*eval.Link]upstream.Link{}
	}
	e.tracer = walk.NewTracer(e.roots, nil, e.read, readInput)
	if base != nil {
		e.sinceBase = walk.NewTracer(e.roots, base.walk, e.read, readInput)
	}
	for _, c := range p.Changes {
		e.changes[c.Addr] = c
		if c.Addr.Deposed == "" {
			e.instances[c.Addr.Whole()] = append(e.instances[c.Addr.Whole()], c)
		} else {
			e.deposed[c.Addr.Instance] = append(e.deposed[c.Addr.Instance], c)
		}
	}
	for _, c := range p.Changes {
		e.noteDiscrepancies(c)
		e.explain(c)
	}
	if exports {
		e.exportChains()
	}
}

func (e *explainer) explain(c *change.Change) {
	var links []*eval.Link
	if needsCause(c) {
		links = e.why(c)
	}
	for _, link := range links {
		// An update's diff already shows an edited literal.
		if c.Action != change.Update || !e.literals[link.Because] {
			c.Causes = append(c.Causes, e.cause(link))
		}
	}
	if e.base == nil {
		return
	}
	c.Origin = e.base.originOf(c, len(links) > 0 && !slices.ContainsFunc(links, func(l *eval.Link) bool { return !e.drifts[l.Root] }))
	if c.Origin != "" && e.readWithEditedSettings(c) {
		c.Origin = change.OriginBranch // the base was planned against what the branch's provider read
	}
}

func needsCause(c *change.Change) bool {
	return c.Addr.Mode == addr.Managed && c.Action != change.NoOp && (c.Action != change.Create || c.Stored != nil)
}

func (e *explainer) cause(link *eval.Link) *change.Cause {
	if link != nil && e.causes[link] == nil {
		e.causes[link] = &change.Cause{Text: link.Text, File: link.Source.Filename, Line: link.Source.Start.Line, Because: e.cause(link.Because)}
	}
	return e.causes[link]
}

func (e *explainer) tracerOf(c *change.Change) *eval.Tracer {
	if e.base != nil && e.base.leavesAlone(c) {
		return e.sinceBase
	}
	return e.tracer
}

func (e *explainer) root(text string, source hcl.Range) []*eval.Link {
	return []*eval.Link{e.roots.Get(text, source)}
}

func then(links []*eval.Link, text string, source hcl.Range) []*eval.Link {
	next := make([]*eval.Link, len(links))
	for i, link := range links {
		next[i] = link.Then(text, source)
	}
	return next
}

func (e *explainer) source(c *change.Change) hcl.Range {
	if block := e.Config.Tree.Resource(c.Addr.Block()); block != nil {
		return block.Range
	}
	return hcl.Range{}
}

// differingAttributes traces the attributes that force a replacement or, if none does, all that differ.
func (e *explainer) differingAttributes(c *change.Change) []*eval.Link {
	var links []*eval.Link
	for _, name := range slices.Sorted(maps.Keys(c.After.Type().AttributeTypes())) {
		if len(c.ReplacePaths) == 0 || forcedBy(c, name) {
			links = eval.Join(links, e.attribute(c, name)...)
		}
	}
	return links
}

func forcedBy(c *change.Change, name string) bool {
	return slices.ContainsFunc(c.ReplacePaths, func(path cty.Path) bool { return len(path) > 0 && path[0] == cty.GetAttrStep{Name: name} })
}

// attribute explains the difference in one attribute of an object that is updated or replaced.
func (e *explainer) attribute(c *change.Change, name string) []*eval.Link {
	key := changedAttribute{c, name}
	if _, done := e.attributes[key]; !done {
		e.attributes[key] = e.traceAttribute(c, name)
	}
	return e.attributes[key]
}

func (e *explainer) traceAttribute(c *change.Change, name string) []*eval.Link {
	whole, forces := eval.Part{name}, forcedBy(c, name)
	before, after := whole.Of(c.Before), whole.Of(c.After)
	if !forces && !eval.Differs(before, after, false) {
		return nil
	}
	text := name + " changes in " + c.Addr.String()
	if forces {
		text = name + " forces replacement of " + c.Addr.String()
	}
	if links, merged := e.mergedTags(c, name); merged {
		return then(links, text, e.source(c))
	}
	part := eval.Narrowest(before, after)
	known := ctyfast.WhollyKnown(part.Of(after))
	found := e.tracerOf(c).Argument(c.Addr.Instance, name, part.IntoJSON(before, after), known)
	recorded := part.Of(whole.Of(c.Recorded))
	drifted := c.Stored != nil && eval.Differs(recorded, part.Of(before), false)
	block, unwritten := c.Addr.Block().String(), found.Source == hcl.Range{}
	switch {
	case unwritten && !forces && (!known || c.Action != change.Update):
		return nil
	case unwritten:
		found.Source = e.source(c)
	}
	switch {
	case drifted && (unwritten && !known || equivalent(recorded, part.Of(after), false)):
		found.Links = e.discrepancy(c, name)
	case len(found.Links) > 0:
	case unwritten && e.inherits(c, name):
		found.Links = e.setting(c.Provider, name, nil)
	case unwritten && e.isNewAttribute(c, name):
		found.Links = e.root(newVersion(c), hcl.Range{})
	case unwritten:
		found.Links = e.root(block+" does not set "+name, found.Source)
		e.literals[found.Links[0]] = true
	default:
		found.Links = e.root(name+" as written in "+block, found.Source)
		e.literals[found.Links[0]] = true
	}
	return then(found.Links, text, found.Source)
}

// read explains why a reference to a resource gives something else than at the last apply.
func (e *explainer) read(r eval.Reading) []*eval.Link {
	if !r.Every {
		return e.readInstance(e.changes[r.At.Current()], r)
	}
	var links []*eval.Link
	for _, c := range e.instances[r.At] {
		links = eval.Join(links, e.readInstance(c, r)...)
	}
	return links
}

func (e *explainer) readInstance(c *change.Change, r eval.Reading) []*eval.Link {
	if c == nil {
		return nil
	}
	was, now := r.Part.Of(e.lastSeen(c)), r.Part.Of(c.After)
	switch earlier := change.NotesOf(c).Earlier; {
	case earlier != nil && (earlier.Action == change.Create || eval.Differs(r.Part.Of(earlier.Recorded), now, r.Known)):
		return e.why(c)
	case c.Action == change.Create && c.Stored == nil:
		return e.why(c) // its being there at all may be what counts
	case !eval.Differs(was, now, r.Known):
		return e.unfinishedReplacement(c, r)
	case c.Addr.Mode == addr.Data:
		if links := e.readUpstream(c, r); len(links) > 0 {
			return links
		}
		return e.why(c)
	case c.Action == change.Create || c.Action == change.Delete || c.Action == change.Forget:
		return e.why(c)
	case !eval.Differs(r.Part.Of(c.Before), now, r.Known):
		return e.discrepancyAt(c, r.Part)
	}
	if len(r.Part) > 0 && c.After.Type().HasAttribute(r.Part[0]) {
		if links := e.attribute(c, r.Part[0]); len(links) > 0 {
			return links
		}
	}
	return e.why(c)
}

// unfinishedReplacement blames an old object that is still there, if r read something else of it.
// An apply that stops between rounds leaves one, with readers that still hold its values.
func (e *explainer) unfinishedReplacement(c *change.Change, r eval.Reading) []*eval.Link {
	for _, old := range e.deposed[c.Addr.Instance] {
		if eval.Differs(r.Part.Of(old.Recorded), r.Part.Of(c.After), r.Known) {
			return e.root(c.Addr.String()+" was replaced in an earlier apply", e.source(c))
		}
	}
	return nil
}

// lastSeen is the value that references to an object had at the last apply, as far as state tells.
func (e *explainer) lastSeen(c *change.Change) cty.Value {
	switch {
	case c.Adopts():
		return c.Before
	case c.Addr.Mode == addr.Managed || c.Stored == nil:
		return c.Recorded
	}
	if _, decoded := e.recorded[c]; !decoded {
		e.recorded[c] = cty.DynamicVal // which differs from anything
		if schema := e.Schemas.Resource(c.Provider.Provider, c.Addr.Resource); schema != nil {
			if value, err := c.Stored.Value(schema); err == nil {
				e.recorded[c] = value
			}
		}
	}
	return e.recorded[c]
}

package eval

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// Reading is a reference to part of a resource instance, or with Every to that part of all its block's instances.
type Reading struct {
	At    addr.Instance
	Every bool
	Part  Part
	// Known means that the reader's own value is known, so nothing unknown has led to it.
	Known bool
}

// Tracer finds out why values differ from those last applied. It looks at each
// part of each item once, and is not safe for concurrent use.
type Tracer struct {
	walk, earlier *Walk
	roots         Roots
	changed       func(Reading) []*Link
	given         func(variable string, known bool) []*Link

	items   map[itemQuestion]leads
	wholes  map[exprQuestion]leads
	frames  map[visit]*frame
	hoisted map[hcl.Expression]hcl.Expression
	members map[hcl.Expression]map[string]hcl.Expression
	passing map[hcl.Expression]bool
}

type itemQuestion struct {
	in    *moduleInstance
	item  *item
	part  string
	known bool
}

// frame is where an expression is evaluated.
type frame struct {
	in      *moduleInstance
	context func() *hcl.EvalContext
	// repeat is the instance's. forEach gave its each.value, in the frame outer.
	repeat  repeat
	forEach *tree.Expr
	outer   *frame
}

// NewTracer traces a walk that has run; changed explains a reading, or gives nothing if
// it reads what it did before. If earlier is not nil, it holds the values last applied.
// given, if not nil, explains a root variable whose value comes from another stack.
func (w *Walk) NewTracer(roots Roots, earlier *Walk, changed func(Reading) []*Link, given func(variable string, known bool) []*Link) *Tracer {
	return &Tracer{
		walk: w, earlier: earlier, roots: roots, changed: changed, given: given,
		items: map[itemQuestion]leads{}, wholes: map[exprQuestion]leads{}, frames: map[visit]*frame{},
		hoisted: map[hcl.Expression]hcl.Expression{}, members: map[hcl.Expression]map[string]hcl.Expression{}, passing: map[hcl.Expression]bool{},
	}
}

// Finding is what a Tracer makes of an argument.
type Finding struct {
	// Links is empty if nothing but the expression itself can have changed.
	Links  []*Link
	Proven bool
	// Source is zero if the argument is not written.
	Source hcl.Range
}

func (t *Tracer) finding(found leads, source hcl.Range) Finding {
	return Finding{t.roots.combine(found, source).links, found.rank == proven, source}
}

// Argument traces part of an instance's argument, or of its nested blocks of one type.
func (t *Tracer) Argument(at addr.Instance, name string, part Part, known bool) Finding {
	r := t.walk.Resource(at)
	if r == nil || r.ctx == nil || !r.Has(at.Key) {
		return Finding{}
	}
	index, _ := r.index(at.Key)
	outer, repeat := t.frameOf(r.in, r.item), r.repeat(index)
	s := &frame{r.in, func() *hcl.EvalContext { return repeat.in(r.ctx) }, repeat, r.Config.ForEach, outer}
	return t.finding(t.argument(s, r.Config.Body.Syntax, name, part, known))
}

// Setting traces part of an argument of a provider's block. If that is not written, the source is the block's.
func (t *Tracer) Setting(at addr.ProviderConfig, name string, part Part, known bool) Finding {
	it, in, index := t.walk.providerInstance(at)
	if in == nil {
		return Finding{}
	}
	outer, repeat := t.frameOf(in, it), in.slot(it).instances.repeat(index)
	s := &frame{in, func() *hcl.EvalContext { return repeat.in(outer.context()) }, repeat, it.provider.ForEach, outer}
	found, source := t.argument(s, it.provider.Body.Syntax, name, part, known)
	return t.finding(found, cmp.Or(source, it.provider.Range))
}

// Output traces part of a root output. Each chain ends with the output's own link.
func (t *Tracer) Output(name string, part Part, known bool) []*Link {
	return t.item(t.walk.root, t.walk.root.module.outputs[name], part, known).links
}

// Settings is what a provider was configured with, without marks. It is null if the walk had no use for the provider.
func (w *Walk) Settings(at addr.ProviderConfig) cty.Value {
	if settings := w.configured.peek(at).value.settings; settings != cty.NilVal {
		return settings
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// Absence traces the count, for_each or enabled that leaves an instance out: that of the outermost
// module call that lacks it, or else its block's. The argument is "" if that has none.
func (t *Tracer) Absence(at addr.Instance) (block, argument string, found Finding) {
	in := t.walk.root
	for _, step := range at.Module.Steps() {
		c := in.callNamed(step.Name)
		if c == nil {
			return in.named("module." + step.Name), "", Finding{}
		}
		if c.instances[step.Key] == nil {
			return t.repetition(in, c.item, c.item.child.config.Call.Repetition, step.Key)
		}
		in = c.instances[step.Key]
	}
	it := in.module.resources[at.Resource]
	if it == nil {
		return at.Whole().String(), "", Finding{}
	}
	return t.repetition(in, it, it.resource.Repetition, at.Key)
}

func (t *Tracer) repetition(in *moduleInstance, it *item, r tree.Repetition, key addr.Key) (block, argument string, found Finding) {
	_, indexed := key.AsInt()
	name, named := key.AsString()
	var part Part
	switch {
	case indexed && r.Count != nil:
		argument = "count"
	case named && r.ForEach != nil:
		argument, part = "for_each", Part{name}
	case key.IsZero() && r.Enabled != nil:
		argument = "enabled"
	default:
		return in.named(it.name), "", Finding{Source: it.source}
	}
	expr := cmp.Or(r.Count, r.ForEach, r.Enabled).Syntax
	return in.named(it.name), argument, t.finding(t.follow(t.frameOf(in, it), expr, part, true), expr.Range())
}

func (in *moduleInstance) named(name string) string {
	if in.addr.IsRoot() {
		return name
	}
	return in.addr.String() + "." + name
}

func (t *Tracer) frameOf(in *moduleInstance, it *item) *frame {
	key := visit{in: in, item: it}
	if t.frames[key] == nil {
		t.frames[key] = &frame{in: in, context: sync.OnceValue(func() *hcl.EvalContext { return in.context(it, it.refs) })}
	}
	return t.frames[key]
}

// reference traces a path that starts at the top of a scope, such as var, region.
func (t *Tracer) reference(s *frame, path Part, known bool) leads {
	if len(path) < 2 {
		return leads{}
	}
	m, name, part := s.in.module, path[1], path[2:]
	switch path[0] {
	case "var":
		if v := m.variables[name]; v != nil {
			return t.item(s.in, cmp.Or(v.unchecked, v), part, known)
		}
	case "local":
		return t.item(s.in, m.locals[name], part, known)
	case "module":
		if child := m.children[name]; child != nil {
			return t.item(s.in, child.call, part, known)
		}
	case "each":
		// In a set, the value is the key, which an instance keeps for life.
		if name == "value" && s.forEach != nil && stepOf(s.repeat.value) != stepOf(s.repeat.key) {
			return t.follow(s.outer, s.forEach.Syntax, part.under(stepOf(s.repeat.key)), known)
		}
	case "data", "resource":
		mode := addr.Managed
		if path[0] == "data" {
			mode = addr.Data
		}
		label, rest := part.split()
		return t.item(s.in, m.resources[addr.Resource{Mode: mode, Type: name, Name: label}], rest, known)
	default:
		return t.item(s.in, m.resources[addr.Resource{Type: path[0], Name: name}], part, known)
	}
	return leads{}
}

func (t *Tracer) item(in *moduleInstance, it *item, part Part, known bool) leads {
	if it == nil || !in.slot(it).done {
		return leads{}
	}
	question := itemQuestion{in, it, part.key(), known}
	found, asked := t.items[question]
	if asked {
		return found
	}
	switch it.kind {
	case resourceItem:
		r := in.slot(it).resource
		reading := Reading{At: r.Addr, Known: known}
		reading.At.Key, reading.Every, reading.Part = r.pick(part)
		found = leads{links: t.changed(reading), rank: proven}
	case callItem:
		found = t.outputs(in.slot(it).call, part, known)
	default:
		found = t.namedValue(in, it, part, known)
	}
	t.items[question] = found
	return found
}

func (t *Tracer) outputs(c *call, part Part, known bool) (found leads) {
	key, every, part := c.pick(part)
	keys, outputs := []addr.Key{key}, c.item.child.outputs
	if every {
		keys = c.keys
	}
	name, part := part.split()
	names := []string{name}
	if name == anyStep {
		names = slices.Sorted(maps.Keys(outputs))
	}
	for _, key := range keys {
		for _, name := range names {
			if in := c.instances[key]; in != nil {
				found = found.and(t.item(in, outputs[name], part, known))
			}
		}
	}
	return found
}

// namedValue traces a variable, a local or an output, and adds its link.
func (t *Tracer) namedValue(in *moduleInstance, it *item, part Part, known bool) leads {
	was, compared := t.earlierValue(in, it)
	if compared && !Differs(part.Of(was), part.Of(in.slot(it).value), known) {
		return leads{}
	}
	var found leads
	source := it.source
	s, expr := t.definition(in, it)
	if expr != nil {
		source = expr.Syntax.Range()
		found = t.roots.combine(t.follow(s, expr.Syntax, part, known), source)
	} else if in.call == nil && t.given != nil {
		found = leads{links: t.given(it.variable.Name, known), rank: proven}
	}
	text, links := in.named(it.name), make([]*Link, len(found.links))
	for i, link := range found.links {
		links[i] = link.Then(text, source)
	}
	found.links = links
	if len(links) == 0 {
		// One literal serves every instance of a module, so it is one root.
		found = leads{links: []*Link{t.roots.Get(it.String(), source)}}
		if expr != nil && t.passesOn(expr.Syntax) {
			found.rank = forwarded
		}
	}
	if compared {
		found.rank = proven
	}
	return found
}

// definition gives no expression for a root variable, or one left at its default.
func (t *Tracer) definition(in *moduleInstance, it *item) (*frame, *tree.Expr) {
	switch c := in.call; {
	case it.kind == localItem:
		return t.frameOf(in, it), it.local.Value
	case it.kind == outputItem:
		return t.frameOf(in, it), it.output.Value
	case c == nil:
		return nil, nil
	default:
		block := in.module.config.Call
		expr := block.Arguments[it.variable.Name]
		context := func() *hcl.EvalContext { return c.argumentContext(expr, in) }
		return &frame{c.in, context, in.repeat, block.ForEach, t.frameOf(c.in, c.item)}, expr
	}
}

func (t *Tracer) earlierValue(in *moduleInstance, it *item) (value cty.Value, found bool) {
	if t.earlier == nil {
		return cty.NilVal, false
	}
	in = t.earlier.find(in.addr)
	if in == nil {
		return cty.NilVal, false
	}
	switch it.kind {
	case variableItem:
		it = in.module.variables[it.variable.Name]
	case localItem:
		it = in.module.locals[it.local.Name]
	default:
		it = in.module.outputs[it.output.Name]
	}
	if it == nil || !in.slot(it).done {
		return cty.NilVal, false
	}
	return in.slot(it).value, true
}

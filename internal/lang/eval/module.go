package eval

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// moduleInstance holds the values of one instance of a module.
type moduleInstance struct {
	walk   *Walk
	module *module
	addr   addr.ModuleInstance
	// call and repeat are unset in the root module.
	call   *call
	repeat repeat
	slots  []slot
	// tentative is nil unless the keys of this call, or of one around it, are unknown.
	tentative *Deferral
}

// slot is an item's place in a module instance. The item's task writes it
// once, and the graph's edges order that before every read.
type slot struct {
	// start runs the item's task and dependents wait for end. They differ only
	// for a resource, whose instances lie between them.
	start, end graph.Node
	value      cty.Value
	done       bool
	// changed means that a managed resource has planned changes, and
	// upstream that something the item depends on has.
	changed, upstream atomic.Bool
	// withheld means that the item is, or depends on, an object that this run will not create.
	withheld atomic.Bool
	// written means that the item is, or depends on, an object that an earlier round wrote.
	written atomic.Bool

	resource *Resource
	call     *call
	imports  *imports
	// instances are those of a provider block.
	instances *expansion
}

// instantiate adds the nodes of a module instance to the graph.
func (w *Walk) instantiate(m *module, c *call, key addr.Key) *moduleInstance {
	in := &moduleInstance{walk: w, module: m, call: c, slots: make([]slot, len(m.items))}
	if c != nil {
		in.addr = c.in.addr.Child(m.config.Call.Name, key)
		in.tentative = cmp.Or(c.in.tentative, c.deferral)
	}
	for _, it := range m.items {
		if w.opts.Selection.has(it) {
			in.addNodes(it)
		}
	}
	for _, it := range m.items {
		s := &in.slots[it.slot]
		for _, need := range it.needs {
			w.Graph.Edge(in.slot(need).end, s.start)
		}
		for _, gatherer := range it.gatheredBy {
			w.Graph.Edge(s.end, in.slot(gatherer).start)
		}
		for _, idle := range w.idle.delays[it] {
			w.Graph.Edge(s.end, idle)
		}
	}
	return in
}

func (in *moduleInstance) addNodes(it *item) {
	g, s := in.walk.Graph, &in.slots[it.slot]
	s.start = g.Add(func() graph.Result {
		if in.walk.recall != nil {
			return in.inspect(it)
		}
		if in.tentative != nil {
			return in.runTentative(it)
		}
		return in.run(it)
	})
	s.end = s.start
	switch it.kind {
	case resourceItem:
		s.resource, s.end = newResource(in, it), g.Add(nil)
		g.Edge(s.start, s.end)
	case callItem:
		s.call = newCall(in, it)
	}
}

// enclosing is in, or its ancestor that is an instance of m.
func (in *moduleInstance) enclosing(m *module) *moduleInstance {
	for in.module != m {
		in = in.call.in
	}
	return in
}

// slot finds an item of this module or an ancestor.
func (in *moduleInstance) slot(it *item) *slot { return &in.enclosing(it.module).slots[it.slot] }

func (in *moduleInstance) run(it *item) graph.Result {
	s := &in.slots[it.slot]
	for _, need := range it.needs {
		s.inherit(in.slot(need))
	}
	in.spread(it)
	var diags hcl.Diagnostics
	switch it.kind {
	case variableItem:
		s.value, diags = in.variable(it)
	case validationItem:
		s.value, diags = in.validatedVariable(it)
	case localItem:
		s.value, diags = in.walk.value(it.local.Value, in.context(it, it.refs))
	case outputItem:
		s.value, diags = in.output(it)
	case resourceItem:
		diags = s.resource.expand()
	case providerItem:
		diags = in.expandProvider(it)
	case checkItem:
		diags = in.assert(it)
	case callItem:
		diags = s.call.expand()
	case importItem:
		s.imports, diags = in.evaluateImports(it)
	case exportItem, endItem: // they only gather
	}
	// A resource counts once an instance runs, and a provider once it is configured.
	if it.kind != resourceItem && (it.kind != providerItem || it.provider.Implied) {
		in.walk.visited[it.id].Store(true)
	}
	s.done = !diags.HasErrors()
	return in.walk.Outcome(diags)
}

func (s *slot) pending() bool { return s.changed.Load() || s.upstream.Load() }

func (s *slot) inherit(from *slot) {
	if from.pending() {
		s.upstream.Store(true)
	}
	if from.withheld.Load() {
		s.withheld.Store(true)
	}
	if from.written.Load() {
		s.written.Store(true)
	}
}

// spread tells the calling module what is pending or withheld at or before it.
func (in *moduleInstance) spread(it *item) {
	for _, gatherer := range it.gatheredBy {
		in.slot(gatherer).inherit(in.slot(it))
	}
}

// awaits reports whether refs, taken as depends_on, name anything with pending changes.
func (in *moduleInstance) awaits(it *item, refs []tree.Ref) bool {
	return slices.ContainsFunc(refs, func(ref tree.Ref) bool {
		target := it.resolve(in.module, ref)
		if target == nil {
			return false
		}
		if target.kind == resourceItem {
			return in.slot(target).changed.Load()
		}
		return in.slot(target).pending()
	})
}

// find returns a module instance that the walk has made, or nil.
func (w *Walk) find(at addr.ModuleInstance) *moduleInstance {
	in := w.root
	for _, step := range at.Steps() {
		c := in.callNamed(step.Name)
		if c == nil {
			return nil
		}
		in = c.instances[step.Key]
		if in == nil {
			return nil
		}
	}
	return in
}

// callNamed is nil if the module has no such call, or it is not selected.
func (in *moduleInstance) callNamed(name string) *call {
	if child := in.module.children[name]; child != nil {
		return in.slot(child.call).call
	}
	return nil
}

// Modules lists the module instances below the root, tentative ones too, once the walk has run.
func (w *Walk) Modules() []addr.ModuleInstance {
	var all []addr.ModuleInstance
	w.root.visit(func(in *moduleInstance) { all = append(all, in.addr) })
	return all[1:]
}

func (in *moduleInstance) visit(do func(*moduleInstance)) {
	do(in)
	for i := range in.slots {
		if c := in.slots[i].call; c != nil {
			for _, key := range c.keys {
				c.instances[key].visit(do)
			}
		}
	}
}

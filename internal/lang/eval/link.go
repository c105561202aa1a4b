package eval

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/hoist"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// declare makes the items of a module and its children, in a fixed order.
func (p *Program) declare(c *tree.Module, parent *module) *module {
	m := &module{
		config: c, parent: parent,
		variables: map[string]*item{}, locals: map[string]*item{}, outputs: map[string]*item{},
		exports: map[string]*item{}, resources: map[addr.Resource]*item{},
		providers: map[addr.ProviderConfig]*item{}, children: map[string]*module{},
	}
	p.modules[c.Path] = m
	for _, name := range slices.Sorted(maps.Keys(c.Variables)) {
		v := c.Variables[name]
		m.variables[name] = p.add(m, &item{kind: variableItem, name: "var." + name, source: v.Range, variable: v})
		if len(v.Validations) > 0 {
			m.variables[name] = p.add(m, &item{kind: validationItem, name: "var." + name + " (validation)", source: v.Range,
				variable: v, unchecked: m.variables[name], refs: conditionRefs(v.Validations)})
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(c.Providers), func(a, b addr.ProviderConfig) int { return strings.Compare(a.String(), b.String()) }) {
		block, local := c.Providers[at], at
		local.Module = ""
		m.providers[at] = p.add(m, &item{kind: providerItem, name: local.String(), source: block.Range, provider: block,
			refs: slices.Concat(block.Body.Refs, exprRefs(block.ForEach))})
	}
	for _, at := range slices.SortedFunc(maps.Keys(c.Resources), addr.Resource.Compare) {
		r := c.Resources[at]
		m.resources[at] = p.add(m, &item{kind: resourceItem, name: at.String(), source: r.Range, resource: r,
			refs: resourceRefs(r), own: ownRefs(r), createsFirst: r.Lifecycle.CreateBeforeDestroy,
			body: sync.OnceValue(func() hcl.Body { return hoist.Body(r.Body.Syntax) })})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Locals)) {
		l := c.Locals[name]
		m.locals[name] = p.add(m, &item{kind: localItem, name: "local." + name, source: l.Range, local: l, refs: l.Value.Refs})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Outputs)) {
		o := c.Outputs[name]
		m.outputs[name] = p.add(m, &item{kind: outputItem, name: "output." + name, source: o.Range, output: o,
			refs: slices.Concat(exprRefs(o.Value), conditionRefs(o.Preconditions))})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Checks)) {
		check := c.Checks[name]
		p.add(m, &item{kind: checkItem, name: "check." + name, source: check.Range, check: check, refs: conditionRefs(check.Asserts)})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Calls)) {
		m.children[name] = p.declareCall(m, c.Calls[name])
	}
	return m
}

func (p *Program) declareCall(m *module, call *tree.Call) *module {
	child, name := p.declare(call.Module, m), "module."+call.Name
	child.call = p.add(m, &item{kind: callItem, name: name, source: call.Range, child: child, refs: repetitionRefs(call.Repetition)})
	child.end = p.add(m, &item{kind: endItem, name: name + " (as a whole)", source: call.Range, child: child})
	for _, it := range child.items {
		if it.kind != checkItem && (it.resource == nil || it.resource.Check == nil) {
			gather(child.end, it)
		}
	}
	for _, output := range slices.Sorted(maps.Keys(child.outputs)) {
		child.exports[output] = p.add(m, &item{kind: exportItem, name: name + "." + output, child: child})
		gather(child.exports[output], child.outputs[output])
	}
	return child
}

func (p *Program) add(m *module, it *item) *item {
	it.module, it.id, it.slot = m, len(p.items), len(m.items)
	p.items, m.items = append(p.items, it), append(m.items, it)
	return it
}

func gather(into, from *item) {
	into.gathers, from.gatheredBy = append(into.gathers, from), append(from.gatheredBy, into)
}

// link fills in what an item needs.
func (p *Program) link(it *item) {
	m := it.module
	it.need(m, it.refs)
	switch it.kind {
	case variableItem:
		if m.parent != nil {
			it.need(m.parent, exprRefs(m.config.Call.Arguments[it.variable.Name]))
		}
	case validationItem:
		it.needs = append(it.needs, it.unchecked)
	case outputItem:
		it.need(m, it.output.DependsOn)
	case resourceItem:
		p.linkResource(it)
	case checkItem:
		if data := it.check.Data; data != nil {
			it.needs = append(it.needs, m.resources[data.Addr.Resource])
		}
	case callItem:
		it.need(m, it.child.config.Call.DependsOn)
	case exportItem, endItem:
		it.needs = append(it.needs, it.child.call)
	}
	if m.call != nil {
		it.needs = append(it.needs, m.call)
	}
	slices.SortFunc(it.needs, func(a, b *item) int { return a.id - b.id })
	it.needs = slices.Compact(it.needs)
}

func (p *Program) linkResource(it *item) {
	r := it.resource
	it.need(it.module, r.DependsOn)
	for _, trigger := range r.Lifecycle.ReplaceTriggeredBy {
		if watched := it.module.resources[trigger.Resource]; watched != it {
			it.needs = append(it.needs, watched)
		}
	}
	it.needs = append(it.needs, p.provider(r.Provider.Config))
	it.need(p.root, controlRefs(r.Lifecycle.Controls, true))
	if parent := r.Lifecycle.DeletedWith; parent != nil {
		it.needs = append(it.needs, p.resource(parent.Block))
	}
	it.needs = append(it.needs, it.importers...)
	if call := r.Provider.KeyCall; call != nil {
		it.need(p.modules[call.Module.Path].parent, r.Provider.Key.Refs)
	}
}

// need adds the items that refs, written in m, name.
func (it *item) need(m *module, refs []tree.Ref) {
	for _, ref := range refs {
		it.readsPhase = it.readsPhase || ref.Kind == tree.RefTerraform && ref.Name == "applying"
		// What a resource says of itself orders only its instances.
		if target := it.resolve(m, ref); target != nil && (target != it || it.kind != resourceItem) {
			it.needs = append(it.needs, target)
		}
	}
}

// resolve finds the item that ref names, or nil if it names none.
func (it *item) resolve(m *module, ref tree.Ref) *item {
	switch ref.Kind {
	case tree.RefVariable:
		// Validations see variables unchecked, so that two can refer to each other.
		v := m.variables[ref.Name]
		if it.kind == validationItem && v.unchecked != nil {
			return v.unchecked
		}
		return v
	case tree.RefLocal:
		return m.locals[ref.Name]
	case tree.RefResource:
		return m.resources[ref.Resource]
	case tree.RefModule:
		if export := m.children[ref.Name].exports[ref.Output]; export != nil {
			return export
		}
		return m.children[ref.Name].end
	default:
		return nil
	}
}

func resourceRefs(r *tree.Resource) []tree.Ref {
	return slices.Concat(r.Body.Refs, repetitionRefs(r.Repetition), otherRefs(r))
}

// otherRefs are those of a resource's settings and provisioners.
func otherRefs(r *tree.Resource) []tree.Ref {
	refs := slices.Concat(exprRefs(r.Lifecycle.PreventDestroy),
		conditionRefs(r.Lifecycle.Preconditions), conditionRefs(r.Lifecycle.Postconditions), controlRefs(r.Lifecycle.Controls, false))
	if r.Provider.KeyCall == nil {
		refs = append(refs, exprRefs(r.Provider.Key)...)
	}
	refs = append(refs, provisionerRefs(r)...)
	for _, trigger := range r.Lifecycle.ActionTriggers {
		refs = append(refs, exprRefs(trigger.Condition)...)
	}
	return refs
}

func provisionerRefs(r *tree.Resource) []tree.Ref {
	var refs []tree.Ref
	for _, provisioner := range r.Provisioners {
		refs = append(refs, provisioner.Body.Refs...)
	}
	return refs
}

func repetitionRefs(r tree.Repetition) []tree.Ref { return exprRefs(r.Count, r.ForEach, r.Enabled) }

func conditionRefs(conditions []*tree.Condition) []tree.Ref {
	var refs []tree.Ref
	for _, c := range conditions {
		refs = append(refs, exprRefs(c.Test, c.Message)...)
	}
	return refs
}

func exprRefs(exprs ...*tree.Expr) []tree.Ref {
	var refs []tree.Ref
	for _, expr := range exprs {
		if expr != nil {
			refs = append(refs, expr.Refs...)
		}
	}
	return refs
}

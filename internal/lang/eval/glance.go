package eval

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/scope"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/providers"
)

// maxGlanced limits the instances of one glance. Past it, keys count as unknown.
const maxGlanced = 100_000

// Glimpse is one instance of a block, with its arguments as far as files settle them.
// Where a block's keys are unknown, one Glimpse stands for all its instances.
type Glimpse struct {
	Addr      addr.Instance
	Config    *tree.Resource
	Arguments map[string]cty.Value
}

// Glance evaluates the wanted blocks, and only what they refer to. Unlike a walk it needs no Program, so the
// tree may have errors and lack modules. It reports nothing: what fails, is missing or needs a provider is unknown.
func Glance(t *tree.Tree, variables map[string]cty.Value, workspace string, functions map[string]function.Function, wanted func(*tree.Resource) bool) []Glimpse {
	g := &glance{
		scope: scope.Scope{Root: t.Root.Dir, Cwd: t.Env.Start(), Workspace: workspace}, base: &hcl.EvalContext{Functions: functions},
		variables: variables, wanted: map[*tree.Module][]*tree.Resource{}, leads: map[*tree.Module]bool{},
	}
	for _, m := range t.Modules() {
		for _, r := range m.Resources {
			if wanted(r) {
				g.wanted[m] = append(g.wanted[m], r)
			}
		}
		slices.SortFunc(g.wanted[m], func(a, b *tree.Resource) int { return a.Addr.Compare(b.Addr) })
		for above := m; above != nil && g.wanted[m] != nil; above = above.Parent {
			g.leads[above] = true
		}
	}
	return g.instance(t.Root).glimpses(nil)
}

type glance struct {
	scope     scope.Scope
	base      *hcl.EvalContext
	variables map[string]cty.Value
	wanted    map[*tree.Module][]*tree.Resource
	// leads marks the modules that have a wanted block, in themselves or below.
	leads     map[*tree.Module]bool
	instances int
}

// glanced is a module instance whose values are computed on demand, each at most once.
type glanced struct {
	*glance
	module *tree.Module
	addr   addr.ModuleInstance
	caller *glanced
	repeat repeat
	values map[string]cty.Value
	calls  map[string]*glancedCall
}

type glancedCall struct {
	expansion
	instances []*glanced
}

func (g *glance) instance(m *tree.Module) *glanced {
	return &glanced{glance: g, module: m, values: map[string]cty.Value{}, calls: map[string]*glancedCall{}}
}

func (in *glanced) glimpses(found []Glimpse) []Glimpse {
	for _, r := range in.wanted[in.module] {
		e, ctx := in.expand(r.Repetition), in.context(r.Body.Refs)
		written, _ := r.Body.Syntax.JustAttributes() // nested blocks are left out
		for i, key := range e.keys {
			arguments := map[string]cty.Value{}
			for name, attr := range written {
				arguments[name], _ = attr.Expr.Value(e.repeat(i).in(ctx))
			}
			found = append(found, Glimpse{addr.Instance{Module: in.addr, Resource: r.Addr.Resource, Key: key}, r, arguments})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.module.Calls)) {
		if in.leads[in.module.Calls[name].Module] {
			for _, child := range in.call(name).instances {
				found = child.glimpses(found)
			}
		}
	}
	return found
}

func (in *glanced) expand(r tree.Repetition) expansion {
	e, problem := expansion{keys: []addr.Key{{}}}, ""
	switch {
	case r.Count != nil:
		e, problem = readCount(in.value(r.Count, repeat{}))
	case r.ForEach != nil:
		e, problem = readForEach(in.value(r.ForEach, repeat{}))
	case r.Enabled != nil:
		e, problem = readEnabled(in.value(r.Enabled, repeat{}))
	}
	if e.unknown || problem != "" || in.instances+len(e.keys) > maxGlanced {
		return expansion{shape: e.shape, keys: []addr.Key{{}}, unknown: true}
	}
	in.instances += len(e.keys)
	return e
}

func (in *glanced) call(name string) *glancedCall {
	if c := in.calls[name]; c != nil {
		return c
	}
	c, block := &glancedCall{expansion: expansion{unknown: true}}, in.module.Calls[name]
	in.calls[name] = c // so a cycle ends in an unknown value
	if block == nil || block.Module == nil {
		return c
	}
	c.expansion = in.expand(block.Repetition)
	for i, key := range c.keys {
		child := in.instance(block.Module)
		child.addr, child.caller, child.repeat = in.addr.Child(name, key), in, c.repeat(i)
		c.instances = append(c.instances, child)
	}
	return c
}

func (in *glanced) value(expr *tree.Expr, r repeat) cty.Value {
	if expr == nil || len(expr.Faults) > 0 {
		return cty.DynamicVal
	}
	value, _ := expr.Syntax.Value(r.in(in.context(expr.Refs))) // the parts that fail are unknown
	return value
}

func (in *glanced) once(name string, compute func() cty.Value) cty.Value {
	if _, started := in.values[name]; !started {
		in.values[name] = cty.DynamicVal // so a cycle ends in an unknown value
		in.values[name] = compute()
	}
	return in.values[name]
}

func (in *glanced) context(refs []tree.Ref) *hcl.EvalContext {
	ctx := in.scope.Context(in.base, in.module, refs, func(ref tree.Ref) cty.Value {
		switch v, local := in.module.Variables[ref.Name], in.module.Locals[ref.Name]; {
		case ref.Kind == tree.RefVariable && v != nil:
			return in.once("var."+ref.Name, func() cty.Value { return in.variable(v) })
		case ref.Kind == tree.RefLocal && local != nil:
			return in.once("local."+ref.Name, func() cty.Value { return in.value(local.Value, repeat{}) })
		case ref.Kind == tree.RefModule:
			return in.outputs(ref.Name, refs)
		default:
			return cty.DynamicVal
		}
	})
	ctx.Functions = map[string]function.Function{}
	for _, ref := range refs {
		if ref.Kind == tree.RefFunction { // were it missing, try would take its fallback
			ctx.Functions[ref.Function] = unknownFunction
		}
	}
	return ctx
}

var unknownFunction = function.Unpredictable(function.New(&function.Spec{
	VarParam: new(parameter(providers.Parameter{Type: cty.DynamicPseudoType, AllowNull: true})),
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
}))

func (in *glanced) variable(v *tree.Variable) cty.Value {
	given := in.variables[v.Name]
	if in.caller != nil {
		given = cty.NilVal
		if argument := in.module.Call.Arguments[v.Name]; argument != nil {
			given = in.caller.value(argument, in.repeat)
		}
	}
	if given == cty.NilVal && v.Default == cty.NilVal {
		return cty.DynamicVal
	}
	value, err := scope.Variable(v, given, in.caller == nil)
	if err != nil {
		return cty.DynamicVal
	}
	return scope.Marked(value, v.Sensitive, v.Ephemeral)
}

// outputs is the value of a module call, with only the outputs that refs read.
func (in *glanced) outputs(name string, refs []tree.Ref) cty.Value {
	c := in.call(name)
	return c.collect(cty.DynamicPseudoType, func(key addr.Key) cty.Value {
		i, _ := c.index(key)
		child, values := c.instances[i], map[string]cty.Value{}
		for _, o := range child.module.Outputs {
			reads := func(ref tree.Ref) bool {
				return ref.Kind == tree.RefModule && ref.Name == name && (ref.Output == "" || ref.Output == o.Name)
			}
			if slices.ContainsFunc(refs, reads) {
				value := child.once("output."+o.Name, func() cty.Value { return child.value(o.Value, repeat{}) })
				values[o.Name] = scope.Marked(value, o.Sensitive, o.Ephemeral)
			}
		}
		return cty.ObjectVal(values)
	})
}

package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/hoist"
	"github.com/plinth-iac/plinth/internal/lang/tool"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// call is a module block within one instance of the calling module.
type call struct {
	in   *moduleInstance
	item *item
	expansion
	instances map[addr.Key]*moduleInstance
	// held means that the depends_on of this or an enclosing call has pending changes.
	held bool

	// Each of these is built once, however many instances read it.
	scopes memo[*tree.Expr, *hcl.EvalContext]
	views  memo[string, cty.Value]
	common memo[*item, *result[cty.Value]]
}

func newCall(in *moduleInstance, it *item) *call {
	return &call{in: in, item: it, instances: map[addr.Key]*moduleInstance{}}
}

func (c *call) expand() hcl.Diagnostics {
	w, block := c.in.walk, c.item.child.config.Call
	if c.deferral == declared {
		return nil
	}
	found, diags := c.in.expand(c.item, block.Repetition, c.in.context(c.item, c.item.refs))
	if diags.HasErrors() {
		return diags
	}
	if lost := lostKey(found, c.instances, block.Range); lost != nil {
		return lost
	}
	if refusal := w.admit(c.item, len(found.keys), len(c.item.child.items)); refusal != nil {
		return refusal
	}
	c.expansion = found
	c.held = c.in.call != nil && c.in.call.held || c.in.awaits(c.item, block.DependsOn)
	w.Graph.Grow(func() {
		for i, key := range c.keys {
			c.instance(key).repeat = c.repeat(i)
		}
	})
	return diags
}

func (c *call) instance(key addr.Key) *moduleInstance {
	if c.instances[key] == nil {
		c.instances[key] = c.in.walk.instantiate(c.item.child, c, key)
	}
	return c.instances[key]
}

// argument evaluates an expression of the module block for one of its instances.
func (c *call) argument(expr *tree.Expr, of *moduleInstance) (cty.Value, hcl.Diagnostics) {
	return c.in.walk.value(expr, c.argumentContext(expr, of))
}

func (c *call) argumentContext(expr *tree.Expr, of *moduleInstance) *hcl.EvalContext {
	return of.repeat.in(c.scopes.get(expr, func() *hcl.EvalContext { return c.in.context(c.item, expr.Refs) }))
}

// variable gives one of the instances its variable. Converting a large value to
// the variable's type is costly, so an argument that they all share is converted once.
func (c *call) variable(it *item, of *moduleInstance) (cty.Value, hcl.Diagnostics) {
	expr := c.item.child.config.Call.Arguments[it.variable.Name]
	if expr == nil || len(c.keys) < 2 {
		return of.convertGiven(it)
	}
	common := c.common.get(it, func() *result[cty.Value] {
		if !hoist.Invariant(expr.Syntax) {
			return nil
		}
		value, diags := of.convertGiven(it)
		return &result[cty.Value]{value, slices.Clip(diags)}
	})
	if common == nil {
		return of.convertGiven(it)
	}
	return common.value, common.diags
}

// view is the value of module.NAME with only the given outputs, or with all if
// one of them is "". The others may not have been evaluated yet, which is what
// lets two modules use each other's outputs.
func (c *call) view(outputs []string) cty.Value {
	slices.Sort(outputs)
	outputs = slices.Compact(outputs)
	if outputs[0] == "" {
		outputs = outputs[:1]
	}
	return c.views.get(strings.Join(outputs, " "), func() cty.Value {
		child := c.item.child
		if outputs[0] == "" {
			outputs = slices.Collect(maps.Keys(child.outputs))
		}
		whole := c.collect(cty.DynamicPseudoType, func(key addr.Key) cty.Value {
			values := make(map[string]cty.Value, len(outputs))
			for _, name := range outputs {
				values[name] = c.instances[key].outputForCaller(child.outputs[name])
			}
			return cty.ObjectVal(values)
		})
		if c.unknown || !c.isTyped() {
			return whole
		}
		return c.asCollection(whole, outputs)
	})
}

// isTyped reports whether the module's outputs fix one type for all its instances.
// Terraform counts a module without outputs too, and OpenTofu does not.
func (c *call) isTyped() bool {
	outputs := c.item.child.outputs
	for _, it := range outputs {
		if it.output.Type.HasDynamicTypes() {
			return false
		}
	}
	return len(outputs) > 0 || c.in.walk.program.home == tool.Terraform
}

// asCollection turns a tuple of instances into a list, and an object of them into a map.
func (c *call) asCollection(whole cty.Value, outputs []string) cty.Value {
	types := make(map[string]cty.Type, len(outputs))
	for _, name := range outputs {
		types[name] = c.item.child.outputs[name].output.Type // optional attributes stay so, as Terraform stores them
	}
	switch c.shape {
	case counted:
		list := whole.AsValueSlice()
		if len(list) == 0 {
			return cty.ListValEmpty(cty.Object(types))
		}
		if cty.CanListVal(list) { // an output that failed has no type
			return cty.ListVal(list)
		}
	case keyed:
		named := whole.AsValueMap()
		if len(named) == 0 {
			return cty.MapValEmpty(cty.Object(types))
		}
		if cty.CanMapVal(named) {
			return cty.MapVal(named)
		}
	}
	return whole
}

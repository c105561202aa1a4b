package layout

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/diag"
)

// reference is what plinth.hcl says of another stack: the steps after "stack", or a name in after.
type reference struct {
	steps  []string
	source hcl.Range
	// input is nil in after.
	input *input
}

func refersToStacks(expr hcl.Expression) bool {
	return slices.ContainsFunc(expr.Variables(), func(t hcl.Traversal) bool { return t.RootName() == "stack" })
}

func (s *declaration) refer(expr hclsyntax.Expression, in *input) {
	free := map[hcl.Pos]bool{} // a for expression may have a stack of its own, and a key may be that word
	for _, traversal := range expr.Variables() {
		free[traversal.SourceRange().Start] = traversal.RootName() == "stack"
	}
	for _, found := range chainsIn(expr, s.ctx) {
		if free[found.expr.Range().Start] {
			s.references = append(s.references, reference{found.steps[1:], found.expr.Range(), in})
		}
	}
}

// linkDeclared makes the edges that plinth.hcl asks for.
func (f *finder) linkDeclared(s *Stack) {
	if s.declaration == nil {
		return
	}
	for _, r := range s.declaration.references {
		stacks, rest := f.resolve(r)
		var read uses
		if r.input != nil {
			read.add(rest)
			r.input.reads = append(r.input.reads, stacks...)
		}
		if len(rest) > 0 && rest[0] != "outputs" && rest[0] != computed {
			f.add(diag.Error(&r.source, "Invalid reference to a stack", "A stack has only its outputs. Write .outputs.%s after its name.", rest[0]))
		}
		for _, from := range stacks {
			s.follow(from, r.source, read)
		}
	}
}

// resolve gives the stacks that a reference may mean, and its steps after them.
func (f *finder) resolve(r reference) (stacks []*Stack, rest []string) {
	if len(r.steps) == 0 || r.steps[0] == computed {
		f.add(diag.Error(&r.source, "Invalid reference to a stack",
			`Name one, as in stack.network or stack["envs/prod"]. The name decides the order, so it can use only each and local.`))
		return nil, nil
	}
	name, rest := r.steps[0], r.steps[1:]
	if s := f.byName[name]; s != nil {
		return []*Stack{s}, rest
	}
	if instances := f.instances[name]; instances != nil {
		if len(rest) == 0 || rest[0] == computed {
			return instances, rest[min(1, len(rest)):]
		}
		if rest[0] == "outputs" && f.byName[name+":outputs"] == nil {
			f.add(diag.Error(&r.source, "Invalid reference to a stack", "The block %q has for_each. Choose one of its stacks, as with [each.key] after its name.", name))
			return nil, nil
		}
		name, rest = name+":"+rest[0], rest[1:]
	}
	if s := f.byName[name]; s != nil {
		return []*Stack{s}, rest
	}
	f.add(f.noSuchStack(&r.source, name))
	return nil, nil
}

// checkInputs passes over a stack whose variables may be in a file that cannot be read.
func (f *finder) checkInputs(s *Stack) {
	declared := s.Config.Tree.Root.Variables
	for _, name := range slices.Sorted(maps.Keys(s.Inputs)) {
		if declared[name] == nil && len(s.Broken) == 0 {
			f.add(diag.Error(s.Inputs[name].Range().Ptr(), "Input for an undeclared variable",
				"The stack %q has no variable %q.%s", s.Name, name, diag.Suggest(name, maps.Keys(declared))))
		}
	}
}

// input is an expression of inputs, with its own each, locals and functions.
type input struct {
	hcl.Expression
	ctx *hcl.EvalContext
	// reads has the stacks that it refers to, once all are found.
	reads []*Stack
}

// Variables names each stack in full, however it was written.
func (in *input) Variables() []hcl.Traversal {
	var all []hcl.Traversal
	for _, from := range in.reads {
		all = append(all, hcl.Traversal{
			hcl.TraverseRoot{Name: "stack", SrcRange: in.Range()},
			hcl.TraverseIndex{Key: cty.StringVal(from.Name), SrcRange: in.Range()},
		})
	}
	return all
}

// Value takes only the stacks from ctx, and also offers those of a block with for_each by their keys.
func (in *input) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	stacks, instances := map[string]cty.Value{}, map[string]map[string]cty.Value{}
	for _, from := range in.reads {
		stacks[from.Name] = cty.DynamicVal
		if given := ctx.Variables["stack"]; given != cty.NilVal && given.Type().HasAttribute(from.Name) {
			stacks[from.Name] = given.GetAttr(from.Name)
		}
		if d := from.declaration; d != nil && d.keyed {
			if instances[d.label] == nil {
				instances[d.label] = map[string]cty.Value{}
			}
			instances[d.label][d.key] = stacks[from.Name]
		}
	}
	for label, byKey := range instances {
		if _, taken := stacks[label]; !taken {
			stacks[label] = cty.ObjectVal(byKey)
		}
	}
	return in.given(cty.ObjectVal(stacks))
}

func (in *input) given(stacks cty.Value) (cty.Value, hcl.Diagnostics) {
	ctx := with(in.ctx, "stack", stacks)
	value, diags := in.Expression.Value(ctx)
	return value, diag.Withhold(diags, in.Expression, ctx)
}

func (s *declaration) expressions() map[string]hcl.Expression {
	all := map[string]hcl.Expression{}
	for name, in := range s.inputs {
		all[name] = in
	}
	return all
}

// inputValues are unknown where they come from other stacks.
func (s *declaration) inputValues() (map[string]cty.Value, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	values := map[string]cty.Value{}
	for _, name := range slices.Sorted(maps.Keys(s.inputs)) {
		value, found := s.inputs[name].given(cty.DynamicVal)
		values[name] = value
		diags = append(diags, found...)
	}
	return values, diags
}

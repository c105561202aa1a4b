package estate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// inputsNow gives the real values of a plan's inputs, for apply.Options.Variables, once the stacks upstream have been applied.
// It reports its own errors.
func (e *Estate) inputsNow(s *layout.Stack, opened *stack.Stack, made *plan.Plan) (map[string]cty.Value, error) {
	inputs := maps.Clone(s.Inputs)
	maps.DeleteFunc(inputs, func(name string, _ hcl.Expression) bool { return !slices.Contains(made.Review().Inputs, name) })
	feed := &upstream.Feed{Name: s.Name, Dir: s.Dir}
	diags := evaluateInputs(feed, s, inputs, e.storedOutputs)
	if made.Mode == plan.Destroy && !made.HasChanges() {
		diags = nil // what is upstream may be gone
	}
	return opened.ResolveInputs(made, feed, diags)
}

// constantInputs are those that read no other stack, so that every command can have them. Planning reports any that fails.
func constantInputs(s *layout.Stack) map[string]cty.Value {
	values := map[string]cty.Value{}
	for name, expr := range s.Inputs {
		if len(expr.Variables()) > 0 {
			continue
		}
		if input, diags := evaluateInput(expr, &hcl.EvalContext{}); !diags.HasErrors() {
			values[name] = input.Value
		}
	}
	return values
}

// evaluateInputs fills in a feed's inputs. One that fails is unknown.
func evaluateInputs(feed *upstream.Feed, s *layout.Stack, inputs map[string]hcl.Expression,
	outputsOf func(*layout.Stack) (*upstream.Stack, error),
) (diags hcl.Diagnostics) {
	if len(inputs) == 0 {
		return nil
	}
	stacks := map[string]cty.Value{}
	for _, before := range inputStacks(s, inputs) {
		outputs, err := outputsOf(before)
		if err != nil {
			diags = append(diags, diag.Error(nil, "Cannot read outputs", "The inputs of stack %s need the state of stack %s, which cannot be read.", s.Name, before.Name)...)
			stacks[before.Name] = cty.DynamicVal
			continue
		}
		feed.InputStacks = append(feed.InputStacks, outputs)
		stacks[before.Name] = traceable(outputs)
	}
	ctx := &hcl.EvalContext{Variables: map[string]cty.Value{"stack": cty.ObjectVal(stacks)}}
	feed.Inputs = map[string]upstream.Input{}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		input, found := evaluateInput(inputs[name], ctx)
		feed.Inputs[name] = input
		feed.ExplainDropped(found)
		for _, d := range found {
			// The stack's UI would look for plinth.hcl in the stack's own folder.
			diags = append(diags, &hcl.Diagnostic{Severity: d.Severity, Summary: d.Summary,
				Detail: "In the input " + name + " of stack " + s.Name + diag.Place(input.Source) + ": " + d.Detail})
		}
	}
	return diags
}

// inputStacks lists the stacks upstream that some inputs read. The layout names each as stack["NAME"].
func inputStacks(s *layout.Stack, inputs map[string]hcl.Expression) (read []*layout.Stack) {
	named := map[string]bool{}
	for _, expr := range inputs {
		for _, use := range expr.Variables() {
			named[use[1].(hcl.TraverseIndex).Key.AsString()] = true
		}
	}
	for _, edge := range s.Upstream {
		if named[edge.From.Name] {
			read = append(read, edge.From)
		}
	}
	return read
}

func takesInput(s, from *layout.Stack) bool { return slices.Contains(inputStacks(s, s.Inputs), from) }

// traceable is the value of stack.NAME. Each output is marked with its own name, so that a result shows what it is made from.
func traceable(s *upstream.Stack) cty.Value {
	values := s.Values()
	for name, value := range values {
		values[name] = value.Mark(upstream.Read{Stack: s, Output: name})
	}
	return cty.ObjectVal(map[string]cty.Value{"outputs": cty.ObjectVal(values)})
}

func evaluateInput(expr hcl.Expression, ctx *hcl.EvalContext) (upstream.Input, hcl.Diagnostics) {
	input := upstream.Input{Value: cty.DynamicVal, Source: expr.Range()}
	value, diags := expr.Value(ctx)
	if diags.HasErrors() {
		return input, diags
	}
	var marked []cty.PathValueMarks
	input.Value, marked = value.UnmarkDeepWithPaths()
	for _, part := range marked {
		sensitive := false
		for mark := range part.Marks {
			read, isOutput := mark.(upstream.Read)
			if isOutput {
				input.Reads = append(input.Reads, read)
			}
			sensitive = sensitive || !isOutput || read.Stack.Outputs[read.Output].AfterSensitive
		}
		if sensitive {
			input.Sensitive = append(input.Sensitive, part.Path)
		}
	}
	slices.SortFunc(input.Reads, func(a, b upstream.Read) int {
		return cmp.Or(cmp.Compare(a.Stack.Name, b.Stack.Name), cmp.Compare(a.Output, b.Output))
	})
	input.Reads = slices.Compact(input.Reads)
	return input, diags
}

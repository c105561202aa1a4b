package layout

import (
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// uses are the outputs that something reads of a stack.
type uses struct {
	outputs []string
	// others means that it may read any.
	others bool
}

// add takes the steps that follow a stack or a remote state.
func (u *uses) add(steps []string) {
	if len(steps) >= 2 && steps[0] == "outputs" && steps[1] != computed {
		u.outputs = append(u.outputs, steps[1])
	} else {
		u.others = true
	}
}

// computed stands in a chain for a key that cannot be told.
const computed = ""

// chain is a reference with all its attributes and keys, as in a.b[c].d.
type chain struct {
	steps []string
	expr  hclsyntax.Expression
}

// chainsIn lists the references below a node, each at its full length. Keys are evaluated in ctx.
func chainsIn(node hclsyntax.Node, ctx *hcl.EvalContext) []chain {
	var found []chain
	inner := map[hclsyntax.Expression]bool{}
	_ = hclsyntax.VisitAll(node, func(n hclsyntax.Node) hcl.Diagnostics { // it reports nothing
		if expr, ok := n.(hclsyntax.Expression); ok && !inner[expr] {
			if steps := stepsOf(expr, ctx, inner); steps != nil {
				found = append(found, chain{steps, expr})
			}
		}
		return nil
	})
	return found
}

// stepsOf is nil for what is no reference. It notes the parts that it has taken in.
func stepsOf(expr hclsyntax.Expression, ctx *hcl.EvalContext, inner map[hclsyntax.Expression]bool) []string {
	var start hclsyntax.Expression
	var rest hcl.Traversal
	switch e := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return namesIn(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		start, rest = e.Source, e.Traversal
	case *hclsyntax.IndexExpr:
		key, diags := e.Key.Value(ctx)
		if diags.HasErrors() {
			key = cty.DynamicVal
		}
		start, rest = e.Collection, hcl.Traversal{hcl.TraverseIndex{Key: key}}
	default:
		return nil
	}
	steps := stepsOf(start, ctx, inner)
	if steps == nil {
		return nil
	}
	inner[start] = true
	return append(steps, namesIn(rest)...)
}

func namesIn(traversal hcl.Traversal) []string {
	names := make([]string, len(traversal))
	for i, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names[i] = step.Name
		case hcl.TraverseAttr:
			names[i] = step.Name
		case hcl.TraverseIndex:
			names[i], _ = textOf(step.Key)
		}
	}
	return names
}

// usesOf searches the text of a remote state's module, and so misses no kind of block.
func usesOf(c *config.Config, r *tree.Resource) uses {
	m := c.Tree.Module(r.Addr.Module)
	var chains []chain
	for name, file := range c.Files {
		if path.Dir(name) != m.Dir {
			continue
		}
		body, native := file.Body.(*hclsyntax.Body)
		if !native {
			return uses{others: true}
		}
		chains = append(chains, chainsIn(body, nil)...)
	}
	aliases := map[hcl.Expression]string{}
	for name, local := range m.Locals {
		if _, native := local.Value.Syntax.(hclsyntax.Expression); native {
			aliases[local.Value.Syntax] = name
		}
	}
	var u uses
	key := 0
	if r.Keyed() {
		key = 1
	}
	// follow takes each reference that starts with prefix, which stands for the steps taken so far.
	var follow func(prefix, taken []string)
	follow = func(prefix, taken []string) {
		for _, found := range chains {
			if len(found.steps) < len(prefix) || !slices.Equal(found.steps[:len(prefix)], prefix) {
				continue
			}
			steps := slices.Concat(taken, found.steps[len(prefix):])
			if local, isAlias := aliases[found.expr]; isAlias && len(steps) < key+2 {
				delete(aliases, found.expr) // so a cycle ends
				follow([]string{"local", local}, steps)
			} else {
				u.add(steps[min(key, len(steps)):])
			}
		}
	}
	follow([]string{"data", r.Addr.Type, r.Addr.Name}, nil)
	return u
}

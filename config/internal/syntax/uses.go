// Package syntax reads native and JSON bodies without a schema: it finds what
// they refer to, and lays override blocks over them.
package syntax

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// Use is a traversal from the outermost scope, or a call of a provider's function.
type Use struct {
	// Traversal is nil for a function.
	Traversal hcl.Traversal
	Function  string
	Range     hcl.Range
	// Then is the attribute that follows a computed index or a splat, as x does in a.b[*].x.
	Then string
	// Index is a computed index that follows the traversal, unless it uses a loop's variable.
	Index hcl.Expression
	// Guarded means that evaluation can succeed even if this use fails, as under try.
	Guarded bool
	// Caught means that it stands under try or can.
	Caught bool
	// Doubtful means that it stands under a JSON key "//", which only a schema
	// could show to be a comment or a map's key.
	Doubtful bool
	// InDynamic means that it is evaluated only for the blocks that a dynamic block makes, if any.
	InDynamic bool
}

// Uses lists the uses in an expression, in source order. The diagnostics are
// about JSON strings that are not valid templates.
func Uses(expr hcl.Expression) ([]Use, hcl.Diagnostics) {
	var s scanner
	s.expression(expr)
	return s.uses, s.diags
}

// scanner collects uses. It is an hclsyntax.Walker.
type scanner struct {
	uses  []Use
	diags hcl.Diagnostics

	iterators []string
	loops     []map[string]struct{}
	types     []hcl.Range // of the enclosing calls of convert
	guards    int
	catches   int
	inDynamic bool
	doubtful  bool
	// indexed is the traversal that the attribute named then is about to follow.
	indexed hclsyntax.Expression
	then    string
	// computed is the last index that was entered.
	computed *hclsyntax.IndexExpr
}

func (s *scanner) expression(expr hcl.Expression) {
	if native, ok := expr.(hclsyntax.Expression); ok {
		s.diags = append(s.diags, hclsyntax.Walk(native, s)...)
		return
	}
	s.json(expr, false)
}

func (s *scanner) Enter(node hclsyntax.Node) hcl.Diagnostics {
	if guards(node) {
		s.guards++
	}
	if catches(node) {
		s.catches++
	}
	if ty := tree.TypeArgument(node); ty != nil {
		s.types = append(s.types, ty.Range())
	}
	switch node := node.(type) {
	case hclsyntax.ChildScope:
		s.loops = append(s.loops, node.LocalNames)
	case *hclsyntax.ScopeTraversalExpr:
		s.traversal(node)
	case *hclsyntax.FunctionCallExpr:
		if strings.HasPrefix(node.Name, "provider::") {
			s.uses = append(s.uses, Use{
				Function: node.Name, Range: node.NameRange,
				Guarded: s.guards > 0, Caught: s.catches > 0, Doubtful: s.doubtful, InDynamic: s.inDynamic,
			})
		}
	case *hclsyntax.RelativeTraversalExpr:
		if index, ok := node.Source.(*hclsyntax.IndexExpr); ok {
			s.expect(index.Collection, node.Traversal)
		}
	case *hclsyntax.IndexExpr:
		s.computed = node
	case *hclsyntax.SplatExpr:
		if each, ok := node.Each.(*hclsyntax.RelativeTraversalExpr); ok {
			s.expect(node.Source, each.Traversal)
		}
	}
	return nil
}

func (s *scanner) Exit(node hclsyntax.Node) hcl.Diagnostics {
	if guards(node) {
		s.guards--
	}
	if catches(node) {
		s.catches--
	}
	if tree.TypeArgument(node) != nil {
		s.types = s.types[:len(s.types)-1]
	}
	if _, ok := node.(hclsyntax.ChildScope); ok {
		s.loops = s.loops[:len(s.loops)-1]
	}
	return nil
}

// guards reports whether node may discard the errors of its operands.
func guards(node hclsyntax.Node) bool {
	switch node := node.(type) {
	case *hclsyntax.BinaryOpExpr:
		return node.Op == hclsyntax.OpLogicalAnd || node.Op == hclsyntax.OpLogicalOr
	case *hclsyntax.ConditionalExpr, hclsyntax.ChildScope:
		return true
	}
	return catches(node)
}

func catches(node hclsyntax.Node) bool {
	call, ok := node.(*hclsyntax.FunctionCallExpr)
	if !ok {
		return false
	}
	name := strings.TrimPrefix(call.Name, "core::")
	return name == "try" || name == "can"
}

func (s *scanner) expect(indexed hclsyntax.Expression, after hcl.Traversal) {
	if name, ok := Name(after, 0); ok {
		s.indexed, s.then = indexed, name
	}
}

func (s *scanner) traversal(node *hclsyntax.ScopeTraversalExpr) {
	if s.isBound(node.Traversal) || slices.ContainsFunc(s.types, node.SrcRange.Overlaps) {
		return
	}
	use := Use{Traversal: node.Traversal, Range: node.SrcRange, Guarded: s.guards > 0, Doubtful: s.doubtful, InDynamic: s.inDynamic}
	if s.indexed == hclsyntax.Expression(node) {
		use.Then = s.then
	}
	if index := s.computed; index != nil && index.Collection == hclsyntax.Expression(node) && !slices.ContainsFunc(index.Key.Variables(), s.isBound) {
		use.Index = index.Key
	}
	s.uses = append(s.uses, use)
}

// isBound reports whether a traversal starts at the variable of a loop or a dynamic block.
func (s *scanner) isBound(traversal hcl.Traversal) bool {
	root := traversal.RootName()
	return slices.Contains(s.iterators, root) || slices.ContainsFunc(s.loops, func(names map[string]struct{}) bool {
		_, bound := names[root]
		return bound
	})
}

func (s *scanner) items(items []item) {
	for _, it := range items {
		switch {
		case it.block != nil:
			s.block(it.block)
		case it.dynamic:
			s.jsonDynamic(it.name, it.expr)
		case IsJSON(it.expr):
			s.json(it.expr, true)
		default:
			s.expression(it.expr)
		}
	}
}

func (s *scanner) block(block *hclsyntax.Block) {
	items := nativeItems(block.Body)
	if !isDynamic(block) {
		s.items(items)
		return
	}
	s.dynamic(block.Labels[0], items)
}

// dynamic scans the items of a dynamic block, all but for_each within sight of its iterator.
func (s *scanner) dynamic(iterator string, items []item) {
	for _, it := range items {
		if it.name == "iterator" && it.expr != nil {
			iterator = hcl.ExprAsKeyword(it.expr)
		}
	}
	defer func(outer bool) { s.inDynamic = outer }(s.inDynamic)
	for i, it := range items {
		// At any depth, for_each and labels are resolved before anything is expanded.
		s.inDynamic = it.name == "content"
		switch it.name {
		case "iterator":
		case "for_each":
			s.items(items[i : i+1])
		default:
			s.iterators = append(s.iterators, iterator)
			s.items(items[i : i+1])
			s.iterators = s.iterators[:len(s.iterators)-1]
		}
	}
}

// Name is the name at a step of a traversal, if that step is a name.
func Name(traversal hcl.Traversal, step int) (string, bool) {
	if step < len(traversal) {
		switch step := traversal[step].(type) {
		case hcl.TraverseRoot:
			return step.Name, true
		case hcl.TraverseAttr:
			return step.Name, true
		}
	}
	return "", false
}

package numbers

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plinth-iac/plinth/internal/diag"
)

// CheckSyntax reports a node that itself spells out a number which is out of range.
func CheckSyntax(node hclsyntax.Node) hcl.Diagnostics {
	var steps hcl.Traversal
	switch node := node.(type) {
	case *hclsyntax.LiteralValueExpr:
		if CheckFinite(node.Val) != nil { // a literal is infinite only by overflow
			return OutOfRange(node.SrcRange)
		}
	case *hclsyntax.ScopeTraversalExpr:
		steps = node.Traversal
	case *hclsyntax.RelativeTraversalExpr:
		steps = node.Traversal
	}
	for _, step := range steps {
		if index, ok := step.(hcl.TraverseIndex); ok && CheckFinite(index.Key) != nil {
			return OutOfRange(index.SrcRange)
		}
	}
	return nil
}

// OutOfRange is ErrOutOfRange at a place.
func OutOfRange(at hcl.Range) hcl.Diagnostics {
	return diag.Error(&at, "Number out of range", "Here %s.", ErrOutOfRange)
}

package tree

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
)

// Expr is an expression with all that it refers to. A nil *Expr was not written.
type Expr struct {
	Syntax hcl.Expression
	Refs   []Ref
	// Faults are the errors of references that are not in Refs. They fail an evaluation
	// for a real instance, even under try; loading has only warned of them.
	Faults hcl.Diagnostics
}

// Body is the part of a block that a schema decodes, with all that it refers
// to at any depth. Iterators of dynamic blocks are not references.
type Body struct {
	// Syntax no longer offers the meta-arguments. For native syntax it is a
	// *hclsyntax.Body that does not hold them.
	Syntax hcl.Body
	Refs   []Ref
	// Faults are the errors of references that are not in Refs. Each fails
	// the argument that holds it, if that is ever evaluated.
	Faults hcl.Diagnostics
}

// SetsAny reports whether the body has one of the arguments or nested blocks, which may be dynamic.
func (b Body) SetsAny(names []string) bool {
	schema := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "dynamic", LabelNames: []string{"type"}}}}
	for _, name := range names {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: name})
	}
	content, _, _ := b.Syntax.PartialContent(schema) // a plan reports a faulty block
	return len(content.Attributes) > 0 || slices.ContainsFunc(content.Blocks, func(block *hcl.Block) bool {
		return block.Type != "dynamic" || slices.Contains(names, block.Labels[0])
	})
}

// RefKind is the sort of thing that a Ref names.
type RefKind uint8

// The kinds of reference, with the fields of Ref that each one sets.
const (
	RefVariable  RefKind = iota // var.Name
	RefLocal                    // local.Name
	RefResource                 // Resource[Key]
	RefModule                   // module.Name[Key].Output
	RefCount                    // count.index
	RefEach                     // each.Name
	RefSelf                     // self
	RefPath                     // path.Name
	RefTerraform                // terraform.Name or tofu.Name
	RefFunction                 // provider::local::Name(), with Provider
)

// Ref is a reference to something that exists in the same module and is
// allowed where it stands.
type Ref struct {
	Kind     RefKind
	Name     string
	Resource addr.Resource
	// Key is set only where it is written as a literal.
	Key addr.Key
	// Output is "" when the reference takes in the whole module.
	Output   string
	Provider addr.Provider
	// Function is a provider function's whole name, as the expression spells it.
	Function string
	// Caught means that a provider function is called under try or can.
	Caught bool
	// Traversal is the reference as written, and Rest its steps after the fields above.
	Traversal, Rest hcl.Traversal
	Range           hcl.Range
	// Index is a computed index that follows Rest, if it can be evaluated by itself.
	// Then is the attribute that follows a computed index or a splat.
	Index hcl.Expression
	Then  string
	// Lazy means that the reference may never be evaluated. Until it is, a mistake in it is only a warning.
	Lazy bool
}

// Names spells a reference to a variable, local, module call or resource, up to the block's name.
func (r Ref) Names() []string {
	switch first := r.Traversal.RootName(); {
	case r.Kind != RefResource:
		return []string{first, r.Name}
	case r.Resource.Mode == addr.Managed && first != "resource":
		return []string{r.Resource.Type, r.Resource.Name}
	default:
		return []string{first, r.Resource.Type, r.Resource.Name}
	}
}

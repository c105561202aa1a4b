//go:build e2e

package known

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	engine "github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/plugin"
)

// schemas are those of the real provider.
type schemas struct {
	*testing.T
	catalog  *engine.Catalog
	listable map[string]*engine.Block
}

// TestKnownAWS checks each name in aws.hcl, since a rule with a wrong one would silently never apply.
func TestKnownAWS(t *testing.T) {
	const version = "6.46.0"
	address, err := addr.ParseProvider("hashicorp/aws")
	if err != nil {
		t.Fatal(err)
	}
	aws := plugin.New(plugin.Options{Provider: address, Executable: filepath.Join(os.Getenv("PLINTH_TEST_MIRROR"),
		"registry.terraform.io/hashicorp/aws", version, runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-aws_v"+version)})
	defer func() { _ = aws.Close() }()
	listable, diags := aws.(lists.Lister).ListTypes(t.Context())
	catalog, more := aws.Catalog(t.Context())
	if diags.HasErrors() || more.HasErrors() || len(listable) == 0 {
		t.Fatal("no schemas:", diags, more)
	}
	s := schemas{t, catalog, listable}

	for _, known := range providers["aws"]().Types {
		s.checkObjects(known)
		s.checkListing(known)
		s.checkPart(known)
	}
	for name := range listable {
		known := Of(name)
		told := known.Parent != nil || known.Listings() != nil || known.Unlistable != "" || known.Part != nil && known.Part.Inline
		if len(s.required(name)) > 0 && !told {
			t.Errorf("listing %s needs %v, and nothing says where that comes from", name, s.required(name))
		}
	}
}

func (s schemas) checkObjects(known *Type) {
	object := s.object(known.Name)
	s.uses(known.DefaultExpr, object)
	s.uses(known.ImportIDExpr, object)
	s.uses(known.LabelExpr, object)
	s.uses(known.DerivedExpr, object)
	s.uses(known.EffectsExpr, object)
	// The rules for every type come last, and apply to those that have tags.
	own := len(known.ApartRules) - len(providers["aws"]().Apart)
	for i, rule := range known.ApartRules {
		if i < own || object.HasAttribute("tags") {
			s.uses(rule.When, object)
		}
	}
	for _, rule := range known.BlindRules {
		s.uses(rule.When, s.catalog.Config.Block.ImpliedType())
	}
	for _, rule := range known.RiskRules {
		s.uses(rule.When, object)
		s.has(known.Name, rule.Argument)
	}
	for _, name := range known.Unseen {
		s.object(name)
	}
	for _, owner := range known.Owners {
		s.uses(or(owner.KeyExpr, ownID), object)
		s.uses(or(owner.ClaimsExpr, ownIDs), s.object(owner.Type))
		s.lists(owner.Type, slices.Collect(maps.Keys(owner.Arguments())))
	}
}

func (s schemas) checkListing(known *Type) {
	for _, arguments := range known.Listings() {
		s.lists(known.Name, slices.Collect(maps.Keys(arguments)))
	}
	if known.Unlistable != "" && len(s.required(known.Name)) == 0 {
		s.Errorf("%s is called unlistable, but has no listing that needs an argument", known.Name)
	}
	if known.Parent == nil {
		return
	}
	if s.listable[known.Parent.Type] == nil {
		s.Errorf("the parent of %s cannot be listed", known.Name)
	}
	s.uses(known.Parent.ArgumentsExpr, s.object(known.Parent.Type))
	var names []string
	visit(known.Parent.ArgumentsExpr, func(node hclsyntax.Node) {
		if key, ok := node.(*hclsyntax.ObjectConsKeyExpr); ok {
			names = append(names, hcl.ExprAsKeyword(key))
		}
	})
	s.lists(known.Name, names)
}

func (s schemas) checkPart(known *Type) {
	part := known.Part
	if part == nil {
		return
	}
	if !written(part.WholeIDExpr) {
		s.Errorf("%s does not say which is its whole", known.Name)
	}
	s.uses(part.WholeIDExpr, s.object(known.Name))
	s.uses(part.IDsExpr, s.object(part.Whole))
	for _, name := range part.Duplicates {
		s.has(part.Whole, name)
	}
}

func (s schemas) object(name string) cty.Type {
	load := s.catalog.Types[engine.TypeName{Mode: addr.Managed, Name: name}]
	if load == nil {
		s.Fatalf("the provider has no %s", name)
	}
	schema, err := load()
	if err != nil {
		s.Fatal(err)
	}
	return schema.Block.ImpliedType()
}

func (s schemas) has(name, attribute string) {
	if !s.object(name).HasAttribute(attribute) {
		s.Errorf("%s has no %s", name, attribute)
	}
}

func (s schemas) required(name string) (arguments []string) {
	if block := s.listable[name]; block != nil {
		for argument, a := range block.Attributes {
			if a.Required {
				arguments = append(arguments, argument)
			}
		}
	}
	return arguments
}

// lists checks that the arguments are all that a listing needs, and none that it lacks.
func (s schemas) lists(name string, arguments []string) {
	block := s.listable[name]
	if block == nil {
		s.Errorf("%s cannot be listed", name)
		return
	}
	for _, argument := range arguments {
		if !block.ImpliedType().HasAttribute(argument) {
			s.Errorf("the listing of %s has no %s", name, argument)
		}
	}
	for _, argument := range s.required(name) {
		if !slices.Contains(arguments, argument) {
			s.Errorf("the listing of %s needs %s", name, argument)
		}
	}
}

// uses checks the names of an expression's functions, its variables, and the attributes below those.
func (s schemas) uses(expr hcl.Expression, object cty.Type) {
	for _, use := range expr.Variables() {
		if !object.HasAttribute(use.RootName()) {
			s.Errorf("%s: no attribute %s", use.SourceRange(), use.RootName())
		}
	}
	visit(expr, func(node hclsyntax.Node) {
		var steps hcl.Traversal
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			if _, ok := functions[node.Name]; !ok {
				s.Errorf("%s: no function %s", node.NameRange, node.Name)
			}
		case *hclsyntax.ScopeTraversalExpr:
			steps = node.Traversal
		case *hclsyntax.RelativeTraversalExpr:
			steps = node.Traversal
		}
		for _, step := range steps {
			// A name with a capital is one of a policy document's.
			attribute, ok := step.(hcl.TraverseAttr)
			if ok && attribute.Name == strings.ToLower(attribute.Name) && !mentions(object, attribute.Name) {
				s.Errorf("%s: no attribute %s", attribute.SrcRange, attribute.Name)
			}
		}
	})
}

func visit(expr hcl.Expression, each func(hclsyntax.Node)) {
	if syntax, ok := expr.(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
			each(node)
			return nil
		})
	}
}

// mentions reports whether a type has an attribute of that name at any depth.
func mentions(t cty.Type, name string) bool {
	if t.IsCollectionType() {
		return mentions(t.ElementType(), name)
	}
	if !t.IsObjectType() {
		return false
	}
	return t.HasAttribute(name) || slices.ContainsFunc(slices.Collect(maps.Values(t.AttributeTypes())), func(inner cty.Type) bool { return mentions(inner, name) })
}

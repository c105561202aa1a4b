package reach

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/lang/textfile"
)

// scope evaluates expressions to texts, and notes the files that they read on the way.
type scope struct {
	*module
	// bound has each, and the names that a for or a dynamic block gives.
	bound map[string]texts
	// template, inside a template, is what any other name may be.
	template texts
}

func (m *module) scopeOf(block *hclsyntax.Block) scope {
	s := scope{module: m}
	if attr := block.Body.Attributes["for_each"]; attr != nil {
		return s.with(s.eval(attr.Expr), "each")
	}
	return s
}

func (s scope) with(value texts, names ...string) scope {
	bound := map[string]texts{}
	maps.Copy(bound, s.bound)
	for _, name := range names {
		bound[name] = value
	}
	s.bound = bound
	return s
}

// body evaluates every argument. If they are handed on, their texts may be paths too.
func (s scope) body(body *hclsyntax.Body, handedOn bool) {
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		expr := body.Attributes[name].Expr
		switch value := s.eval(expr); {
		case !handedOn || name == "description" || name == "for_each":
		case slices.Contains(pathArguments, name):
			s.addFiles(value, expr.Range())
		default:
			s.addMentions(value)
		}
	}
	for _, block := range body.Blocks {
		inner := s
		if attr := block.Body.Attributes["for_each"]; attr != nil {
			inner = s.with(s.eval(attr.Expr), iteratorNames(block)...)
		}
		inner.body(block.Body, handedOn)
	}
}

func iteratorNames(block *hclsyntax.Block) []string {
	if attr := block.Body.Attributes["iterator"]; attr != nil {
		return []string{hcl.ExprAsKeyword(attr.Expr)}
	}
	return block.Labels
}

func (s scope) evalAll(exprs ...hclsyntax.Expression) texts {
	all := make([]texts, len(exprs))
	for i, expr := range exprs {
		all[i] = s.eval(expr)
	}
	return union(all...)
}

func (s scope) eval(expr hclsyntax.Expression) texts {
	switch e := expr.(type) {
	case nil:
		return nil
	case *hclsyntax.LiteralValueExpr:
		return textsOf(e.Val)
	case *hclsyntax.TemplateExpr:
		return s.concatenate(e.Parts, texts{""})
	case *hclsyntax.TemplateWrapExpr:
		return s.eval(e.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		return union(s.eval(e.Tuple), unknown)
	case *hclsyntax.ParenthesesExpr:
		return s.eval(e.Expression)
	case *hclsyntax.ScopeTraversalExpr:
		return s.traverse(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return s.selection(e)
	case *hclsyntax.IndexExpr:
		s.eval(e.Key)
		return s.eval(e.Collection)
	case *hclsyntax.SplatExpr:
		s.eval(e.Each)
		return s.eval(e.Source)
	case *hclsyntax.ConditionalExpr:
		s.eval(e.Condition)
		return s.evalAll(e.TrueResult, e.FalseResult)
	case *hclsyntax.TupleConsExpr:
		return s.evalAll(e.Exprs...)
	case *hclsyntax.ObjectConsExpr:
		var parts []hclsyntax.Expression
		for _, item := range e.Items {
			parts = append(parts, item.KeyExpr, item.ValueExpr)
		}
		return s.evalAll(parts...)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(e.Wrapped); name != "" && !e.ForceNonLiteral {
			return texts{name}
		}
		return s.eval(e.Wrapped)
	case *hclsyntax.ForExpr:
		inner := s.with(s.eval(e.CollExpr), e.KeyVar, e.ValVar)
		inner.eval(e.CondExpr)
		return inner.evalAll(e.KeyExpr, e.ValExpr)
	case *hclsyntax.FunctionCallExpr:
		return s.function(e)
	case *hclsyntax.BinaryOpExpr:
		s.evalAll(e.LHS, e.RHS)
	case *hclsyntax.UnaryOpExpr:
		s.eval(e.Val)
	}
	return unknown
}

func (s scope) concatenate(parts []hclsyntax.Expression, between texts) texts {
	joined := texts{""}
	for i, part := range parts {
		if i > 0 {
			joined = joined.followedBy(between)
		}
		joined = joined.followedBy(s.eval(part))
	}
	return joined
}

// selection reads TYPE.NAME[KEY].ARGUMENT as if it had no key.
func (s scope) selection(e *hclsyntax.RelativeTraversalExpr) texts {
	if index, ok := e.Source.(*hclsyntax.IndexExpr); ok {
		if start, ok := index.Collection.(*hclsyntax.ScopeTraversalExpr); ok {
			s.eval(index.Key)
			return s.traverse(slices.Concat(start.Traversal, e.Traversal))
		}
	}
	return s.eval(e.Source)
}

func (s scope) traverse(traversal hcl.Traversal) texts {
	names := []string{traversal.RootName()}
	if value, found := s.bound[names[0]]; found {
		return value
	}
	if s.template != nil {
		return s.template
	}
	for _, step := range traversal {
		if attr, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, attr.Name)
		}
	}
	return s.reference(names)
}

// passesOn has the functions whose results hold only strings that their arguments hold, or other names for the same paths.
var passesOn = strings.Fields(`abspath coalesce coalescelist compact concat distinct element flatten keys lookup merge nonsensitive one
	pathexpand reverse sensitive setsubtract setunion slice sort tolist tomap toset tostring trimspace try values zipmap`)

var formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z]`)

func (s scope) function(call *hclsyntax.FunctionCallExpr) texts {
	name, args := strings.TrimPrefix(call.Name, "core::"), call.Args
	switch {
	case len(args) == 0:
		return unknown
	case name == "fileset" && len(args) == 2:
		var found texts
		for _, glob := range s.eval(args[1]) {
			found = append(found, withGlobsAsGaps(glob))
		}
		s.addFiles(s.eval(args[0]).followedBy(texts{"/"}).followedBy(found), call.Range())
		return found
	case name == "templatefile":
		return s.templateFiles(call)
	case name == "templatestring":
		return s.templateStrings(call)
	case strings.HasPrefix(name, "file"):
		s.addFiles(s.eval(args[0]), call.Range())
		return unknown
	case name == "dirname":
		return s.eval(args[0]).followedBy(texts{"/.."})
	case name == "format" && !call.ExpandFinal:
		return s.format(args)
	case name == "join" && len(args) == 2:
		if tuple, ok := args[1].(*hclsyntax.TupleConsExpr); ok {
			return s.concatenate(tuple.Exprs, s.eval(args[0]))
		}
	case name == "basename" || name == "length":
		s.evalAll(args...)
		return unknown
	case slices.Contains(passesOn, name):
		return s.evalAll(args...)
	}
	return union(s.evalAll(args...), unknown)
}

func (s scope) format(args []hclsyntax.Expression) texts {
	spec, _ := args[0].Value(nil)
	if spec.Type() != cty.String || !spec.IsKnown() || spec.IsNull() || strings.Count(spec.AsString(), "%s") != len(formatVerb.FindAllString(spec.AsString(), -1)) {
		return union(s.evalAll(args...), unknown)
	}
	var parts []hclsyntax.Expression
	for i, between := range strings.Split(spec.AsString(), "%s") {
		if i > 0 && i < len(args) {
			parts = append(parts, args[i])
		}
		parts = append(parts, &hclsyntax.LiteralValueExpr{Val: cty.StringVal(between)})
	}
	return s.concatenate(parts, texts{""})
}

func (s scope) templateFiles(call *hclsyntax.FunctionCallExpr) texts {
	paths, given := s.eval(call.Args[0]), s.evalAll(call.Args[1:]...)
	s.addFiles(paths, call.Range())
	all := union(given, unknown)
	for _, path := range paths {
		if strings.HasPrefix(path, gap) {
			continue
		}
		for _, file := range s.filesAt(path) {
			if text, err := textfile.Found.ReadIn(s.stack.Env, file); err == nil {
				all = union(all, s.render(string(text), file, given))
			}
		}
	}
	return all
}

// templateStrings cannot follow a template that comes from a file or a provider.
func (s scope) templateStrings(call *hclsyntax.FunctionCallExpr) texts {
	given := s.evalAll(call.Args[1:]...)
	all := union(given, unknown)
	for _, text := range s.eval(call.Args[0]) {
		if strings.Contains(text, gap) {
			s.addFiles(unknown, call.Range())
		}
		all = union(all, s.render(text, call.Range().Filename, given))
	}
	return all
}

func (s scope) render(text, file string, given texts) texts {
	template, diags := textfile.ParseTemplate([]byte(text), file, hcl.InitialPos)
	if diags.HasErrors() || s.templates[text] {
		return nil
	}
	s.templates[text] = true
	defer delete(s.templates, text)
	return scope{module: s.module, template: union(given, texts{""})}.eval(template)
}

package known

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var functions = map[string]function.Function{
	"can":        tryfunc.CanFunc,
	"coalesce":   stdlib.CoalesceFunc,
	"contains":   stdlib.ContainsFunc,
	"concat":     stdlib.ConcatFunc,
	"join":       stdlib.JoinFunc,
	"lower":      stdlib.LowerFunc,
	"jsondecode": stdlib.JSONDecodeFunc,
	"keys":       stdlib.KeysFunc,
	"length":     stdlib.LengthFunc,
	"regex":      stdlib.RegexFunc,
	"replace":    stdlib.RegexReplaceFunc,
	"trimsuffix": stdlib.TrimSuffixFunc,
	"try":        tryfunc.TryFunc,
}

// These are the expressions id and [id].
var (
	ownID  = &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: "id"}}}
	ownIDs = &hclsyntax.TupleConsExpr{Exprs: []hclsyntax.Expression{ownID}}
)

func or(expr, fallback hcl.Expression) hcl.Expression {
	if written(expr) {
		return expr
	}
	return fallback
}

// written tells an expression of a file from the stand-in that an absent one is decoded as.
func written(expr hcl.Expression) bool {
	_, ok := expr.(hclsyntax.Expression)
	return ok
}

// scope makes variables of those of an object's attributes that an expression uses.
func scope(expr hcl.Expression, object cty.Value) *hcl.EvalContext {
	variables := map[string]cty.Value{}
	for _, use := range expr.Variables() {
		name := use.RootName()
		if object.Type().HasAttribute(name) {
			variables[name], _ = object.GetAttr(name).UnmarkDeep()
		}
	}
	return &hcl.EvalContext{Variables: variables, Functions: functions}
}

// evaluate returns a value that is wholly known, or else null.
func evaluate(expr hcl.Expression, object cty.Value) cty.Value {
	none := cty.NullVal(cty.DynamicPseudoType)
	if !written(expr) || object.IsNull() || !object.Type().IsObjectType() {
		return none
	}
	v, diags := expr.Value(scope(expr, object))
	if diags.HasErrors() || !v.IsWhollyKnown() {
		return none
	}
	return v
}

func holds(expr hcl.Expression, object cty.Value) bool {
	return evaluate(expr, object).RawEquals(cty.True)
}

func arguments(expr hcl.Expression, object cty.Value) Arguments {
	v := evaluate(expr, object)
	if v.IsNull() {
		return nil
	}
	return v.AsValueMap()
}

func elements(v cty.Value) []cty.Value {
	if v.IsNull() {
		return nil
	}
	return v.AsValueSlice()
}

func text(v cty.Value) string {
	if v.IsNull() || v.Type() != cty.String {
		return ""
	}
	return v.AsString()
}

// texts leaves out what is null or empty.
func texts(v cty.Value) []string {
	var all []string
	for _, element := range elements(v) {
		if s := text(element); s != "" {
			all = append(all, s)
		}
	}
	return all
}

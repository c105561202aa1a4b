package stack

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func TestInputFulfilsItsPlan(t *testing.T) {
	ctx := &hcl.EvalContext{
		Variables: map[string]cty.Value{"unknown": cty.UnknownVal(cty.String)},
		Functions: map[string]function.Function{"toset": stdlib.MakeToFunc(cty.Set(cty.String)), "tolist": stdlib.MakeToFunc(cty.List(cty.String))},
	}
	value := func(text string) cty.Value {
		expr, _ := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
		v, diags := expr.Value(ctx)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		return v
	}
	for _, c := range []struct {
		planned, now string
		want         bool
	}{
		{`unknown`, `null`, true},
		{`null`, `"a"`, false},
		{`"a"`, `"b"`, false},
		{`["a", unknown]`, `["a", "b"]`, true},
		{`["a", unknown]`, `["b", "a"]`, false},
		{`["a", unknown]`, `["a"]`, false},
		{`["a", unknown]`, `"a"`, false},
		{`["a", unknown]`, `null`, false},
		{`["a"]`, `tolist(["a"])`, true},
		{`{ id = unknown, n = 1 }`, `{ id = "x", n = 1 }`, true},
		{`{ id = unknown, n = 1 }`, `{ id = "x", n = 2 }`, false},
		{`{ id = unknown, n = 1 }`, `{ key = "x", n = 1 }`, false},
		{`toset(["a", unknown])`, `toset(["a"])`, true},
		{`toset(["a", unknown])`, `toset(["b", "c"])`, false},
		{`toset(["a"])`, `toset(["a", "b"])`, false},
	} {
		if got := fulfils(value(c.now), value(c.planned)); got != c.want {
			t.Errorf("%s for %s gives %v", c.now, c.planned, got)
		}
	}
}

package generate

import (
	"strings"
	"sync"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/plinth-iac/plinth/internal/lang/funcs"
)

// lineWidth is the longest list that stays on one line.
const lineWidth = 72

type shape uint8

const (
	atomShape shape = iota
	listShape
	objectShape
)

// expr is an expression that is being put together.
type expr struct {
	shape shape
	// code is an atom's source, and text its value if it is a string literal.
	code, text string
	items      []*expr
	// keys names an object's items.
	keys []string
	// call is a function that wraps the expression.
	call string
}

func atom(code string) *expr { return &expr{code: code} }

func (e *expr) add(key string, item *expr) {
	e.keys, e.items = append(e.keys, key), append(e.items, item)
}

// literal writes a value. With exact, it adds the conversions that keep its type.
func literal(v cty.Value, exact bool) *expr {
	t := v.Type()
	e := &expr{}
	switch {
	case v.IsNull():
		if e.code = "null"; exact && t.IsPrimitiveType() {
			e.call = "to" + t.FriendlyName()
		}
		return e
	case t == cty.String:
		if document, encoded, ok := parseJSON(v.AsString()); ok && encoded == v.AsString() {
			e = literal(document, false)
			e.call = "jsonencode"
			return e
		}
		return &expr{code: quote(v.AsString()), text: v.AsString()}
	case t.IsPrimitiveType():
		return atom(string(hclwrite.TokensForValue(v).Bytes()))
	case t.IsMapType() || t.IsObjectType():
		e.shape = objectShape
	default:
		e.shape = listShape
	}
	for key, element := range v.Elements() {
		if e.shape == listShape {
			key = cty.StringVal("")
		}
		e.add(key.AsString(), literal(element, exact))
	}
	if exact && t.IsCollectionType() {
		kind, _, _ := strings.Cut(t.FriendlyName(), " ")
		e.call = "to" + kind
	}
	return e
}

// parseJSON reads an object or array, and gives the text that jsonencode makes of it.
func parseJSON(text string) (document cty.Value, encoded string, ok bool) {
	if trimmed := strings.TrimSpace(text); trimmed == "" || trimmed[0] != '{' && trimmed[0] != '[' {
		return cty.NilVal, "", false
	}
	document, err := stdlib.JSONDecode(cty.StringVal(text))
	if err != nil {
		return cty.NilVal, "", false
	}
	again, err := stdlib.JSONEncode(document)
	if err != nil {
		return cty.NilVal, "", false
	}
	return document, again.AsString(), true
}

var functions = sync.OnceValue(func() map[string]function.Function { return funcs.Table(funcs.Options{Pure: true}) })

func evaluate(code string) (cty.Value, bool) {
	parsed, diags := hclsyntax.ParseExpression([]byte(code+"\n"), "", hcl.InitialPos)
	if diags.HasErrors() {
		return cty.NilVal, false
	}
	v, diags := parsed.Value(&hcl.EvalContext{Functions: functions()})
	return v, !diags.HasErrors()
}

// asRead is what v's exact literal evaluates to. It lacks the types that no literal has, such as an empty list's.
func asRead(v cty.Value) cty.Value {
	if read, ok := evaluate(literal(v, true).String()); ok {
		return read
	}
	return v
}

// After a literal $ or %, HCL would misread the doubled one that escapes a template.
var beforeEscapes = strings.NewReplacer("$$${", `\u0024$${`, "%%%{", `\u0025%%{`)

func quote(text string) string {
	return beforeEscapes.Replace(string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()))
}

func (e *expr) String() string {
	code := e.code
	switch e.shape {
	case listShape:
		code = e.list()
	case objectShape:
		code = e.object()
	}
	if e.call != "" {
		return e.call + "(" + code + ")"
	}
	return code
}

func (e *expr) list() string {
	items := make([]string, len(e.items))
	for i, item := range e.items {
		items[i] = item.String()
	}
	if line := strings.Join(items, ", "); len(items) < 2 || len(line) <= lineWidth && !strings.Contains(line, "\n") {
		return "[" + line + "]"
	}
	return "[\n" + strings.Join(items, ",\n") + ",\n]"
}

func (e *expr) object() string {
	if len(e.items) == 0 {
		return "{}"
	}
	var b strings.Builder
	b.WriteString("{\n")
	for i, item := range e.items {
		key := e.keys[i]
		if !hclsyntax.ValidIdentifier(key) || key == "for" {
			key = quote(key)
		}
		b.WriteString(key + " = " + item.assigned() + "\n")
	}
	return b.String() + "}"
}

// assigned is the expression where a line ends after it, so that it may be a heredoc.
func (e *expr) assigned() string {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }
	if strings.Count(e.text, "\n") > 1 && strings.HasSuffix(e.text, "\n") && !strings.ContainsFunc(e.text, unprintable) {
		heredoc := "<<EOT\n" + strings.NewReplacer("${", "$${", "%{", "%%{").Replace(e.text) + "EOT"
		if read, ok := evaluate(heredoc); ok && read.RawEquals(cty.StringVal(e.text)) {
			return heredoc
		}
	}
	return e.String()
}

package generate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// markSecrets adds to the schema's secrets those that state records, and the arguments that repeat one.
func markSecrets(all []*argument, object cty.Value) {
	var recorded []string
	known := secrets.Of()
	_, sensitive, _ := marks.Split(object)
	for _, path := range sensitive {
		if column := columnOf(path); !slices.Contains(recorded, column) {
			recorded = append(recorded, column)
		}
	}
	for _, a := range all {
		if a.nesting == "" && slices.ContainsFunc(recorded, func(column string) bool { return within(column, a.column) }) {
			a.secret = true
		}
		if a.secret {
			known.AddWhole("", a.value)
		}
	}
	for _, a := range all {
		a.secret = a.secret || a.nesting == "" && slices.ContainsFunc(conform.Texts(a.value), known.In)
	}
}

// hidden reports whether the argument's value goes in a variable, its own or that of one that holds it.
func (a *argument) hidden() bool {
	return a.secret && !a.value.IsNull() && !isText(a, "") || a.parent != nil && a.parent.hidden()
}

// declareSecrets writes a variable for each secret of an instance.
func (w *writer) declareSecrets(i *instance) {
	for _, a := range i.body.descendants() {
		if a.shown() && a.hidden() && (a.parent == nil || !a.parent.hidden()) {
			a.source = w.declareSecret(i.Addr.String()+"_"+a.column, a.absent.Type(), cty.UnknownAsNull(a.config()))
		}
	}
	// What no schema calls sensitive is hidden string by string, so that the rest of a map stays readable.
	likely, repeated := map[*expr]bool{}, secrets.Of()
	i.body.eachText(func(at spot, e *expr) {
		likely[e] = likelySecret(at.name, e.text)
		if likely[e] && len(e.text) >= shortestRepeated {
			repeated.AddWhole("", cty.StringVal(e.text))
		}
	})
	i.body.eachText(func(at spot, e *expr) {
		if !likely[e] && !repeated.In(e.text) {
			return
		}
		stem := at.argument.column
		if at.name != at.argument.name {
			stem = strings.ToLower(at.name)
		}
		*e = *w.declareSecret(i.Addr.String()+"_"+stem, cty.String, cty.StringVal(e.text))
	})
}

// shortestRepeated keeps a weak password, such as "admin", from hiding every name that has it.
const shortestRepeated = 10

func (w *writer) declareSecret(stem string, t cty.Type, value cty.Value) *expr {
	name := w.newVariable(stem)
	w.secrets[name] = value
	w.block("variable %q {\ntype = %s\nsensitive = true\n}", name, typeexpr.TypeString(t))
	return atom("var." + name)
}

var separators = regexp.MustCompile(`\W+`)

// unusedName makes of text a name that a shell also takes for an environment variable's.
func unusedName(text string, taken func(string) bool) string {
	stem := strings.Join(strings.FieldsFunc(separators.ReplaceAllString(text, "_"), func(r rune) bool { return r == '_' }), "_")
	name := stem
	for n := 2; taken(name); n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}

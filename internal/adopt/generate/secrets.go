package generate

import (
	"fmt"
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
		if !a.shown() || !a.hidden() || a.parent != nil && a.parent.hidden() {
			continue
		}
		name := w.newVariable(i.Addr.String() + "_" + a.column)
		w.secrets[name], a.source = cty.UnknownAsNull(a.config()), atom("var."+name)
		fmt.Fprintf(&w.source, "variable %q {\ntype = %s\nsensitive = true\n}\n\n", name, typeexpr.TypeString(a.absent.Type()))
	}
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

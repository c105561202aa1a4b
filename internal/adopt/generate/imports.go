package generate

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
)

// importBlocks writes the imports. They name no provider, since their resource blocks do.
func (w *writer) importBlocks(imports []config.GivenImport, optional bool) {
	guard := ""
	if optional && len(imports) > 0 {
		name := w.newVariable("adopt_existing")
		guard = "for_each = var." + name + " ? [1] : []\n"
		w.block("variable %q {\ndescription = %q\ntype = bool\ndefault = true\n}",
			name, "Set to false to create new objects, in place of importing those that exist.")
	}
	for _, i := range imports {
		which := "id = " + quote(i.ID)
		if i.ID == "" {
			which = "\nidentity = " + identity(i.Identity).String()
		}
		w.block("import {\n%sto = %s\n%s\n}", guard, addressOf(i.To), which)
	}
}

// identity leaves out the attributes that have no value.
func identity(v cty.Value) *expr {
	e := &expr{shape: objectShape}
	for name, value := range v.Elements() {
		if !value.IsNull() {
			e.add(name.AsString(), literal(value, false))
		}
	}
	return e
}

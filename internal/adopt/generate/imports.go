package generate

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/providers"
)

// importBlocks writes the imports. They name no provider, since their resource blocks do.
func (w *writer) importBlocks(g *generator) {
	guard := ""
	if g.Optional && len(g.Imports) > 0 {
		name := w.newVariable("adopt_existing")
		guard = "for_each = var." + name + " ? [1] : []\n"
		w.block("variable %q {\ndescription = %q\ntype = bool\ndefault = true\n}",
			name, "Set to false to create new objects, in place of importing those that exist.")
	}
	objects := map[addr.Instance]*instance{}
	for _, i := range g.objects {
		objects[i.Addr.Instance] = i
	}
	for _, i := range g.Imports {
		which := "id = " + quote(i.ID)
		if i.ID == "" {
			which = "\nidentity = " + identity(i.Identity, g.schema(objects[i.To]).Identity.Block).String()
		}
		w.block("import {\n%sto = %s\n%s\n}", guard, addressOf(i.To), which)
	}
}

// identity leaves out the attributes that have no value, and the optional ones that are empty.
func identity(v cty.Value, schema *providers.Block) *expr {
	e := &expr{shape: objectShape}
	for key, value := range v.Elements() {
		name := key.AsString()
		if !value.IsNull() && (schema.Attributes[name].Required || !value.RawEquals(cty.StringVal(""))) {
			e.add(name, literal(value, false))
		}
	}
	return e
}

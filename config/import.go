package config

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/config/internal/syntax"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// GivenImport is an import that is written in no configuration file.
type GivenImport struct {
	To addr.Instance
	ID string
	// Range, if not zero, is where it was written instead.
	Range hcl.Range
	// Identity names the object if ID is "".
	Identity cty.Value
	// Provider, if not zero, is the root module's provider configuration for a target that is not declared.
	Provider addr.ProviderConfig
}

var importSchema = schema("to id identity for_each provider if_missing missing_when")

func (d *decoder) importBlock(b *block) {
	c := d.content(b, importSchema)
	i := &tree.Import{ForEach: d.expr(c.attrs["for_each"], place{}), Range: b.DefRange}
	each := place{each: i.ForEach != nil, lazy: i.ForEach != nil}
	i.ID, i.Identity = d.expr(c.attrs["id"], each), d.expr(c.attrs["identity"], each)
	if (i.ID == nil) == (i.Identity == nil) {
		d.fail(b.DefRange, "Invalid import block", "Set either id or identity.")
	}
	i.CreateIfMissing = d.oneOf(c.attrs["if_missing"], "error", "create") == "create"
	i.MissingWhen = d.absencePattern(c.attrs["missing_when"])
	if attr := c.attrs["provider"]; attr != nil {
		if provider := d.providerRef(attr.Expr, each); provider != nil {
			d.importProviders[i], i.ProviderKey = provider, provider.key
		}
	}
	to := d.required(c, "to")
	if to == nil {
		return
	}
	var ok bool
	i.To, i.Keys, ok = d.instanceAddress(to.Expr, each)
	if !ok {
		d.fail(to.Expr.Range(), "Invalid import address",
			"Write the address of a managed resource instance without quotes, such as TYPE.NAME or module.NAME.TYPE.NAME[KEY]. Only keys can be computed.")
		return
	}
	i.To.Module = d.m.Path.Join(i.To.Module)
	d.m.Imports = append(d.m.Imports, i)
}

func (d *decoder) absencePattern(attr *hcl.Attribute) *regexp.Regexp {
	text, ok := d.constant(attr, cty.String)
	if !ok {
		return nil
	}
	pattern, err := regexp.Compile(text.AsString())
	switch {
	case err != nil:
		d.fail(attr.Expr.Range(), "Invalid missing_when", "This is not a regular expression: %s.", err)
	case pattern.MatchString(""):
		d.fail(attr.Expr.Range(), "Invalid missing_when", "This would match every error, and so take a refusal or a timeout for absence.")
	}
	return pattern
}

// addressPart is a name in an address, with the key that follows it.
type addressPart struct {
	name string
	key  hcl.Expression
}

// instanceAddress reads the address of a managed instance whose keys may be computed, giving them as Import.Keys does.
func (d *decoder) instanceAddress(written hcl.Expression, at place) (to addr.Block, keys []*tree.Expr, ok bool) {
	if syntax.IsJSON(written) {
		written = d.bare(written)
	}
	key := func(part addressPart) *tree.Expr {
		if part.key == nil {
			return nil
		}
		return d.expression(part.key, at)
	}
	parts, ok := addressParts(written)
	for ; ok && len(parts) > 2 && parts[0] == (addressPart{name: "module"}); parts = parts[2:] {
		to.Module, keys = to.Module.Child(parts[1].name), append(keys, key(parts[1]))
	}
	if ok && len(parts) == 3 && parts[0] == (addressPart{name: "resource"}) {
		parts = parts[1:]
	} else if ok && (parts[0].name == "data" || parts[0].name == "ephemeral" || isScope(parts[0].name)) {
		ok = false
	}
	if !ok || len(parts) != 2 || parts[0].key != nil {
		return to, nil, false
	}
	to.Resource = addr.Resource{Type: parts[0].name, Name: parts[1].name}
	return to, append(keys, key(parts[1])), true
}

// addressParts allows one key after each name.
func addressParts(expr hcl.Expression) (parts []addressPart, ok bool) {
	path, ok := readPath(expr)
	for step := range path.steps {
		if name, isName := syntax.Name(path.steps, step); isName {
			parts = append(parts, addressPart{name: name})
			continue
		}
		last := &parts[len(parts)-1]
		ok = ok && last.key == nil
		last.key = path.key(step)
	}
	return parts, ok
}

func (d *decoder) givenImport(g GivenImport) *tree.Import {
	literal := func(value cty.Value) *tree.Expr {
		if value.IsNull() {
			return nil
		}
		return &tree.Expr{Syntax: &hclsyntax.LiteralValueExpr{Val: value, SrcRange: g.Range}}
	}
	i := &tree.Import{To: g.To.Block(), ID: literal(cty.StringVal(g.ID)), Given: true, Range: g.Range}
	if g.ID == "" && !g.Identity.IsNull() {
		i.ID, i.Identity = nil, literal(g.Identity)
	}
	if local := d.m.LocalName(g.Provider.Provider, g.To.Type); local != "" && d.m.Resources[g.To.Resource] == nil {
		i.ProviderKey = literal(g.Provider.Key.Value())
		d.importProviders[i] = &providerRef{local: local, alias: g.Provider.Alias, key: i.ProviderKey, at: g.Range}
	}
	for _, step := range g.To.Module.Steps() {
		i.Keys = append(i.Keys, literal(step.Key.Value()))
	}
	i.Keys = append(i.Keys, literal(g.To.Key.Value()))
	return i
}

// draftImports adds the given imports to the root module and, if asked, a draft of each of its targets that is not declared.
func (d *decoder) draftImports() {
	for _, given := range d.opts.Imports {
		d.m.Imports = append(d.m.Imports, d.givenImport(given))
	}
	for _, i := range d.m.Imports {
		if !d.opts.DraftImports || i.To.Module != "" || d.m.Resources[i.To.Resource] != nil {
			continue
		}
		r := &tree.Resource{Addr: i.To, Body: tree.Body{Syntax: &hclsyntax.Body{}}, Draft: true, Range: i.Range, TypeRange: i.Range}
		provider := cmp.Or(d.importProviders[i], impliedProviderRef(r))
		if provider.key != nil && !i.Given {
			d.fail(provider.at, "Cannot generate configuration", "A provider with for_each needs a key that only you can write. Declare %s first.", i.To)
			continue
		}
		d.useProvider(r, provider)
		d.m.Resources[i.To.Resource] = r
	}
}

// checkImports runs once every provider is bound.
func (l *loader) checkImports() {
	for _, m := range l.config.Tree.Modules() {
		for _, i := range m.Imports {
			l.checkImport(m, i)
		}
		m.Imports = slices.DeleteFunc(m.Imports, func(i *tree.Import) bool { return l.config.Tree.Resource(i.To) == nil })
	}
}

func (l *loader) checkImport(m *tree.Module, i *tree.Import) {
	switch r, provider := l.config.Tree.Resource(i.To), l.importProviders[i]; {
	case r == nil && i.To.Module == "":
		l.failPlan(i.Range, "Import target is not declared", "There is no resource block for %s. Write one, or have plinth write it with "+
			"`plinth plan -generate-config-out=FILE`.%s", i.To, (&linker{m: m}).suggestResource(i.To.Resource))
	case r == nil:
		l.failPlan(i.Range, "Import target is not declared",
			"There is no resource block for %s. Configuration can be generated only in the root module.", i.To)
	case provider != nil:
		if named, _ := l.binding(m, configNamed(m, provider.local, provider.alias)); named.Config != r.Provider.Config {
			l.fail(provider.at, "Invalid import provider argument",
				"%s is served by %s. An object is imported through its resource's provider, so name that one or none.", i.To, r.Provider.Config)
		}
	}
}

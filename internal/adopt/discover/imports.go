package discover

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/generate"
	"github.com/plinth-iac/plinth/internal/adopt/known"
	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// Imports gives each unmanaged object an address that is not taken, and an import to it. With
// setApart, it does so for those objects too. It says in Object.LeftOut why one gets none.
func (r *Report) Imports(taken func(addr.Resource) bool, setApart bool) []config.GivenImport {
	chosen := r.Unmanaged
	if setApart {
		chosen = slices.Concat(chosen, r.SetApart)
	}
	var fit []*Object
	var unnamed []*generate.Named
	names := namer{r.search, map[*object]*generate.Named{}}
	for _, shown := range chosen {
		if shown.LeftOut = r.whyNoImport(shown.found, setApart); shown.LeftOut == "" {
			fit, unnamed = append(fit, shown), append(unnamed, names.of(shown.found))
		}
	}
	generate.Name(unnamed, taken)
	imports := make([]config.GivenImport, len(fit))
	for i, shown := range fit {
		o, to := shown.found, addr.Instance{Resource: unnamed[i].Addr}
		shown.Address = to.String()
		imports[i] = config.GivenImport{To: to, ID: o.importID, Provider: o.of.from.at}
		if o.importID == "" {
			imports[i].Identity = o.identity
		}
	}
	return imports
}

func (r *Report) whyNoImport(o *object, setApart bool) string {
	own := secrets.Of(o.value)
	switch {
	case len(o.madeBy) > 0:
		return "It may be " + r.search.address(o.madeBy[0]) + ", whose create has an unknown outcome."
	case o.orAbove(func(above *object) bool { return len(above.first.madeBy) > 0 }):
		return "It belongs to an object that a create of unknown outcome may have made."
	case !setApart && o.orAbove(r.search.inDoubt):
		return "It may be one to set apart, and the listing that would tell has failed. To adopt it all the same, pass -include-set-apart."
	case o.of.from.at.Module != "":
		return "Its provider is configured in a module, and configuration is generated only in the root module."
	case own.Is(o.importID) || slices.ContainsFunc(slices.Collect(maps.Values(textsOf(o.identity))), own.Is):
		return "Its id is a secret, which an import block would show. Declare it, and run `plinth import`."
	}
	return ""
}

// inDoubt reports whether an object that no stack manages may be another object's, or another tool's.
func (s *Search) inDoubt(o *object) bool {
	return o.first.claim == nil && len(s.openDoubts(o.of)) > 0
}

// namer makes one generate.Named for each object, so that children see the name that their parent gets.
type namer struct {
	search *Search
	made   map[*object]*generate.Named
}

func (n namer) of(o *object) *generate.Named {
	o = o.first
	if named := n.made[o]; named != nil {
		return named
	}
	hide := n.search.hide(o)
	named := &generate.Named{Type: o.of.name, Key: cmp.Or(o.importID, o.id, o.uniqueKey), Display: o.display, Value: o.value}
	if o.sharesID {
		named.Key = o.uniqueKey
	}
	if slices.ContainsFunc(append(o.goesBy(), o.tags["name"], named.Key), func(text string) bool { return hide(text) != text }) {
		named.Key, named.Display, named.Value = hide(named.Key), "", cty.NilVal // a name has a copy of a secret
	}
	if len(o.above) > 0 {
		named.Parent = n.of(o.above[0])
	}
	if o.claim != nil {
		named.Addr = o.claim.resource
	}
	n.made[o] = named
	return named
}

// LeaveOut notes why the objects at some of the addresses that Imports gave are not in the file.
func (r *Report) LeaveOut(why map[string]string) {
	for _, shown := range slices.Concat(r.Unmanaged, r.SetApart) {
		if text, left := why[shown.Address]; left {
			shown.Address, shown.LeftOut = "", r.search.allSecrets().Redact(text)
		}
	}
}

// Omits reports whether a companion, which was found from its whole and not by a listing, is managed or ignored.
func (r *Report) Omits(typeName, id string, value cty.Value) bool {
	s := r.search
	at := slices.IndexFunc(s.sources, func(from *source) bool { return from.schemaOf(typeName) != nil })
	if at < 0 {
		return false
	}
	// Which configuration found it is not told, so any claim in the same place counts.
	l := &listing{from: &source{}, name: typeName, facts: known.Of(typeName), schema: s.sources[at].schemaOf(typeName)}
	o := &object{of: l, value: value, importID: id, tags: tagsOf(value), handles: handlesOf(l.schema, nil, textsOf(value))}
	return r.claims.of(o) != nil || s.opts.Ignore.covers(o)
}

// Parts counts a whole's parts of one type that the stacks which did not list manage.
func (r *Report) Parts(part *known.Part, whole cty.Value) (count int) {
	schema := r.search.schemaOf(part.Whole)
	if schema == nil {
		return 0
	}
	place := handlesOf(schema, nil, textsOf(whole))
	for _, c := range r.claims[handle{part.Type, "whole", place.id}] {
		if c.stack != r.search.sources[0].stack && !c.elsewhere(place) {
			count++
		}
	}
	return count
}

// importBlock is the text that imports an object to an address.
func importBlock(to addr.Instance, o *object) string {
	file := hclwrite.NewEmptyFile()
	body := file.Body().AppendNewBlock("import", nil).Body()
	body.SetAttributeTraversal("to", hcl.Traversal{hcl.TraverseRoot{Name: to.String()}})
	if o.importID != "" {
		body.SetAttributeValue("id", cty.StringVal(o.importID))
	} else {
		parts := o.identity.AsValueMap()
		maps.DeleteFunc(parts, func(_ string, part cty.Value) bool { return part.IsNull() })
		body.SetAttributeValue("identity", cty.ObjectVal(parts))
	}
	return string(file.Bytes())
}

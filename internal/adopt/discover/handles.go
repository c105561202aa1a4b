package discover

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/providers"
)

// handles are what an object goes by, whether a listing, a record or an import block tells of it. Any may be missing.
type handles struct {
	// key is the identity, less the parts that come from the provider's settings.
	key string
	// guessed means that key was made of attributes, which may be spelled otherwise than the identity.
	guessed bool
	id      string
	// worldwide is a handle that the provider issued and no other object has, such as an ARN.
	worldwide string
	// place has the account, the region and their like, as far as they are told.
	place map[string]string
}

// handlesOf takes the strings and numbers of an identity, which may be empty, and of an object's attributes.
func handlesOf(schema *providers.Schema, identity, attributes map[string]string) handles {
	h := handles{key: keyOf(schema, identity), id: attributes[resource.ID], place: map[string]string{}}
	if h.key == "" {
		h.key, h.guessed = keyOf(schema, attributes), true
	}
	for _, name := range resource.Worldwide {
		// One that can be configured names some other object, such as a rule's target.
		if a := schema.Block.Attributes[name]; a != nil && a.Computed && !a.Optional && h.worldwide == "" {
			h.worldwide = attributes[name]
		}
	}
	if resource.IsARN(h.worldwide) {
		account, region, _ := resource.Place(cty.ObjectVal(map[string]cty.Value{resource.ARN: cty.StringVal(h.worldwide)}))
		h.place[resource.Account], h.place[resource.Region] = account, region
	}
	for _, name := range resource.Placing {
		for _, text := range []string{attributes[name], identity[name]} {
			if text != "" {
				h.place[name] = text
			}
		}
	}
	return h
}

// keyOf is "" unless texts have all that the identity requires.
func keyOf(schema *providers.Schema, texts map[string]string) string {
	if schema.Identity == nil || len(texts) == 0 {
		return ""
	}
	var key []byte
	attributes := schema.Identity.Block.Attributes
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		switch required := attributes[name].Required; {
		case texts[name] == "" && required:
			return ""
		case texts[name] != "" && (required || !slices.Contains(resource.Placing, name)):
			key = strconv.AppendQuote(append(key, name...), texts[name])
		}
	}
	return string(key)
}

// elsewhere reports whether two objects are plainly in different accounts or regions.
func (h handles) elsewhere(other handles) bool {
	for name, text := range h.place {
		if differ(text, other.place[name]) {
			return true
		}
	}
	return false
}

// sharesAccount reports whether both objects say whose they are, and agree.
func (h handles) sharesAccount(other handles) bool {
	for name, text := range h.place {
		if name != resource.Region && agree(text, other.place[name]) {
			return true
		}
	}
	return false
}

func agree(a, b string) bool  { return a != "" && a == b }
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// textsOf gives the known strings and numbers in an object or a map, as valuejson.Texts does for a record.
func textsOf(v cty.Value) map[string]string {
	texts := map[string]string{}
	if v == cty.NilVal {
		return texts
	}
	v, _ = v.Unmark()
	if v.IsNull() || !v.IsKnown() || !v.Type().IsObjectType() && !v.Type().IsMapType() {
		return texts
	}
	for name, member := range v.Elements() {
		member, _ = member.Unmark()
		switch {
		case member.IsNull() || !member.IsKnown():
		case member.Type() == cty.String:
			texts[name.AsString()] = member.AsString()
		case member.Type() == cty.Number:
			texts[name.AsString()] = member.AsBigFloat().Text('f', -1)
		}
	}
	return texts
}

// tagPaths lead to tags where the attribute is not at the top.
var tagPaths = []string{"metadata.labels", "object.metadata.labels", "manifest.metadata.labels"}

// tagsOf gathers an object's tags and labels. A block of one element is looked into.
func tagsOf(value cty.Value) map[string]string {
	tags := map[string]string{}
	for _, path := range slices.Concat(resource.Tagging, tagPaths) {
		maps.Copy(tags, textsOf(follow(value, path)))
	}
	return tags
}

// follow gives cty.NilVal where the path leads nowhere.
func follow(v cty.Value, path string) cty.Value {
	for name := range strings.SplitSeq(path, ".") {
		v, _ = v.Unmark()
		if v.IsKnown() && !v.IsNull() && v.Type().IsListType() && v.LengthInt() == 1 {
			v, _ = v.Index(cty.Zero).Unmark()
		}
		if !v.Type().IsObjectType() || v.IsNull() || !v.Type().HasAttribute(name) {
			return cty.NilVal
		}
		v = v.GetAttr(name)
	}
	return marks.Strip(v)
}

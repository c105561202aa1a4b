package discover

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	"github.com/plinth-iac/plinth/internal/value/marks"
)

// object is one result of a listing.
type object struct {
	of *listing
	// given is the provider's label, which a query shows. display may say more.
	given, display string
	// value has its sensitive marks, and is null if the provider gave none.
	identity, value cty.Value
	handles
	// uniqueKey tells it from the others of its listing.
	uniqueKey string
	// absent means that it only spells out a default. It is not reported, but its children are.
	absent bool
	// importID is "" unless the identity will not do.
	importID string
	tags     map[string]string
	// above has its parent and its whole, where it has them.
	above []*object
	// sharesID means that its id does not tell it from another of its listing.
	sharesID bool
	// apart says why it is not adopted unasked, leaving aside what is above it.
	apart string

	// first is the one of its duplicates that is reported, which may be itself. The rest is set only there.
	first *object
	claim *claim
	// madeBy has the interrupted creates that it fits.
	madeBy []*create
}

func (l *listing) newObject(result lists.Result) *object {
	value := cty.NullVal(l.schema.Block.ImpliedType())
	if !result.Object.IsNull() {
		value = marks.Apply(result.Object, marks.Sensitive, conform.Secrets(l.schema, result.Object))
	}
	o := &object{
		of: l, given: result.Name, display: cmp.Or(l.facts.Label(value), result.Name), identity: result.Identity, value: value, tags: tagsOf(value),
		importID: cmp.Or(result.ID, l.facts.ImportID(value)), apart: cmp.Or(result.Apart, l.facts.Apart(value)), absent: l.facts.IsDefault(value),
	}
	identity := textsOf(result.Identity)
	o.handles = handlesOf(l.schema, identity, textsOf(value))
	o.id = cmp.Or(o.id, result.ID, identity[resource.ID])
	o.uniqueKey = fmt.Sprintf("%q", identity)
	if o.guessed { // the identity lacks a part, and may be that of other objects too
		o.importID = cmp.Or(o.importID, o.id)
		o.uniqueKey += o.id
	}
	return o
}

// goesBy lists the names and ids that an ignore file may use.
func (o *object) goesBy() []string {
	names := []string{o.display, o.given, o.id, o.worldwide, o.importID, resource.UnmarkedText(o.value, resource.GivenName), o.tags["Name"]}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// orAbove reports whether test holds of the object, or of any that it belongs to.
func (o *object) orAbove(test func(*object) bool) bool {
	return test(o) || slices.ContainsFunc(o.above, func(above *object) bool { return above.orAbove(test) })
}

// whyApart is "" for an object that is adopted unasked. What is below a managed object stands for itself.
func (o *object) whyApart() string {
	reason := o.apart
	for _, above := range o.above {
		if why := above.whyApart(); reason == "" && why != "" && above.first.claim == nil {
			reason = "its " + above.of.name + " is set apart"
		}
	}
	return reason
}

// isDuplicate reports whether two provider configurations have listed one object under the same uniqueKey.
// That alone does not tell, since two clusters or accounts may each have an object of one name.
func (o *object) isDuplicate(other *object) bool {
	return !differ(o.worldwide, other.worldwide) && (o.sharesAccount(other.handles) || o.value.RawEquals(other.value))
}

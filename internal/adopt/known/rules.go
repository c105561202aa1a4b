package known

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Arguments configure one listing. A value has only the attributes that it sets, and nested
// blocks are a tuple of objects, so it must be fitted to the listing's schema.
type Arguments = map[string]cty.Value

// Listings returns the arguments of the listings that together find all the objects of a type
// that has no Parent. It is nil if one listing with no arguments does.
func (t *Type) Listings() []Arguments {
	var all []Arguments
	for _, v := range elements(evaluate(t.ListingsExpr, cty.EmptyObjectVal)) {
		all = append(all, v.AsValueMap())
	}
	return all
}

// Parent is the type for each of whose objects a child type is listed.
type Parent struct {
	Type          string         `hcl:"type,label"`
	ArgumentsExpr hcl.Expression `hcl:"arguments"`
}

// Arguments returns those that list one parent's children. It is nil if that parent can have none.
func (p *Parent) Arguments(parent cty.Value) Arguments {
	return arguments(p.ArgumentsExpr, parent)
}

// Part is a type whose objects configure another object, which is their whole.
type Part struct {
	Type  string
	Whole string `hcl:"whole,label"`
	// Duplicates are the whole's arguments that say the same. A configuration must not have both.
	Duplicates []string `hcl:"duplicates,optional"`
	// Inline is set if the part is always written in the whole's block, and never adopted apart.
	Inline bool `hcl:"inline,optional"`
	// SharesID is set if a whole has at most one, which imports by the whole's import id.
	SharesID bool `hcl:"shares_id,optional"`

	IDsExpr     hcl.Expression `hcl:"ids"`
	WholeIDExpr hcl.Expression `hcl:"whole_id"`
}

// Companion reports whether the parts' import ids follow from their whole. Companions are adopted
// with it. Other parts, such as routes, stay in its block unless they are imported themselves.
func (p *Part) Companion() bool { return p.SharesID || written(p.IDsExpr) }

// IDs returns the import ids of the companions that a whole may have. One exists
// only if its import finds an object, and that object is not IsDefault.
func (p *Part) IDs(whole cty.Value) []string {
	if written(p.IDsExpr) || !p.SharesID {
		return texts(evaluate(p.IDsExpr, whole))
	}
	if id := Of(p.Whole).ImportID(whole); id != "" {
		return []string{id}
	}
	return texts(evaluate(ownIDs, whole))
}

// WholeID returns the id attribute of a part's whole, or "".
func (p *Part) WholeID(part cty.Value) string { return text(evaluate(p.WholeIDExpr, part)) }

// IsDefault reports whether an object only spells out what its whole has
// when nothing was set, such as versioning that was never enabled. It then counts as absent.
func (t *Type) IsDefault(object cty.Value) bool { return holds(t.DefaultExpr, object) }

type condition struct {
	Reason string         `hcl:"reason,label"`
	When   hcl.Expression `hcl:"when"`
}

// Apart says why an object is not adopted unasked, as far as the object itself tells; Owners
// tell the rest. A reason is a phrase such as "made by AWS with its VPC". It is "" for most.
func (t *Type) Apart(object cty.Value) string { return firstReason(t.ApartRules, object) }

// Blind says why a listing that found nothing proves nothing, given the provider's settings. It is "" for most.
func (t *Type) Blind(settings cty.Value) string { return firstReason(t.BlindRules, settings) }

func firstReason(rules []condition, object cty.Value) string {
	for _, rule := range rules {
		if holds(rule.When, object) {
			return rule.Reason
		}
	}
	return ""
}

// Owner sets an object apart if something that a listing of Type
// finds claims its key. Unless the file says otherwise, both are ids.
type Owner struct {
	Type   string `hcl:"type,label"`
	Reason string `hcl:"reason"`
	// Unlisted sets apart the objects that no owner claims, for an owner that listings leave out.
	Unlisted bool `hcl:"unlisted,optional"`

	ArgumentsExpr hcl.Expression `hcl:"arguments"`
	ClaimsExpr    hcl.Expression `hcl:"claims"`
	KeyExpr       hcl.Expression `hcl:"key"`
}

// Arguments are those of the owners' listing. They are nil if it is the type's ordinary listing.
func (o *Owner) Arguments() Arguments { return arguments(o.ArgumentsExpr, cty.EmptyObjectVal) }

// Owns takes all that a listing which succeeded has found, managed
// or not, and returns a quick test of whether an object is set apart.
func (o *Owner) Owns(owners []cty.Value) func(object cty.Value) bool {
	claimed := map[string]bool{}
	for _, owner := range owners {
		for _, key := range texts(evaluate(or(o.ClaimsExpr, ownIDs), owner)) {
			claimed[key] = true
		}
	}
	return func(object cty.Value) bool {
		key := text(evaluate(or(o.KeyExpr, ownID), object))
		return key != "" && claimed[key] != o.Unlisted
	}
}

// ImportID returns the id to import an object by, where its identity does not import. It is "" for most.
func (t *Type) ImportID(object cty.Value) string { return text(evaluate(t.ImportIDExpr, object)) }

// Effects say what an object does, in words that do not depend on its type.
// Objects of different types that share an effect manage the same thing. Most types have none.
func (t *Type) Effects(object cty.Value) []string { return texts(evaluate(t.EffectsExpr, object)) }

// HasEffects reports whether it is worth decoding an object for its Effects.
func (t *Type) HasEffects() bool { return written(t.EffectsExpr) }

// Label says what an object is, where the provider's own label is only an id. It is "" for most.
func (t *Type) Label(object cty.Value) string { return text(evaluate(t.LabelExpr, object)) }

// Derived names the arguments whose values follow from something else, and which a configuration should not fix.
func (t *Type) Derived(object cty.Value) []string { return texts(evaluate(t.DerivedExpr, object)) }

// Common reports whether many estates have the type. Those are the ones whose ARNs the file reads.
func (t *Type) Common() bool { return len(t.ARNForms) > 0 }

type risk struct {
	Argument string         `hcl:"argument,label"`
	When     hcl.Expression `hcl:"when"`
	Reason   string         `hcl:"reason"`
}

// Risks returns a sentence for each argument of an object whose value can lose data.
func (t *Type) Risks(object cty.Value) map[string]string {
	found := map[string]string{}
	for _, rule := range t.RiskRules {
		if holds(rule.When, object) {
			found[rule.Argument] = rule.Reason
		}
	}
	return found
}

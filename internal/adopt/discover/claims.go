package discover

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/known"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/internal/value/valuejson"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// claim says that a stack manages an object, or has an import block for it.
type claim struct {
	stack    string
	provider addr.ProviderConfig
	resource addr.Resource
	// block is nil if the configuration has none.
	block *tree.Resource
	// record is nil for an import, which has some of the next three.
	record               *state.Object
	importID             string
	identity, attributes map[string]string
	// found is the object of an import, if it was looked up.
	found cty.Value

	handles
	// wholeID is "" unless the object is a part.
	wholeID string
	effects []string
}

// Subtract takes note of what a stack manages, without asking its providers.
// Of its import blocks, only those count whose object follows from variables and locals.
func (s *Search) Subtract(stack string, c *config.Config, snapshot *state.Snapshot) {
	s.claimRecords(stack, c, snapshot)
	for _, intent := range snapshot.Intents {
		if intent.Operation == state.Create {
			s.creates = append(s.creates, &create{stack: stack, intent: intent})
		}
	}
	recorded := map[addr.Block]bool{}
	for _, record := range snapshot.Objects {
		recorded[record.Addr.Block()] = true
	}
	for _, m := range c.Tree.Modules() {
		for _, block := range m.Imports {
			value, r := earlyImport(c, m, block), c.Tree.Resource(block.To)
			switch {
			case value.IsWhollyKnown() && !value.IsNull():
				one := importClaim(stack, r, value)
				one.resource = block.To.Resource
				s.claims = append(s.claims, one)
			case !recorded[block.To] && s.wants(block.To.Type):
				s.warnings = append(s.warnings, diag.Warning(nil, "Stack "+stack+" has an import that is not subtracted",
					"Only its own plan can tell which objects go to %s. They may be shown as unmanaged until it is applied.", block.To)...)
			}
		}
	}
}

// earlyImport is an import block's id or identity, and is unknown unless files settle it.
// A for_each that it does not use, as in a generated file, is taken to be on.
func earlyImport(c *config.Config, m *tree.Module, block *tree.Import) cty.Value {
	expr := block.ID
	if expr == nil {
		expr = block.Identity
	}
	if expr == nil || m != c.Tree.Root && len(expr.Refs) > 0 {
		return cty.DynamicVal
	}
	value, diags := c.EarlyValue(expr.Syntax)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return marks.Strip(value)
}

// claimRecords counts deposed and tainted objects too, since a later apply deals with them.
func (s *Search) claimRecords(stack string, c *config.Config, snapshot *state.Snapshot) {
	for _, record := range snapshot.Objects {
		if record.Addr.Mode != addr.Managed {
			continue
		}
		s.claims = append(s.claims, recordClaim(stack, record, c.Tree.Resource(record.Addr.Block())))
		for _, tags := range record.Care.Tags {
			s.owners.add(stack, tags.Owner)
		}
	}
}

func recordClaim(stack string, record *state.Object, block *tree.Resource) *claim {
	return &claim{stack: stack, provider: record.Provider, resource: record.Addr.Resource, block: block, record: record}
}

// importClaim takes a known id or identity.
func importClaim(stack string, block *tree.Resource, value cty.Value) *claim {
	c := &claim{stack: stack, block: block, identity: textsOf(value)}
	if block != nil {
		c.resource = block.Addr.Resource
	}
	if value.Type() == cty.String {
		c.importID = value.AsString()
	}
	return c
}

// resolve works out the claim's handles.
func (c *claim) resolve(schema *providers.Schema) {
	identity, attributes := c.identity, c.attributes
	if c.record != nil {
		attributes = valuejson.Texts(c.record.Attributes, c.record.Flat)
		if schema.Identity != nil && schema.Identity.Version == c.record.IdentityVersion {
			identity = valuejson.Texts(c.record.Identity, nil)
		}
	}
	c.handles = handlesOf(schema, identity, attributes)
	values := map[string]cty.Value{}
	for name, text := range attributes {
		values[name] = cty.StringVal(text)
	}
	facts, value := known.Of(c.resource.Type), cty.ObjectVal(values)
	c.importID = cmp.Or(facts.ImportID(value), c.importID)
	if facts.Part != nil {
		c.wholeID = facts.Part.WholeID(value)
	}
	if facts.HasEffects() {
		c.effects = facts.Effects(c.value(schema))
	}
}

// value is null if the claim has no object that can be read.
func (c *claim) value(schema *providers.Schema) cty.Value {
	value := c.found
	if c.record != nil {
		value, _ = c.record.Value(schema) // which is NilVal beside an error
	}
	if value == cty.NilVal {
		return cty.NullVal(cty.EmptyObject)
	}
	return value
}

// setsAny reports whether the object's block has one of the arguments or nested blocks. State cannot
// tell, since providers fill them in whoever manages the parts, so it decides only where the block is gone.
func (c *claim) setsAny(names []string, schema *providers.Schema) bool {
	if c.block == nil {
		value := c.value(schema)
		return !value.IsNull() && slices.ContainsFunc(names, func(name string) bool {
			member, ok := conform.Member(value, name)
			return ok && !conform.IsZero(marks.Strip(member))
		})
	}
	return c.block.Body.SetsAny(names)
}

// handle is one way to look a claim up. A worldwide one has no type, since several types may manage the same kind of object.
type handle struct{ typeName, kind, text string }

// claimIndex finds the claims on an object in constant time.
type claimIndex map[handle][]*claim

func (index claimIndex) add(c *claim) {
	for _, h := range lookups(c.resource.Type, c.handles, c.importID) {
		index[h] = append(index[h], c)
	}
	for _, effect := range c.effects {
		h := handle{"", "effect", effect}
		index[h] = append(index[h], c)
	}
	if c.wholeID != "" {
		h := handle{c.resource.Type, "whole", c.wholeID}
		index[h] = append(index[h], c)
	}
}

func lookups(typeName string, h handles, importID string) []handle {
	all := []handle{{typeName, "key", h.key}, {"", "worldwide", h.worldwide}, {typeName, "id", h.id}, {typeName, "id", importID}}
	return slices.DeleteFunc(all, func(h handle) bool { return h.text == "" })
}

// of returns a claim on an object, or nil.
func (index claimIndex) of(o *object) *claim {
	for _, h := range append(lookups(o.of.name, o.handles, o.importID), handle{o.of.name, "id", o.worldwide}) {
		if at := slices.IndexFunc(index[h], func(c *claim) bool { return c.names(o) }); at >= 0 {
			return index[h][at]
		}
	}
	for _, effect := range o.of.facts.Effects(o.value) {
		for _, c := range index[handle{"", "effect", effect}] {
			if c.resource.Type != o.of.name && c.reaches(o) {
				return c
			}
		}
	}
	return nil
}

// names reports whether the claim is on this object.
func (c *claim) names(o *object) bool {
	if c.resource.Type != o.of.name {
		// The parts of an object may have its ARN, and are not that object.
		return agree(c.worldwide, o.worldwide) && agree(c.id, o.id) && o.of.facts.Part == nil && known.Of(c.resource.Type).Part == nil
	}
	bothIdentified := !c.guessed && !o.guessed && c.key != "" && o.key != ""
	switch {
	case agree(c.worldwide, o.worldwide):
		return true
	case !c.reaches(o):
		return false
	case agree(c.key, o.key):
		return true
	case !o.guessed && (agree(c.importID, o.importID) || agree(c.id, o.importID)):
		return true // its identity is not spelled as state spells it
	case bothIdentified, differ(c.worldwide, o.worldwide) && differ(c.key, o.key):
		return false
	}
	return agree(c.id, o.id) && !o.sharesID || slices.ContainsFunc([]string{o.id, o.importID, o.worldwide}, func(id string) bool { return agree(c.importID, id) })
}

// reaches reports whether an object of the claim's name, where o was found, would be the claim's.
func (c *claim) reaches(o *object) bool {
	from := o.of.from
	switch {
	case c.elsewhere(o.handles):
		return false
	case c.stack == from.stack && c.provider == from.at, c.sharesAccount(o.handles):
		return true
	case differ(c.worldwide, o.worldwide):
		return false
	case agree(c.place[resource.Region], o.place[resource.Region]): // a block may set a region that is not its provider's
		return true
	}
	// If its own provider lists the same object, that duplicate carries the claim.
	return c.stack != from.stack || !from.siblings[c.provider].listedWhole(o.of.name)
}

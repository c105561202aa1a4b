package discover

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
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

	handles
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
func earlyImport(c *config.Config, m *tree.Module, block *tree.Import) cty.Value {
	expr := block.ID
	if expr == nil {
		expr = block.Identity
	}
	if expr == nil || block.ForEach != nil || m != c.Tree.Root && len(expr.Refs) > 0 {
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
	c.importID = cmp.Or(known.Of(c.resource.Type).ImportID(cty.ObjectVal(values)), c.importID)
}

// setsAny reports whether the object's block has one of the arguments or nested blocks. State cannot
// tell, since providers fill them in whoever manages the parts, so it decides only where the block is gone.
func (c *claim) setsAny(names []string, schema *providers.Schema) bool {
	if c.block == nil {
		if c.record == nil || schema == nil {
			return false
		}
		value, err := c.record.Value(schema)
		return err == nil && slices.ContainsFunc(names, func(name string) bool {
			member, ok := conform.Member(value, name)
			return ok && !conform.IsZero(marks.Strip(member))
		})
	}
	wanted := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "dynamic", LabelNames: []string{"name"}}}}
	for _, name := range names {
		wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: name})
		wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: name})
	}
	content, _, _ := c.block.Body.Syntax.PartialContent(wanted) // a plan reports a block that is malformed
	return len(content.Attributes) > 0 || slices.ContainsFunc(content.Blocks, func(b *hcl.Block) bool {
		return b.Type != "dynamic" || slices.Contains(names, b.Labels[0])
	})
}

// handle is one way to look a claim up. A worldwide one has no type, since several types may manage the same kind of object.
type handle struct{ typeName, kind, text string }

// claimIndex finds the claims on an object in constant time.
type claimIndex map[handle][]*claim

func (index claimIndex) add(c *claim) {
	for _, h := range lookups(c.resource.Type, c.handles, c.importID) {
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

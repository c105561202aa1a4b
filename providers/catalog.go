package providers

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// Catalog is all that a provider offers. It is immutable.
type Catalog struct {
	// Config is never nil; Meta is nil unless the provider accepts provider_meta.
	Config, Meta *Schema
	// Types holds a loader for each resource type, so that a large provider's
	// unused schemas are never decoded. A loader always returns the same pointer.
	Types     map[TypeName]func() (*Schema, error)
	Functions map[string]*Function
	// PlansDestroy means that deletes must be planned by the provider.
	PlansDestroy bool
	// MovesState means that the provider implements Move.
	MovesState bool
}

func (c *Catalog) schema(provider addr.Provider, name TypeName, subject *hcl.Range) (*Schema, hcl.Diagnostics) {
	load, ok := c.Types[name]
	if !ok {
		noun := [...]string{addr.Managed: "resource type", addr.Data: "data source", addr.Ephemeral: "ephemeral resource", tree.List: "list"}[name.Mode]
		return nil, diag.Error(subject, "Invalid "+noun, "The provider %s has no %s %q.%s", provider.Short(), noun, name.Name, c.suggest(name))
	}
	schema, err := load()
	if err != nil {
		return nil, diag.Error(subject, "Unreadable schema", "Provider %s, type %s: %s.", provider.Short(), name.Name, err)
	}
	return schema, nil
}

func (c *Catalog) suggest(name TypeName) string {
	for mode, keyword := range [...]string{addr.Managed: "resource", addr.Data: "data", addr.Ephemeral: "ephemeral"} {
		if c.Types[TypeName{addr.Mode(mode), name.Name}] != nil {
			return " That name belongs in a \"" + keyword + "\" block."
		}
	}
	return diag.Suggest(name.Name, func(yield func(string) bool) {
		for other := range c.Types {
			if other.Mode == name.Mode && !yield(other.Name) {
				return
			}
		}
	})
}

// TypeName names a resource type within a provider.
type TypeName struct {
	Mode addr.Mode
	Name string
}

// Function is the signature of a provider-defined function.
type Function struct {
	Parameters []Parameter `json:"parameters,omitempty"`
	Variadic   *Parameter  `json:"variadic,omitempty"`
	Return     cty.Type    `json:"return"`
	Summary    string      `json:"summary,omitempty"`
	Docs
}

// Parameter is one parameter of a Function.
type Parameter struct {
	Name         string   `json:"name"`
	Type         cty.Type `json:"type"`
	AllowNull    bool     `json:"allow_null,omitempty"`
	AllowUnknown bool     `json:"allow_unknown,omitempty"`
	Docs
}

// Schemas holds the schemas that one configuration or state uses.
type Schemas map[SchemaKey]*Schema

// SchemaKey names a resource type or, with a zero TypeName, a provider's own configuration.
type SchemaKey struct {
	Provider addr.Provider
	TypeName
}

// Resource finds the schema of a resource that belongs to provider.
func (s Schemas) Resource(provider addr.Provider, r addr.Resource) *Schema {
	return s[SchemaKey{provider, TypeName{r.Mode, r.Type}}]
}

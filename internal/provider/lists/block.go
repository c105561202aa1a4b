package lists

import (
	"context"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/providers"
)

// BlockSchema is the schema of a query file's list block. An error points at subject.
func BlockSchema(ctx context.Context, pool *providers.Pool, at addr.Provider, typeName string, subject *hcl.Range) (*providers.Schema, hcl.Diagnostics) {
	provider, catalog, diags := pool.Any(at)
	if diags.HasErrors() {
		return nil, diags
	}
	var types map[string]*providers.Block
	if lister, ok := native.As[Lister](provider); ok {
		if types, diags = lister.ListTypes(ctx); diags.HasErrors() {
			return nil, diags
		}
	}
	switch {
	case types[typeName] != nil:
	case catalog.Types[providers.TypeName{Mode: addr.Managed, Name: typeName}] != nil:
		return nil, diag.Error(subject, "Resource type cannot be listed", "The provider %s has %s, but cannot list it. A newer version may.", at.Short(), typeName)
	default:
		return nil, diag.Error(subject, "Invalid resource type", "The provider %s has no resource type %q.%s", at.Short(), typeName, diag.Suggest(typeName, maps.Keys(types)))
	}
	return &providers.Schema{Block: &providers.Block{
		Attributes: map[string]*providers.Attribute{
			"limit":            {Type: cty.Number, Optional: true},
			"include_resource": {Type: cty.Bool, Optional: true},
			"data":             {Type: cty.DynamicPseudoType, Computed: true},
		},
		Blocks: map[string]*providers.Nested{"config": {Nesting: providers.NestSingle, Block: types[typeName]}},
	}}, diags
}

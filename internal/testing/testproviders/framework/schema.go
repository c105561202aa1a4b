package main

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/plinth-iac/plinth/internal/testing/testproviders/cloud"
)

var (
	thingSchema  = newThingSchema()
	nestedSchema = newNestedSchema()
	ticketSchema = newTicketSchema()
	forceNew     = []planmodifier.String{stringplanmodifier.RequiresReplace()}
)

func withCommon(attributes map[string]schema.Attribute) map[string]schema.Attribute {
	attributes["id"] = schema.StringAttribute{Computed: true, PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()}}
	attributes["name"] = schema.StringAttribute{Required: true, PlanModifiers: forceNew}
	attributes["revision"] = schema.Int64Attribute{Computed: true}
	for _, name := range cloud.TextFaults {
		attributes[name] = schema.StringAttribute{Optional: true}
	}
	for _, name := range cloud.FlagFaults {
		attributes[name] = schema.BoolAttribute{Optional: true}
	}
	return attributes
}

func newThingSchema() schema.Schema {
	optional := schema.StringAttribute{Optional: true}
	return schema.Schema{
		Version: 1,
		Attributes: withCommon(map[string]schema.Attribute{
			"zone":            schema.StringAttribute{Optional: true, PlanModifiers: forceNew},
			"value":           optional,
			"tags":            schema.MapAttribute{Optional: true, ElementType: types.StringType},
			"secret":          schema.StringAttribute{Optional: true, Sensitive: true},
			"data":            schema.DynamicAttribute{Optional: true},
			"password_wo":     schema.StringAttribute{Optional: true, WriteOnly: true},
			"password_length": schema.Int64Attribute{Computed: true},
			"region":          schema.StringAttribute{Computed: true},
			"module":          schema.StringAttribute{Computed: true},
		}),
		Blocks: map[string]schema.Block{
			"timeouts": schema.SingleNestedBlock{Attributes: map[string]schema.Attribute{
				cloud.Create: optional, cloud.Update: optional, cloud.Delete: optional,
			}},
		},
	}
}

func member(key schema.StringAttribute, port schema.Int64Attribute) map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"key":    key,
		"port":   port,
		"secret": schema.StringAttribute{Optional: true, Sensitive: true},
		"uid":    schema.StringAttribute{Computed: true},
	}
}

func newNestedSchema() schema.Schema {
	required := schema.StringAttribute{Required: true}
	defaulted := schema.Int64Attribute{Optional: true, Computed: true, Default: int64default.StaticInt64(80)}
	ordinary := member(required, defaulted)
	// The framework cannot match a set's elements with configuration once defaults have changed them.
	inSet := member(required, schema.Int64Attribute{Optional: true})
	// These blocks may be absent, and yet their members are validated.
	omissible := member(schema.StringAttribute{Optional: true}, defaulted)
	return schema.Schema{
		Attributes: withCommon(map[string]schema.Attribute{
			"single":      schema.SingleNestedAttribute{Optional: true, Attributes: ordinary},
			"list":        schema.ListNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: ordinary}},
			"set":         schema.SetNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: inSet}},
			"map":         schema.MapNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: ordinary}},
			"group_block": schema.SingleNestedAttribute{Optional: true, Attributes: omissible},
			"map_block":   schema.MapNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: ordinary}},
		}),
		Blocks: map[string]schema.Block{
			"single_block": schema.SingleNestedBlock{Attributes: omissible},
			"list_block":   schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: ordinary}},
			"set_block":    schema.SetNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: inSet}},
		},
	}
}

// withRareBlocks presents two nested attributes as the kinds of block that no SDK
// can declare. Their values are the same on the wire.
type withRareBlocks struct {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
}

func (s withRareBlocks) GetProviderSchema(ctx context.Context, req *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	resp, err := s.ProviderServer.GetProviderSchema(ctx, req)
	if err != nil || resp.ResourceSchemas["fw_nested"] == nil {
		return resp, err
	}
	rare := map[string]tfprotov6.SchemaNestedBlockNestingMode{
		"group_block": tfprotov6.SchemaNestedBlockNestingModeGroup,
		"map_block":   tfprotov6.SchemaNestedBlockNestingModeMap,
	}
	block := resp.ResourceSchemas["fw_nested"].Block
	block.Attributes = slices.DeleteFunc(block.Attributes, func(a *tfprotov6.SchemaAttribute) bool {
		nesting, ok := rare[a.Name]
		if ok {
			block.BlockTypes = append(block.BlockTypes, &tfprotov6.SchemaNestedBlock{
				TypeName: a.Name, Nesting: nesting, Block: &tfprotov6.SchemaBlock{Attributes: a.NestedType.Attributes},
			})
		}
		return ok
	})
	return resp, nil
}

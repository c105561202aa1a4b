// Command framework is the terraform-plugin-framework test provider, described in package testproviders.
package main

import (
	"context"
	"log"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/metaschema"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/plinth-iac/plinth/internal/testing/testproviders/cloud"
)

func main() {
	var options []tf6server.ServeOpt
	if cloud.Debugging() {
		options = append(options, tf6server.WithManagedDebug())
	}
	err := tf6server.Serve("registry.opentofu.org/plinth/fw", func() tfprotov6.ProviderServer {
		server := providerserver.NewProtocol6(&fw{})()
		return withRareBlocks{server, server.(tfprotov6.ListResourceServer)}
	}, options...)
	if err != nil {
		log.Fatal(err)
	}
}

// fw has no cloud until it is configured, so a call that comes too early crashes it.
type fw struct {
	cloud *cloud.Cloud
	// kinds lists the objects that there were when it was first called.
	kinds func() []string
}

func (*fw) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "fw"
}

func (*fw) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"dir":    schema.StringAttribute{Optional: true},
		"region": schema.StringAttribute{Optional: true},
		"token":  schema.StringAttribute{Optional: true, Sensitive: true},
	}
}

func (*fw) MetaSchema(_ context.Context, _ provider.MetaSchemaRequest, resp *provider.MetaSchemaResponse) {
	resp.Schema.Attributes = map[string]metaschema.Attribute{"module": metaschema.StringAttribute{Optional: true}}
}

func (p *fw) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	p.cloud = cloud.New(text(ctx, req.Config, "dir", &resp.Diagnostics), text(ctx, req.Config, "region", &resp.Diagnostics))
	p.kinds = sync.OnceValue(p.listKinds)
	if defersAlways && req.ClientCapabilities.DeferralAllowed {
		resp.Deferred = &provider.Deferred{Reason: provider.DeferredReasonProviderConfigUnknown}
	}
}

func (p *fw) Resources(context.Context) []func() resource.Resource {
	thingShape, nestedShape, ticketShape := newShape(thingSchema.Type()), newShape(nestedSchema.Type()), newShape(ticketSchema.Type())
	all := []func() resource.Resource{
		func() resource.Resource { return thing{managed{p, "fw_thing", thingSchema, thingShape}} },
		func() resource.Resource { return managed{p, "fw_old_thing", thingSchema, thingShape} },
		func() resource.Resource { return managed{p, "fw_nested", nestedSchema, nestedShape} },
		func() resource.Resource { return managed{p, ticketType, ticketSchema, ticketShape} },
		func() resource.Resource { return slow{p} },
	}
	for _, name := range listedTypes {
		l := newListed(p, name)
		all = append(all, func() resource.Resource { return l })
	}
	return all
}

func (p *fw) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return thingSource{p} }}
}

func (p *fw) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return lease{p} }}
}

func (*fw) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return join{} }}
}

// attributes is a configuration, plan, state or identity.
type attributes interface {
	GetAttribute(context.Context, path.Path, any) diag.Diagnostics
}

// text gives "" for a null or unknown attribute.
func text(ctx context.Context, from attributes, name string, diags *diag.Diagnostics) string {
	var value types.String
	diags.Append(from.GetAttribute(ctx, path.Root(name), &value)...)
	return value.ValueString()
}

func moduleOf(ctx context.Context, meta tfsdk.Config, diags *diag.Diagnostics) string {
	if meta.Raw.IsNull() {
		return ""
	}
	return text(ctx, meta, "module", diags)
}

func report(diags *diag.Diagnostics, err error) {
	if err != nil {
		diags.AddError(err.Error(), "")
	}
}

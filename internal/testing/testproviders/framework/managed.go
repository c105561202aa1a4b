package main

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/testing/testproviders/cloud"
)

// managed implements every managed type.
type managed struct {
	provider *fw
	name     string
	schema   schema.Schema
	shape    shape
}

// result is the part of any response that describes the object.
type result struct {
	state    *tfsdk.State
	identity *tfsdk.ResourceIdentity
	private  private
	diags    *diag.Diagnostics
}

// cloud gives a type that can be listed a folder of its own, since an object's file does not tell its type.
func (m managed) cloud() *cloud.Cloud {
	c := m.provider.cloud
	if slices.Contains(listedTypes, m.name) {
		return cloud.New(filepath.Join(c.Dir, m.name), c.Region)
	}
	return c
}

func (m managed) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = m.name
}

func (m managed) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = m.schema
}

func (managed) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Version = 1
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{"name": identityschema.StringAttribute{RequiredForImport: true}}
}

func (managed) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	if name := text(ctx, req.Config, "name", &resp.Diagnostics); name != "" && !cloud.NamePattern.MatchString(name) {
		resp.Diagnostics.AddAttributeError(path.Root("name"), "Invalid name", cloud.NameRule)
	}
}

func (m managed) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	resp.Deferred = m.deferral(req.Plan.Raw, req.ClientCapabilities.DeferralAllowed, &resp.Diagnostics)
	if req.State.Raw.IsNull() {
		m.planSlot(ctx, req, resp)
		return
	}
	expectRevision(ctx, req.Private, m.shape.object(req.State.Raw), &resp.Diagnostics)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, plannedKey, []byte("true"))...)
}

func (m managed) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	m.save(ctx, nil, req.Plan, req.Config, req.ProviderMeta, result{&resp.State, resp.Identity, resp.Private, &resp.Diagnostics})
}

func (m managed) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior := m.shape.object(req.State.Raw)
	expectRevision(ctx, req.Private, prior, &resp.Diagnostics)
	expectPrivate(ctx, req.Private, plannedKey, "true", &resp.Diagnostics)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, plannedKey, nil)...)
	m.save(ctx, prior, req.Plan, req.Config, req.ProviderMeta, result{&resp.State, resp.Identity, resp.Private, &resp.Diagnostics})
}

// save creates an object if prior is nil, and otherwise updates it.
func (m managed) save(ctx context.Context, prior object, plan tfsdk.Plan, config, meta tfsdk.Config, out result) {
	operation, s := cloud.Update, m.shape
	if prior == nil {
		operation = cloud.Create
	}
	o := s.object(plan.Raw).withUIDs()
	o.set("id", cty.StringVal(m.newID(o)))
	o.set("revision", cty.NumberIntVal(prior.revision()+1))
	o.set("password_length", cty.NumberIntVal(int64(len(s.object(config.Raw).text("password_wo")))))
	o.set("region", cty.StringVal(m.cloud().Region))
	o.set("module", cty.StringVal(moduleOf(ctx, meta, out.diags)))
	m.run(ctx, operation, o, out.diags, func(call cloud.Call) error {
		if call.Inconsistent() {
			o.set("value", cty.StringVal(o.text("value")+"!"))
		}
		if err := m.cloud().Save(call, s.file(o)); err != nil {
			return err
		}
		m.answer(ctx, o, out)
		return nil
	})
}

func (m managed) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	resp.Deferred = m.deferral(req.State.Raw, req.ClientCapabilities.DeferralAllowed, &resp.Diagnostics)
	prior := m.shape.object(req.State.Raw)
	expectRevision(ctx, req.Private, prior, &resp.Diagnostics)
	m.run(ctx, cloud.Read, prior, &resp.Diagnostics, func(call cloud.Call) error {
		data, err := m.cloud().Load(call.Name)
		if err != nil {
			return err
		}
		if data == nil {
			resp.State.RemoveResource(ctx)
			return nil
		}
		o, err := m.shape.parse(data)
		if err != nil {
			return err
		}
		for name := range o {
			if cloud.Local(name) {
				o[name] = prior[name]
			}
		}
		if o["id"] = cty.StringVal(call.Name); m.name != ticketType {
			o["name"] = prior["name"]
		}
		m.answer(ctx, o, result{&resp.State, resp.Identity, resp.Private, &resp.Diagnostics})
		return nil
	})
}

func (m managed) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	prior := m.shape.object(req.State.Raw)
	// OpenTofu sends no private data when it replaces a tainted object.
	if revision, _ := req.Private.GetKey(ctx, revisionKey); revision != nil {
		expectRevision(ctx, req.Private, prior, &resp.Diagnostics)
	}
	m.run(ctx, cloud.Delete, prior, &resp.Diagnostics, m.cloud().Remove)
}

func (m managed) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	name := req.ID
	if name == "" && req.Identity != nil {
		name = text(ctx, req.Identity, "name", &resp.Diagnostics)
	}
	stub := must(m.shape.parse([]byte("{}")))
	stub["id"], stub["name"] = cty.StringVal(name), cty.StringVal(name)
	m.answer(ctx, stub, result{&resp.State, resp.Identity, resp.Private, &resp.Diagnostics})
}

func (m managed) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	upgrade := func(_ context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
		o, err := m.shape.parse(req.RawState.JSON)
		if report(&resp.Diagnostics, err); err == nil {
			resp.State.Raw = m.shape.raw(o)
		}
	}
	return map[int64]resource.StateUpgrader{0: {StateUpgrader: upgrade}}
}

func (managed) UpgradeIdentity(context.Context) map[int64]resource.IdentityUpgrader {
	upgrade := func(_ context.Context, req resource.UpgradeIdentityRequest, resp *resource.UpgradeIdentityResponse) {
		var old struct{ ID string }
		report(&resp.Diagnostics, json.Unmarshal(req.RawIdentity.JSON, &old))
		resp.Identity.Raw = newShape(resp.Identity.Schema.Type()).raw(object{"name": cty.StringVal(old.ID)})
	}
	return map[int64]resource.IdentityUpgrader{0: {IdentityUpgrader: upgrade}}
}

// run does work under the timeout and faults that the object asks for.
func (m managed) run(ctx context.Context, operation string, o object, diags *diag.Diagnostics, work func(cloud.Call) error) {
	call := cloud.Call{Operation: operation, Type: m.name, Name: m.key(o), Text: map[string]string{}, Flags: map[string]bool{}}
	for _, name := range cloud.TextFaults {
		call.Text[name] = o.text(name)
	}
	for _, name := range cloud.FlagFaults {
		call.Flags[name] = o[name].RawEquals(cty.True)
	}
	if timeouts, ok := o["timeouts"]; ok && !timeouts.IsNull() {
		if given := object(timeouts.AsValueMap()).text(operation); given != "" {
			limit, err := time.ParseDuration(given)
			report(diags, err)
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, limit)
			defer cancel()
		}
	}
	if diags.HasError() {
		return
	}
	report(diags, m.cloud().Run(ctx, call, func() error { return work(call) }))
	if warning := call.Warning(); warning != "" {
		diags.AddWarning(warning, "")
	}
}

func (m managed) answer(ctx context.Context, o object, out result) {
	out.state.Raw = m.shape.raw(o)
	out.diags.Append(out.identity.SetAttribute(ctx, path.Root("name"), m.key(o))...)
	out.diags.Append(out.private.SetKey(ctx, revisionKey, []byte(revisionText(o)))...)
}

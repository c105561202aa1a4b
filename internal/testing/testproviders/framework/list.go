package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/testing/testproviders/cloud"
)

const (
	childType       = "fw_subnet"
	parentAttribute = "network_id"
)

var listedTypes = []string{"fw_network", childType, "fw_volume"}

// listed is a managed type that can be listed.
type listed struct{ managed }

func newListed(p *fw, name string) listed {
	attributes := withCommon(map[string]schema.Attribute{
		"value":  schema.StringAttribute{Optional: true},
		"tags":   schema.MapAttribute{Optional: true, ElementType: types.StringType},
		"secret": schema.StringAttribute{Optional: true, Sensitive: true},
	})
	if name == childType {
		attributes[parentAttribute] = schema.StringAttribute{Required: true, PlanModifiers: forceNew}
	}
	s := schema.Schema{Attributes: attributes}
	return listed{managed{p, name, s, newShape(s.Type())}}
}

func (p *fw) ListResources(context.Context) []func() list.ListResource {
	var all []func() list.ListResource
	for _, name := range listedTypes {
		l := newListed(p, name)
		all = append(all, func() list.ListResource { return l })
	}
	return all
}

func (l listed) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema.Attributes = map[string]listschema.Attribute{"prefix": listschema.StringAttribute{Optional: true}}
	if l.name == childType {
		resp.Schema.Attributes[parentAttribute] = listschema.StringAttribute{Required: true}
	}
}

func (listed) ValidateListResourceConfig(ctx context.Context, req list.ValidateConfigRequest, resp *list.ValidateConfigResponse) {
	if prefix := text(ctx, req.Config, "prefix", &resp.Diagnostics); prefix != "" && !cloud.NamePattern.MatchString(prefix) {
		resp.Diagnostics.AddAttributeError(path.Root("prefix"), "Invalid prefix", cloud.NameRule)
	}
}

func (l listed) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	stream.Results = func(push func(list.ListResult) bool) {
		if err := l.list(ctx, req, push); err != nil {
			push(list.ListResult{Diagnostics: diag.Diagnostics{diag.NewErrorDiagnostic("Cannot list "+l.name, err.Error())}})
		}
	}
}

// list ignores the limit, as some real providers do.
func (l listed) list(ctx context.Context, req list.ListRequest, push func(list.ListResult) bool) error {
	dir := l.cloud().Dir
	if why, err := os.ReadFile(filepath.Join(dir, "denied")); err == nil {
		return errors.New(strings.TrimSpace(string(why)))
	}
	config := newShape(req.Config.Schema.Type()).object(req.Config.Raw)
	files, err := filepath.Glob(filepath.Join(dir, config.text("prefix")+"*.json"))
	if err != nil {
		return err
	}
	for _, file := range files {
		stem := strings.TrimSuffix(file, ".json")
		o, err := l.load(filepath.Base(stem))
		if err != nil {
			return err
		}
		if o.text(parentAttribute) != config.text(parentAttribute) {
			continue
		}
		if err := strike(ctx, stem); err != nil {
			return err
		}
		if !push(l.result(ctx, req, o)) || exists(stem+".twice") && !push(l.result(ctx, req, o)) {
			break
		}
	}
	return nil
}

func (l listed) load(name string) (object, error) {
	data, err := l.cloud().Load(name)
	if err != nil {
		return nil, err
	}
	o, err := l.shape.parse(data)
	o.set("id", cty.StringVal(name))
	o.set("name", cty.StringVal(name))
	return o, err
}

func (l listed) result(ctx context.Context, req list.ListRequest, o object) list.ListResult {
	result := req.NewListResult(ctx)
	result.DisplayName = o.text("name")
	result.Diagnostics.Append(result.Identity.SetAttribute(ctx, path.Root("name"), o.text("name"))...)
	if req.IncludeResource {
		result.Resource.Raw = l.shape.raw(o)
	}
	return result
}

// strike carries out the fault that a file beside an object asks of a listing.
func strike(ctx context.Context, stem string) error {
	switch {
	case exists(stem + ".fails"):
		return errors.New("injected failure at " + filepath.Base(stem))
	case exists(stem + ".vanishes"):
		return os.Remove(stem + ".json")
	case exists(stem + ".crashes"):
		panic("injected crash at " + filepath.Base(stem))
	case exists(stem + ".hangs"):
		if err := os.WriteFile(stem+".started", nil, 0o644); err != nil {
			return err
		}
		<-ctx.Done()
		return ctx.Err()
	}
	return nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

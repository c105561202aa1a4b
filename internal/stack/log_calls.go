package stack

import (
	"context"
	"log/slog"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/providers"
)

// callsOf logs the calls to the providers that factory makes.
func (l Logs) callsOf(factory providers.Factory) providers.Factory {
	if l.core == nil {
		return factory
	}
	return func(at addr.Provider) (providers.Provider, error) {
		provider, err := factory(at)
		if err != nil {
			return nil, err
		}
		logged := loggedProvider{provider, l.core.With("provider", at.Short())}
		if lister, ok := native.As[lists.Lister](provider); ok {
			return loggedLister{logged, lister}, nil
		}
		return logged, nil
	}
}

// loggedProvider logs names and durations. It leaves out values, and messages that may quote them.
type loggedProvider struct {
	providers.Provider
	log *slog.Logger
}

// Unwrap lets native.As find the optional abilities.
func (p loggedProvider) Unwrap() native.Closer { return p.Provider }

func (p loggedProvider) begin(ctx context.Context, call, typeName string) (ended func(*hcl.Diagnostics)) {
	log, start := p.log.With("call", call), time.Now()
	if typeName != "" {
		log = log.With("type", typeName)
	}
	log.Log(ctx, levelTrace, "provider call started")
	return func(diags *hcl.Diagnostics) {
		if diags.HasErrors() {
			log.ErrorContext(ctx, "provider call failed", "duration", time.Since(start))
		} else {
			log.DebugContext(ctx, "provider call ended", "duration", time.Since(start))
		}
	}
}

func (p loggedProvider) Catalog(ctx context.Context) (_ *providers.Catalog, diags hcl.Diagnostics) {
	defer p.begin(ctx, "Catalog", "")(&diags)
	return p.Provider.Catalog(ctx)
}

func (p loggedProvider) ValidateConfig(ctx context.Context, config cty.Value) (diags hcl.Diagnostics) {
	defer p.begin(ctx, "ValidateConfig", "")(&diags)
	return p.Provider.ValidateConfig(ctx, config)
}

func (p loggedProvider) Configure(ctx context.Context, config cty.Value) (diags hcl.Diagnostics) {
	defer p.begin(ctx, "Configure", "")(&diags)
	return p.Provider.Configure(ctx, config)
}

func (p loggedProvider) Validate(ctx context.Context, mode addr.Mode, typeName string, config cty.Value) (diags hcl.Diagnostics) {
	defer p.begin(ctx, "Validate", typeName)(&diags)
	return p.Provider.Validate(ctx, mode, typeName, config)
}

func (p loggedProvider) Upgrade(ctx context.Context, typeName string, stored providers.Stored) (_ cty.Value, diags hcl.Diagnostics) {
	defer p.begin(ctx, "Upgrade", typeName)(&diags)
	return p.Provider.Upgrade(ctx, typeName, stored)
}

func (p loggedProvider) UpgradeIdentity(ctx context.Context, typeName string, stored providers.Stored) (_ cty.Value, diags hcl.Diagnostics) {
	defer p.begin(ctx, "UpgradeIdentity", typeName)(&diags)
	return p.Provider.UpgradeIdentity(ctx, typeName, stored)
}

func (p loggedProvider) Read(ctx context.Context, req providers.ReadRequest) (_ providers.Object, diags hcl.Diagnostics) {
	defer p.begin(ctx, "Read", req.Type)(&diags)
	return p.Provider.Read(ctx, req)
}

func (p loggedProvider) Plan(ctx context.Context, req providers.PlanRequest) (_ providers.PlanResponse, diags hcl.Diagnostics) {
	defer p.begin(ctx, "Plan", req.Type)(&diags)
	return p.Provider.Plan(ctx, req)
}

func (p loggedProvider) Apply(ctx context.Context, req providers.ApplyRequest) (_ providers.ApplyResponse, diags hcl.Diagnostics) {
	defer p.begin(ctx, "Apply", req.Type)(&diags)
	return p.Provider.Apply(ctx, req)
}

func (p loggedProvider) Import(ctx context.Context, req providers.ImportRequest) (_ []providers.Imported, diags hcl.Diagnostics) {
	defer p.begin(ctx, "Import", req.Type)(&diags)
	return p.Provider.Import(ctx, req)
}

func (p loggedProvider) Move(ctx context.Context, req providers.MoveRequest) (_ providers.Object, diags hcl.Diagnostics) {
	defer p.begin(ctx, "Move", req.Type)(&diags)
	return p.Provider.Move(ctx, req)
}

func (p loggedProvider) ReadData(ctx context.Context, req providers.DataRequest) (_ cty.Value, diags hcl.Diagnostics) {
	defer p.begin(ctx, "ReadData", req.Type)(&diags)
	return p.Provider.ReadData(ctx, req)
}

func (p loggedProvider) Open(ctx context.Context, typeName string, config cty.Value) (_ cty.Value, _ providers.Lease, diags hcl.Diagnostics) {
	defer p.begin(ctx, "Open", typeName)(&diags)
	return p.Provider.Open(ctx, typeName, config)
}

func (p loggedProvider) Renew(ctx context.Context, typeName string, lease providers.Lease) (_ providers.Lease, diags hcl.Diagnostics) {
	defer p.begin(ctx, "Renew", typeName)(&diags)
	return p.Provider.Renew(ctx, typeName, lease)
}

func (p loggedProvider) Release(ctx context.Context, typeName string, lease providers.Lease) (diags hcl.Diagnostics) {
	defer p.begin(ctx, "Release", typeName)(&diags)
	return p.Provider.Release(ctx, typeName, lease)
}

func (p loggedProvider) Call(ctx context.Context, name string, args []cty.Value) (cty.Value, error) {
	var diags hcl.Diagnostics
	defer p.begin(ctx, "Call", name)(&diags)
	result, err := p.Provider.Call(ctx, name, args)
	if err != nil {
		diags = hcl.Diagnostics{{Severity: hcl.DiagError}}
	}
	return result, err
}

// loggedLister is a loggedProvider that can list.
type loggedLister struct {
	loggedProvider
	lists.Lister
}

func (p loggedLister) ValidateList(ctx context.Context, req lists.Request) (diags hcl.Diagnostics) {
	defer p.begin(ctx, "ValidateList", req.Type)(&diags)
	return p.Lister.ValidateList(ctx, req)
}

func (p loggedLister) List(ctx context.Context, req lists.Request, found func(lists.Result) bool) (diags hcl.Diagnostics) {
	defer p.begin(ctx, "List", req.Type)(&diags)
	return p.Lister.List(ctx, req, found)
}

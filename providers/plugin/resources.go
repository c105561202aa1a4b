package plugin

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/plugin/internal/wire"
)

func (p *provider) Upgrade(ctx context.Context, typeName string, stored providers.Stored) (cty.Value, hcl.Diagnostics) {
	x := p.about(ctx, addr.Managed, typeName)
	r := send(ctx, x, wire.Upgrade, &wire.UpgradeRequest{TypeName: typeName, Version: stored.Version, RawState: encodeStored(stored)})
	value := x.decode(r.GetUpgradedState())
	return value, x.diags
}

func (p *provider) UpgradeIdentity(ctx context.Context, typeName string, stored providers.Stored) (cty.Value, hcl.Diagnostics) {
	x := p.about(ctx, addr.Managed, typeName)
	x.requireIdentity()
	r := send(ctx, x, wire.UpgradeIdentity, &wire.UpgradeRequest{TypeName: typeName, Version: stored.Version, RawState: encodeStored(stored)})
	identity := x.decodeIdentity(r.GetUpgradedIdentity())
	return identity, x.diags
}

func (p *provider) Read(ctx context.Context, req providers.ReadRequest) (providers.Object, hcl.Diagnostics) {
	x := p.about(ctx, addr.Managed, req.Type)
	r := sendDeferrable(ctx, x, wire.Read, &wire.ReadRequest{
		TypeName:           req.Type,
		CurrentState:       x.encode("prior state", req.Prior.Value),
		Private:            req.Prior.Private,
		CurrentIdentity:    x.encodeIdentity(req.Prior.Identity),
		ProviderMeta:       x.encodeMeta(req.Meta),
		ClientCapabilities: clientCapabilities,
	})
	object := x.object(r.GetNewState(), r.GetPrivate(), r.GetNewIdentity())
	return object, x.diags
}

func (p *provider) Plan(ctx context.Context, req providers.PlanRequest) (providers.PlanResponse, hcl.Diagnostics) {
	x := p.about(ctx, addr.Managed, req.Type)
	r := sendDeferrable(ctx, x, wire.Plan, &wire.PlanRequest{
		TypeName:           req.Type,
		PriorState:         x.encode("prior state", req.Prior.Value),
		PriorPrivate:       req.Prior.Private,
		PriorIdentity:      x.encodeIdentity(req.Prior.Identity),
		Config:             x.encode("configuration", req.Config),
		ProposedNewState:   x.encode("proposed state", req.Proposed),
		ProviderMeta:       x.encodeMeta(req.Meta),
		ClientCapabilities: clientCapabilities,
	})
	response := providers.PlanResponse{
		Planned: x.object(r.GetPlannedState(), r.GetPlannedPrivate(), r.GetPlannedIdentity()),
		Legacy:  r.GetLegacyTypeSystem(),
	}
	for _, path := range r.GetRequiresReplace() {
		response.RequiresReplace = append(response.RequiresReplace, decodePath(path))
	}
	return response, x.diags
}

func (p *provider) Apply(ctx context.Context, req providers.ApplyRequest) (providers.ApplyResponse, hcl.Diagnostics) {
	x := p.about(ctx, addr.Managed, req.Type)
	r := send(ctx, x, wire.Apply, &wire.ApplyRequest{
		TypeName:        req.Type,
		PriorState:      x.encode("prior state", req.Prior),
		Config:          x.encode("configuration", req.Config),
		PlannedState:    x.encode("planned state", req.Planned.Value),
		PlannedPrivate:  req.Planned.Private,
		PlannedIdentity: x.encodeIdentity(req.Planned.Identity),
		ProviderMeta:    x.encodeMeta(req.Meta),
	})
	object := x.object(r.GetNewState(), r.GetPrivate(), r.GetNewIdentity())
	return providers.ApplyResponse{New: object, Legacy: r.GetLegacyTypeSystem()}, x.diags
}

func (p *provider) Import(ctx context.Context, req providers.ImportRequest) ([]providers.Imported, hcl.Diagnostics) {
	x := p.about(ctx, addr.Managed, req.Type)
	request := &wire.ImportRequest{TypeName: req.Type, ClientCapabilities: clientCapabilities}
	if isAbsent(req.Identity) {
		request.Id = req.ID
	} else {
		x.requireIdentity()
		request.Identity = x.encodeIdentity(req.Identity)
	}
	var found []providers.Imported
	for _, stub := range send(ctx, x, wire.Import, request).GetImportedResources() {
		x.turnTo(addr.Managed, stub.GetTypeName())
		if x.schema != nil {
			found = append(found, providers.Imported{Type: stub.GetTypeName(), Object: x.object(stub.GetState(), stub.GetPrivate(), stub.GetIdentity())})
		}
	}
	return found, x.diags
}

func (p *provider) Move(ctx context.Context, req providers.MoveRequest) (providers.Object, hcl.Diagnostics) {
	x := p.about(ctx, addr.Managed, req.Type)
	if x.schema != nil && !x.catalog.MovesState {
		x.fail("Provider cannot change a resource's type", "Provider %s cannot convert %s into %s. Remove the object from state and import it instead.",
			x.name(), req.SourceType, req.Type)
	}
	request := &wire.MoveRequest{
		TargetTypeName:        req.Type,
		SourceProviderAddress: req.SourceProvider.String(),
		SourceTypeName:        req.SourceType,
		SourceSchemaVersion:   req.Source.Version,
		SourceState:           encodeStored(req.Source),
		SourcePrivate:         req.SourcePrivate,
	}
	if len(req.SourceIdentity.JSON) > 0 {
		request.SourceIdentity, request.SourceIdentitySchemaVersion = encodeStored(req.SourceIdentity), req.SourceIdentity.Version
	}
	r := send(ctx, x, wire.Move, request)
	object := x.object(r.GetTargetState(), r.GetTargetPrivate(), r.GetTargetIdentity())
	return object, x.diags
}

func (p *provider) ReadData(ctx context.Context, req providers.DataRequest) (cty.Value, hcl.Diagnostics) {
	x := p.about(ctx, addr.Data, req.Type)
	r := send(ctx, x, wire.ReadData, &wire.ReadDataRequest{
		TypeName:           req.Type,
		Config:             x.encode("configuration", req.Config),
		ProviderMeta:       x.encodeMeta(req.Meta),
		ClientCapabilities: clientCapabilities,
	})
	value := x.decode(r.GetState())
	return value, x.diags
}

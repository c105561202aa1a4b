package plugin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"google.golang.org/grpc"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/plugin/internal/wire"
)

var _ lists.Lister = (*provider)(nil)

// noLimit is asked for when all objects are wanted, as the protocol has no way to say so. It fits a plugin's int32.
const noLimit = math.MaxInt32

func (p *provider) ListTypes(ctx context.Context) (map[string]*providers.Block, hcl.Diagnostics) {
	catalog, diags := p.Catalog(ctx)
	if catalog == nil {
		return nil, diags
	}
	types, err := p.shared.Load().lists()
	if err != nil {
		return nil, diags.Extend(p.invalidSchema(err))
	}
	return types, diags
}

// aboutList starts an exchange about the listed resource type, and encodes the request's configuration.
func (p *provider) aboutList(ctx context.Context, req lists.Request) (*exchange, *wire.Value) {
	x := p.about(ctx, addr.Managed, req.Type)
	if x.diags.HasErrors() {
		return x, nil
	}
	types, diags := p.ListTypes(ctx)
	x.diags = x.diags.Extend(diags)
	if diags.HasErrors() {
		return x, nil
	}
	block := types[req.Type]
	if block == nil {
		x.fail("Resource type cannot be listed", "Provider %s cannot list %s.", x.name(), req.Type)
		return x, nil
	}
	x.requireIdentity()
	return x, x.encodeAs("list configuration", req.Config, block.ImpliedType())
}

func (p *provider) ValidateList(ctx context.Context, req lists.Request) hcl.Diagnostics {
	x, config := p.aboutList(ctx, req)
	send(ctx, x, wire.ValidateList, &wire.ValidateListRequest{
		TypeName:              req.Type,
		Config:                config,
		IncludeResourceObject: x.encodeAs("include_resource", cty.BoolVal(req.IncludeObjects), cty.Bool),
		Limit:                 x.encodeAs("limit", cty.NumberIntVal(cmp.Or(req.Limit, noLimit)), cty.Number),
	})
	return x.diags
}

func (p *provider) List(ctx context.Context, req lists.Request, found func(lists.Result) bool) hcl.Diagnostics {
	x, config := p.aboutList(ctx, req)
	if x.diags.HasErrors() {
		return x.diags
	}
	defer p.keepRunning()()
	proc, diags := p.ready(ctx, wire.List.Name)
	if proc == nil {
		return x.diags.Extend(diags)
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	request := &wire.ListRequest{TypeName: req.Type, Config: config, IncludeResourceObject: req.IncludeObjects, Limit: cmp.Or(req.Limit, noLimit)}
	stream, err := proc.Conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, wire.List.Path(proc.Protocol))
	if err == nil {
		err = x.follow(stream, request, found)
	}
	if err != nil {
		return x.diags.Extend(p.unanswered(proc.Process, wire.List.Name, err))
	}
	return x.diags
}

// follow reads past an event's errors, since they may be about one object only. It keeps to the limit, which not every plugin does.
func (x *exchange) follow(stream grpc.ClientStream, request *wire.ListRequest, found func(lists.Result) bool) error {
	// io.EOF means that the stream has ended already, and the first read tells why.
	if err := stream.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	said := map[[2]string]bool{}
	for given := int64(0); given < request.GetLimit(); {
		var event wire.ListEvent
		err := stream.RecvMsg(&event)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		result, diags := x.result(&event, request.GetIncludeResourceObject())
		for _, d := range diags {
			if words := [2]string{d.Summary, d.Detail}; !said[words] {
				said[words] = true
				x.diags = append(x.diags, d)
			}
		}
		if diags.HasErrors() || result.Identity.IsNull() {
			continue
		}
		given++
		if !found(result) {
			break
		}
	}
	return nil
}

// result has a null identity for an event that brings only diagnostics.
func (x *exchange) result(event *wire.ListEvent, includeObject bool) (lists.Result, hcl.Diagnostics) {
	one := *x
	one.diags = diagnostics(event.GetDiagnostic())
	if one.diags.HasErrors() {
		return lists.Result{}, one.diags
	}
	result := lists.Result{Name: event.GetDisplayName(), Identity: one.decodeIdentity(event.GetIdentity()), Object: one.decode(nil)}
	if includeObject {
		result.Object = one.decode(event.GetResourceObject())
	}
	switch {
	case result.Identity.IsNull() && len(one.diags) == 0:
		one.fail("Invalid answer from provider", "Provider %s listed an object of %s without an identity. Report this to its authors.", x.name(), x.subject)
	case !result.Identity.IsWhollyKnown():
		one.fail("Invalid answer from provider", "Provider %s listed an object of %s with an unknown identity. Report this to its authors.", x.name(), x.subject)
	}
	result.Object = cty.UnknownAsNull(result.Object)
	return result, one.diags
}

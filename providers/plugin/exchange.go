package plugin

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/plugin/internal/wire"
)

// clientCapabilities leaves out deferral, which only sendDeferrable allows.
var clientCapabilities = &wire.ClientCapabilities{WriteOnlyAttributesAllowed: true}

var modeNames = map[addr.Mode]string{addr.Managed: "resource type", addr.Data: "data source", addr.Ephemeral: "ephemeral resource type"}

// exchange is one request and its response. After an error nothing is sent and
// results are typed nulls, so a method is written straight through.
type exchange struct {
	provider *provider
	catalog  *providers.Catalog
	diags    hcl.Diagnostics
	// subject is what the values belong to, and schema is nil if that is unknown.
	subject string
	schema  *providers.Schema
}

// begin starts an exchange about the provider's own configuration.
func (p *provider) begin(ctx context.Context) *exchange {
	x := &exchange{provider: p, subject: "the provider"}
	x.catalog, x.diags = p.Catalog(ctx)
	if x.catalog != nil {
		x.schema = x.catalog.Config
	}
	return x
}

// about starts an exchange about a resource type.
func (p *provider) about(ctx context.Context, mode addr.Mode, typeName string) *exchange {
	x := p.begin(ctx)
	x.turnTo(mode, typeName)
	return x
}

func (x *exchange) turnTo(mode addr.Mode, typeName string) {
	x.subject, x.schema = typeName, nil
	if x.catalog == nil {
		return
	}
	load, ok := x.catalog.Types[providers.TypeName{Mode: mode, Name: typeName}]
	if !ok {
		x.fail("Unknown "+modeNames[mode], "Provider %s has no %s %q.", x.name(), modeNames[mode], typeName)
		return
	}
	schema, err := load()
	if err != nil {
		x.diags = x.diags.Extend(x.provider.invalidSchema(err))
	}
	x.schema = schema
}

func (x *exchange) name() string { return x.provider.opts.Provider.Short() }

func (x *exchange) fail(summary, text string, args ...any) {
	x.diags = x.diags.Extend(problem(providers.Detail{}, summary, text, args...))
}

// send makes the call. It returns nil, whose getters give zero values, if there is no response.
func send[Request, Response proto.Message](ctx context.Context, x *exchange, method wire.Method[Request, Response], request Request) Response {
	response := invoke(ctx, x, method, request)
	if r, ok := proto.Message(response).(interface{ GetDeferred() *wire.Empty }); ok && r.GetDeferred() != nil {
		x.fail("Provider deferred its work", "Provider %s put off %s for %s, although it was not allowed to. "+
			"If its configuration depends on objects that do not exist yet, apply those first.", x.name(), method.Name, x.subject)
	}
	return response
}

func invoke[Request, Response proto.Message](ctx context.Context, x *exchange, method wire.Method[Request, Response], request Request) Response {
	var none Response
	if x.diags.HasErrors() {
		return none
	}
	defer x.provider.keepRunning()()
	proc, diags := x.provider.ready(ctx, method.Name)
	if proc == nil {
		x.diags = x.diags.Extend(diags)
		return none
	}
	response := none.ProtoReflect().New().Interface()
	if err := proc.Conn.Invoke(ctx, method.Path(proc.Protocol), request, response); err != nil {
		x.diags = x.diags.Extend(x.provider.unanswered(proc.Process, method.Name, err))
		return none
	}
	if r, ok := response.(interface{ GetDiagnostics() []*wire.Diagnostic }); ok {
		x.diags = x.diags.Extend(diagnostics(r.GetDiagnostics()))
	}
	return response.(Response)
}

func (x *exchange) valueType() cty.Type {
	if x.schema == nil {
		return cty.DynamicPseudoType
	}
	return x.schema.Block.ImpliedType()
}

func (x *exchange) hasIdentity() bool { return x.schema != nil && x.schema.Identity != nil }

func (x *exchange) requireIdentity() {
	if x.schema != nil && !x.hasIdentity() {
		x.fail("Resource type has no identity", "Provider %s defines no identity for %s.", x.name(), x.subject)
	}
}

func (x *exchange) encodeAs(what string, v cty.Value, ty cty.Type) *wire.Value {
	if x.diags.HasErrors() {
		return nil
	}
	encoded, err := encodeValue(v, ty)
	if err != nil {
		x.fail("Invalid value for provider", "The %s of %s cannot be sent to provider %s: %s.", what, x.subject, x.name(), err)
	}
	return encoded
}

func (x *exchange) encode(what string, v cty.Value) *wire.Value {
	return x.encodeAs(what, v, x.valueType())
}

// encodeIdentity drops an identity that this version of the provider does not know.
func (x *exchange) encodeIdentity(v cty.Value) *wire.Identity {
	if isAbsent(v) || !x.hasIdentity() {
		return nil
	}
	return &wire.Identity{IdentityData: x.encodeAs("identity", v, x.schema.Identity.Block.ImpliedType())}
}

// encodeMeta sends even a null, which providers that have the schema rely on.
func (x *exchange) encodeMeta(v cty.Value) *wire.Value {
	switch {
	case x.catalog == nil:
	case x.catalog.Meta != nil:
		return x.encodeAs("provider_meta", v, x.catalog.Meta.Block.ImpliedType())
	case !isAbsent(v):
		x.fail("Unsupported provider_meta", "Provider %s accepts no provider_meta block. Remove it.", x.name())
	}
	return nil
}

func (x *exchange) decodeAs(what string, encoded *wire.Value, ty cty.Type) cty.Value {
	v, err := decodeValue(encoded, ty)
	if err != nil {
		// An answer that cannot be read leaves the outcome as unknown as no answer does.
		x.diags = x.diags.Extend(problem(providers.Detail{Unanswered: true}, "Invalid answer from provider",
			"Provider %s returned an invalid %s for %s: %s. Report this to its authors.%s", x.name(), what, x.subject, err, x.provider.lastOutput()))
		return cty.NullVal(ty.WithoutOptionalAttributesDeep())
	}
	return v
}

func (x *exchange) decode(encoded *wire.Value) cty.Value {
	return x.decodeAs("object", encoded, x.valueType())
}

func (x *exchange) decodeIdentity(identity *wire.Identity) cty.Value {
	if x.hasIdentity() {
		return x.decodeAs("identity", identity.GetIdentityData(), x.schema.Identity.Block.ImpliedType())
	}
	if identity.GetIdentityData() != nil {
		x.fail("Invalid answer from provider", "Provider %s returned an identity for %s, but defines none. Report this to its authors.", x.name(), x.subject)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

func (x *exchange) object(value *wire.Value, private []byte, identity *wire.Identity) providers.Object {
	return providers.Object{Value: x.decode(value), Private: private, Identity: x.decodeIdentity(identity)}
}

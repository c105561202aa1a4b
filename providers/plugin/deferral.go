package plugin

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/providers/plugin/internal/wire"
)

// A provider that is allowed to defer may put off what it would otherwise plan well, as helm does.
// So it is allowed only when a plan or a refresh has failed, and is tried once more.
// A data source is never read again, since it may run a program or post a request.

type deferrableRequest interface {
	proto.Message
	GetClientCapabilities() *wire.ClientCapabilities
}

type deferrableResponse interface {
	proto.Message
	GetDeferred() *wire.Empty
	GetDiagnostics() []*wire.Diagnostic
}

// sendDeferrable is send that marks the provider's errors as deferrable, if it would defer in their place.
// Nothing else of the second answer is used: a deferred one may only echo the request.
func sendDeferrable[Request deferrableRequest, Response deferrableResponse](ctx context.Context, x *exchange, method wire.Method[Request, Response], request Request) Response {
	response := send(ctx, x, method, request)
	if !x.diags.HasErrors() || !native.MayDefer(ctx) || !diagnostics(response.GetDiagnostics()).HasErrors() {
		return response
	}
	request = proto.CloneOf(request)
	request.GetClientCapabilities().DeferralAllowed = true
	second := invoke(ctx, &exchange{provider: x.provider}, method, request)
	if second.GetDeferred() != nil && !diagnostics(second.GetDiagnostics()).HasErrors() {
		native.MarkDeferrable(x.diags)
	}
	return response
}

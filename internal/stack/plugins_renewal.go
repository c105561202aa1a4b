package stack

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/providers"
)

// callsPerProcess keeps a plugin to a few hundred MiB. terraform-plugin-framework holds on to every request until its process ends.
const callsPerProcess = 2000

// renewedProvider ends its plugin's process now and again, between calls. The next call starts another.
// It is for generating configuration, which makes several calls for each object, and changes nothing.
type renewedProvider struct {
	providers.Provider
	// inFlight is read-locked by each call, and locked while the process ends.
	inFlight sync.RWMutex
	calls    atomic.Int64
}

// Unwrap lets native.As find the optional abilities.
func (p *renewedProvider) Unwrap() native.Closer { return p.Provider }

func (p *renewedProvider) begin() (end func()) {
	if p.calls.Add(1)%callsPerProcess == 0 {
		if plugin, can := native.As[native.Suspender](p.Provider); can {
			p.inFlight.Lock()
			plugin.Suspend()()
			p.inFlight.Unlock()
		}
	}
	p.inFlight.RLock()
	return p.inFlight.RUnlock
}

func (p *renewedProvider) Validate(ctx context.Context, mode addr.Mode, typeName string, config cty.Value) hcl.Diagnostics {
	defer p.begin()()
	return p.Provider.Validate(ctx, mode, typeName, config)
}

func (p *renewedProvider) Import(ctx context.Context, req providers.ImportRequest) ([]providers.Imported, hcl.Diagnostics) {
	defer p.begin()()
	return p.Provider.Import(ctx, req)
}

func (p *renewedProvider) Read(ctx context.Context, req providers.ReadRequest) (providers.Object, hcl.Diagnostics) {
	defer p.begin()()
	return p.Provider.Read(ctx, req)
}

func (p *renewedProvider) Plan(ctx context.Context, req providers.PlanRequest) (providers.PlanResponse, hcl.Diagnostics) {
	defer p.begin()()
	return p.Provider.Plan(ctx, req)
}

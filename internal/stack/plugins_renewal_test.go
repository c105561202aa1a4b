package stack

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/providers"
)

// suspendable counts the suspensions that a plugin would obey, which are those with no call open.
type suspendable struct {
	providers.Provider
	open, obeyed atomic.Int64
}

func (p *suspendable) Read(context.Context, providers.ReadRequest) (providers.Object, hcl.Diagnostics) {
	p.open.Add(1)
	runtime.Gosched()
	p.open.Add(-1)
	return providers.Object{}, nil
}

func (p *suspendable) Suspend() func() {
	if p.open.Load() == 0 {
		p.obeyed.Add(1)
	}
	return func() {}
}

func TestABusyPluginIsRenewed(t *testing.T) {
	const callers = 5
	plugin := &suspendable{}
	renewed := &renewedProvider{Provider: plugin}
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			for range callsPerProcess {
				_, _ = renewed.Read(t.Context(), providers.ReadRequest{})
			}
		})
	}
	group.Wait()
	if got := plugin.obeyed.Load(); got != callers {
		t.Errorf("the process was ended %d times, want %d", got, callers)
	}
}

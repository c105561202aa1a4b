package eval

import (
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/decode"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/providers"
)

// LeaseStep is a step in the life of an ephemeral resource.
type LeaseStep string

// The steps.
const (
	Open  LeaseStep = "open"
	Renew LeaseStep = "renew"
	Close LeaseStep = "close"
)

// Leasing makes Options.Leasing of a function that reports any operation on an object.
func Leasing[Operation ~string](begin func(addr.Object, Operation, cty.Value) func(cty.Value, hcl.Diagnostics)) func(addr.Instance, LeaseStep) func(hcl.Diagnostics) {
	return func(at addr.Instance, step LeaseStep) func(hcl.Diagnostics) {
		ended := begin(at.Current(), Operation(step), cty.DynamicVal)
		return func(diags hcl.Diagnostics) { ended(cty.DynamicVal, diags) }
	}
}

// lease is an open ephemeral resource. Its goroutine owns current until done is closed.
type lease struct {
	instance   *Instance
	provider   providers.Provider
	current    providers.Lease
	secrets    []cty.Value
	stop, done chan struct{}
}

// open gives an ephemeral resource its value, which lasts until the walk is closed.
func (i *Instance) open() hcl.Diagnostics {
	w, block := i.walk(), i.Of.Schema.Block
	configured, diags := i.Decode()
	if diags.HasErrors() {
		return diags
	}
	plain, sensitive, _ := marks.Split(configured)
	value := conform.PlannedData(block, plain)
	set := func() hcl.Diagnostics {
		i.Set(marks.Apply(value, marks.Sensitive, append(sensitive, conform.SensitivePaths(block, value)...)).Mark(marks.Ephemeral))
		return append(diags, i.Postconditions()...)
	}
	if i.ProviderDeferral() != nil {
		return set()
	}
	connection, found := i.Connect()
	diags = append(diags, found...)
	if diags.HasErrors() {
		return diags
	}
	l := &lease{instance: i, provider: connection, secrets: []cty.Value{configured}, stop: make(chan struct{}), done: make(chan struct{})}
	diags = append(diags, l.blame(connection.Validate(w.Calls, addr.Ephemeral, i.Addr.Type, plain))...)
	if diags.HasErrors() {
		return diags
	}
	if plain.IsWhollyKnown() && (w.opts.Applying || !i.Of.AwaitsChanges()) {
		diags = append(diags, l.step(Open, func() (found hcl.Diagnostics) {
			value, l.current, found = connection.Open(w.Calls, i.Addr.Type, plain)
			return found
		})...)
		if diags.HasErrors() {
			return diags
		}
		l.secrets = append(l.secrets, value.Mark(marks.Ephemeral))
		w.mu.Lock()
		w.leases = append(w.leases, l)
		w.mu.Unlock()
		go l.keep()
	}
	return set()
}

func (l *lease) keep() {
	defer close(l.done)
	w := l.instance.walk()
	for !l.current.RenewAt.IsZero() {
		select {
		case <-l.stop:
			return
		case <-time.After(time.Until(l.current.RenewAt)):
		}
		var renewed providers.Lease
		if !w.Report(l.step(Renew, func() (diags hcl.Diagnostics) {
			renewed, diags = l.provider.Renew(w.Calls, l.instance.Addr.Type, l.current)
			return diags
		})) {
			return
		}
		l.current = renewed
	}
}

// releaseLeases closes the latest first, since it may have been opened with an earlier one.
func (w *Walk) releaseLeases() {
	for _, l := range slices.Backward(w.leases) {
		close(l.stop)
		<-l.done
		w.Report(l.step(Close, func() hcl.Diagnostics { return l.provider.Release(w.Calls, l.instance.Addr.Type, l.current) }))
	}
	w.leases = nil
}

func (l *lease) step(step LeaseStep, call func() hcl.Diagnostics) hcl.Diagnostics {
	ended := func(hcl.Diagnostics) {}
	if announce := l.instance.walk().opts.Leasing; announce != nil {
		ended = announce(l.instance.Addr, step)
	}
	diags := l.blame(call())
	ended(diags)
	return diags
}

func (l *lease) blame(diags hcl.Diagnostics) hcl.Diagnostics {
	block := l.instance.Of.Config
	return diag.For(l.instance.Addr, decode.Locate(block.Body.Syntax, block.Range, secrets.FromProvider(diags, l.secrets...)))
}

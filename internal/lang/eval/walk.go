package eval

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/funcs"
	"github.com/plinth-iac/plinth/internal/lang/scope"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/providers"
)

// Handler gives resources their values. Its methods are called concurrently.
type Handler interface {
	// Expanded learns a block's keys in one module instance, before any of its instances runs.
	Expanded(*Resource) hcl.Diagnostics
	// Instance must call Set or Defer before it succeeds. It never sees an ephemeral resource.
	Instance(*Instance) graph.Result
	// KeysUnknown is given the error for a count, for_each or enabled that is not
	// known, and is not deferred. If it returns none, the block has no instances and an unknown value.
	KeysUnknown(hcl.Diagnostics) hcl.Diagnostics
}

// Strictness is what a failed precondition or postcondition does.
type Strictness uint8

// The degrees of strictness.
const (
	Enforce Strictness = iota
	Warn
	Skip
)

// Options are the inputs of a walk.
type Options struct {
	// Variables holds the root variables that were given.
	Variables map[string]cty.Value
	Workspace string
	Functions funcs.Options
	Pool      *providers.Pool
	Selection Selection
	// Generic gives every repeated block one instance whose key is unknown, and
	// configures no provider. Providers check the blocks in Validated (nil for all).
	Generic    bool
	Validated  Selection
	Conditions Strictness
	// Imports picks the import blocks to evaluate; nil picks none.
	Imports func(*tree.Import) bool
	// Defers leaves to a later round each block whose keys are not known yet, and lets Instance.Deferral find what derives from it.
	Defers bool
	// Applying is the value of terraform.applying.
	Applying bool
	// DoneWith, if set, is asked when a provider block's resources are done. If it agrees, the block's plugins are suspended.
	DoneWith func(addr.ProviderConfig) bool
	// Lineage, if set, gives the state's as it is now.
	Lineage func() string
	// Leasing, if set, hears when work on an ephemeral resource starts and ends.
	Leasing func(addr.Instance, LeaseStep) (ended func(hcl.Diagnostics))
}

// Walk is one evaluation of a Program.
type Walk struct {
	// Graph runs the walk. A caller may add nodes and edges to it before Run.
	Graph *graph.Graph
	// Calls is for provider calls. It outlives an interrupt, because a
	// cancelled call loses its result.
	Calls context.Context

	program       *Program
	opts          Options
	handler       Handler
	root          *moduleInstance
	base          func() *hcl.EvalContext
	scope         scope.Scope
	visited       []atomic.Bool
	diags         diag.Collector
	instanceCount instanceCount
	// halt starts no more nodes of the graph that is running.
	halt context.CancelFunc
	// recall is set only by Inspect.
	recall Recall

	idle            idleness
	providerModules sync.Map // *item to the *moduleInstance that evaluated it
	configured      memo[addr.ProviderConfig, result[Connection]]
	connections     memo[connectionKey, result[*Connection]]
	unsettled       memo[addr.ProviderConfig, *Deferral]
	origins         memo[originKey, origin]
	// deferring is false until something is deferred. Until then, nothing need be traced.
	deferring atomic.Bool

	mu        sync.Mutex
	checks    map[CheckAddr]*CheckResult
	leases    []*lease
	deferrals []*Deferral
}

// NewWalk builds the graph of the root module. The rest is added as blocks
// expand, unless it is declared first.
func (p *Program) NewWalk(ctx context.Context, handler Handler, opts Options) *Walk {
	opts.Functions.Env = p.env
	w := &Walk{
		Graph: graph.New(), Calls: p.env.Attach(context.WithoutCancel(ctx)),
		program: p, opts: opts, handler: handler,
		scope:   scope.Scope{Root: p.root.config.Dir, Cwd: p.env.Start(), Workspace: opts.Workspace, Applying: opts.Applying},
		base:    sync.OnceValue(func() *hcl.EvalContext { return p.baseContext(opts.Functions) }),
		visited: make([]atomic.Bool, len(p.items)),
		checks:  map[CheckAddr]*CheckResult{},
	}
	w.watchProviders()
	w.root = w.instantiate(p.root, nil, addr.Key{})
	return w
}

// Run executes a graph, which is w.Graph or one that draws on its results.
// Once ctx ends it asks the providers to stop, and awaits the calls in flight.
func (w *Walk) Run(ctx context.Context, g *graph.Graph, parallelism int) {
	// A provider that cannot be asked to stop is simply awaited.
	defer context.AfterFunc(ctx, func() { _ = w.opts.Pool.Stop(w.Calls) })()
	running, halt := context.WithCancel(ctx)
	defer halt()
	w.halt = halt
	if err := g.Run(running, parallelism); err != nil {
		w.Report(diag.Bug(err))
	}
}

// Close releases the ephemeral resources, and returns all that was reported.
func (w *Walk) Close() hcl.Diagnostics {
	w.releaseLeases()
	return w.diags.Sorted()
}

// Report records diagnostics, and returns whether they are free of errors.
func (w *Walk) Report(diags hcl.Diagnostics) bool { return w.diags.Add(diags) }

// Failed reports whether any error has been reported.
func (w *Walk) Failed() bool { return w.diags.HasErrors() }

// Outcome reports diags, and fails the task if they hold an error.
func (w *Walk) Outcome(diags hcl.Diagnostics) graph.Result {
	if w.Report(diags) {
		return graph.Done()
	}
	return graph.Failed()
}

// Outputs returns the root outputs that were evaluated, with their marks.
func (w *Walk) Outputs() map[string]cty.Value {
	values := map[string]cty.Value{}
	for name, it := range w.program.root.outputs {
		if s := &w.root.slots[it.slot]; s.done && (!s.withheld.Load() || s.value.IsWhollyKnown()) {
			values[name] = s.value
		}
	}
	return values
}

package plan

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/funcs"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// DefaultParallelism is how many provider calls run at once unless an option says otherwise.
const DefaultParallelism = 10

// Options are the inputs of Make.
type Options struct {
	Config *config.Config
	State  *state.Snapshot
	Pool   *providers.Pool
	// Variables holds the root variables that were given.
	Variables map[string]cty.Value
	Workspace string

	Mode        Mode
	SkipRefresh bool
	// Replace lists instances to replace even if nothing requires it.
	Replace           []addr.Instance
	Targets, Excludes []addr.Target
	// RetryUnknown takes for never made each create whose outcome is unknown and whose object is not found.
	RetryUnknown bool
	// GivenImportsOnly makes an Adopt plan pass over the import blocks in files.
	GivenImportsOnly bool
	// Survey makes a RefreshOnly plan work out each object's conditions, in its Prior.
	Survey      bool
	Parallelism int
	Observer    Observer
	// Waivers exempt instances from rules.
	Waivers []Waiver
	// Base, if set, gives each change of a Normal plan its Origin.
	Base *Base
	// DigestKey, if set, binds secret values to the plan's digest. Whoever has it can test guesses of them.
	DigestKey []byte
	// Defer lets a Normal plan leave to later rounds what cannot be planned yet, where it would otherwise fail.
	// Applying a plan that is not Complete does only what the plan holds. Plan.NextRound says how to go on.
	Defer bool

	// previous is the plan of the round before this one, which has been applied.
	previous *Plan
}

// attempt is what one try at a plan takes from outside its Options.
type attempt struct {
	now time.Time
	// base is set while a Base is planned for the plan that it serves.
	base *Base
	// trial is set while moves are tried out for the plan that would suggest them.
	trial *trial
	// mustWait holds the replacements that an earlier attempt found must wait for an interrupted create.
	mustWait map[addr.Object]bool
	// mustDefer holds those that it found must wait for a later round.
	mustDefer map[addr.Object]*eval.Deferral
	// restarted holds the provider blocks whose processes an earlier attempt found stale.
	restarted map[addr.ProviderConfig]bool
}

// planner is the state that the stages share, and the eval.Handler of their walk.
type planner struct {
	Options
	attempt
	ctx       context.Context
	plan      *Plan
	program   *eval.Program
	walk      *eval.Walk
	moves     *moves
	targeting targeting
	replace   map[addr.Instance]bool
	// stored holds state's records by their address after moves, and byBlock
	// lists those addresses by resource.
	stored  map[addr.Object]*state.Object
	byBlock map[addr.Instance][]addr.Object
	movedTo map[addr.Instance]addr.Instance
	// interrupted is keyed as stored is. Only an object's own task resolves its call.
	interrupted     map[addr.Object]*change.Interrupted
	recordedHolders func() holders
	// related lists the changes that have relations.
	related []*Change

	// mu guards the rest while a graph runs.
	mu        sync.Mutex
	changes   map[addr.Object]*Change
	deferrals map[addr.Object]*change.Deferral
	// rewritten holds the resources of which some instance is updated or replaced.
	rewritten map[addr.Instance]bool
	// working holds the provider blocks that have something to apply or import.
	working map[addr.ProviderConfig]bool
	// putOff holds, by provider block, the errors of the instances that it deferred.
	putOff map[addr.ProviderConfig]hcl.Diagnostics
	// triggered holds the deferred instances for which replace_triggered_by fires.
	triggered map[addr.Instance]bool
}

// Make plans. It changes nothing, in state or anywhere else. Along with errors it
// may return an Errored plan, which holds the changes that were found.
func Make(ctx context.Context, opts Options) (*Plan, hcl.Diagnostics) {
	opts.Parallelism = cmp.Or(opts.Parallelism, DefaultParallelism)
	try := attempt{now: time.Now().UTC().Truncate(time.Second), mustWait: map[addr.Object]bool{}, mustDefer: map[addr.Object]*eval.Deferral{}}
	if opts.previous != nil {
		try.restarted = map[addr.ProviderConfig]bool{}
		try.now = opts.previous.Timestamp // plantimestamp() is the same in every round
	}
	for {
		waiting := len(try.mustWait) + len(try.mustDefer)
		pl, diags := newPlanner(ctx, opts, try)
		if diags.HasErrors() {
			return nil, diags
		}
		diags = pl.run(diags)
		restarted := pl.restartStale()
		if !restarted && len(try.mustWait)+len(try.mustDefer) == waiting {
			return pl.plan.finished(), diags
		}
		opts.Observer = nil // the next attempt would only repeat its events
	}
}

// newPlanner does all that needs no provider: it follows the moves, and narrows the plan to its targets.
func newPlanner(ctx context.Context, opts Options, try attempt) (*planner, hcl.Diagnostics) {
	program, diags := eval.Compile(opts.Config)
	if diags.HasErrors() {
		return nil, diags
	}
	moves, diags := findMoves(opts.Config)
	if diags.HasErrors() {
		return nil, diags
	}
	p := &Plan{
		Mode: opts.Mode, Config: opts.Config, Workspace: opts.Workspace, State: opts.State.Version, Timestamp: try.now,
		Targets: opts.Targets, Excludes: opts.Excludes, digestKey: opts.DigestKey, usedDigests: review.UsedDigests(opts.State.Approval),
		skipRefresh: opts.SkipRefresh, retryUnknown: opts.RetryUnknown, replace: opts.Replace,
	}
	p.Variables, p.GivenEphemeral = rootVariables(opts.Config.Tree.Root, opts.Variables)
	pl := &planner{
		Options: opts, attempt: try, ctx: ctx, plan: p, program: program, moves: moves, replace: map[addr.Instance]bool{},
		changes: make(map[addr.Object]*Change, len(opts.State.Objects)), rewritten: map[addr.Instance]bool{}, working: map[addr.ProviderConfig]bool{},
		movedTo: map[addr.Instance]addr.Instance{}, deferrals: map[addr.Object]*change.Deferral{},
		putOff: map[addr.ProviderConfig]hcl.Diagnostics{}, triggered: map[addr.Instance]bool{},
	}
	for _, at := range opts.Replace {
		pl.replace[at] = true
	}
	diags = append(diags, pl.moveRecords()...)
	diags = append(diags, pl.moveIntents()...)
	pl.targeting = newTargeting(p, program, withPossible(pl.stored, p.Unknowns))
	pl.recordedHolders = sync.OnceValue(pl.indexHolders)
	pl.presumeResolutions()
	return pl, append(diags, pl.checkTargeting()...)
}

func (pl *planner) newWalk() *eval.Walk {
	functions := funcs.Options{Pure: true, PlanTime: pl.now}
	if pl.base != nil {
		functions.Locate = pl.base.Locate
	}
	conditions := [...]eval.Strictness{Normal: eval.Enforce, Destroy: eval.Skip, RefreshOnly: eval.Warn, Adopt: eval.Skip}[pl.Mode]
	if pl.trial != nil {
		conditions = eval.Skip
	}
	ctx := pl.ctx
	if pl.defers() {
		ctx = native.WithDeferral(ctx)
	}
	return pl.program.NewWalk(ctx, pl, eval.Options{
		Variables: pl.Variables, Workspace: pl.Workspace, Pool: pl.Pool, Selection: pl.targeting.selection, Functions: functions,
		Conditions: conditions,
		Defers:     pl.defers(),
		Imports:    pl.wantsImport,
		DoneWith:   pl.doneWith,
		Leasing:    eval.Leasing(pl.Observer.Begin),
		Lineage:    func() string { return pl.State.Lineage },
	})
}

// rootVariables adds the defaults to the given values, and names those of the given that are ephemeral.
func rootVariables(root *tree.Module, given map[string]cty.Value) (values map[string]cty.Value, ephemeral []string) {
	values = make(map[string]cty.Value, len(root.Variables))
	for name, v := range root.Variables {
		value, ok := given[name]
		if ok {
			values[name] = value
		} else if v.Default != cty.NilVal {
			values[name] = v.Default
		}
		if ok && v.Ephemeral && !value.IsNull() {
			ephemeral = append(ephemeral, name)
		}
	}
	slices.Sort(ephemeral)
	return values, ephemeral
}

func (pl *planner) add(c *Change) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.changes[c.Addr] = c
	if action := asPlanned(c).Action; action == Update || action.IsReplace() {
		pl.rewritten[c.Addr.Whole()] = true
	}
	if c.Action != NoOp || c.Awaits || c.Import != nil {
		pl.working[c.Provider.Block()] = true
	}
}

// doneWith reports whether neither a later stage nor the apply needs a provider block whose resources are planned.
func (pl *planner) doneWith(block addr.ProviderConfig) bool {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	if pl.working[block] || pl.Mode == Destroy || pl.Base != nil || pl.base != nil || pl.trial != nil {
		return false
	}
	for at, record := range pl.stored {
		if record.Provider.Block() == block && at.Mode == addr.Managed && pl.changes[at] == nil {
			return false // an orphan
		}
	}
	return true
}

func (pl *planner) change(at addr.Object) *Change {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	return pl.changes[at]
}

func (pl *planner) gatherSchemas() (diags hcl.Diagnostics) {
	p := pl.plan
	p.Schemas = providers.Schemas{}
	need := func(provider addr.Provider, r addr.Resource, subject *hcl.Range) {
		key := providers.SchemaKey{Provider: provider, TypeName: providers.TypeName{Mode: r.Mode, Name: r.Type}}
		if p.Schemas[key] != nil || r.Mode == tree.List { // a query's Adopt plan passes over its lists
			return
		}
		schema, found := pl.Pool.Schema(provider, key.TypeName, subject)
		diags = append(diags, found...)
		if schema != nil {
			p.Schemas[key] = schema
		}
	}
	for _, m := range p.Config.Tree.Modules() {
		for at, r := range m.Resources {
			need(r.Provider.Config.Provider, at, diag.At(r.TypeRange))
		}
		for at := range m.Providers {
			_, catalog, found := pl.Pool.Any(at.Provider)
			diags = append(diags, found...)
			if !found.HasErrors() {
				p.Schemas[providers.SchemaKey{Provider: at.Provider}] = catalog.Config
			}
		}
	}
	for _, c := range p.Changes {
		if c.Addr.Mode == addr.Managed {
			need(c.Provider.Provider, c.Addr.Resource, nil)
		}
	}
	return diags
}

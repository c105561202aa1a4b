// Package apply carries out a plan.
//
// It does only what the plan holds. It commits an intent before each provider call,
// and the call's result before anything that depends on it starts.
package apply

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/funcs"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/internal/storage/hosts"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// Options are the inputs of Run.
type Options struct {
	Store *state.Store
	Pool  *providers.Pool
	// Variables holds the ephemeral root variables, which a saved plan lacks, and any that were unknown while planning.
	Variables   map[string]cty.Value
	Parallelism int
	Observer    plan.Observer
	// Gate is nil if the store is all that must know of a call.
	Gate Gate
	// Approval, if set, replaces the state's in the first commit. If it has Changes, each step is noted in it, until all are done.
	Approval *state.Approval
	// Pass is for plinth's own use, when it applies several stacks. Leave it zero.
	Pass change.Pass
}

// applier is the eval.Handler of an apply.
type applier struct {
	Options
	plan  *plan.Plan
	hosts hosts.Hosts
	walk  *eval.Walk
	rules *rules.Checker
	// running ends with an interrupt, or with stop.
	running context.Context
	// stop ends scheduling, once results can no longer be saved.
	stop    context.CancelFunc
	objects map[addr.Object]*object
	// unawaited counts the commits that no node waits for.
	unawaited sync.WaitGroup
	unsaved   unsaved
	// unresolved holds the intents of earlier runs that the plan leaves in state.
	unresolved map[addr.Object]*state.Intent
}

// object is a change on its way through an apply. The graph orders its steps, so it needs no lock.
type object struct {
	*plan.Change
	// record is what state holds of the prior object. It gains a deposed key when its replacement is made.
	record           *state.Object
	written, removed bool
	// children leave state with the object, having no delete call of their own.
	children []*object
}

// Run applies a plan and nothing else, so it leaves what the plan defers. A failure blocks only what depends on
// it. Once ctx ends nothing more starts, and the calls in flight are awaited and saved.
func Run(ctx context.Context, p *plan.Plan, opts Options) hcl.Diagnostics {
	variables := make(map[string]cty.Value, len(p.Variables))
	maps.Copy(variables, p.Variables)
	maps.Copy(variables, opts.Variables)
	if diags := check(p, opts, variables); diags.HasErrors() {
		return diags
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	a := &applier{Options: opts, plan: p, hosts: hostsOf(p), running: running, stop: stop, objects: make(map[addr.Object]*object, len(p.Changes))}
	moves, now := newForwarder(p.Changes), time.Now().UTC().Truncate(time.Second)
	for _, c := range p.Changes {
		a.objects[c.Addr] = &object{Change: c, record: refreshed(c, moves)}
		if c.Adopts() {
			a.objects[c.Addr].record = adopted(c, moves, now)
		}
	}
	for _, c := range p.Changes {
		if parent := a.objects[c.DeletedWith.Current()]; parent != nil {
			parent.children = append(parent.children, a.objects[c.Addr])
		}
	}
	a.unresolved = unresolvedIntents(p, moves)
	if opts.Pass == change.AfterFirstPass {
		a.skipFirstPass()
	}
	if p.Mode == plan.Adopt {
		return a.write(a.adoptions())
	}
	if p.Mode == plan.RefreshOnly {
		planned := map[string]cty.Value{}
		for _, c := range p.Outputs {
			planned[c.Name] = c.After
		}
		batch, outputs := a.refreshedState(), a.outputs(planned)
		batch.PutOutputs, batch.DeleteOutputs = outputs.PutOutputs, outputs.DeleteOutputs
		return a.write(batch)
	}
	a.rules = checkerOf(p)
	neededLater := map[addr.ProviderConfig]bool{}
	for _, d := range p.Review().Deferrals {
		neededLater[d.Change.Provider.Block()] = true
	}
	var diags hcl.Diagnostics
	scheduled := a.scheduled()
	if a.walk, diags = scheduled.Schedule(running, a, eval.Options{
		Variables: variables, Workspace: p.Workspace, Pool: opts.Pool, Applying: true, Leasing: eval.Leasing(opts.Observer.Begin),
		DoneWith:   func(at addr.ProviderConfig) bool { return !neededLater[at] && opts.Pass != change.FirstPass },
		Lineage:    func() string { return opts.Store.Version().Lineage },
		Functions:  funcs.Options{PlanTime: p.Timestamp},
		Conditions: map[plan.Mode]eval.Strictness{plan.Destroy: eval.Skip}[scheduled.Mode],
	}, a.removal); diags.HasErrors() {
		return diags
	}
	if diags = a.write(a.refreshedState()); diags.HasErrors() {
		return diags
	}
	if opts.Pass != change.FirstPass {
		a.announceAdoptions()
		a.announceCreates()
	}
	a.walk.Run(running, a.walk.Graph, cmp.Or(opts.Parallelism, plan.DefaultParallelism))
	a.unawaited.Wait()
	a.walk.Report(a.unsaved.report())
	if opts.Pass == change.FirstPass {
		a.walk.Report(a.unfinished(ctx.Err() != nil))
		return a.walk.Close()
	}
	a.walk.Report(undecided(p))
	a.walk.Report(a.unfinished(ctx.Err() != nil))
	a.walk.Report(a.write(a.finalState()))
	return a.walk.Close()
}

func check(p *plan.Plan, opts Options, variables map[string]cty.Value) hcl.Diagnostics {
	switch now := opts.Store.Version(); {
	case p.Errored:
		return diag.Error(nil, "Cannot apply incomplete plan", "Planning ended with an error, so this plan cannot be applied.")
	case p.Rules.Failed():
		return p.Rules.Refusal(true)
	case now.Lineage != p.State.Lineage && p.State.Lineage != "":
		return diag.Error(nil, "Plan belongs to another state", "This state has a different lineage from the one that was planned against. Make a new plan.")
	case now != p.State && opts.Pass != change.AfterFirstPass && !onlyUploaded(opts.Gate, p.State):
		return diag.Error(nil, "Saved plan is stale", "State has changed since the plan was made. Make a new plan.")
	}
	var diags hcl.Diagnostics
	for _, name := range p.GivenEphemeral {
		if value, given := variables[name]; !given || value.IsNull() {
			diags = append(diags, diag.Error(nil, "No value for required variable",
				"The plan was given a value for %q. That variable is ephemeral, so the plan does not hold the value, and a default cannot stand in for it. Give it again, with -var, -var-file or TF_VAR_%[1]s. Nothing was changed.", name)...)
		}
	}
	return diags
}

// KeysUnknown implements eval.Handler.
func (a *applier) KeysUnknown(diags hcl.Diagnostics) hcl.Diagnostics {
	// Keys that come from an undecided create belong to blocks that wait for it.
	if a.plan.Mode == plan.Destroy || a.Pass == change.FirstPass || slices.ContainsFunc(a.plan.Unknowns, func(u *change.Interrupted) bool { return u.Fate == change.Undecided }) {
		return nil
	}
	return diags
}

// Expanded implements eval.Handler.
func (*applier) Expanded(*eval.Resource) hcl.Diagnostics { return nil }

// Instance implements eval.Handler.
func (a *applier) Instance(i *eval.Instance) graph.Result {
	o := a.objects[i.Addr.Current()]
	narrowed := len(a.plan.Targets) > 0 || len(a.plan.Excludes) > 0
	switch {
	case a.Pass == change.FirstPass:
		return asPlanned(i, o)
	case a.plan.Mode == plan.Destroy || o != nil && o.Held != nil || narrowed && (o == nil || o.Unplanned):
		i.SetUnknown()
		if o != nil && o.Prior != nil {
			i.Set(o.Before)
		}
		return graph.Done()
	case o == nil || o.After.IsNull():
		return a.walk.Outcome(diag.Error(&i.Of.Config.Range, "Instances differ from the plan",
			"The plan does not have %s. Something that the block's keys come from, such as a file, changed after planning. Make a new plan.", i.Addr))
	case o.Action == plan.NoOp && !change.NotesOf(o.Change).Reread:
		return a.keep(i, o)
	}
	if i.Addr.Mode == addr.Data {
		return a.read(i, o)
	}
	i.Of.MarkChanged()
	return a.createOrUpdate(i, o)
}

// unfinished makes sure that a run which left changes undone does not pass for a success.
func (a *applier) unfinished(interrupted bool) hcl.Diagnostics {
	var left []*plan.Change
	for _, c := range a.plan.Changes {
		if a.isDue(a.objects[c.Addr]) {
			left = append(left, c)
		}
	}
	switch {
	case interrupted:
		// Whether the finished ones have reached a backend is not known here.
		return diag.Error(nil, "Apply interrupted", "Planned changes not completed: %d.", len(left))
	case len(left) > 0 && !a.walk.Failed():
		return diag.Error(nil, "Apply incomplete", "%d planned changes were never reached, among them that of %s. Make a new plan.", len(left), left[0].Addr)
	}
	return nil
}

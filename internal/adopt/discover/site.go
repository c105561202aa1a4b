package discover

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/funcs"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// site is a stack's configuration, evaluated as far as a search needs it: the providers' settings, the imports, the
// owner tags and the blocks of interrupted creates. Managed objects are as state has them, and data sources are read.
type site struct {
	plan.Options
	search *Search
	stack  string
	walk   *eval.Walk
	stored map[addr.Object]*state.Object
	// creates has those whose outcome is unknown. Only an instance's own task fills one in.
	creates map[addr.Object]*create
	// mu guards the search while the walk runs.
	mu sync.Mutex
}

// evaluate leaves the walk open, so that ephemeral credentials last.
func (s *Search) evaluate(ctx context.Context, stack string, opts plan.Options) (*site, hcl.Diagnostics) {
	program, diags := eval.Compile(opts.Config)
	if diags.HasErrors() {
		return nil, diags
	}
	st := &site{Options: opts, search: s, stack: stack, stored: map[addr.Object]*state.Object{}, creates: map[addr.Object]*create{}}
	for _, record := range opts.State.Objects {
		st.stored[record.Addr] = record
	}
	for _, intent := range opts.State.Intents {
		if intent.Operation == state.Create {
			c := &create{stack: stack, intent: intent}
			st.creates[intent.Object.Addr], s.creates = c, append(s.creates, c)
		}
	}
	st.walk = program.NewWalk(ctx, st, eval.Options{
		Variables: opts.Variables, Workspace: opts.Workspace, Pool: opts.Pool, Functions: funcs.Options{Pure: true},
		Selection:  st.selection(program),
		Conditions: eval.Skip,
		Imports:    func(*tree.Import) bool { return true },
		Lineage:    func() string { return opts.State.Lineage },
	})
	st.walk.Run(ctx, st.walk.Graph, opts.Parallelism)
	return st, diags
}

// selection leaves out, for a query, whatever its lists and its report do not need.
func (st *site) selection(program *eval.Program) eval.Selection {
	q, needed := st.search.query, st.neededBlocks()
	return program.Targeted(func(block addr.Block) bool { return block.Mode == tree.List || needed(block) && (q == nil || q.Adopts) },
		func(addr.ProviderConfig) bool { return q == nil })
}

func (st *site) neededBlocks() func(addr.Block) bool {
	needed := map[addr.Block]bool{}
	for at := range st.creates {
		needed[at.Block()] = true
	}
	for _, m := range st.Config.Tree.Modules() {
		for _, block := range m.Imports {
			needed[block.To] = true
		}
		for _, r := range m.Resources {
			if slices.ContainsFunc(r.Lifecycle.Converge, func(rule *tree.Converge) bool { return rule.Owner != nil }) {
				needed[r.Addr] = true
			}
		}
	}
	return func(block addr.Block) bool { return needed[block] }
}

func (st *site) Expanded(*eval.Resource) hcl.Diagnostics { return nil }

// KeysUnknown lets the block be unknown. A provider whose settings need it is then named as not asked.
func (st *site) KeysUnknown(hcl.Diagnostics) hcl.Diagnostics { return nil }

func (st *site) Instance(i *eval.Instance) graph.Result {
	i.SetUnknown()
	if i.Addr.Mode == tree.List {
		return st.walk.Outcome(st.runList(i))
	}
	if i.Addr.Mode == addr.Data {
		return st.walk.Outcome(st.readData(i))
	}
	rules, _ := resource.TagRules(i) // a plan reports an owner that is invalid, and state has the last valid one
	st.mu.Lock()
	for _, rule := range rules {
		st.search.owners.add(st.stack, rule.Owner)
	}
	st.mu.Unlock()
	record, interrupted := st.stored[i.Addr.Current()], st.creates[i.Addr.Current()]
	if interrupted != nil {
		interrupted.describe(i, rules)
	}
	if i.Import() != nil && (record == nil || interrupted != nil) { // otherwise the import does nothing
		st.claimImport(i)
	}
	if record == nil {
		return graph.Done()
	}
	value, _, diags := resource.Recall(st.walk.Calls, st.Pool, record, record.Addr)
	if !diags.HasErrors() {
		st.set(i, value)
	}
	return st.walk.Outcome(diags)
}

func (st *site) set(i *eval.Instance, value cty.Value) {
	i.Set(value)
	st.search.opts.Secrets.AddFunc(func() *secrets.Set { return secrets.Of(value) })
}

// reachable is false where a call would go through a provider whose settings are not known.
func (st *site) reachable(i *eval.Instance) bool {
	at, diags := i.Provider()
	return !diags.HasErrors() && !st.walk.SettingsUnknown(at)
}

func (st *site) readData(i *eval.Instance) hcl.Diagnostics {
	if !st.reachable(i) {
		return nil
	}
	client, in, diags := resource.Prepare(st.walk.Calls, i)
	if diags.HasErrors() || !in.Known() {
		return diags
	}
	value, reading := client.ReadData(st.walk.Calls, in)
	if !reading.HasErrors() {
		st.set(i, value)
	}
	return append(diags, reading...)
}

// claimImport subtracts the object that an import block is about to adopt.
func (st *site) claimImport(i *eval.Instance) {
	request := i.Import()
	if !request.Value.IsWhollyKnown() {
		st.walk.Report(diag.Warning(diag.At(request.Block.Range), "Import is not known yet",
			"plinth cannot tell which object goes to %s, so that object may be shown as unmanaged.", i.Addr))
		return
	}
	c := importClaim(st.stack, i.Of.Config, request.Value)
	c.provider, _ = i.Provider() // one that is invalid is like any other that was not asked
	if c.importID != "" && st.reachable(i) && st.search.wants(i.Addr.Type) {
		// An import id may be composed in any way, so only the provider can tell which object it names.
		if client, diags := resource.For(i); !diags.HasErrors() {
			found, _ := client.Find(st.walk.Calls, resource.Lookup{ID: c.importID}) // a plan reports one that fails
			c.identity, c.attributes, c.found = textsOf(found.Identity), textsOf(found.Value), found.Value
		}
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	st.search.claims = append(st.search.claims, c)
}

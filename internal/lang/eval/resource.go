package eval

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/decode"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	"github.com/plinth-iac/plinth/internal/storage/depset"
	"github.com/plinth-iac/plinth/providers"
)

// Resource is a resource block within one module instance.
type Resource struct {
	// Addr has no key.
	Addr   addr.Instance
	Config *tree.Resource
	Schema *providers.Schema

	in   *moduleInstance
	item *item
	expansion
	instances map[addr.Key]*Instance
	ctx       *hcl.EvalContext
	// value builds the whole collection once, and only if something refers to it.
	value func() cty.Value
	// followersView is the collection as instances that wait for the leader see it.
	followersView func() cty.Value
	// overlayScope serves the expressions that *.plinth.hcl files give the block.
	overlayScope func() *hcl.EvalContext
	blocked      bool
	// deferred means that some instance is left to a later round.
	deferred atomic.Bool
}

func newResource(in *moduleInstance, it *item) *Resource {
	r := &Resource{
		Addr:   addr.Instance{Module: in.addr, Resource: it.resource.Addr.Resource},
		Config: it.resource, in: in, item: it, instances: map[addr.Key]*Instance{},
	}
	r.value = sync.OnceValue(func() cty.Value {
		return r.collect(r.Schema.Block.ImpliedType(), func(key addr.Key) cty.Value { return r.instances[key].value })
	})
	if leader := it.leader(); !leader.IsZero() {
		r.followersView = sync.OnceValue(func() cty.Value { return r.only(leader, r.instances[leader].value) })
	}
	return r
}

func (w *Walk) schemaOf(block *tree.Resource) (*providers.Schema, hcl.Diagnostics) {
	provider, at := block.Provider.Config.Provider, diag.At(block.TypeRange)
	if block.Addr.Mode == tree.List {
		return lists.BlockSchema(w.Calls, w.opts.Pool, provider, block.Addr.Type, at)
	}
	return w.opts.Pool.Schema(provider, providers.TypeName{Mode: block.Addr.Mode, Name: block.Addr.Type}, at)
}

func (r *Resource) expand() hcl.Diagnostics {
	w, block := r.in.walk, r.Config
	var diags hcl.Diagnostics
	r.Schema, diags = w.schemaOf(block)
	if diags.HasErrors() || r.deferral == declared {
		return diags
	}
	ctx := r.in.context(r.item, r.item.refs)
	found, diags := r.in.expand(r.item, block.Repetition, ctx)
	if block.Draft {
		found, diags = r.draftExpansion()
	}
	for _, ignored := range block.Lifecycle.IgnoreChanges {
		diags = append(diags, decode.CheckTraversal(r.Schema.Block, ignored)...)
	}
	diags = append(diags, r.item.checkLeader(found.keys)...)
	if diags.HasErrors() {
		return diags
	}
	if lost := lostKey(found, r.instances, block.Range); lost != nil {
		return lost
	}
	if refusal := w.admit(r.item, len(found.keys), 0); refusal != nil {
		return refusal
	}
	r.expansion, r.ctx, r.blocked = found, ctx, r.in.slot(r.item).withheld.Load()
	r.overlayScope = sync.OnceValue(func() *hcl.EvalContext { return w.root.context(r.item, controlRefs(block.Lifecycle.Controls, true)) })
	diags = append(diags, w.handler.Expanded(r)...)
	if diags.HasErrors() {
		return diags
	}
	w.Graph.Grow(func() {
		for i, key := range r.keys {
			r.instance(key).index = i
		}
	})
	return diags
}

func (r *Resource) instance(key addr.Key) *Instance {
	if known := r.instances[key]; known != nil {
		return known
	}
	w, s := r.in.walk, r.in.slot(r.item)
	i := &Instance{Of: r, Addr: r.Addr}
	i.Addr.Key = key
	i.node = w.Graph.Add(i.run)
	w.Graph.Edge(s.start, i.node)
	w.Graph.Edge(i.node, s.end)
	r.followLeader(i)
	r.instances[key] = i
	return i
}

// Has reports whether the block has an instance with this key.
func (r *Resource) Has(key addr.Key) bool {
	_, found := r.index(key)
	return found
}

// KeysKnown reports whether Has can be trusted.
func (r *Resource) KeysKnown() bool { return !r.unknown && r.ctx != nil }

// Dependencies is every resource block that this one depends on.
func (r *Resource) Dependencies() *depset.Set { return r.item.dependencies }

// CreateBeforeDestroy reports whether this block, or one that depends on it, sets that flag.
func (r *Resource) CreateBeforeDestroy() bool { return r.item.createsFirst }

// MarkChanged notes that some object of a managed resource will change.
func (r *Resource) MarkChanged() {
	if !r.in.slot(r.item).changed.Swap(true) {
		r.in.spread(r.item)
	}
}

// AwaitsChanges reports whether a data source must be read after planned
// changes: those of a managed resource that it names directly, or of anything
// in its or an enclosing module's depends_on. With conditions, any dependency counts.
func (r *Resource) AwaitsChanges() bool {
	if _, conditions := r.item.conditions(); conditions > 0 && r.FollowsChanges() {
		return true
	}
	direct := slices.DeleteFunc(slices.Clone(r.item.refs), func(ref tree.Ref) bool { return ref.Kind != tree.RefResource })
	return r.in.call != nil && r.in.call.held || r.in.awaits(r.item, direct) || r.in.awaits(r.item, r.Config.DependsOn)
}

// FollowsChanges reports whether anything that the block depends on, directly or not, has changes.
func (r *Resource) FollowsChanges() bool { return r.in.slot(r.item).upstream.Load() }

// MarkWritten notes that an earlier round wrote some object of a managed resource.
func (r *Resource) MarkWritten() {
	if !r.in.slot(r.item).written.Swap(true) {
		r.in.spread(r.item)
	}
}

// MayFire is false only if a trigger's condition is known to be false for an instance, once the walk has run.
func (w *Walk) MayFire(at addr.Instance, trigger *tree.ActionTrigger) bool {
	r := w.Resource(at)
	if trigger.Condition == nil || r == nil || r.instances[at.Key] == nil {
		return true
	}
	holds, diags := w.test(trigger.Condition, r.instances[at.Key].context())
	return diags.HasErrors() || !holds.RawEquals(cty.False)
}

// LateFaults lists the faults that a planned instance may yet meet during the apply, once the walk has run.
func (w *Walk) LateFaults(at addr.Instance) hcl.Diagnostics {
	r := w.Resource(at)
	if r == nil || len(r.Config.Body.Faults) == 0 || r.instances[at.Key] == nil {
		return nil
	}
	source := decode.Source{Syntax: r.item.body(), Faults: r.Config.Body.Faults, Foresee: true}
	_, diags := source.Decode(r.Schema.Block, r.instances[at.Key].context())
	return diags
}

// PreventsDestroy evaluates the prevent_destroy of an instance's block, if it
// still has one. It must not be called while a walk that could expand that block runs.
func (w *Walk) PreventsDestroy(at addr.Instance) (bool, hcl.Diagnostics) {
	if r := w.Resource(at); r != nil && r.ctx != nil {
		return r.PreventsDestroy()
	}
	it := w.program.resource(at.Block())
	if it == nil || it.resource.Lifecycle.PreventDestroy == nil {
		return false, nil
	}
	expr := it.resource.Lifecycle.PreventDestroy
	if slices.ContainsFunc(expr.Refs, func(ref tree.Ref) bool { return it.resolve(it.module, ref) != nil }) {
		return true, diag.Error(expr.Syntax.Range().Ptr(), "Invalid prevent_destroy argument",
			"%s is gone, so this cannot be evaluated for %s. To destroy it, write false here for one run.", at.Module, at)
	}
	return w.preventsDestroy(expr, w.context(it.module.config, expr.Refs, nil))
}

// PreventsDestroy evaluates lifecycle.prevent_destroy.
func (r *Resource) PreventsDestroy() (bool, hcl.Diagnostics) {
	if expr := r.Config.Lifecycle.PreventDestroy; expr != nil {
		return r.in.walk.preventsDestroy(expr, r.ctx)
	}
	return false, nil
}

func (w *Walk) preventsDestroy(expr *tree.Expr, ctx *hcl.EvalContext) (bool, hcl.Diagnostics) {
	value, diags := w.test(expr, ctx)
	if diags.HasErrors() {
		return true, diags
	}
	if !value.IsKnown() && !w.opts.Generic {
		return true, diag.Error(expr.Syntax.Range().Ptr(), "Invalid prevent_destroy argument",
			"This is not known until apply, so plinth cannot tell whether the object may be destroyed.")
	}
	return value.RawEquals(cty.True), diags
}

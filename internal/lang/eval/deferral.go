package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/scope"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// A block whose keys are unknown gets one instance, with addr.AnyKey, which stands for all that it will have.
// Such an instance, and all within one of a module, is tentative: it may turn out not to exist, so its errors are not reported.
// A deferred instance's value is wholly unknown, even where its arguments are known. So whatever reads it waits too.

// DeferReason says why something is deferred, as plan JSON spells it.
type DeferReason string

// The reasons.
const (
	KeysUnknown          DeferReason = "instance_count_unknown"
	ArgumentsUnknown     DeferReason = "resource_config_unknown"
	SettingsUnknown      DeferReason = "provider_config_unknown"
	PrerequisiteAbsent   DeferReason = "absent_prereq"
	PrerequisiteDeferred DeferReason = "deferred_prereq"
)

// Deferral says why something must wait for a later round. It is immutable, and is shared.
type Deferral struct {
	Reason DeferReason
	// Why is a clause that holds no value, such as "the for_each of module.a is not known yet".
	Why string
	// Source is the expression or block that Why speaks of.
	Source hcl.Range
	// Awaited lists, in order, the resources whose changes in this round it waits for.
	Awaited []addr.Instance
}

// unknownAt is the deferral for an expression of unknown value. It is nil if no round would make that known.
func unknownAt(reason DeferReason, subject string, source hcl.Range, o origin) *Deferral {
	switch {
	case o.deferred != "":
		return &Deferral{reason, fmt.Sprintf("%s depends on %s, which is deferred", subject, o.deferred), source, o.awaited.list()}
	case o.awaited != nil:
		return &Deferral{reason, subject + " is not known yet", source, o.awaited.list()}
	}
	return nil
}

// After is the deferral of what needs a deferred block.
func After(block string, source hcl.Range) *Deferral {
	return &Deferral{Reason: PrerequisiteDeferred, Why: "it depends on " + block + ", which is deferred", Source: source}
}

// Stuck is the error for a deferral that no round would end.
func (d *Deferral) Stuck() hcl.Diagnostics {
	return diag.Error(diag.At(d.Source), "Deferred work cannot make progress",
		"Work is deferred because %s, and the plan has no change that would end that. "+
			"What it waits for may be paused, left out by -target or -exclude, or missing from the configuration.", d.Why)
}

// unknownKeys is for a count, for_each or enabled that is not known. refusal words an error about it.
func (in *moduleInstance) unknownKeys(it *item, name string, expr *tree.Expr, ctx *hcl.EvalContext, refusal func(string) hcl.Diagnostics) (*Deferral, hcl.Diagnostics) {
	w := in.walk
	if !w.opts.Defers {
		return nil, w.handler.KeysUnknown(refusal("depends on values that are not known until apply, so plinth cannot tell " +
			"which instances there will be. Compute it from values written in the configuration, " +
			"or first apply what it depends on, using -target."))
	}
	o := reading{in: in, reader: it, ctx: ctx}.origin(expr.Refs)
	d := unknownAt(KeysUnknown, "the "+name+" of "+in.nameOf(it), expr.Syntax.Range(), o)
	if d == nil {
		return nil, w.handler.KeysUnknown(refusal("is not known until apply, and no change in this plan would make it known. " +
			"Instance keys cannot come from timestamp(), uuid() or bcrypt(), which give a new value each time. " +
			"Keep the value in a resource, such as a terraform_data, and read it from there."))
	}
	w.noteRoot(d)
	return d, nil
}

func (in *moduleInstance) nameOf(it *item) string {
	if in.call == nil {
		return it.name
	}
	return in.addr.String() + "." + it.name
}

func (w *Walk) noteRoot(d *Deferral) {
	w.deferring.Store(true)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deferrals = append(w.deferrals, d)
}

// Deferrals lists, in no order, those of unknown keys, imports and ephemeral resources, once the walk has run.
func (w *Walk) Deferrals() []*Deferral { return w.deferrals }

// deferredBy gives a block its one tentative instance.
func (e expansion) deferredBy(d *Deferral) expansion {
	return expansion{shape: e.shape, keys: []addr.Key{addr.AnyKey()}, unknown: true, deferral: d}
}

// tentatively expands a block within a tentative instance of a module. One that is known to have no instance is left out.
func (in *moduleInstance) tentatively(e expansion, failed bool) expansion {
	if failed || e.unknown || len(e.keys) > 0 && !e.keys[0].IsZero() {
		return e.deferredBy(in.tentative)
	}
	return e
}

// runTentative is run within a tentative instance of a module. It checks no condition.
func (in *moduleInstance) runTentative(it *item) graph.Result {
	s := &in.slots[it.slot]
	var diags hcl.Diagnostics
	switch it.kind {
	case resourceItem:
		return in.walk.Outcome(s.resource.expand())
	case callItem:
		return in.walk.Outcome(s.call.expand())
	case variableItem:
		s.value, diags = in.variable(it)
	case validationItem:
		s.value = in.slot(it.unchecked).value
	case localItem:
		s.value, diags = in.walk.value(it.local.Value, in.context(it, it.refs))
	case outputItem:
		s.value, diags = in.outputValue(it.output, in.context(it, it.refs))
		s.value = scope.Marked(s.value, it.output.Sensitive, it.output.Ephemeral)
	default: // no expression can refer to these
	}
	if diags.HasErrors() {
		s.value = cty.DynamicVal
	}
	return graph.Done()
}

// shownAddr has [*] if the block is repeated.
func (r *Resource) shownAddr() addr.Instance {
	at := r.Addr
	if r.unknown || r.shape == counted || r.shape == keyed {
		at.Key = addr.AnyKey()
	}
	return at
}

func (c *call) shownAddr() addr.ModuleInstance {
	return c.in.addr.Child(c.item.child.config.Call.Name, addr.AnyKey())
}

// deferredName is "" unless some instance is deferred.
func (r *Resource) deferredName() string {
	if !r.deferred.Load() {
		return ""
	}
	return r.shownAddr().String()
}

// Tentative reports whether the instance only stands for those that there may be.
func (i *Instance) Tentative() bool { return i.Of.deferral != nil || i.Of.in.tentative != nil }

// Defer takes the place of Set, for an instance that is left to a later round.
func (i *Instance) Defer() {
	i.SetUnknown()
	i.deferred = true
	i.Of.deferred.Store(true)
	i.walk().deferring.Store(true)
}

// Deferral says why the instance cannot be planned in this round, whatever state holds of it. It is nil if it can.
func (i *Instance) Deferral() *Deferral {
	r, w := i.Of, i.walk()
	switch {
	case !w.opts.Defers:
		return nil
	case i.Tentative():
		return cmp.Or(r.deferral, r.in.tentative)
	}
	if d := i.unknownProviderKey(); d != nil || !w.deferring.Load() {
		return d
	}
	if d := w.providerKeysDeferral(r.Config.Provider.Config); d != nil {
		return d
	}
	if first := i.prerequisite(); first != "" {
		return After(first, r.Config.Range)
	}
	return nil
}

// Generalise gives an address addr.AnyKey at each step whose keys were unknown, once the walk has run.
func (w *Walk) Generalise(at addr.Instance) addr.Instance {
	in := w.root
	for _, step := range at.Module.Steps() {
		c := in.callNamed(step.Name)
		if c == nil {
			return at
		}
		if c.deferral != nil {
			step.Key = addr.AnyKey()
		}
		in = c.instances[step.Key]
		if in == nil {
			return at
		}
	}
	at.Module = in.addr
	if r := w.Resource(at); r != nil && r.deferral != nil {
		at.Key = addr.AnyKey()
	}
	return at
}

// DeferredOutputs names, in order, the root outputs that a later round will give, once the walk has run.
func (w *Walk) DeferredOutputs() []string {
	if !w.deferring.Load() {
		return nil
	}
	outputs := w.program.root.outputs
	return slices.DeleteFunc(slices.Sorted(maps.Keys(outputs)), func(name string) bool {
		return !w.root.slot(outputs[name]).done || w.root.originOf(outputs[name]).prerequisite() == ""
	})
}

// declared stands for the reason that a plan gave, which its apply does not need.
var declared = &Deferral{Reason: KeysUnknown}

// DeclareDeferred keeps the walk from an instance or, given addr.AnyKey, from a whole block. It does nothing outside the selection.
func (w *Walk) DeclareDeferred(at addr.Instance) {
	w.deferring.Store(true)
	r := w.Resource(at)
	switch {
	case r == nil:
	case at.Key == addr.AnyKey():
		r.expansion = expansion{unknown: true, deferral: declared}
		r.deferred.Store(true)
	default:
		r.instance(at.Key).deferred = true
	}
}

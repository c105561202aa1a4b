package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/decode"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// Instance is one instance of a Resource, as a Handler sees it.
type Instance struct {
	Of   *Resource
	Addr addr.Instance

	node  graph.Node
	index int
	value cty.Value
	// deferred means that the instance is left to a later round.
	deferred bool
	// supposed means that its key is from WithKey.
	supposed bool
}

func (i *Instance) run() graph.Result {
	w := i.walk()
	if i.deferred {
		i.Defer()
		return graph.Done()
	}
	if i.Addr.Mode != addr.Ephemeral || w.opts.Generic {
		return w.handler.Instance(i)
	}
	why := i.Deferral()
	if why == nil {
		return w.Outcome(i.open())
	}
	if why.Reason == SettingsUnknown { // the handler never learns of it
		w.noteRoot(why)
	}
	i.Defer()
	return graph.Done()
}

// Set gives the value that references to the instance see.
func (i *Instance) Set(value cty.Value) { i.value = value }

// SetUnknown is Set for an instance of which nothing is known.
func (i *Instance) SetUnknown() { i.Set(cty.UnknownVal(i.Of.Schema.Block.ImpliedType())) }

func (i *Instance) walk() *Walk { return i.Of.in.walk }

func (i *Instance) context() *hcl.EvalContext {
	if i.supposed {
		return repeatOf(i.Addr.Key).in(i.Of.ctx)
	}
	return i.Of.repeat(i.index).in(i.Of.ctx)
}

// WithKey is a tentative instance as it would be with the given key. Its each.value stays unknown.
func (i *Instance) WithKey(key addr.Key) *Instance {
	supposed := *i
	supposed.Addr.Key = key
	supposed.supposed = key != i.Addr.Key && !key.IsZero()
	return &supposed
}

// ContextWithSelf is the scope of the instance's provisioners and postconditions.
func (i *Instance) ContextWithSelf(self cty.Value) *hcl.EvalContext {
	return with(i.withOwnName(i.context(), self), "self", self)
}

// DestroyContext is the scope of a destroy provisioner, which must work when its block's inputs are gone.
func (w *Walk) DestroyContext(m *tree.Module, refs []tree.Ref, key addr.Key, self cty.Value) *hcl.EvalContext {
	return with(repeatOf(key).in(w.context(m, refs, nil)), "self", self)
}

// Decode checks the preconditions, then evaluates the block's body. The value keeps its marks.
func (i *Instance) Decode() (cty.Value, hcl.Diagnostics) {
	if faults := i.Of.Config.Faults; len(faults) > 0 && !i.walk().opts.Generic {
		return cty.NilVal, diag.Copy(faults)
	}
	diags := i.Preconditions()
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	// Provisioners and waits are otherwise first evaluated in the middle of an apply.
	if len(i.Of.Config.Provisioners) == 0 && i.Of.Config.Lifecycle.Wait == nil {
		i.walk().visited[i.Of.item.id].Store(true)
	}
	value, found := i.Arguments()
	return value, append(diags, found...)
}

// Arguments evaluates the block's body, and nothing else.
func (i *Instance) Arguments() (cty.Value, hcl.Diagnostics) {
	source := decode.Source{Syntax: i.Of.item.body(), Meta: decode.ReadMeta, Faults: i.Of.Config.Body.Faults, Generic: i.walk().opts.Generic}
	if i.Of.Config.Addr.Mode == addr.Managed {
		source.Meta = decode.ManagedMeta
	}
	return source.Decode(i.Of.Schema.Block, i.context())
}

// Preconditions evaluates the block's preconditions.
func (i *Instance) Preconditions() hcl.Diagnostics {
	list := i.Of.Config.Lifecycle.Preconditions
	if len(list) == 0 {
		return nil
	}
	return i.evaluate(list, "Resource precondition failed", i.context())
}

// Postconditions evaluates the block's postconditions against the value that was Set.
func (i *Instance) Postconditions() hcl.Diagnostics {
	list := i.Of.Config.Lifecycle.Postconditions
	if len(list) == 0 {
		return nil
	}
	return i.evaluate(list, "Resource postcondition failed", i.ContextWithSelf(i.value))
}

func (i *Instance) evaluate(list []*tree.Condition, summary string, ctx *hcl.EvalContext) hcl.Diagnostics {
	w, at := i.walk(), CheckAddr{Kind: ResourceCheck, Module: i.Addr.Module, Resource: i.Addr.Resource, Key: i.Addr.Key}
	if !w.opts.Generic {
		return diag.For(i.Addr, w.evaluate(conditions{at, list, summary, w.opts.Conditions}, ctx))
	}
	return w.mistakesIn(list, ctx)
}

// Validated reports whether a generic walk wants this block checked.
func (i *Instance) Validated() bool { return i.walk().opts.Validated.has(i.Of.item) }

// Key evaluates an index written in the instance's block.
func (i *Instance) Key(expr *tree.Expr) (addr.Key, hcl.Diagnostics) {
	return i.walk().key(expr, i.context())
}

// Watched is the part of an object that a trigger watches, with its keys computed.
func (i *Instance) Watched(t *tree.Trigger) (hcl.Traversal, hcl.Diagnostics) {
	part := slices.Clone(t.Rest)
	for step := range part {
		if t.RestKeys[step] == nil {
			continue
		}
		key, diags := i.Key(t.RestKeys[step])
		if diags.HasErrors() {
			return nil, diags
		}
		part[step] = hcl.TraverseIndex{Key: key.Value(), SrcRange: part[step].SourceRange()}
	}
	return part, nil
}

// key evaluates an index. A generic walk takes an unknown one for no key.
func (w *Walk) key(expr *tree.Expr, ctx *hcl.EvalContext) (addr.Key, hcl.Diagnostics) {
	value, diags := w.value(expr, ctx)
	if diags.HasErrors() || w.opts.Generic && !value.IsKnown() {
		return addr.Key{}, diags
	}
	key, ok := addr.KeyOf(value)
	if !ok {
		return key, diag.Error(expr.Syntax.Range().Ptr(), "Invalid instance key", "This must be a known string or whole number that is not sensitive.")
	}
	return key, diags
}

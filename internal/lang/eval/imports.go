package eval

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/value/marks"
)

// Import is one instance of an import block.
type Import struct {
	Block *tree.Import
	To    addr.Instance
	// Value is the id, a string, or the identity. It may be unknown.
	Value cty.Value
	// ProviderKey is the value of Block.ProviderKey.
	ProviderKey addr.Key
}

// deferredImport is an import whose id, for_each or keys a later round will know.
type deferredImport struct {
	// to has addr.AnyKey for the keys that are not known.
	to  addr.Instance
	why *Deferral
}

// imports holds the instances of the import blocks that target one resource block.
type imports struct {
	known map[addr.Instance]*Import
	// deferred holds those whose targets are known, and vague the others.
	deferred map[addr.Instance]*Deferral
	vague    []deferredImport
}

// declareImports makes one item for each block that a module imports to, however many of its import blocks name it.
func (p *Program) declareImports(m *module) {
	for _, block := range m.config.Imports {
		target := p.resource(block.To)
		if n := len(target.importers); n == 0 || target.importers[n-1].module != m {
			importer := p.add(m, &item{kind: importItem, name: "the import to " + block.To.String(), source: block.Range})
			target.importers = append(target.importers, importer)
		}
		it := target.importers[len(target.importers)-1]
		it.imports, it.refs = append(it.imports, block), append(it.refs, importRefs(block)...)
	}
}

func importRefs(block *tree.Import) []tree.Ref {
	return slices.Concat(exprRefs(block.ID, block.Identity, block.ForEach, block.ProviderKey), exprRefs(block.Keys...))
}

func (in *moduleInstance) evaluateImports(it *item) (*imports, hcl.Diagnostics) {
	w, all := in.walk, &imports{known: map[addr.Instance]*Import{}, deferred: map[addr.Instance]*Deferral{}}
	var diags hcl.Diagnostics
	for _, block := range it.imports {
		if !w.opts.Generic && (w.opts.Imports == nil || !w.opts.Imports(block)) {
			continue
		}
		ctx := in.context(it, importRefs(block))
		repeats, found := w.importRepeats(block.ForEach, ctx)
		diags = append(diags, found...)
		for _, r := range repeats {
			one, found := w.evaluateImport(block, in.addr, r.in(ctx))
			if w.opts.Generic && block.ForEach != nil {
				found = diag.AsWarnings(found) // there may be no element to evaluate it for
			}
			diags = append(diags, found...)
			if one == nil {
				continue
			}
			if waits, found := in.deferImport(it, all, one, r, ctx); waits {
				diags = append(diags, found...)
				continue
			}
			if first := all.known[one.To]; first != nil {
				diags = append(diags, diag.For(one.To, diag.Error(diag.At(block.Range), "Duplicate import",
					"%s is imported twice: here, and by another import%s.", one.To, diag.Place(first.Block.Range)))...)
			}
			all.known[one.To] = one
		}
	}
	return all, diags
}

// deferImport files an import that is not known yet, and reports whether it is one.
func (in *moduleInstance) deferImport(it *item, all *imports, one *Import, r repeat, ctx *hcl.EvalContext) (bool, hcl.Diagnostics) {
	block := one.Block
	vague := one.To.Key == addr.AnyKey() || slices.ContainsFunc(one.To.Module.Steps(), func(s addr.Step) bool { return s.Key == addr.AnyKey() })
	repeatsUnknown := r.shape == keyed && !r.key.IsKnown()
	if !in.walk.opts.Defers || !vague && !repeatsUnknown && one.Value.IsWhollyKnown() {
		return false, nil
	}
	reason, subject, source := ArgumentsUnknown, "the import to "+one.To.String(), block.Range
	if repeatsUnknown {
		reason, subject, source = KeysUnknown, "the for_each of "+subject, block.ForEach.Syntax.Range()
	}
	why := unknownAt(reason, subject, source, reading{in: in, reader: it, ctx: r.in(ctx)}.origin(importRefs(block)))
	switch {
	case why == nil && !vague && !repeatsUnknown:
		return false, nil // it may have its object already
	case why == nil:
		return true, diag.Error(diag.At(source), "Import is not known", "This is not known until apply, and no change in this plan would make it known.")
	case vague:
		all.vague = append(all.vague, deferredImport{one.To, why})
	default:
		all.deferred[one.To] = why
	}
	in.walk.noteRoot(why)
	return true, nil
}

// ImportDeferral is nil unless an import that is not known yet may target the instance.
func (i *Instance) ImportDeferral() *Deferral {
	for _, importer := range i.Of.item.importers {
		all := i.Of.in.slot(importer).imports
		if why := all.deferred[i.Addr]; why != nil || all.known[i.Addr] != nil {
			return why
		}
		for _, one := range all.vague {
			if one.to.Matches(i.Addr) {
				return one.why
			}
		}
	}
	return nil
}

// importRepeats evaluates an import block's for_each, which also takes a list or any set.
func (w *Walk) importRepeats(forEach *tree.Expr, ctx *hcl.EvalContext) ([]repeat, hcl.Diagnostics) {
	if forEach == nil {
		return []repeat{{}}, nil
	}
	value, diags := w.value(forEach, ctx)
	value = marks.Drop(value, marks.Vestigial)
	problem := ""
	switch {
	case diags.HasErrors():
		return nil, diags
	case w.opts.Generic:
		return []repeat{{keyed, cty.DynamicVal, cty.DynamicVal}}, diags
	case value.IsMarked():
		problem = "is sensitive or ephemeral, and the addresses would reveal it."
	case w.opts.Defers && (!value.IsKnown() || value.Type().IsSetType() && !value.IsWhollyKnown()):
		return []repeat{{keyed, cty.DynamicVal, cty.DynamicVal}}, diags
	case !value.IsKnown():
		problem = "is not known until apply, and imports are made while planning."
	case value.IsNull() || !value.CanIterateElements():
		problem = "must be a map, a set or a list."
	case value.LengthInt() > maxInstances:
		problem = tooManyKeys
	}
	if problem != "" {
		return nil, append(diags, diag.Error(forEach.Syntax.Range().Ptr(), "Invalid for_each argument", "The for_each value %s", problem)...)
	}
	var repeats []repeat
	for key, element := range value.Elements() {
		repeats = append(repeats, repeat{keyed, key, element})
	}
	return repeats, diags
}

// evaluateImport returns nil after an error, and in a generic walk.
func (w *Walk) evaluateImport(block *tree.Import, from addr.ModuleInstance, ctx *hcl.EvalContext) (*Import, hcl.Diagnostics) {
	one := &Import{Block: block, To: addr.Instance{Module: from, Resource: block.To.Resource}}
	var diags hcl.Diagnostics
	calls := block.To.Module.Names()[len(from.Steps()):]
	for i, expr := range block.Keys {
		var key addr.Key
		if expr != nil {
			var found hcl.Diagnostics
			key, found = w.importKey(expr, ctx)
			diags = append(diags, found...)
		}
		if i < len(calls) {
			one.To.Module = one.To.Module.Child(calls[i], key)
		} else {
			one.To.Key = key
		}
	}
	var found hcl.Diagnostics
	if block.ProviderKey != nil {
		one.ProviderKey, found = w.importKey(block.ProviderKey, ctx)
		diags = append(diags, found...)
	}
	one.Value, found = w.importValue(block, ctx)
	diags = append(diags, found...)
	if diags.HasErrors() || w.opts.Generic {
		return nil, diags
	}
	return one, diags
}

// importKey gives addr.AnyKey for a key that may be deferred.
func (w *Walk) importKey(expr *tree.Expr, ctx *hcl.EvalContext) (addr.Key, hcl.Diagnostics) {
	if w.opts.Defers {
		if value, diags := w.value(expr, ctx); !diags.HasErrors() && !value.IsKnown() {
			return addr.AnyKey(), diags
		}
	}
	return w.key(expr, ctx)
}

func (w *Walk) importValue(block *tree.Import, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	expr, name, want := block.ID, "id", cty.String
	if expr == nil {
		expr, name, want = block.Identity, "identity", cty.DynamicPseudoType
	}
	value, diags := w.value(expr, ctx)
	if diags.HasErrors() {
		return value, diags
	}
	value, err := convert.Convert(marks.Drop(value, marks.Vestigial), want)
	problem := ""
	switch {
	case err != nil:
		problem = "must be a string."
	case value.ContainsMarked():
		problem = "is sensitive or ephemeral, but it is shown in the plan and kept in state."
	case value.IsNull() || value.RawEquals(cty.StringVal("")):
		problem = "is empty."
	default:
		return value, diags
	}
	return value, append(diags, diag.Error(diag.At(expr.Syntax.Range()), "Invalid import "+name+" argument", "The %s %s", name, problem)...)
}

// Import is the import that targets the instance, or nil. If several modules have one, the outermost decides.
func (i *Instance) Import() *Import {
	for _, importer := range i.Of.item.importers {
		if found := i.Of.in.slot(importer).imports.known[i.Addr]; found != nil {
			return found
		}
	}
	return nil
}

// Imports lists each instance's Import, in address order, once the walk has run.
func (w *Walk) Imports() []*Import {
	deciding := map[addr.Instance]*Import{}
	w.root.visit(func(in *moduleInstance) {
		for i := range in.slots {
			if in.slots[i].imports == nil {
				continue
			}
			for to, one := range in.slots[i].imports.known {
				deciding[to] = cmp.Or(deciding[to], one)
			}
		}
	})
	all := slices.Collect(maps.Values(deciding))
	slices.SortFunc(all, func(a, b *Import) int { return a.To.Compare(b.To) })
	return all
}

// draftExpansion gives a draft block the instances that are imported to it.
func (r *Resource) draftExpansion() (expansion, hcl.Diagnostics) {
	e := expansion{shape: switched}
	for at := range r.in.slot(r.item.importers[0]).imports.known {
		e.keys, e.values = append(e.keys, at.Key), append(e.values, cty.DynamicVal)
	}
	slices.SortFunc(e.keys, addr.Key.Compare)
	if len(e.keys) == 0 {
		return expansion{shape: keyed}, nil
	}
	first, last := e.keys[0], e.keys[len(e.keys)-1]
	_, named := first.AsString()
	highest, numbered := last.AsInt()
	switch {
	case last.IsZero():
	case named:
		e.shape = keyed
	case numbered && first == addr.IntKey(0) && highest == len(e.keys)-1:
		e.shape = counted
	default:
		return e, diag.For(r.Addr, diag.Error(diag.At(r.Config.Range), "Cannot generate configuration",
			"One block cannot have the instances that are imported to %s. Their keys must be all strings, or the numbers from 0 with no gap.", r.Addr))
	}
	return e, nil
}

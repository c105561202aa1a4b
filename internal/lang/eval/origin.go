package eval

import (
	"cmp"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
)

// origin says where the unknown parts of a value come from. It is traced through references, and
// only on demand. A mark on values would be more exact, but try and for drop the marks of unknown ones.
//
// An unknown value with no origin comes from a function such as timestamp, so no round makes it known.
type origin struct {
	// awaited holds the resources whose values an apply will give. It is nil if there are none.
	awaited *awaited
	// deferred names a deferred block that the value draws on.
	deferred string
	// follows names a deferred block that a depends_on puts first. It holds even for a known value.
	follows string
}

func (o origin) isZero() bool { return o.awaited == nil && o.deferred == "" && o.follows == "" }

// prerequisite names the deferred block that must come first, or is "".
func (o origin) prerequisite() string { return cmp.Or(o.follows, o.deferred) }

// of is the origin of a part of the value.
func (o origin) of(part cty.Value) origin {
	if (o.deferred != "" || o.awaited != nil) && ctyfast.WhollyKnown(part) {
		return origin{follows: o.follows}
	}
	return o
}

func joinOrigins(all ...origin) (joined origin) {
	var parts []*awaited
	for _, o := range all {
		joined.deferred = cmp.Or(joined.deferred, o.deferred)
		joined.follows = cmp.Or(joined.follows, o.follows)
		if o.awaited != nil {
			parts = append(parts, o.awaited)
		}
	}
	parts = slices.Compact(parts)
	switch len(parts) {
	case 0:
	case 1:
		joined.awaited = parts[0]
	default:
		joined.awaited = &awaited{parts: parts}
	}
	return joined
}

// awaited is one resource, an input from another stack, or the union of its parts. It is listed only on demand, since one part may be large and have many readers.
type awaited struct {
	resource *Resource
	parts    []*awaited

	once   sync.Once
	listed []addr.Instance
}

// list gives the resources in order. Its callers share the result.
func (a *awaited) list() []addr.Instance {
	if a == nil {
		return nil
	}
	a.once.Do(func() {
		a.collect(&a.listed, map[*awaited]bool{})
		slices.SortFunc(a.listed, addr.Instance.Compare)
	})
	return a.listed
}

func (a *awaited) collect(into *[]addr.Instance, seen map[*awaited]bool) {
	if seen[a] {
		return
	}
	seen[a] = true
	if a.resource != nil {
		*into = append(*into, a.resource.Addr)
	}
	for _, part := range a.parts {
		part.collect(into, seen)
	}
}

// originKey is a slot, with the output that is read if it stands for all of a module's instances.
type originKey struct {
	slot   *slot
	output string
}

// reading is the place from which references are traced.
type reading struct {
	in     *moduleInstance
	reader *item
	// ctx computes indexes. If it is nil, an index may be any key.
	ctx *hcl.EvalContext
	// forEach gives each.value, and key is the instance's. They are unset outside a block with for_each.
	forEach *tree.Expr
	key     addr.Key
}

func (r reading) origin(refs []tree.Ref) origin {
	var all []origin
	for _, ref := range refs {
		if o := r.originOf(ref); !o.isZero() {
			all = append(all, o)
		}
	}
	return joinOrigins(all...)
}

func (r reading) originOf(ref tree.Ref) origin {
	if isEachValue(ref) && r.forEach != nil {
		return r.eachValue(ref)
	}
	target := r.reader.resolve(r.in.module, ref)
	switch {
	case target == nil || target == r.reader:
		return origin{}
	case ref.Kind == tree.RefResource:
		return r.resource(r.in.slot(target).resource, ref)
	case ref.Kind == tree.RefModule:
		return r.module(target, ref)
	}
	o := r.in.originOf(target)
	if o.isZero() || len(ref.Rest) == 0 && ref.Index == nil {
		return o
	}
	if name, ok := firstAttribute(ref.Rest); ok && target.kind == localItem {
		if refs, found := memberRefs(target.local.Value, name); found {
			o = reading{in: r.in, reader: target}.origin(refs)
		}
	}
	return o.of(r.part(r.in.slot(target).value, ref))
}

// memberRefs gives the references of one attribute of an object that is written out, with no computed name.
func memberRefs(expr *tree.Expr, name string) (refs []tree.Ref, found bool) {
	object, ok := expr.Syntax.(*hclsyntax.ObjectConsExpr)
	if !ok {
		return nil, false
	}
	var within hcl.Range
	for _, member := range object.Items {
		key, diags := member.KeyExpr.Value(nil)
		if diags.HasErrors() {
			return nil, false
		}
		if key.RawEquals(cty.StringVal(name)) {
			within, found = member.ValueExpr.Range(), true
		}
	}
	return slices.DeleteFunc(slices.Clone(expr.Refs), func(ref tree.Ref) bool { return !within.Overlaps(ref.Range) }), found
}

// part is what ref reads of a value, or more if that cannot be told.
func (r reading) part(value cty.Value, ref tree.Ref) cty.Value {
	steps := ref.Rest
	if index, known := r.index(ref); known {
		steps = append(slices.Clip(steps), hcl.TraverseIndex{Key: index})
		if ref.Then != "" {
			steps = append(steps, hcl.TraverseAttr{Name: ref.Then})
		}
	}
	for _, step := range steps {
		next, diags := step.TraversalStep(value)
		if diags.HasErrors() {
			break
		}
		value = next
	}
	return value
}

func (r reading) index(ref tree.Ref) (cty.Value, bool) {
	if ref.Index == nil || r.ctx == nil {
		return cty.NilVal, false
	}
	index, diags := ref.Index.Value(r.ctx)
	return index, !diags.HasErrors() && index.IsKnown()
}

// pick moves the instance that ref names into its Key, if that is computed. It leaves in Rest what is read of the instance.
func (r reading) pick(ref tree.Ref, e *expansion) tree.Ref {
	if !ref.Key.IsZero() || len(ref.Rest) > 0 || e.shape != counted && e.shape != keyed {
		return ref
	}
	index, known := r.index(ref)
	if !known {
		return ref
	}
	key, _ := addr.KeyOf(index)
	if _, found := e.index(key); !found {
		return ref
	}
	ref.Key, ref.Index = key, nil
	if ref.Then != "" {
		ref.Rest = hcl.Traversal{hcl.TraverseAttr{Name: ref.Then}}
	}
	return ref
}

// counterpart follows for_each = NAME, where that is a resource or module call with for_each, to its instance with this key.
func (r reading) counterpart() (ref tree.Ref, found bool) {
	if r.forEach == nil || len(r.forEach.Refs) != 1 || r.key.IsZero() {
		return ref, false
	}
	ref = r.forEach.Refs[0]
	_, isName := r.forEach.Syntax.(*hclsyntax.ScopeTraversalExpr)
	isBlock := ref.Kind == tree.RefModule || ref.Kind == tree.RefResource
	found = isName && isBlock && len(ref.Traversal) == len(ref.Names()) && r.repeats(ref)
	ref.Key = r.key
	return ref, found
}

func isEachValue(ref tree.Ref) bool { return ref.Kind == tree.RefEach && ref.Name == "value" }

func (r reading) eachValue(ref tree.Ref) origin {
	if one, found := r.counterpart(); found {
		one.Rest = ref.Rest
		return r.originOf(one)
	}
	o := r.origin(r.forEach.Refs)
	if r.ctx == nil {
		return o
	}
	value, diags := ref.Traversal.TraverseAbs(r.ctx)
	if diags.HasErrors() {
		return o
	}
	return o.of(value)
}

// repeats reports whether ref names a module call or resource that has for_each.
func (r reading) repeats(ref tree.Ref) bool {
	if ref.Kind == tree.RefModule {
		return r.in.callNamed(ref.Name).shape == keyed
	}
	return r.in.slot(r.reader.resolve(r.in.module, ref)).resource.shape == keyed
}

func (r reading) resource(of *Resource, ref tree.Ref) origin {
	ref = r.pick(ref, &of.expansion)
	one := of.instances[ref.Key]
	switch {
	case one == nil && of.deferred.Load() && of.deferral == nil && len(of.keys) > 0 && !of.keys[0].IsZero():
		// Its keys are known, but what is made from them expects the objects to exist.
		return origin{deferred: of.deferredName(), follows: of.deferredName()}
	case one != nil && one.deferred, one == nil && of.deferred.Load():
		return origin{deferred: of.deferredName()}
	case one != nil:
		return of.origin().of(r.part(one.value, ref))
	}
	return of.origin()
}

// origin is that of a resource whose instances are done, as far as they are not deferred.
func (r *Resource) origin() origin {
	s := r.in.slot(r.item)
	return r.in.walk.origins.get(originKey{slot: s}, func() origin {
		switch {
		case ctyfast.WhollyKnown(r.value()):
			return origin{}
		case r.Addr.Mode == addr.Ephemeral && !s.pending(): // only its inputs kept it from being opened
			return joinOrigins(reading{in: r.in, reader: r.item}.origin(r.item.refs), r.in.walk.providerOrigin(r.Config.Provider.Config))
		}
		return origin{awaited: &awaited{resource: r}}
	})
}

func (r reading) module(target *item, ref tree.Ref) origin {
	c := r.in.callNamed(ref.Name)
	if c.deferral != nil {
		return origin{deferred: c.shownAddr().String()}
	}
	outputs := c.item.child.outputs
	if ref.Output != "" && outputs[ref.Output] == nil { // a key written with a dot, or a mistake that is never evaluated
		if c.shape == keyed && ref.Key.IsZero() {
			ref.Key = addr.StringKey(ref.Output)
		}
		ref.Output = ""
	}
	ref = r.pick(ref, &c.expansion)
	one := c.instances[ref.Key]
	if one == nil {
		name := ref.Output
		if outputs[ref.Then] != nil && len(ref.Rest) == 0 {
			name = cmp.Or(name, ref.Then)
		}
		return r.in.walk.origins.get(originKey{r.in.slot(target), name}, func() origin { return c.origin(name) })
	}
	if step, ok := firstAttribute(ref.Rest); ok && ref.Output == "" && outputs[step] != nil {
		ref.Output, ref.Rest = step, ref.Rest[1:]
	}
	o := one.outputOrigin(ref.Output)
	if ref.Output == "" || o.isZero() {
		return o
	}
	return o.of(r.part(one.slot(outputs[ref.Output]).value, ref))
}

func firstAttribute(steps hcl.Traversal) (string, bool) {
	if len(steps) == 0 {
		return "", false
	}
	step, ok := steps[0].(hcl.TraverseAttr)
	return step.Name, ok
}

// origin is that of an output in every instance.
func (c *call) origin(output string) origin {
	all := []origin{{follows: c.follows()}}
	for _, key := range c.keys {
		all = append(all, c.instances[key].outputOrigin(output))
	}
	return joinOrigins(all...)
}

// outputOrigin takes "" for all the outputs.
func (in *moduleInstance) outputOrigin(name string) origin {
	if name != "" {
		return in.originOf(in.module.outputs[name])
	}
	var all []origin
	for _, it := range in.module.items {
		if it.kind == outputItem {
			all = append(all, in.originOf(it))
		}
	}
	return joinOrigins(all...)
}

// originOf is for a variable, local or output that has been evaluated.
func (in *moduleInstance) originOf(it *item) origin {
	s := in.slot(it)
	if it.kind == validationItem {
		return in.originOf(it.unchecked)
	}
	return in.walk.origins.get(originKey{slot: s}, func() origin {
		if !in.walk.opts.Defers && ctyfast.WhollyKnown(s.value) {
			return origin{}
		}
		if it.kind == variableItem && in.call == nil { // only another stack's apply leaves one unknown
			return origin{awaited: &awaited{}}.of(s.value)
		}
		if it.kind == variableItem {
			return in.argumentOrigin(in.argument(it)).of(s.value)
		}
		r := reading{in: in, reader: it, ctx: in.context(it, it.refs)}
		if it.kind == localItem {
			return r.origin(it.refs).of(s.value)
		}
		// Until its preconditions can be checked, an output is not to be used.
		first := cmp.Or(r.ordering(it.output.DependsOn), r.origin(conditionRefs(it.output.Preconditions)).prerequisite(), in.follows())
		return joinOrigins(r.origin(it.output.Value.Refs).of(s.value), origin{follows: first})
	})
}

// argument is the expression that gives a variable its value, or nil.
func (in *moduleInstance) argument(variable *item) *tree.Expr {
	if in.call == nil {
		return nil
	}
	return in.module.config.Call.Arguments[variable.variable.Name]
}

// argumentOrigin traces an expression of the module block that made this instance.
func (in *moduleInstance) argumentOrigin(expr *tree.Expr) origin {
	if expr == nil {
		return origin{}
	}
	c := in.call
	_, step := in.addr.Parent()
	return reading{c.in, c.item, c.argumentContext(expr, in), in.module.config.Call.ForEach, step.Key}.origin(expr.Refs)
}

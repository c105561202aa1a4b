package eval

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
	"github.com/plinth-iac/plinth/internal/value/marks"
)

// shape says whether a block has no repetition, or enabled, count or for_each.
type shape uint8

const (
	single shape = iota
	switched
	counted
	keyed
)

// expansion is the result of count, for_each or enabled.
type expansion struct {
	shape shape
	// keys are in order, and values holds each.value for them.
	keys   []addr.Key
	values []cty.Value
	// unknown means that the real keys are not known. A generic walk then has one zero key.
	unknown bool
	// deferral is set if a later round will know them.
	deferral *Deferral
}

// repeat is what tells one instance's expressions from another's.
type repeat struct {
	shape      shape
	key, value cty.Value
}

func (e *expansion) repeat(i int) repeat {
	switch {
	case e.shape == counted && e.unknown:
		return repeat{shape: counted, key: cty.UnknownVal(cty.Number)}
	case e.shape == counted:
		return repeat{shape: counted, key: e.keys[i].Value()}
	case e.shape == keyed && e.unknown:
		return repeat{keyed, cty.UnknownVal(cty.String), cty.DynamicVal}
	case e.shape == keyed:
		return repeat{keyed, e.keys[i].Value(), e.values[i]}
	default:
		return repeat{}
	}
}

// in adds count or each to ctx.
func (r repeat) in(ctx *hcl.EvalContext) *hcl.EvalContext {
	switch r.shape {
	case counted:
		return with(ctx, "count", cty.ObjectVal(map[string]cty.Value{"index": r.key}))
	case keyed:
		return with(ctx, "each", cty.ObjectVal(map[string]cty.Value{"key": r.key, "value": r.value}))
	default:
		return ctx
	}
}

// repeatOf serves an instance that has left the configuration, so has no each.value.
func repeatOf(key addr.Key) repeat {
	if _, ok := key.AsInt(); ok {
		return repeat{shape: counted, key: key.Value()}
	}
	return repeat{keyed, key.Value(), cty.DynamicVal}
}

func (e *expansion) index(key addr.Key) (int, bool) {
	return slices.BinarySearchFunc(e.keys, key, addr.Key.Compare)
}

// collect builds the value of the whole block from those of its instances.
func (e *expansion) collect(instanceType cty.Type, value func(addr.Key) cty.Value) cty.Value {
	switch {
	case e.unknown:
		return cty.DynamicVal
	case e.shape == counted:
		values := make([]cty.Value, len(e.keys))
		for i, key := range e.keys {
			values[i] = value(key)
		}
		return cty.TupleVal(values)
	case e.shape == keyed:
		values := make(map[string]cty.Value, len(e.keys))
		for _, key := range e.keys {
			name, _ := key.AsString()
			values[name] = value(key)
		}
		return cty.ObjectVal(values)
	case len(e.keys) == 0:
		return cty.NullVal(instanceType)
	default:
		return value(addr.Key{})
	}
}

func (in *moduleInstance) expand(it *item, r tree.Repetition, ctx *hcl.EvalContext) (expansion, hcl.Diagnostics) {
	w := in.walk
	var (
		expr *tree.Expr
		name string
		read func(cty.Value) (e expansion, problem string)
	)
	switch {
	case r.Count != nil:
		expr, name, read = r.Count, "count", readCount
	case r.ForEach != nil:
		expr, name, read = r.ForEach, "for_each", readForEach
	case r.Enabled != nil:
		expr, name, read = r.Enabled, "enabled", readEnabled
	default:
		return expansion{keys: []addr.Key{{}}}, nil
	}
	value, diags := w.value(expr, ctx)
	if in.tentative != nil {
		if diags.HasErrors() {
			value = cty.DynamicVal
		}
		e, problem := read(value)
		return in.tentatively(e, problem != ""), nil
	}
	if diags.HasErrors() {
		return expansion{}, diags
	}
	invalid := func(problem string) hcl.Diagnostics {
		found := diag.Error(expr.Syntax.Range().Ptr(), "Invalid "+name+" argument", "The %s value %s", name, problem)
		found[0].Expression, found[0].EvalContext = expr.Syntax, ctx
		return found
	}
	e, problem := read(value)
	switch {
	case value.HasMark(marks.Ephemeral):
		return e, append(diags, invalid("is ephemeral, but instance keys are kept in plans and state.")...)
	case value.IsNull():
		return e, append(diags, invalid("is null.")...)
	case problem != "":
		return e, append(diags, invalid(problem)...)
	case w.opts.Generic:
		return expansion{shape: e.shape, keys: []addr.Key{{}}, unknown: true}, diags
	case e.unknown:
		deferral, found := in.unknownKeys(it, name, expr, ctx, invalid)
		if deferral != nil {
			return e.deferredBy(deferral), diags
		}
		diags = append(diags, found...)
	}
	return e, diags
}

func readCount(value cty.Value) (expansion, string) {
	e := expansion{shape: counted}
	value, _ = value.Unmark()
	value, err := convert.Convert(value, cty.Number)
	if err != nil {
		return e, "must be a whole number."
	}
	e.unknown = !value.IsKnown()
	if e.unknown || value.IsNull() {
		return e, ""
	}
	number := value.AsBigFloat()
	n, _ := number.Int64()
	switch {
	case number.Sign() < 0 || !number.IsInt():
		return e, "must be a whole number, zero or more."
	case n > maxInstances:
		return e, tooManyKeys
	}
	e.keys = make([]addr.Key, n)
	for i := range e.keys {
		e.keys[i] = addr.IntKey(i)
	}
	return e, ""
}

func readEnabled(value cty.Value) (expansion, string) {
	e := expansion{shape: switched}
	if value.HasMark(marks.Sensitive) {
		return e, "is sensitive, and the instance's existence would reveal it."
	}
	value, _ = value.Unmark()
	value, err := convert.Convert(value, cty.Bool)
	if err != nil {
		return e, "must be true or false."
	}
	e.unknown = !value.IsKnown()
	if value.RawEquals(cty.True) {
		e.keys = []addr.Key{{}}
	}
	return e, ""
}

func readForEach(value cty.Value) (expansion, string) {
	e := expansion{shape: keyed}
	if value.HasMark(marks.Sensitive) {
		return e, "is sensitive, or derived from a sensitive value, and instance keys would reveal it."
	}
	value, _ = value.Unmark()
	t := value.Type()
	switch {
	case t != cty.DynamicPseudoType && !t.IsMapType() && !t.IsObjectType() && !t.IsSetType():
		return e, "must be a map or a set of strings, not a " + t.FriendlyName() + "."
	case !value.IsKnown() || t.IsSetType() && !ctyfast.WhollyKnown(value):
		e.unknown = true
		return e, ""
	case value.IsNull():
		return e, ""
	case value.LengthInt() > maxInstances:
		return e, tooManyKeys
	}
	elements := map[string]cty.Value{}
	for key, element := range ctyfast.Elements(value) {
		switch {
		case key.Type() != cty.String:
			return e, "must be a map or a set of strings, not a " + t.FriendlyName() + "."
		case key.IsNull():
			return e, "is a set that holds null."
		}
		elements[key.AsString()] = element
	}
	for _, name := range slices.Sorted(maps.Keys(elements)) {
		e.keys, e.values = append(e.keys, addr.StringKey(name)), append(e.values, elements[name])
	}
	return e, ""
}

// lostKey reports a key that was declared and that the block no longer has.
func lostKey[T any](e expansion, declared map[addr.Key]T, source hcl.Range) hcl.Diagnostics {
	if e.unknown {
		return nil
	}
	for _, key := range slices.SortedFunc(maps.Keys(declared), addr.Key.Compare) {
		if _, found := e.index(key); !found {
			return diag.Error(&source, "Instances differ from the plan",
				"The plan has an instance%s of this block, which now has no such instance. "+
					"Something that its keys come from, such as a file, changed after planning. Make a new plan.", key)
		}
	}
	return nil
}

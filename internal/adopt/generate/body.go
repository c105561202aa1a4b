package generate

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/lang/decode"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/providers"
)

// body is an object's value as the arguments that could configure it, each written or not.
type body struct {
	// key is the body's label in a map.
	key string
	// null marks a null element of a nested attribute.
	null bool
	// arguments has every attribute and block type of the schema, in name order.
	arguments []*argument
}

// argument is an attribute, or all the blocks of one type.
type argument struct {
	name string
	// column is the dotted path of names, which arguments in sibling blocks share.
	column string
	parent *argument

	required, computed, deprecated, secret bool
	// settable is false for a computed-only attribute and for a null.
	settable bool
	value    cty.Value
	// absent is the value in a configuration that leaves the argument out.
	absent cty.Value
	// exact means that the schema does not fix the value's type, so its expression must.
	exact bool

	// nesting is "" for a plain attribute, which has no elements.
	nesting  providers.Nesting
	elements []*body
	// asBlocks is set for a block type, and for an attribute that may be written as one.
	asBlocks, isBlockType bool

	written bool
	// spare means that it was left out whatever its value: it conflicts with another, or is deprecated.
	spare bool
	// standIn means that value is not the object's, which the provider does not reveal.
	standIn bool
	// unread means that an import leaves it null, and a plan would only fill in its default.
	unread bool
	// standing decides which of two conflicting arguments stays: the higher.
	standing int
	// source is the expression of a written plain or secret argument, once the search is over.
	source *expr
}

func newBody(schema *providers.Block, value cty.Value, parent *argument) *body {
	b := &body{}
	add := func(name string, absent cty.Value) *argument {
		a := &argument{name: name, column: name, parent: parent, value: absent, absent: absent}
		if parent != nil {
			a.column = parent.column + "." + name
		}
		if !value.IsNull() {
			a.value = value.GetAttr(name)
		}
		b.arguments = append(b.arguments, a)
		return a
	}
	types := schema.ImpliedType().AttributeTypes()
	for _, name := range slices.Sorted(maps.Keys(types)) {
		t := types[name]
		if nested := schema.Blocks[name]; nested != nil {
			a := add(name, noBlocks(nested, t))
			a.required, a.deprecated, a.asBlocks, a.isBlockType = nested.MinItems > 0, nested.Block.Deprecated, true, true
			a.nest(nested)
			a.settable = len(a.elements) > 0
			continue
		}
		add(name, cty.NullVal(t)).describe(schema, schema.Attributes[name])
	}
	return b
}

func (a *argument) describe(in *providers.Block, attribute *providers.Attribute) {
	a.required, a.computed, a.deprecated = attribute.Required, attribute.Computed, attribute.Deprecated
	a.secret = attribute.Sensitive
	if a.settable = (attribute.Required || attribute.Optional) && !a.value.IsNull(); !a.settable {
		return
	}
	if attribute.Nested != nil {
		a.nest(attribute.Nested)
	} else if a.exact = attribute.Type.HasDynamicTypes(); a.exact {
		a.value = asRead(a.value)
	} else if nested := decode.AsBlocks(in, attribute); nested != nil && !slices.ContainsFunc(a.value.AsValueSlice(), cty.Value.IsNull) {
		a.asBlocks = true
		a.nest(nested)
	}
}

func (a *argument) nest(nested *providers.Nested) {
	a.nesting = nested.Nesting
	switch {
	case a.value.IsNull():
	case a.single():
		a.elements = []*body{newBody(nested.Block, a.value, a)}
	default:
		for key, value := range a.value.Elements() {
			element := newBody(nested.Block, value, a)
			if element.null = value.IsNull() && !a.asBlocks; a.nesting == providers.NestMap {
				element.key = key.AsString()
			}
			a.elements = append(a.elements, element)
		}
	}
}

func (a *argument) single() bool {
	return a.nesting == providers.NestSingle || a.nesting == providers.NestGroup
}

func noBlocks(nested *providers.Nested, t cty.Type) cty.Value {
	switch nested.Nesting {
	case providers.NestSingle:
		return cty.NullVal(t)
	case providers.NestGroup:
		return newBody(nested.Block, cty.NullVal(t), nil).config()
	default:
		return collect(nested.Nesting, t, nil)
	}
}

// config is the value that the written arguments decode to.
func (b *body) config() cty.Value {
	values := make(map[string]cty.Value, len(b.arguments))
	for _, a := range b.arguments {
		values[a.name] = a.config()
	}
	object := cty.ObjectVal(values)
	if b.null {
		return cty.NullVal(object.Type())
	}
	return object
}

func (a *argument) config() cty.Value {
	switch {
	case a.unreadable():
		return cty.UnknownVal(a.absent.Type()) // so that the rest can still be tried
	case !a.written || !a.settable:
		return a.absent
	case a.nesting == "":
		return a.value
	case a.single():
		return a.elements[0].config()
	default:
		return collect(a.nesting, a.absent.Type(), a.elements)
	}
}

func collect(nesting providers.Nesting, t cty.Type, elements []*body) cty.Value {
	list, byKey := make([]cty.Value, len(elements)), map[string]cty.Value{}
	for i, element := range elements {
		list[i] = element.config()
		byKey[element.key] = list[i]
	}
	switch mixed := t == cty.DynamicPseudoType || len(list) > 0 && !cty.CanListVal(list); {
	case mixed && nesting == providers.NestMap:
		return cty.ObjectVal(byKey)
	case mixed:
		return cty.TupleVal(list)
	case len(list) == 0 && t.IsMapType():
		return cty.MapValEmpty(t.ElementType())
	case len(list) == 0 && t.IsSetType():
		return cty.SetValEmpty(t.ElementType())
	case len(list) == 0:
		return cty.ListValEmpty(t.ElementType())
	case t.IsMapType():
		return cty.MapVal(byKey)
	case t.IsSetType():
		return cty.SetVal(list)
	default:
		return cty.ListVal(list)
	}
}

// descendants lists the arguments at every depth, each before its members.
func (b *body) descendants() []*argument {
	var all []*argument
	for _, a := range b.arguments {
		all = append(all, a)
		for _, element := range a.elements {
			all = append(all, element.descendants()...)
		}
	}
	return all
}

// shown reports whether the argument and all that hold it are written.
func (a *argument) shown() bool { return a.written && (a.parent == nil || a.parent.shown()) }

// unreadable reports whether the attribute is required, and the provider does not give its value back.
func (a *argument) unreadable() bool { return a.required && !a.isBlockType && a.value.IsNull() }

// blank reports whether the argument says nothing but "", 0, false and empty collections.
func (a *argument) blank() bool {
	if a.nesting == "" {
		return conform.IsZero(a.value)
	}
	speaks := func(m *argument) bool { return m.written && !m.blank() }
	return !slices.ContainsFunc(a.elements, func(element *body) bool { return slices.ContainsFunc(element.arguments, speaks) })
}

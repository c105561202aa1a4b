package review

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// untyped is a plain view in which the arguments that take any type have strings for their numbers and bools.
// A known 1 in such an argument becomes "1" if an unknown value beside it turns out to be a string.
func (v view) untyped() view {
	if v.at.block == nil {
		return v
	}
	for _, side := range []*cty.Value{&v.before, &v.after} {
		if kindOf(*side) != kindKeyed {
			continue
		}
		attributes := side.AsValueMap()
		for name, declared := range v.at.block.ImpliedType().AttributeTypes() {
			if value, has := attributes[name]; has && declared.HasDynamicTypes() {
				attributes[name] = asStrings(value)
			}
		}
		*side = cty.ObjectVal(attributes)
	}
	return v
}

func asStrings(v cty.Value) cty.Value {
	converted, err := convert.Convert(v, withStrings(v.Type()))
	if err != nil {
		return v // which is then compared exactly
	}
	return converted
}

// withStrings is t with string for each primitive type.
func withStrings(t cty.Type) cty.Type {
	switch {
	case t.IsPrimitiveType():
		return cty.String
	case t.IsListType():
		return cty.List(withStrings(t.ElementType()))
	case t.IsSetType():
		return cty.Set(withStrings(t.ElementType()))
	case t.IsMapType():
		return cty.Map(withStrings(t.ElementType()))
	case t.IsTupleType():
		var elements []cty.Type
		for _, element := range t.TupleElementTypes() {
			elements = append(elements, withStrings(element))
		}
		return cty.Tuple(elements)
	case t.IsObjectType():
		attributes := map[string]cty.Type{}
		for name, attribute := range t.AttributeTypes() {
			attributes[name] = withStrings(attribute)
		}
		return cty.Object(attributes)
	}
	return t
}

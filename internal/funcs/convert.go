package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plinth-iac/plinth/internal/ctyfast"
)

func conversion(want cty.Type) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{anything("v")},
		Type:   function.StaticReturnType(want),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			v := args[0]
			result, err := ctyfast.Convert(v, want)
			switch {
			case err == nil && !v.IsKnown():
				return nonsensitive(cty.UnknownVal(want).WithSameMarks(v)), nil // see sensitiveOnceKnown
			case err == nil:
				return result, nil
			case v.Type() == cty.String && v.IsKnown() && !v.IsNull() && !v.IsMarked():
				return cty.NilVal, function.NewArgErrorf(0, "cannot convert %q: %s", v.AsString(), err)
			}
			return cty.NilVal, conversionError(0, v, want, err)
		},
	})
}

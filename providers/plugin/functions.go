package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/plugin/internal/wire"
)

func (p *provider) Call(ctx context.Context, name string, args []cty.Value) (cty.Value, error) {
	x := p.begin(ctx)
	if x.catalog == nil {
		return cty.NullVal(cty.DynamicPseudoType), asError(x.diags)
	}
	signature, ok := x.catalog.Functions[name]
	if !ok {
		return cty.NullVal(cty.DynamicPseudoType), fmt.Errorf("provider %s has no function %q", x.name(), name)
	}
	resultType := signature.Return.WithoutOptionalAttributesDeep()
	encoded, callable, err := encodeArguments(signature, args)
	if err != nil {
		return cty.NullVal(resultType), err
	}
	if !callable {
		return cty.UnknownVal(resultType), nil
	}

	x.subject = "function " + name
	r := send(ctx, x, wire.Call, &wire.CallRequest{Name: name, Arguments: encoded})
	if failure := r.GetError(); failure != nil {
		err := errors.New(failure.GetText())
		// HCL indexes the arguments with this number, so it must be in range.
		if i := failure.GetFunctionArgument(); failure.FunctionArgument != nil && i >= 0 && i < int64(len(args)) {
			err = function.NewArgError(int(i), err)
		}
		return cty.NullVal(resultType), err
	}
	result := x.decodeAs("result", r.GetResult(), resultType)
	return result, asError(x.diags)
}

// encodeArguments also says whether the arguments are known enough for the function.
func encodeArguments(signature *providers.Function, args []cty.Value) (encoded []*wire.Value, callable bool, err error) {
	fixed := len(signature.Parameters)
	if len(args) < fixed || len(args) > fixed && signature.Variadic == nil {
		return nil, false, fmt.Errorf("wrong number of arguments: %d given, %d needed", len(args), fixed)
	}
	callable = true
	for i, arg := range args {
		parameter := signature.Variadic
		if i < fixed {
			parameter = &signature.Parameters[i]
		}
		if isAbsent(arg) && !parameter.AllowNull {
			return nil, false, function.NewArgErrorf(i, "argument must not be null")
		}
		value, err := encodeValue(arg, parameter.Type)
		if err != nil {
			return nil, false, function.NewArgError(i, err)
		}
		encoded = append(encoded, value)
		callable = callable && (parameter.AllowUnknown || isAbsent(arg) || arg.IsWhollyKnown())
	}
	return encoded, callable, nil
}

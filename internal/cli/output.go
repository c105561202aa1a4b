package cli

import (
	"errors"
	"fmt"
	"maps"

	"github.com/spf13/cobra"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/render/jsonout"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/state"
)

type outputFlags struct{ json, raw, showSensitive bool }

func (a *app) outputCommand() *cobra.Command {
	var f outputFlags
	cmd := &cobra.Command{
		Use:     "output [NAME]",
		Short:   "Print the root module's outputs",
		Long:    "Print the root module's outputs. A sensitive one is shown only by name, or with -json or -show-sensitive.",
		Example: "  plinth output\n  plinth output -raw address",
		Args:    a.arguments(0, 1),
	}
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&f.raw, "raw", false, "print a string, number or bool as it is, with no newline")
	cmd.Flags().BoolVar(&f.showSensitive, "show-sensitive", false, "print sensitive values too")
	a.registerStateFile(cmd)
	return a.onStack(cmd, func(s *stack.Stack, args []string) error {
		if f.raw && (f.json || len(args) == 0) {
			return a.usageError(cmd, errors.New("-raw needs an output's name, and cannot be used with -json"))
		}
		outputs, err := s.ReadOutputs()
		switch {
		case err != nil:
			return err
		case len(args) == 1:
			return a.printOutput(outputs, args[0], f)
		case f.json:
			return jsonout.Outputs(a.ui.out, outputs)
		case len(outputs) == 0:
			return a.ui.report(diag.Warning(nil, "No outputs found", "State holds no outputs. Declare one, then run `plinth apply`."))
		case f.showSensitive:
			return render.Outputs(a.ui.out, revealed(outputs), nil)
		default:
			return render.Outputs(a.ui.out, outputs, nil)
		}
	})
}

func revealed(outputs map[string]state.Output) map[string]state.Output {
	shown := make(map[string]state.Output, len(outputs))
	for name, o := range outputs {
		shown[name] = state.Output{Value: o.Value}
	}
	return shown
}

func (a *app) printOutput(outputs map[string]state.Output, name string, f outputFlags) error {
	output, ok := outputs[name]
	switch {
	case !ok:
		return a.ui.fail(fmt.Sprintf("Output %q not found", name),
			"State holds no such output; a new one appears after `plinth apply`.%s", diag.Suggest(name, maps.Keys(outputs)))
	case f.json:
		return jsonout.Value(a.ui.out, output.Value)
	case !f.raw:
		_, err := fmt.Fprintln(a.ui.out, render.Value(output.Value))
		return err
	}
	text, err := convert.Convert(output.Value, cty.String)
	if err != nil || text.IsNull() {
		return a.ui.fail("Unsupported value for raw output", "%q is not a string, number or bool. Use -json for other values.", name)
	}
	_, err = fmt.Fprint(a.ui.out, text.AsString())
	return err
}

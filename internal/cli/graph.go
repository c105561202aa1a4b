package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate/listing"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/render"
)

func (a *app) graphCommand() *cobra.Command {
	var format, kind string
	var all bool
	cmd := &cobra.Command{
		Use:   "graph",
		Short: "Draw the dependencies between resources",
		Long: "Draw the configuration's resources and data sources, with an arrow from each to what it depends on.\n" +
			"A local, variable, output, module or provider appears only where several arrows meet and part again.",
		Example: "  plinth graph | dot -Tsvg > graph.svg\n  plinth graph -format=mermaid\n  plinth graph -all",
		Args:    a.arguments(0, 0),
	}
	flags := cmd.Flags()
	flags.StringVar(&format, "format", "dot", "write `FORMAT`: dot or mermaid")
	flags.StringVar(&kind, "type", "plan", "draw the graph of `TYPE`; the only one is plan")
	flags.BoolVar(&all, "all", false, "draw the stacks below this folder instead")
	refuseFlags(cmd, "plinth draws only the configuration; `plinth show` prints a saved plan", "plan")
	refuseFlags(cmd, "plinth always draws every module", "module-depth")
	refuseSwitch(cmd, "without it, a cycle is an error that lists its steps", "draw-cycles")
	a.registerVariables(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if format != "dot" && format != "mermaid" {
			return a.usageError(cmd, fmt.Errorf("-format takes dot or mermaid, not %q", format))
		}
		if kind != "plan" {
			return a.ui.fail("Unsupported flag -type", "plinth draws only the configuration, which is -type=plan, and not -type=%s.", kind)
		}
		outline := a.resourceOutline
		if all {
			outline = a.stackOutline
		}
		nodes, err := outline()
		if err != nil {
			return err
		}
		if format == "mermaid" {
			return render.Mermaid(a.ui.out, nodes)
		}
		return render.DOT(a.ui.out, nodes)
	}
	return cmd
}

func (a *app) resourceOutline() ([]eval.OutlineNode, error) {
	s, err := a.open()
	if err != nil {
		return nil, err
	}
	c, err := s.Load()
	if err != nil {
		return nil, err
	}
	program, diags := eval.Compile(c)
	if err := a.ui.report(diags); err != nil {
		return nil, err
	}
	return program.Outline(), nil
}

func (a *app) stackOutline() ([]eval.OutlineNode, error) {
	e, err := a.openEstate()
	if err != nil {
		return nil, err
	}
	return listing.Outline(e.Layout), nil
}

package cli

import (
	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate/listing"
)

func (a *app) stacksCommand() *cobra.Command {
	var asJSON, leftOut bool
	cmd := &cobra.Command{
		Use:   "stacks",
		Short: "List the stacks below this folder, and their order",
		Long: "List the stacks below this folder, in layers: each follows only stacks of earlier layers.\n" +
			"It reads files only, so it needs neither init nor credentials.",
		Example: "  plinth stacks\n  plinth stacks -left-out\n  plinth stacks -json",
		Args:    a.arguments(0, 0),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with layers for a CI matrix")
	cmd.Flags().BoolVar(&leftOut, "left-out", false, "also list the folders that are no stacks, and why")
	a.registerVariables(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		e, err := a.openEstate()
		if err != nil {
			return err
		}
		if asJSON {
			return listing.JSON(a.ui.out, e.Layout.Stacks, e.Layout.LeftOut)
		}
		return listing.Text(a.ui.out, e.Layout.Stacks, e.Layout.LeftOut, leftOut)
	}
	return cmd
}

package cli

import (
	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate/listing"
)

func (a *app) stacksCommand() *cobra.Command {
	var asJSON, leftOut bool
	var changed string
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
	cmd.Flags().Func("changed", "list only the stacks that the changes since `GIT_REF` reach, and those downstream", func(ref string) error {
		changed = ref
		return checkRef(ref)
	})
	cmd.Flags().StringArray(onlyFlag, nil, "list only the stacks with this `NAME` or pattern; may be repeated")
	a.registerVariables(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		e, err := a.openEstate()
		if err != nil {
			return err
		}
		sel, err := e.Select(changed)
		if err != nil {
			return err
		}
		if asJSON {
			return listing.JSON(a.ui.out, sel.Stacks, sel.Why, e.Layout.LeftOut())
		}
		return listing.Text(a.ui.out, sel.Stacks, sel.Why, e.Layout.LeftOut(), leftOut)
	}
	return cmd
}

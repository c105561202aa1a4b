package cli

import (
	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/share"
	"github.com/plinth-iac/plinth/state"
)

func (a *app) stateShowCommand() *cobra.Command {
	var vars variableFlags
	cmd := &cobra.Command{
		Use:     "show ADDRESS",
		Short:   "Print one instance as state holds it",
		Example: "  plinth state show 'aws_subnet.private[0]'",
		Args:    a.arguments(1, 1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.showInstance(vars, args[0]) },
	}
	vars.register(cmd)
	refuseFlags(cmd, noStateFiles, "state")
	refuseSwitch(cmd, keepsSecrets, "show-sensitive")
	return cmd
}

func (a *app) showInstance(vars variableFlags, address string) error {
	at, err := a.parseInstance(address)
	if err != nil {
		return err
	}
	p, err := a.openProject(vars)
	if err != nil {
		return err
	}
	objects, err := readStore(p, func(from share.Reader) ([]*state.Object, error) { return from.ReadInstance(at) })
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		stored, err := readStore(p, share.Reader.List)
		if err != nil {
			return err
		}
		return a.ui.fail("No instance found for the given address", "%s", noInstance(at, stored))
	}
	o := objects[0] // the current one, if there is one
	schemas, err := p.schemasOf(objects[:1])
	if err != nil {
		return err
	}
	return render.Object(a.ui.out, o, schemas.Resource(o.Provider.Provider, at.Resource), a.ui.style(a.ui.out))
}

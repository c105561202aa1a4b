package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/share"
)

func (a *app) stateSyncCommand() *cobra.Command {
	var f editFlags
	var keep share.Side
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Bring the store and the backend, or terraform.tfstate, in step",
		Long: "Bring this directory's store and the backend, or terraform.tfstate, in step, as every\n" +
			"command that writes does first. If both have changed it stops, unless -keep chooses.",
		Example: "  plinth state sync\n  plinth state sync -keep=shared",
		Args:    a.arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			p, err := a.openProject(f.variableFlags)
			if err == nil {
				err = p.sync(f.lockFlags, keep)
			}
			if err == nil {
				a.ui.say("%s", describeSync(a.session))
			}
			return err
		},
	}
	f.variableFlags.register(cmd)
	f.lockFlags.register(cmd)
	cmd.Flags().Func("keep", "in a conflict, keep this `SIDE`, local or shared, and save the other in a file", func(text string) error {
		if keep = share.Side(text); keep != share.Local && keep != share.Shared {
			return errors.New("it takes local or shared")
		}
		return nil
	})
	return cmd
}

func (p *project) sync(f lockFlags, keep share.Side) error {
	if s, err := p.state(); err != nil {
		return err
	} else if s.Slot == nil {
		return p.ui.fail("No shared state", "This workspace has no backend and no %s. To begin sharing one with OpenTofu, run `plinth state pull > %[1]s`.",
			workspaceFile(p.workspace, tfstateName))
	}
	if err := p.beginSession(share.Options{Operation: "state sync", Wait: f.wait, Keep: keep, Discard: p.keepCopy}); err != nil {
		return err
	}
	return p.unlockState()
}

func describeSync(session *share.Session) string {
	switch {
	case session.Took:
		return "The store now holds the shared state."
	case session.Sent:
		return "The shared state now holds the store's."
	}
	return "The store and the shared state were in step."
}

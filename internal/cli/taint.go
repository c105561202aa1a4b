package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/state"
)

type taintFlags struct {
	editFlags
	allowMissing bool
}

func (a *app) taintCommand() *cobra.Command {
	return a.tainting(true, &cobra.Command{
		Use:     "taint ADDRESS",
		Short:   "Mark an instance so that the next plan replaces it",
		Example: "  plinth taint 'aws_instance.web[0]'",
	})
}

func (a *app) untaintCommand() *cobra.Command {
	return a.tainting(false, &cobra.Command{
		Use:     "untaint ADDRESS",
		Short:   "Take the tainted mark off an instance",
		Example: "  plinth untaint 'aws_instance.web[0]'",
	})
}

func (a *app) tainting(tainted bool, cmd *cobra.Command) *cobra.Command {
	var f taintFlags
	f.register(cmd)
	cmd.Flags().BoolVar(&f.allowMissing, "allow-missing", false, "succeed even if state has no such instance")
	cmd.Args = a.arguments(1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.setTainted(cmd.Name(), f, args[0], tainted) }
	return cmd
}

func (a *app) setTainted(operation string, f taintFlags, address string, tainted bool) error {
	at, err := a.parseInstance(address)
	if err != nil {
		return err
	}
	if tainted && at.Mode != addr.Managed {
		return a.ui.fail("Invalid address", "%s cannot be tainted, because it is not a managed resource.", at)
	}
	return a.editState(operation, f.editFlags, func(snapshot *state.Snapshot, edit *stateEdit) error {
		i := slices.IndexFunc(snapshot.Objects, func(o *state.Object) bool { return o.Addr == at.Current() })
		switch {
		case i < 0 && f.allowMissing:
			return a.ui.report(diag.Warning(nil, "No such resource instance", "State holds no instance %s, which -allow-missing permits.", at))
		case i < 0:
			return a.ui.fail("No such resource instance", "%s", noInstance(at, addressesOf(snapshot.Objects)))
		case tainted:
			edit.say("Resource instance %s has been marked as tainted.", at)
		case snapshot.Objects[i].Tainted:
			edit.say("Resource instance %s has been successfully untainted.", at)
		default:
			return a.ui.fail("Resource instance is not tainted", "%s has no mark to take off.", at)
		}
		next := *snapshot.Objects[i]
		next.Tainted = tainted
		edit.Put = append(edit.Put, &next)
		return nil
	})
}

package cli

import (
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/state"
)

func (a *app) stateRemoveCommand() *cobra.Command {
	var f editFlags
	cmd := &cobra.Command{
		Use:     "rm ADDRESS...",
		Aliases: []string{"remove"},
		Short:   "Forget instances without destroying them",
		Example: "  plinth state rm aws_s3_bucket.logs\n  plinth state rm -dry-run module.network",
		Args:    a.arguments(1, math.MaxInt),
		RunE:    func(_ *cobra.Command, args []string) error { return a.removeFromState(f, args) },
	}
	f.register(cmd)
	f.registerDryRun(cmd)
	return cmd
}

func (a *app) removeFromState(f editFlags, addresses []string) error {
	targets, err := a.parseTargets(addresses)
	if err != nil {
		return err
	}
	return a.editState("state rm", f, func(snapshot *state.Snapshot, edit *stateEdit) error {
		verb := "Removed"
		if f.dryRun {
			verb = "Would remove"
		}
		edit.Delete = coveredBy(targets, addressesOf(snapshot.Objects))
		instances := slices.CompactFunc(slices.Clone(edit.Delete), func(a, b addr.Object) bool { return a.Instance == b.Instance })
		for _, o := range instances {
			edit.say("%s %s", verb, o.Instance)
		}
		edit.dismiss(targets, snapshot.Intents, f.dryRun)
		known := covering(addressesOf(snapshot.WithIntents()))
		unknown := known.lacking(targets)
		switch {
		case len(unknown) == len(targets) && !f.dryRun:
			return a.ui.fail("Invalid target address", "No matching objects found. `plinth state list` gives the addresses in state.\n\n%s",
				known.explain(nothingInState, unknown))
		case len(unknown) == len(targets):
			edit.say("Would have removed nothing.")
		case len(instances) > 0 && !f.dryRun:
			edit.say("Successfully removed %d resource instance(s).", len(instances))
		}
		if len(unknown) == 0 {
			return nil
		}
		return a.ui.report(diag.Warning(nil, "Unknown address", "%s", known.explain(nothingInState, unknown)))
	})
}

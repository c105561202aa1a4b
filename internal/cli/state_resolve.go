package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/state"
)

func (a *app) stateResolveCommand() *cobra.Command {
	var f editFlags
	cmd := &cobra.Command{
		Use:   "resolve ADDRESS...",
		Short: "Dismiss calls whose outcome is unknown",
		Long: "Dismiss calls whose outcome is unknown, which `plinth status` lists.\n\n" +
			"For a create, this says that the object does not exist, or is to be forgotten,\n" +
			"so the next apply creates one. If it exists and you want it, import it instead.",
		Example: "  plinth state resolve aws_instance.web\n  plinth state resolve -dry-run module.network",
		Args:    a.arguments(1, math.MaxInt),
		RunE:    func(_ *cobra.Command, args []string) error { return a.resolveInState(f, args) },
	}
	f.register(cmd)
	f.registerDryRun(cmd)
	return cmd
}

func (a *app) resolveInState(f editFlags, addresses []string) error {
	targets, err := a.parseTargets(addresses)
	if err != nil {
		return err
	}
	return a.editState("state resolve", f, func(snapshot *state.Snapshot, edit *stateEdit) error {
		known := knownAddresses{}
		for _, intent := range snapshot.Intents {
			known.cover(intent.Object.Addr.Instance)
		}
		if unknown := known.lacking(targets); len(unknown) > 0 {
			return a.ui.fail("Nothing to resolve", "%s\n\n`plinth status` lists the calls that do.", known.explain("No call at %s has its outcome unknown.", unknown))
		}
		edit.dismiss(targets, snapshot.Intents, f.dryRun)
		return nil
	})
}

// dismiss drops the intents that the targets cover.
func (e *stateEdit) dismiss(targets []addr.Target, intents []*state.Intent, dryRun bool) {
	verb := "Dismissed"
	if dryRun {
		verb = "Would dismiss"
	}
	addresses, operations := make([]addr.Object, len(intents)), map[addr.Object]state.Operation{}
	for i, intent := range intents {
		addresses[i], operations[intent.Object.Addr] = intent.Object.Addr, intent.Operation
	}
	e.DeleteIntents = coveredBy(targets, addresses)
	for _, at := range e.DeleteIntents {
		if operations[at] == state.Create {
			e.say("%s the unknown create of %s. If it made an object, plinth does not manage it.", verb, at)
		} else {
			e.say("%s the unknown %s of %s.", verb, operations[at], at)
		}
	}
}

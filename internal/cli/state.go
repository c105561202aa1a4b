package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
)

func (a *app) stateCommand() *cobra.Command {
	return a.group(&cobra.Command{Use: "state", Short: "Inspect and edit state", Example: "  plinth state list"},
		a.stateListCommand(), a.stateShowCommand(), a.stateMoveCommand(), a.stateRemoveCommand(), a.stateResolveCommand(), a.replaceProviderCommand(),
		a.stateHistoryCommand(), a.stateDiffCommand(), a.stateRollbackCommand(), a.stateBackupCommand(), a.stateCheckCommand(),
		a.statePullCommand(), a.statePushCommand(), a.stateSyncCommand())
}

func (a *app) forceUnlockCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "force-unlock LOCK_ID",
		Short:   "Remove the lock that a dead run left on the backend",
		Example: "  plinth force-unlock 9db590f1-b6fe-c5f2-2678-8804f089deba",
		Args:    a.arguments(1, 1),
	}
	cmd.Flags().BoolVar(&force, "force", false, "do not ask first")
	return a.onStack(cmd, func(s *stack.Stack, args []string) error { return s.ForceUnlock(args[0], force) })
}

func (a *app) stateBackupCommand() *cobra.Command {
	return a.onStack(&cobra.Command{
		Use:     "backup FILE",
		Short:   "Copy the store, with its history, to a new file",
		Example: "  plinth state backup before-upgrade.db",
		Args:    a.arguments(1, 1),
	}, func(s *stack.Stack, args []string) error { return s.BackUpStore(args[0]) })
}

func (a *app) stateCheckCommand() *cobra.Command {
	return a.onStack(&cobra.Command{
		Use:     "check [FILE]",
		Short:   "Verify every page and record of the store, or of a backup",
		Example: "  plinth state check\n  plinth state check before-upgrade.db",
		Args:    a.arguments(0, 1),
	}, (*stack.Stack).CheckStore)
}

func (a *app) stateListCommand() *cobra.Command {
	var id string
	cmd := &cobra.Command{
		Use:     "list [ADDRESS...]",
		Aliases: []string{"ls"},
		Short:   "List the instances in state",
		Example: "  plinth state list\n  plinth state list module.network\n  plinth state list -id=vpc-0a1b2c",
		Args:    a.arguments(0, math.MaxInt),
	}
	cmd.Flags().StringVar(&id, "id", "", "list only the instances whose id attribute is `ID`")
	a.registerStateFile(cmd)
	return a.onStack(cmd, func(s *stack.Stack, args []string) error {
		targets, err := a.parseTargets(args)
		if err != nil {
			return err
		}
		instances, err := s.List(targets, id)
		out := bufio.NewWriter(a.ui.out)
		for _, at := range instances {
			_, _ = fmt.Fprintln(out, at) // Flush reports it
		}
		return cmp.Or(err, out.Flush())
	})
}

func (a *app) stateShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show ADDRESS",
		Short:   "Print one instance as state holds it",
		Example: "  plinth state show 'aws_subnet.private[0]'",
		Args:    a.arguments(1, 1),
	}
	a.registerStateFile(cmd)
	refuseSwitch(cmd, keepsSecrets, "show-sensitive")
	return a.onStack(cmd, func(s *stack.Stack, args []string) error {
		at, err := addr.ParseInstance(args[0])
		if err != nil {
			return a.invalidAddress(err)
		}
		o, schema, err := s.ReadInstance(at)
		if err != nil {
			return err
		}
		return render.Object(a.ui.out, o, schema, a.ui.style(a.ui.out))
	})
}

package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config/addr"
)

func (a *app) stateCommand() *cobra.Command {
	return a.group(&cobra.Command{Use: "state", Short: "Inspect and edit state", Example: "  plinth state list"},
		a.stateListCommand(), a.stateShowCommand(), a.stateMoveCommand(), a.stateRemoveCommand(), a.stateResolveCommand(), a.replaceProviderCommand(),
		a.stateHistoryCommand(), a.stateDiffCommand(), a.stateRollbackCommand(), a.stateBackupCommand(), a.stateCheckCommand(),
		a.statePullCommand(), a.statePushCommand(), a.stateSyncCommand())
}

const nothingInState = "State holds nothing at %s."

func noInstance(at addr.Instance, stored []addr.Object) string {
	return fmt.Sprintf("State holds no instance %s.%s", at,
		cmp.Or(exactly(stored).suggest(addr.Target(at)), " `plinth state list` gives each address, with its key."))
}

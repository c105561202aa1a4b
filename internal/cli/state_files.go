package cli

import "github.com/spf13/cobra"

// registerStateFile adds -state.
func (a *app) registerStateFile(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.stateFiles.State, "state", "", "use the Terraform state in `FILE`, and not the workspace's")
}

// registerStateOutput adds -state-out and -backup, for a command that writes and is no subcommand of `state`.
func (a *app) registerStateOutput(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.stateFiles.Out, "state-out", "", "write the new state to `FILE`, and leave the old one as it is")
	cmd.Flags().StringVar(&a.stateFiles.Backup, "backup", "", "copy the state file to `FILE` before it is overwritten; - keeps no copy")
}

// editingFile adds -state and -backup to a subcommand of `state` that writes.
func (a *app) editingFile(cmd *cobra.Command) *cobra.Command {
	a.registerStateFile(cmd)
	cmd.Flags().StringVar(&a.stateFiles.Backup, "backup", "", "copy the state file to `FILE` before it is changed")
	cmd.PreRun = func(*cobra.Command, []string) { a.stateFiles.Editing = true }
	return cmd
}

package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/state"
)

func (a *app) stateBackupCommand() *cobra.Command {
	var vars variableFlags
	cmd := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Copy the store, with its history, to a new file",
		Example: "  plinth state backup before-upgrade.db",
		Args:    a.arguments(1, 1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.backUpState(vars, args[0]) },
	}
	vars.register(cmd)
	return cmd
}

func (a *app) backUpState(vars variableFlags, path string) error {
	p, err := a.openProject(vars)
	if err != nil {
		return err
	}
	version, err := readStoreFile(p, func(file state.File) (state.Version, error) { return file.Backup(path) })
	if err == nil {
		a.ui.say("Copied the state at serial %d to %s.", version.Serial, path)
	}
	return err
}

func (a *app) stateCheckCommand() *cobra.Command {
	var vars variableFlags
	cmd := &cobra.Command{
		Use:     "check [FILE]",
		Short:   "Verify every page and record of the store, or of a backup",
		Example: "  plinth state check\n  plinth state check before-upgrade.db",
		Args:    a.arguments(0, 1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.checkStore(vars, args) },
	}
	vars.register(cmd)
	return cmd
}

func (a *app) checkStore(vars variableFlags, paths []string) error {
	p, err := a.openProject(vars)
	if err != nil {
		return err
	}
	file, err := p.storeFile()
	if err != nil {
		return err
	}
	if len(paths) > 0 {
		file.Path = paths[0]
	}
	if _, err := os.Stat(file.Path); err != nil {
		return a.ui.fail("No store to check", "%s.", err)
	}
	if err := file.Check(); err != nil {
		return a.ui.report(stateError(err))
	}
	a.ui.say("%s is sound.", file.Path)
	return nil
}

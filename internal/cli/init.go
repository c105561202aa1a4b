package cli

import (
	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/stack"
)

func (a *app) initCommand() *cobra.Command {
	var f stack.InitOptions
	var lockfile string
	readLockfileMode := func() error {
		if lockfile != "readonly" && lockfile != "" {
			return a.ui.fail("Invalid -lockfile option", "The only mode is \"readonly\", not %q.", lockfile)
		}
		f.Providers.ReadOnlyLock = lockfile != ""
		return nil
	}
	cmd := a.onStack(&cobra.Command{
		Use:     "init",
		Short:   "Install modules and providers, and set up the backend",
		Example: "  plinth init\n  plinth init -upgrade\n  plinth init -backend-config=prod.s3.tfbackend",
		Args:    a.arguments(0, 0),
	}, func(s *stack.Stack, _ []string) error {
		if err := readLockfileMode(); err != nil {
			return err
		}
		return s.Init(f)
	})
	// The order of the stacks comes from their files, so it could not allow for -backend-config.
	a.orOnAll(cmd, func(e *estate.Estate, sel *estate.Selection) error {
		if err := readLockfileMode(); err != nil {
			return err
		}
		return a.initAll(e, sel, f)
	}, "backend-config", "from-module")
	registerPrompt(cmd)
	a.registerStream(cmd)
	registerLocking(cmd, &f.Locking)
	a.registerMerged(cmd, "if this fails, tell the pull requests that wait for apply -merged")
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Settings, "backend-config", nil, "a backend's `SETTING`, as NAME=VALUE or a file of them; may be repeated")
	flags.BoolVar(&f.Reconfigure, "reconfigure", false, "use the backend as it is now configured, and copy no state to it")
	flags.BoolVar(&f.Migrate, "migrate-state", false, "copy state from the backend that was set up to the one now configured")
	flags.BoolVar(&f.ForceCopy, "force-copy", false, "as -migrate-state, without asking")
	flags.BoolVar(&f.Get, "get", true, "with false, use the modules that are installed and fetch none")
	flags.StringVar(&f.FromModule, "from-module", "", "first copy the module at `SOURCE` into this directory, which must be empty")
	flags.StringArrayVar(&f.Providers.PluginDirs, "plugin-dir", nil, "look for providers only in `DIR`; may be repeated")
	flags.BoolVar(&f.Providers.Upgrade, "upgrade", false, "take the newest modules and providers allowed, whatever is installed or locked")
	flags.BoolVar(&f.Backend, "backend", true, "with false, leave the backend as it is, and do not look at state")
	flags.StringVar(&lockfile, "lockfile", "", "with `readonly`, fail instead of changing the lock file")
	return cmd
}

func (a *app) getCommand() *cobra.Command {
	var update bool
	cmd := &cobra.Command{
		Use:     "get",
		Short:   "Install the modules that the configuration calls, and no providers",
		Example: "  plinth get\n  plinth get -update",
		Args:    a.arguments(0, 0),
	}
	registerPrompt(cmd)
	a.registerStream(cmd)
	cmd.Flags().BoolVar(&update, "update", false, "fetch every module again, at the newest version allowed")
	return a.onStack(cmd, func(s *stack.Stack, _ []string) error { return s.Get(update) })
}

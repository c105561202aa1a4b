package cli

import (
	"maps"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/install"
)

func (a *app) providersLockCommand() *cobra.Command {
	var vars variableFlags
	var options install.LockOptions
	cmd := &cobra.Command{
		Use:   "lock [PROVIDER...]",
		Short: "Record providers' checksums in the lock file, for any platform",
		Example: "  plinth providers lock -platform=linux_amd64 -platform=darwin_arm64\n" +
			"  plinth providers lock -fs-mirror=/opt/providers hashicorp/aws",
		Args: cobra.ArbitraryArgs,
		RunE: func(_ *cobra.Command, names []string) error { return a.lockProviders(vars, options, names) },
	}
	vars.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Platforms, "platform", nil, "record checksums for `OS_ARCH` instead of this platform; may be repeated")
	flags.StringVar(&options.FSMirror, "fs-mirror", "", "read packages from the mirror in `DIR`, not from their registries")
	flags.StringVar(&options.NetMirror, "net-mirror", "", "read packages from the mirror at `URL`, not from their registries")
	return cmd
}

func (a *app) lockProviders(vars variableFlags, options install.LockOptions, names []string) error {
	p, err := a.loadProject(vars, config.Options{AssumeAliases: true, DraftImports: true})
	if err != nil {
		return err
	}
	required, err := p.namedRequirements(names)
	if err != nil {
		return err
	}
	outcome := "The lock file needed no change."
	options.Report = func(e install.Event) {
		if a.ui.say("%s", e); e.Kind == install.LockWritten {
			outcome = "The lock file was updated."
		}
	}
	if err := a.ui.report(p.installation.LockProviders(a.ctx, required, options)); err != nil {
		return err
	}
	a.ui.say("\nSuccess! %s", outcome)
	return nil
}

// namedRequirements narrows the configuration's providers to those named, if any are.
func (p *project) namedRequirements(names []string) (map[addr.Provider]install.Requirement, error) {
	all := p.requirements(nil)
	if len(names) == 0 {
		return all, nil
	}
	named := map[addr.Provider]install.Requirement{}
	for _, name := range names {
		provider, err := addr.ParseProvider(name)
		if err != nil {
			return nil, p.ui.fail("Invalid provider argument", "%q is not a provider address such as hashicorp/aws.", name)
		}
		req, ok := all[provider.Canonical()]
		if !ok {
			return nil, p.ui.fail("Invalid provider argument", "The configuration does not require %s.%s", provider.Short(), suggestProvider(provider, maps.Keys(all)))
		}
		named[provider.Canonical()] = req
	}
	return named, nil
}

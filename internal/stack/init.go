package stack

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/install"
	"github.com/plinth-iac/plinth/internal/install/modules"
	"github.com/plinth-iac/plinth/internal/lang/tool"
	"github.com/plinth-iac/plinth/internal/storage/hosts"
	"github.com/plinth-iac/plinth/internal/storage/tfstate"
	"github.com/plinth-iac/plinth/state"
)

// InitOptions are the flags of `plinth init`.
type InitOptions struct {
	Providers install.Options
	BackendOptions
	Locking
	// Backend and Get, if false, leave the backend and the installed modules as they are.
	Backend, Get bool
	FromModule   string
}

// Init installs modules and providers, and sets up the backend, to which it migrates state if asked.
func (s *Stack) Init(f InitOptions) error {
	if f.Reconfigure && f.Migrate {
		return s.fail("Conflicting options", "-reconfigure leaves state where it is, and -migrate-state moves it. Give only one.")
	}
	s.backendOptions = f.BackendOptions
	if err := s.report(s.initModules(f)); err != nil {
		return err
	}
	snapshot := &state.Snapshot{}
	if f.Backend {
		if err := s.initBackend(f); err != nil {
			return err
		}
		var err error
		if snapshot, err = s.ReadState(); err != nil {
			return err
		}
	}
	if err := s.decideHomeTool(f, snapshot); err != nil {
		return err
	}
	if s.config.Empty() && len(snapshot.WithIntents()) == 0 {
		s.say("plinth initialized in an empty directory! Write a .tf file here to begin.")
		return nil
	}
	s.say("Initializing provider plugins...")
	f.Providers.Report = func(line string) { s.say("%s", line) }
	if err := s.report(s.installation.InstallProviders(s.ctx, s.requirements(snapshot.WithIntents()), f.Providers)); err != nil {
		return err
	}
	if err := s.noteHomeTool(); err != nil {
		return err
	}
	s.say("\nplinth has been successfully initialized!")
	return nil
}

// InitBackend does only as much of Init as reading the state needs. It installs nothing.
func (s *Stack) InitBackend(f InitOptions) error {
	s.backendOptions = f.BackendOptions
	// Modules that are not installed are no reason to stop.
	if diags := s.load(config.Options{AssumeAliases: true, DraftImports: true}); s.config.Tree.Root.Unreadable {
		return s.report(diags)
	}
	return s.initBackend(f)
}

func (s *Stack) initModules(f InitOptions) hcl.Diagnostics {
	in := s.moduleInstaller(f.Providers.Upgrade)
	if f.FromModule != "" {
		diags := in.CopyAsRoot(f.FromModule, s.presumedHome().Tool.Host())
		if !diags.HasErrors() {
			s.inputs, diags = config.ReadInputsIn(s.env, s.opts.Inputs) // the module may have brought variable files
		}
		if diags.HasErrors() {
			return diags
		}
	}
	if !s.evidence.signs.Settled() {
		s.preview, _ = s.read(config.Options{AssumeAliases: true, DraftImports: true}) // the load below reports any fault
		if f.Backend {
			s.consultBackend()
		}
	}
	return s.loadForInit(f, in)
}

func (s *Stack) loadForInit(f InitOptions, in *modules.Installer) hcl.Diagnostics {
	if !f.Get {
		return s.load(config.Options{AssumeAliases: true, DraftImports: true})
	}
	return s.loadInstalling(in)
}

// decideHomeTool adds the signs that need the whole configuration, and loads again if they change the home tool.
func (s *Stack) decideHomeTool(f InitOptions, snapshot *state.Snapshot) error {
	// A store may share no state file.
	stored := tfstate.Origin{ToolVersion: tool.Version, ByPlinth: true, Uses: hosts.Uses(snapshot.Objects)}
	s.evidence.states = append(s.evidence.states, stored)
	home, sign := s.evidence.decide(s.config)
	if sign == (tool.Sign{}) {
		s.evidence.signs.Mirror = s.installation.MirrorSign(s.ctx, s.hostlessProviders(), f.Providers)
		home, sign = s.evidence.decide(s.config)
	}
	if home.Tool != s.config.Tree.Home {
		s.preview = s.config
		if err := s.report(s.loadForInit(f, s.moduleInstaller(f.Providers.Upgrade))); err != nil {
			return err
		}
	}
	if home.Tool == tool.Terraform {
		s.say("Going by %s, this project's home tool is Terraform.", sign.What)
	}
	return nil
}

// hostlessProviders lists, in order, the plugins that the configuration names without a host.
func (s *Stack) hostlessProviders() []addr.Provider {
	var providers []addr.Provider
	for provider := range s.requirements(nil) {
		if !provider.IsBuiltin() && !s.config.Tree.Sources(provider)[0].HostWritten {
			providers = append(providers, provider)
		}
	}
	slices.SortFunc(providers, func(a, b addr.Provider) int { return strings.Compare(a.String(), b.String()) })
	return providers
}

// Get installs modules, and no providers.
func (s *Stack) Get(update bool) error { return s.report(s.loadInstalling(s.moduleInstaller(update))) }

// moduleInstaller prints its heading only if it has something to fetch.
func (s *Stack) moduleInstaller(upgrade bool) *modules.Installer {
	heading := sync.OnceFunc(func() { s.say("Initializing modules...") })
	report := func(line string) {
		heading()
		s.say("%s", line)
	}
	return modules.NewInstaller(s.ctx, s.installation.DataDir, modules.Options{
		Env: s.env, Client: s.installation.CLI.Client(report), OCI: s.installation.CLI.OCILogins(), Upgrade: upgrade, Report: report,
	})
}

// loadInstalling reads the configuration, and fetches modules as it meets their calls.
func (s *Stack) loadInstalling(in *modules.Installer) hcl.Diagnostics {
	diags := s.load(config.Options{AssumeAliases: true, DraftImports: true, Locate: in.Locate, LocateLocal: in.LocateLocal})
	return append(diags, in.Finish(!diags.HasErrors())...)
}

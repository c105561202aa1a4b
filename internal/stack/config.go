package stack

import (
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/install/modules"
	"github.com/plinth-iac/plinth/internal/lang/funcs"
	"github.com/plinth-iac/plinth/internal/lang/tool"
	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// Load reads and checks the configuration, which may be a module meant to be called.
func (s *Stack) Load() (*config.Config, error) {
	err := s.report(s.load(config.Options{AssumeAliases: true}))
	return s.config, err
}

func (s *Stack) load(opts config.Options) (diags hcl.Diagnostics) {
	s.config, diags = s.read(opts)
	return diags
}

func (s *Stack) read(opts config.Options) (*config.Config, hcl.Diagnostics) {
	opts.Env, opts.Dir, opts.Inputs, opts.Workspace = s.env, ".", s.inputs, s.workspace
	opts.RuleFiles, opts.Query = s.ruleFiles, s.readsQueries
	opts.Functions = funcs.Table(funcs.Options{Env: s.env, Pure: true})
	if s.opts.MayAsk {
		opts.Ask = s.askVariable
	}
	opts.Home = s.presumedHome()
	c, diags := config.Load(s.withInstalledModules(opts))
	if settled, _ := s.evidence.decide(c); settled != opts.Home {
		opts.Home = settled
		c, diags = config.Load(s.withInstalledModules(opts))
	}
	s.ignoredTofuFile = ""
	if opts.Home.Tool == tool.Terraform && len(c.Tree.TofuFiles) > 0 {
		reading, found := config.Load(s.withTofuFiles(opts))
		switch {
		case leansOnTofuFiles(diags, reading, found) || s.needsTofuFiles(c, reading):
			opts.Home.KeepsTofuFiles = true
			c, diags = config.Load(s.withInstalledModules(opts))
		case !opts.Home.Certain:
			s.ignoredTofuFile = tofuFileWithBlocks(reading)
		}
	}
	s.homeTool, s.installation.Home = opts.Home, opts.Home.Tool
	s.ui.Quote(secrets.Quotable(c.Files, c.Tree.Modules()))
	s.addVariableSecrets(c)
	return c, diags
}

// presumedHome goes by an earlier reading of the configuration, if there has been one.
func (s *Stack) presumedHome() tool.Home {
	home, _ := s.evidence.decide(s.preview)
	return home
}

// withTofuFiles is for a trial reading, which neither fetches nor asks.
func (s *Stack) withTofuFiles(opts config.Options) config.Options {
	opts.Home.KeepsTofuFiles = true
	opts.Locate, opts.LocateLocal, opts.Ask = nil, nil, nil
	return s.withInstalledModules(opts)
}

// rootConfig is the configuration for a command that needs only its terraform block.
// A fault elsewhere is no reason to hide state, so the diagnostics are the caller's to weigh.
func (s *Stack) rootConfig() (*config.Config, hcl.Diagnostics) {
	if s.config != nil {
		return s.config, nil
	}
	if s.lenient == nil {
		s.lenient, s.lenientDiags = s.read(config.Options{})
	}
	return s.lenient, s.lenientDiags
}

// withInstalledModules makes a load use what init has installed, unless it installs for itself.
func (s *Stack) withInstalledModules(opts config.Options) config.Options {
	if opts.Locate == nil {
		l := modules.NewLocator(s.installation.DataDir, opts.Env)
		opts.Locate, opts.LocateLocal = l.Locate, l.LocateLocal
	}
	return opts
}

// NoConfiguration names the directory, since it is usually the wrong one.
func (s *Stack) NoConfiguration() string {
	text := fmt.Sprintf("There are no .tf files in %s.", s.env.Dir())
	for _, pattern := range []string{"[^.]*/*.tf", "[^.]*/*.tofu"} {
		if below, _ := fs.Glob(s.env.DirFS("."), pattern); len(below) > 0 { // the patterns are sound
			return text + fmt.Sprintf(" To work in another directory, pass -chdir, as in -chdir=%s.", filepath.Dir(below[0]))
		}
	}
	return text
}

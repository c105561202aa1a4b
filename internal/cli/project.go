package cli

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/funcs"
	"github.com/plinth-iac/plinth/internal/install"
	"github.com/plinth-iac/plinth/internal/startdir"
)

// project is the working directory: its configuration, variables, plugins and state.
type project struct {
	*app
	installation install.Project
	workspace    string
	inputs       config.Inputs
	mayAsk       bool
	// config is nil until it is loaded, or taken from a saved plan.
	config *config.Config
	// lenient and its diagnostics are rootConfig's.
	lenient      *config.Config
	lenientDiags hcl.Diagnostics
	// opened is home's.
	opened *home
	// encrypted is nil until encryption is called.
	encrypted *encryptionResult
}

func (a *app) openProject(vars variableFlags) (*project, error) {
	cliConfig, diags := install.LoadCLIConfig(a.getenv)
	inputs, found := config.ReadInputs(".", os.Environ(), vars.given)
	if err := a.ui.report(slices.Concat(diags, found)); err != nil {
		return nil, err
	}
	workspace, err := selectedWorkspace()
	if err != nil {
		return nil, a.ui.fail("Cannot tell which workspace is selected", "%s.", err)
	}
	return &project{
		app: a, workspace: workspace, inputs: inputs, mayAsk: vars.mayAsk && !a.ui.streaming,
		installation: install.Project{Dir: ".", DataDir: dataDir(), CLI: cliConfig},
	}, nil
}

// getenv reads the environment as it was meant before -chdir.
func (a *app) getenv(name string) string {
	value := os.Getenv(name)
	if name == "TF_CLI_CONFIG_FILE" && value != "" && !filepath.IsAbs(value) {
		dir, _ := startdir.Get() // empty means the working directory
		return filepath.Join(dir, value)
	}
	return value
}

// loadProject opens the working directory and reads its configuration.
func (a *app) loadProject(vars variableFlags, opts config.Options) (*project, error) {
	p, err := a.openProject(vars)
	if err != nil {
		return nil, err
	}
	return p, a.ui.report(p.load(opts))
}

func (p *project) load(opts config.Options) (diags hcl.Diagnostics) {
	p.config, diags = p.read(opts)
	return diags
}

func (p *project) read(opts config.Options) (*config.Config, hcl.Diagnostics) {
	opts.Dir, opts.Inputs, opts.Workspace = ".", p.inputs, p.workspace
	opts.Functions = funcs.Table(funcs.Options{Pure: true})
	if p.mayAsk {
		opts.Ask = p.askVariable
	}
	c, diags := config.Load(p.withInstalledModules(opts))
	p.ui.quote(quotable(c))
	return c, diags
}

// rootConfig is the configuration for a command that needs only its terraform block.
// A fault elsewhere is no reason to hide state, so the diagnostics are the caller's to weigh.
func (p *project) rootConfig() (*config.Config, hcl.Diagnostics) {
	if p.config != nil {
		return p.config, nil
	}
	if p.lenient == nil {
		p.lenient, p.lenientDiags = p.read(config.Options{})
	}
	return p.lenient, p.lenientDiags
}

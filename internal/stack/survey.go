package stack

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/funcs"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/lang/tool"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/sys"
)

// SurveyOptions say what NewSurvey reads.
type SurveyOptions struct {
	Env    *sys.Env
	Inputs []config.InputFlag
	// Values are laid over Inputs, and may be unknown.
	Values map[string]cty.Value
	// BackendSettings are as -backend-config takes them, and are laid over those that init recorded.
	BackendSettings []string
	Parse           textfile.Parser
}

// Survey is what its files tell of a root module. It works before init, contacts nothing and starts nothing.
type Survey struct {
	// Config lacks the modules that are not installed, and may have errors. Those are for a command to report.
	Config    *config.Config
	Workspace string
	// Diagnostics are about the workspace, the variables' files and the backend's.
	Diagnostics hcl.Diagnostics

	stack *Stack
	opts  config.Options
}

// StateName is how a backend block or a terraform_remote_state names a state. Its settings may be unknown.
type StateName struct {
	// Backend is "" where there is no block.
	Backend   string
	Settings  map[string]cty.Value
	Workspace string
}

// Secret reports whether its place is made from a sensitive value.
func (n StateName) Secret() bool {
	for name, value := range n.Settings {
		if backend.NamesPlace(n.Backend, name) && value.ContainsMarked() {
			return true
		}
	}
	return false
}

// NewSurvey reads the root module in a folder.
func NewSurvey(ctx context.Context, opts SurveyOptions) *Survey {
	s := newStack(ctx, Options{Env: opts.Env, UI: unheard{}})
	defer s.cleanups.run()
	s.backendOptions.Settings = opts.BackendSettings
	v := &Survey{stack: s}
	s.inputs, v.Diagnostics = config.ReadInputsIn(s.env, opts.Inputs)
	for name, value := range opts.Values {
		s.inputs.SetValue(name, value)
	}
	var err error
	if s.workspace, err = SelectedWorkspace(s.env); err != nil {
		v.Diagnostics = append(v.Diagnostics, diag.Error(nil, "Cannot tell which workspace is selected", "%s.", err)...)
	}
	v.Workspace = s.workspace
	v.opts = config.Options{
		Env: s.env, Dir: ".", Inputs: s.inputs, Workspace: s.workspace, Parse: opts.Parse,
		Functions: funcs.Table(funcs.Options{Env: s.env, Pure: true}),
	}
	v.Config, _ = config.Load(s.withInstalledModules(v.opts))
	if len(v.Config.Tree.TofuFiles) > 0 {
		v.followHomeTool()
	}
	s.config = v.Config
	return v
}

// unheard is the UI of a survey, whose steps can only report.
type unheard struct{ UI }

func (unheard) Diagnostics(hcl.Diagnostics) {}

// followHomeTool leaves out a Terraform project's .tofu files, unless they say where its state is.
func (v *Survey) followHomeTool() {
	evidence, err := v.stack.gatherEvidence()
	v.opts.Home, _ = evidence.decide(v.Config)
	block := v.Config.Tree.Root.Backend
	if err != nil || v.opts.Home.Tool != tool.Terraform || block != nil && slices.Contains(v.Config.Tree.TofuFiles, block.Range.Filename) {
		return
	}
	if skipping, _ := config.Load(v.stack.withInstalledModules(v.opts)); !skipping.Empty() {
		v.Config = skipping
	}
}

// State names the root module's own.
func (v *Survey) State() StateName {
	s, name := v.stack, StateName{Workspace: v.Workspace}
	block := v.Config.Tree.Root.Backend
	if block == nil {
		return name
	}
	name.Backend, name.Settings = block.Type, map[string]cty.Value{}
	content, _ := settingsIn(block.Body) // init reports the faults of the block, and of its record
	for setting, attr := range content.Attributes {
		value, diags := v.Config.EarlyValue(attr.Expr)
		if diags.HasErrors() {
			value = cty.DynamicVal
		}
		name.Settings[setting] = value
	}
	if earlier, _ := s.readBackendSetup(); earlier.Type == block.Type {
		maps.Copy(name.Settings, earlier.beyond(name.Settings))
	}
	for _, text := range s.backendOptions.Settings {
		given, diags := s.readBackendOption(v.Config, text)
		v.Diagnostics = append(v.Diagnostics, diags...)
		maps.Copy(name.Settings, given)
	}
	return name
}

// RemoteStates lists the instances of terraform_remote_state, in all modules that are there.
func (v *Survey) RemoteStates() []eval.Glimpse {
	variables, _ := v.Config.InputValues(v.stack.inputs)
	for name := range v.stack.inputs {
		if _, valid := variables[name]; !valid {
			variables[name] = cty.DynamicVal // and not its default
		}
	}
	return eval.Glance(v.Config.Tree, variables, v.Workspace, v.opts.Functions, func(r *tree.Resource) bool {
		return upstream.IsRemoteState(r.Addr)
	})
}

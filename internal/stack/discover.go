package stack

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/discover"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// DiscoverOptions are what `plinth discover` asks of a stack, beside the search itself.
type DiscoverOptions struct {
	Parallelism int
	// Out, if not "", is the new file for imports and configuration. With SetApart, it also gets those objects.
	Out      string
	SetApart bool
}

// Discover has the stack's providers list for a search, under the given name. It takes no lock, and ends its plugins.
func (s *Stack) Discover(search *discover.Search, name string, f DiscoverOptions) error {
	if err := s.loadToList(f.Out); err != nil {
		return err
	}
	if s.config.Empty() {
		return s.fail("No configuration files", "%s To search with the providers of the stacks below it, pass -all.", s.NoConfiguration())
	}
	if f.Out == "" { // generating makes a plan, which needs them all
		s.excuseSecrets()
	}
	return s.withProviders(f.Parallelism, func(opts plan.Options) error {
		return s.report(search.Ask(upstream.With(s.ctx, s.feed), name, opts))
	})
}

// loadToList first checks the name of the file that is to be generated, if any.
func (s *Stack) loadToList(out string) error {
	if out != "" {
		if err := s.checkNewConfig("Invalid -generate-config-out option", out); err != nil {
			return err
		}
	}
	return s.report(s.load(config.Options{DraftImports: true}))
}

// withProviders gives list all that it takes to configure the stack's providers, and then ends them.
func (s *Stack) withProviders(parallelism int, list func(plan.Options) error) error {
	snapshot, err := s.ReadState()
	if err != nil {
		return err
	}
	found, diags := s.findPlugins(snapshot.Objects)
	defer func() { _ = found.Close() }() // Close kills what will not go
	variables, invalid := s.planValues()
	if err := s.report(append(diags, invalid...)); err != nil {
		return err
	}
	s.addStoredSecrets(snapshot, found.Pool)
	return list(plan.Options{Config: s.config, State: snapshot, Pool: found.Pool, Variables: variables, Workspace: s.workspace, Parallelism: parallelism})
}

// excuseSecrets takes each sensitive variable that has no value for unknown, so that a scheduled check need not be given the databases' passwords.
func (s *Stack) excuseSecrets() {
	for _, name := range s.unsetSecrets() {
		v := s.config.Tree.Root.Variables[name]
		s.inputs.SetValue(name, cty.UnknownVal(v.Type.WithoutOptionalAttributesDeep()))
	}
}

// Holdings is one workspace's state, with the configuration as far as it can be read.
type Holdings struct {
	Workspace string
	Config    *config.Config
	State     *state.Snapshot
}

// Holdings reads the state of each of the stack's workspaces. It starts no provider, and takes no lock.
func (s *Stack) Holdings() ([]Holdings, error) {
	c, diags := s.rootConfig()
	if c.Tree.Root.Unreadable { // the file that cannot be read may say where the state is
		return nil, s.report(diags)
	}
	names, current, err := s.Workspaces()
	if err != nil {
		return nil, err
	}
	snapshot, err := s.ReadState()
	if err != nil {
		return nil, err
	}
	all := []Holdings{{current, c, snapshot}}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == current }) {
		st, err := s.locateState(s.backend, name)
		if err != nil {
			return nil, err
		}
		if snapshot, err = s.readFrom(st); err != nil {
			return nil, err
		}
		all = append(all, Holdings{name, c, snapshot})
	}
	return all, nil
}

// WriteDiscovered writes to f.Out the imports and configuration for what Discover found, and notes in the report what became of each object.
func (s *Stack) WriteDiscovered(report *discover.Report, f DiscoverOptions) error {
	snapshot, err := s.ReadState()
	if err != nil {
		return err
	}
	taken := s.takenAddresses(snapshot)
	imports := report.Imports(func(at addr.Resource) bool { return taken[at] }, f.SetApart)
	var warnings hcl.Diagnostics
	for _, o := range slices.Concat(report.Unmanaged, report.SetApart) {
		if o.LeftOut != "" {
			warnings = append(warnings, diag.Warning(nil, o.Type+" "+o.Name+" is left out", "%s", o.LeftOut)...)
		}
	}
	_ = s.report(warnings) // which hold no error
	if len(imports) == 0 {
		s.say("\nThere is nothing to adopt, so no file was written.")
		return nil
	}
	left, err := s.writeImports(importFile{ImportOptions: ImportOptions{Parallelism: f.Parallelism}, path: f.Out, imports: imports, others: report})
	why := map[string]string{}
	for _, one := range left {
		why[one.To.String()] = one.Why
	}
	report.LeaveOut(why)
	return err
}

// takenAddresses are those of the root module that a block, a record or an intent has, or that a moved or removed block names.
func (s *Stack) takenAddresses(snapshot *state.Snapshot) map[addr.Resource]bool {
	root, taken := s.config.Tree.Root, map[addr.Resource]bool{}
	for at := range root.Resources {
		taken[at] = true
	}
	for _, o := range snapshot.WithIntents() {
		taken[o.Addr.Resource] = taken[o.Addr.Resource] || o.Addr.Module.IsRoot()
	}
	for _, block := range root.Moved {
		taken[block.From.Resource], taken[block.To.Resource] = true, true
	}
	for _, block := range root.Removed {
		taken[block.From.Resource] = true
	}
	return taken
}

package stack

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/install"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/provider/kube"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/builtin"
	"github.com/plinth-iac/plinth/providers/plugin"
	"github.com/plinth-iac/plinth/state"
)

// requirements lists the providers that the configuration names, and those that only the objects in state need.
func (s *Stack) requirements(objects []*state.Object) map[addr.Provider]install.Requirement {
	all := map[addr.Provider]install.Requirement{}
	c, _ := s.rootConfig()
	for _, o := range objects {
		all[o.Provider.Provider] = install.Requirement{Source: c.Tree.Home.Qualify(o.Provider.Provider)}
	}
	for provider, req := range all {
		all[provider] = withSources(req, c.Tree.Sources(provider))
	}
	if s.config == nil {
		return all
	}
	for _, m := range c.Tree.Modules() {
		for _, name := range slices.Sorted(maps.Keys(m.Requirements)) {
			declared := m.Requirements[name]
			req := withSources(all[declared.Provider], c.Tree.Sources(declared.Provider))
			if declared.Constraint != "" {
				req.Constraints = append(req.Constraints, declared.Constraint)
			}
			all[declared.Provider] = req
		}
	}
	return all
}

// withSources takes the first source's host. One plugin serves both, if the configuration names both.
func withSources(req install.Requirement, sources []tree.Source) install.Requirement {
	if len(sources) > 0 {
		req.Source = sources[0].Provider
		req.BothHosts = slices.ContainsFunc(sources, func(s tree.Source) bool { return s.Provider != req.Source })
	}
	return req
}

// plugins is the pool of a run, with the installed plugins that it may start.
type plugins struct {
	*providers.Pool
	installed map[addr.Provider]install.Installed
}

// findPlugins checks that every required provider is installed. It starts none.
func (s *Stack) findPlugins(objects []*state.Object) (plugins, hcl.Diagnostics) {
	found := plugins{installed: map[addr.Provider]install.Installed{}}
	var problems diag.Collector
	required := s.requirements(objects)
	problems.Add(s.installation.OverrideWarning(required))
	problems.Add(s.installation.HostWarning(required))
	problems.Add(s.hostWarning(objects))
	for provider, req := range required {
		if provider.IsBuiltin() {
			continue
		}
		installed, err := s.installation.Provider(provider, req)
		if err != nil {
			problems.Add(diag.Error(nil, "Required provider is not installed", "%s.", err))
		}
		found.installed[provider] = installed
	}
	renew := s.generating
	found.Pool = providers.NewPool(s.opts.Logs.callsOf(func(provider addr.Provider) (providers.Provider, error) {
		if compiledIn, ok := s.builtinProvider(provider, objects); ok {
			return compiledIn, nil
		}
		installed, ok := found.installed[provider]
		if !ok {
			return nil, fmt.Errorf("there is no provider %s", provider)
		}
		made := plugin.New(plugin.Options{
			Env: s.env, Provider: provider, Executable: installed.Executable, Address: installed.Address, Protocol: installed.Protocol,
			CacheDir: s.schemaCache(), Log: s.opts.Logs.linesOf(provider),
		})
		if renew {
			return &renewedProvider{Provider: made}, nil
		}
		return made, nil
	}))
	s.cleanups.add(func() { _ = found.Close() }) // Close kills what will not go
	// A command may wait for schemas outside any walk, which would otherwise pass the interrupt on.
	context.AfterFunc(s.ctx, func() { _ = found.Stop(context.WithoutCancel(s.ctx)) })
	return found, problems.Sorted()
}

// builtinProvider is builtin.New, with kube, and with terraform_remote_state able to read state.
func (s *Stack) builtinProvider(at addr.Provider, objects []*state.Object) (providers.Provider, bool) {
	switch {
	case at == addr.Builtin("terraform") && usesStoreBlock(s.config, objects):
		return builtin.TerraformWithStore(remoteStates{s}), true
	case at == addr.Builtin("terraform"):
		return builtin.Terraform(remoteStates{s}), true
	case at == addr.Builtin("kube"):
		return kube.New(), true
	}
	return builtin.New(at)
}

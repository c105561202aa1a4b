package estate

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"

	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/install"
	"github.com/plinth-iac/plinth/internal/stack"
)

// Init initialises the selected stacks side by side, and sets up the backends of those whose outputs they take as inputs.
// One failure stops no other. It gives the stacks that failed.
func (e *Estate) Init(f stack.InitOptions, sel *Selection) (failed []*layout.Stack, err error) {
	f.Providers.Batch = install.NewBatch(e.opts.Env.Abs(filepath.Join(stack.DataDir(e.opts.Env), "plinth", "packages")))
	f.Providers.PluginDirs = slices.Clone(f.Providers.PluginDirs)
	for i, dir := range f.Providers.PluginDirs {
		f.Providers.PluginDirs[i] = e.opts.Env.Abs(dir)
	}
	// The stacks of one folder share its lock file.
	folders, sharing := map[string]*sync.Mutex{}, map[string]int{}
	for _, s := range e.Layout.Stacks {
		folders[s.Dir] = &sync.Mutex{}
		sharing[s.Dir]++
	}
	stacks := sel.Stacks
	if f.Backend {
		stacks = e.withInputSources(stacks)
	}
	results := e.eachOpened(stacks, func(s *layout.Stack, opened *stack.Stack) error {
		own := f
		own.Settings, own.Providers.KeepUnused = s.BackendSettings, sharing[s.Dir] > 1
		folders[s.Dir].Lock()
		defer folders[s.Dir].Unlock()
		if !slices.Contains(sel.Stacks, s) {
			return opened.InitBackend(own)
		}
		return opened.Init(own)
	})
	for _, s := range stacks {
		if results[s] != nil {
			failed, err = append(failed, s), cmp.Or(err, results[s])
		}
	}
	return failed, err
}

// withInputSources adds the stacks that give these their inputs. A terraform_remote_state has its own settings, so needs none.
func (e *Estate) withInputSources(stacks []*layout.Stack) []*layout.Stack {
	needed := map[*layout.Stack]bool{}
	for _, s := range stacks {
		needed[s] = true
		for _, edge := range s.Upstream {
			needed[edge.From] = needed[edge.From] || takesInput(s, edge.From)
		}
	}
	return slices.DeleteFunc(slices.Clone(e.Layout.Stacks), func(s *layout.Stack) bool { return !needed[s] })
}

package apply_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/apply"
	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// TestMain makes the property test repeatable. Flags on the command line still win.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "150"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

// project is a directory with a real store, whose one provider is a model cloud.
type project struct {
	dir   string
	store *state.Store
	cloud *cloud
	// warnings are those of the last plan.
	warnings hcl.Diagnostics
}

func openProject(dir string) (*project, error) {
	p := &project{dir: dir, cloud: newCloud()}
	err := os.MkdirAll(dir, 0o700)
	if err != nil {
		return nil, err
	}
	p.store, err = state.At(p.statePath()).Open("apply", 0)
	return p, err
}

func newProject(t *testing.T, main string) *project {
	t.Helper()
	p, err := openProject(t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = p.store.Close() })
	must(t, p.write(map[string]string{"main.tf": main}))
	return p
}

func (p *project) statePath() string { return filepath.Join(p.dir, "plinth.db") }

func (p *project) write(files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(p.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func (p *project) pool() *providers.Pool {
	return providers.NewPool(func(addr.Provider) (providers.Provider, error) { return p.cloud, nil })
}

func (p *project) plan(opts plan.Options) (*plan.Plan, error) {
	var diags hcl.Diagnostics
	if opts.Config, diags = config.Load(config.Options{Dir: p.dir}); diags.HasErrors() {
		return nil, errorOf(diags)
	}
	var err error
	if opts.State, err = p.store.Snapshot(); err != nil {
		return nil, err
	}
	opts.Pool = p.pool()
	made, diags := plan.Make(context.Background(), opts)
	p.warnings = diags
	return made, errorOf(diags)
}

func (p *project) apply(ctx context.Context, made *plan.Plan, parallelism int) hcl.Diagnostics {
	return apply.Run(ctx, made, apply.Options{Store: p.store, Pool: p.pool(), Parallelism: parallelism})
}

func (p *project) mustPlan(t *testing.T) *plan.Plan {
	t.Helper()
	made, err := p.plan(plan.Options{})
	must(t, err)
	return made
}

func errorOf(diags hcl.Diagnostics) error { return errors.Join(diags.Errs()...) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

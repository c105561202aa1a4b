package generate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/builtin"
	"github.com/plinth-iac/plinth/state"
)

type counting struct {
	providers.Provider
	plans *atomic.Int64
}

func (c counting) Plan(ctx context.Context, r providers.PlanRequest) (providers.PlanResponse, hcl.Diagnostics) {
	c.plans.Add(1)
	return c.Provider.Plan(ctx, r)
}

// adoptFiles looks up and generates n files, and returns the bytes that this allocated and the plans that it asked for.
func adoptFiles(t *testing.T, n int) (allocated uint64, plans int64) {
	dir := t.TempDir()
	var imports []config.GivenImport
	for i := range n {
		path := filepath.Join(dir, fmt.Sprint(i))
		if err := os.WriteFile(path, []byte(path), 0o600); err != nil {
			t.Fatal(err)
		}
		imports = append(imports, config.GivenImport{To: addr.Instance{Resource: addr.Resource{Type: "fs_file", Name: fmt.Sprint("f", i)}}, ID: path})
	}
	var count atomic.Int64
	pool := providers.NewPool(func(at addr.Provider) (providers.Provider, error) {
		p, _ := builtin.New(at)
		return counting{p, &count}, nil
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c, diags := config.Load(config.Options{Dir: dir, DraftImports: true, Imports: imports})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	made, diags := plan.Make(t.Context(), plan.Options{Config: c, State: &state.Snapshot{}, Pool: pool, Mode: plan.Adopt})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	result, diags := Config(t.Context(), Options{Plan: made, Pool: pool, Imports: imports, Optional: true})
	if len(diags) > 0 || result.Imports != n {
		t.Fatalf("%d imports of %d: %v", result.Imports, n, diags)
	}
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, count.Load()
}

func TestGenerationIsLinear(t *testing.T) {
	const n = 150
	adoptFiles(t, 1) // pays for what is built once
	few, fewPlans := adoptFiles(t, n)
	many, manyPlans := adoptFiles(t, 4*n)
	if many > few*9/2 {
		t.Errorf("%d objects allocate %d bytes, and four times as many %d", n, few, many)
	}
	if each := float64(manyPlans-fewPlans) / (3 * n); each != 2 {
		t.Errorf("each further object of a shape costs %.1f plans, want one for itself and one for a new one", each)
	}
}

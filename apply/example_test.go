package apply_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/apply"
	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/builtin"
	"github.com/plinth-iac/plinth/state"
)

const greeting = `
variable "dir" {}

resource "fs_directory" "site" {
  path = "${var.dir}/site"
}

resource "fs_file" "index" {
  path    = "${fs_directory.site.path}/index.txt"
  content = "Hello from plinth"
}
`

// Plan and apply a configuration with the built-in providers.
func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	checkAll := func(diags hcl.Diagnostics) {
		if diags.HasErrors() {
			panic(diags)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	check(os.WriteFile(filepath.Join(dir, "main.tf"), []byte(greeting), 0o600))

	cfg, diags := config.Load(config.Options{Dir: dir})
	checkAll(diags)

	store, err := state.At(filepath.Join(dir, "plinth.db")).Open("apply", 0)
	check(err)
	defer func() { check(store.Close()) }()
	snapshot, err := store.Snapshot()
	check(err)

	pool := providers.NewPool(func(at addr.Provider) (providers.Provider, error) {
		if provider, ok := builtin.New(at); ok {
			return provider, nil
		}
		return nil, fmt.Errorf("%s is not built in", at)
	})
	defer func() { check(pool.Close()) }()

	ctx := context.Background()
	p, diags := plan.Make(ctx, plan.Options{
		Config: cfg, State: snapshot, Pool: pool,
		Variables: map[string]cty.Value{"dir": cty.StringVal(dir)},
	})
	checkAll(diags)
	for _, change := range p.Changes {
		fmt.Println(change.Action, change.Addr)
	}
	checkAll(apply.Run(ctx, p, apply.Options{Store: store, Pool: pool}))

	content, err := os.ReadFile(filepath.Join(dir, "site", "index.txt"))
	check(err)
	fmt.Println(string(content))
	// Output:
	// create fs_directory.site
	// create fs_file.index
	// Hello from plinth
}

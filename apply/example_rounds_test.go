package apply_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/apply"
	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/builtin"
	"github.com/plinth-iac/plinth/state"
)

const lateKeys = `
resource "terraform_data" "zones" {
  input = ["east", "west"]
}

resource "terraform_data" "server" {
  for_each = toset(terraform_data.zones.output)
}
`

// Apply in rounds a configuration whose instance keys are not known at first.
func Example_rounds() {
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
	check(os.WriteFile(filepath.Join(dir, "main.tf"), []byte(lateKeys), 0o600))

	cfg, diags := config.Load(config.Options{Dir: dir})
	checkAll(diags)
	store, err := state.At(filepath.Join(dir, "plinth.db")).Open("apply", 0)
	check(err)
	defer func() { check(store.Close()) }()
	pool := providers.NewPool(func(at addr.Provider) (providers.Provider, error) {
		if provider, ok := builtin.New(at); ok {
			return provider, nil
		}
		return nil, fmt.Errorf("%s is not built in", at)
	})
	defer func() { check(pool.Close()) }()

	ctx := context.Background()
	opts := plan.Options{Config: cfg, Defer: true}
	for round := 1; ; round++ {
		opts.Pool = pool
		opts.State, err = store.Snapshot()
		check(err)
		p, diags := plan.Make(ctx, opts)
		checkAll(diags)
		for _, change := range p.Changes {
			if change.Action != plan.NoOp {
				fmt.Println("round", round, change.Action, change.Addr)
			}
		}
		checkAll(apply.Run(ctx, p, apply.Options{Store: store, Pool: pool}))
		if p.Complete() {
			break
		}
		opts = p.NextRound()
	}
	// Output:
	// round 1 create terraform_data.zones
	// round 2 create terraform_data.server["east"]
	// round 2 create terraform_data.server["west"]
}

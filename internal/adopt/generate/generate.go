// Package generate writes configuration for imported objects. It knows no resource
// type: it finds each block by asking the provider to validate and plan candidates.
package generate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/errgroup"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
)

// Result is generated configuration.
type Result struct {
	// Source holds formatted resource blocks, with the variables and locals that they use.
	// It is empty if there was nothing to generate.
	Source []byte
	// Secrets has a value, without marks, for each sensitive variable in Source.
	Secrets map[string]cty.Value
	// Imports counts the import blocks in Source.
	Imports int
}

// Options are the inputs of Config.
type Options struct {
	// Plan is an Adopt plan, and Pool the one that made it.
	Plan        *plan.Plan
	Pool        *providers.Pool
	Parallelism int
	// Imports are those of the plan that no file has yet. They get import blocks, unless they have Failed.
	Imports []config.GivenImport
	Failed  map[addr.Instance]bool
	// Optional puts the import blocks under a variable, so that the same file can build a copy elsewhere.
	Optional bool
	// Omit, if not nil, tells which companions are not wanted.
	Omit func(typeName, id string, object cty.Value) bool
}

// draft is a resource block that is to be written.
type draft struct {
	*tree.Resource
	instances []*instance
}

// instance is an imported object, with the arguments that were chosen for it.
type instance struct {
	*plan.Change
	body *body
	// outcome is what the provider makes of body.
	outcome outcome
}

// Config writes a block for each draft in an Adopt plan. A warning names each instance that will not plan as unchanged.
func Config(ctx context.Context, opts Options) (Result, hcl.Diagnostics) {
	p, pool, parallelism := opts.Plan, opts.Pool, opts.Parallelism
	p.Changes = slices.DeleteFunc(p.Changes, func(c *plan.Change) bool { return opts.Failed[c.Addr.Instance] })
	imports := slices.DeleteFunc(slices.Clone(opts.Imports), func(i config.GivenImport) bool { return opts.Failed[i.To] })
	drafts, diags := draftsOf(p, opts.Failed)
	if diags.HasErrors() {
		return Result{}, diags
	}
	program, found := eval.Compile(p.Config)
	if found.HasErrors() {
		return Result{}, found
	}
	known := indexTargets(p)

	// The first failure is a dead plugin or an interrupt, which would only repeat.
	group, calls := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(max(parallelism, 0), plan.DefaultParallelism))
	for _, d := range drafts {
		for _, i := range d.instances {
			group.Go(func() error { return i.choose(calls, p, pool, known) })
		}
	}
	if err := group.Wait(); ctx.Err() != nil {
		return Result{}, diag.Error(nil, "Operation cancelled", "Generating configuration was interrupted. Nothing was written.")
	} else if err != nil {
		return Result{}, diag.Error(nil, "Cannot generate configuration", "%s", err)
	}

	for _, d := range drafts {
		for _, i := range d.instances {
			if problem := i.problem(); problem != "" {
				known.withdraw(i)
				diags = append(diags, diag.For(i.Addr, diag.Warning(diag.At(d.Range), "Generated configuration needs attention",
					"No configuration was found that leaves %s unchanged. The closest is written: %s.", i.Addr, problem))...)
			}
		}
	}
	link(drafts, known, program)
	return write(p.Config.Tree.Root, drafts, imports, opts.Optional), diags
}

func draftsOf(p *plan.Plan, failed map[addr.Instance]bool) ([]*draft, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	instances := map[addr.Resource][]*instance{}
	for _, c := range p.Changes {
		r := p.Config.Tree.Resource(c.Addr.Block())
		if r == nil || !r.Draft || c.Addr.Deposed != "" {
			continue
		}
		switch {
		case c.Import != nil && c.Import.Missing:
			diags = append(diags, diag.For(c.Addr, diag.Error(diag.At(r.Range), "Nothing to generate from",
				"There is no object %s for %s. To have it created, write its resource block yourself.", c.Import, c.Addr))...)
		case c.Prior != nil && !undeclared(c):
			// An instance that is already in state needs its block as much as a new one.
			instances[c.Addr.Resource] = append(instances[c.Addr.Resource], &instance{Change: c})
		}
	}
	if diags.HasErrors() {
		return nil, diags
	}
	var drafts []*draft
	for _, at := range slices.SortedFunc(maps.Keys(p.Config.Tree.Root.Resources), addr.Resource.Compare) {
		switch r := p.Config.Tree.Root.Resources[at]; {
		case instances[at] != nil:
			drafts = append(drafts, &draft{r, instances[at]})
		case r.Draft && !failed[addr.Instance{Resource: at}]:
			diags = append(diags, diag.Warning(diag.At(r.Range), "Nothing to generate from", "No object is imported to %s, so no block is written for it.", at)...)
		}
	}
	return drafts, diags
}

// undeclared reports whether an ordinary plan would remove the object.
func undeclared(c *plan.Change) bool { return c.Reason != "" }

// choose decides which arguments the instance's block has.
func (i *instance) choose(ctx context.Context, p *plan.Plan, pool *providers.Pool, known targets) error {
	_, catalog, diags := pool.Any(i.Provider.Provider)
	if diags.HasErrors() {
		return diags
	}
	provider := pool.Configured(i.Provider)
	if provider == nil {
		return diag.Error(nil, "Provider not configured", "%s was not configured for %s.", i.Provider, i.Addr)
	}
	client := resource.Client{
		Addr: i.Addr, Block: p.Config.Tree.Resource(i.Addr.Block()),
		Provider: &eval.Connection{Provider: provider, Addr: i.Provider, Offers: catalog},
		Schema:   p.Schemas[providers.SchemaKey{Provider: i.Provider.Provider, TypeName: providers.TypeName{Name: i.Addr.Type}}],
	}
	prior, diags := client.WithValue(ctx, i.Prior, marks.Strip(i.Before))
	if diags.HasErrors() {
		return diags
	}
	i.body = newBody(client.Schema.Block, prior.Value, nil)
	s := &search{ctx: ctx, client: client, prior: prior, body: i.body, all: i.body.descendants()}
	markSecrets(s.all, i.Before)
	s.rank(i, known)
	s.run()
	i.outcome = s.best
	return s.failure
}

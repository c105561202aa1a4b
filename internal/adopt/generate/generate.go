// Package generate writes configuration for imported objects. It finds each block by asking the
// provider to validate and plan candidates, and takes from package known what no schema tells.
//
// The same objects give the same bytes, whatever the order in which the provider answers.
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
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/adopt/known"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
)

// Result is generated configuration.
type Result struct {
	// Source holds formatted import and resource blocks, with the variables and locals that they use.
	// It is empty if there was nothing to generate.
	Source []byte
	// Secrets has a value, without marks, for each sensitive variable in Source.
	Secrets map[string]cty.Value
	// Imports counts the import blocks in Source, and Companions those of them that nobody listed.
	Imports, Companions int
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
	// Unnamed holds the targets whose names only served to look them up. They are named after their objects.
	Unnamed map[addr.Resource]bool
	// Taken holds the addresses that a new block must not have.
	Taken map[addr.Resource]bool
	// Optional puts the import blocks under a variable, so that the same file can build a copy elsewhere.
	Optional bool
	// Others may be nil.
	Others Others
}

// Others knows what the plan does not: which parts of its objects are another stack's, or are not wanted.
type Others interface {
	// Omits reports whether a companion is to be left out.
	Omits(typeName, id string, object cty.Value) bool
	// Parts counts a whole's parts of one type that other stacks manage.
	Parts(part *known.Part, whole cty.Value) int
}

// generator is what the stages share.
type generator struct {
	Options
	ctx     context.Context
	program *eval.Program
	// objects are all the managed ones that exist, whether or not they need a block.
	objects []*instance
	drafts  []*draft
	// companions are those that are added to the plan's imports.
	companions []*companion
	targets    *targets
}

// draft is a resource block that is to be written.
type draft struct {
	addr      addr.Resource
	instances []*instance
}

// instance is an object, with the arguments that were chosen for it if it needs a block.
type instance struct {
	// Change is a copy, whose address may be a new one.
	plan.Change
	// block is nil for an object that the configuration has dropped.
	block *tree.Resource
	// node is the block's place in the order of evaluation. It is 0 for a companion, to which nothing refers.
	node graph.Node
	// apart lists the arguments that other blocks take care of.
	apart []string

	body *body
	// outcome is what the provider makes of body.
	outcome outcome
	// notes are what the user must check. Each becomes a comment and a warning.
	notes []note
}

// Config writes a block for each draft in an Adopt plan, and for the companions of their objects.
func Config(ctx context.Context, opts Options) (Result, hcl.Diagnostics) {
	g, diags := newGenerator(ctx, opts)
	if diags.HasErrors() {
		return Result{}, diags
	}
	diags = g.gatherDrafts()
	if diags.HasErrors() {
		return Result{}, diags
	}
	g.nameUnnamed()
	unwritten, err := g.findCompanions()
	if err == nil {
		g.targets = indexTargets(g.objects, g.hasType, g.schema)
		g.addCompanions()
		err = g.chooseArguments()
	}
	switch {
	case ctx.Err() != nil:
		return Result{}, diag.Error(nil, "Operation cancelled", "Generating configuration was interrupted. Nothing was written.")
	case err != nil:
		return Result{}, diag.Error(nil, "Cannot generate configuration", "%s", err)
	}
	warnings := g.review()
	g.link()
	return g.write(), slices.Concat(diags, unwritten, warnings)
}

func newGenerator(ctx context.Context, opts Options) (*generator, hcl.Diagnostics) {
	program, diags := eval.Compile(opts.Plan.Config)
	if diags.HasErrors() {
		return nil, diags
	}
	g := &generator{Options: opts, ctx: ctx, program: program}
	g.Imports = slices.DeleteFunc(slices.Clone(g.Imports), func(i config.GivenImport) bool { return g.Failed[i.To] })
	for _, c := range g.Plan.Changes {
		if c.Addr.Mode != addr.Managed || c.Addr.Deposed != "" || c.Prior == nil || g.Failed[c.Addr.Instance] {
			continue
		}
		i := &instance{Change: *c}
		if c.Reason == "" { // or else an ordinary plan would remove the object
			i.block = g.Plan.Config.Tree.Resource(c.Addr.Block())
		}
		if i.block != nil {
			i.node = program.OrderNode(c.Addr.Block())
		}
		g.objects = append(g.objects, i)
	}
	return g, nil
}

func (i *instance) isDraft() bool { return i.block != nil && i.block.Draft }

func (g *generator) gatherDrafts() (diags hcl.Diagnostics) {
	declared := g.Plan.Config.Tree
	for _, c := range g.Plan.Changes {
		if r := declared.Resource(c.Addr.Block()); r != nil && r.Draft && c.Import != nil && c.Import.Missing {
			diags = append(diags, diag.For(c.Addr, diag.Error(diag.At(r.Range), "Nothing to generate from",
				"There is no object %s for %s. To have it created, write its resource block yourself.", c.Import, c.Addr))...)
		}
	}
	if diags.HasErrors() {
		return diags
	}
	instances := map[addr.Resource][]*instance{}
	for _, i := range g.objects {
		if i.isDraft() { // one that is already in state needs its block as much as a new one
			instances[i.Addr.Resource] = append(instances[i.Addr.Resource], i)
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(declared.Root.Resources), addr.Resource.Compare) {
		switch r := declared.Root.Resources[at]; {
		case instances[at] != nil:
			g.drafts = append(g.drafts, &draft{at, instances[at]})
		case r.Draft && !g.Failed[addr.Instance{Resource: at}]:
			diags = append(diags, diag.Warning(diag.At(r.Range), "Nothing to generate from", "No object is imported to %s, so no block is written for it.", at)...)
		}
	}
	return diags
}

// nameUnnamed replaces the provisional names, now that the objects are known.
func (g *generator) nameUnnamed() {
	named := map[addr.Resource]*Named{}
	for _, d := range g.drafts {
		if i := d.instances[0]; g.Unnamed[d.addr] && i.Import != nil {
			named[d.addr] = &Named{Type: d.addr.Type, Key: i.Import.ID, Display: known.Of(d.addr.Type).Label(i.Before), Value: i.Before}
		}
	}
	Name(slices.Collect(maps.Values(named)), func(at addr.Resource) bool { return named[at] == nil && g.Taken[at] })
	for _, d := range g.drafts {
		if n := named[d.addr]; n != nil {
			d.addr, d.instances[0].Addr.Resource = n.Addr, n.Addr
		}
	}
	for at, i := range g.Imports {
		if n := named[i.To.Resource]; n != nil && i.To.Module.IsRoot() {
			g.Imports[at].To.Resource = n.Addr
		}
	}
}

// instances lists those of all the drafts.
func (g *generator) instances() (all []*instance) {
	for _, d := range g.drafts {
		all = append(all, d.instances...)
	}
	return all
}

// inParallel stops at the first failure. That is a dead plugin or an interrupt, which would only repeat.
func inParallel[T any](g *generator, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(g.ctx)
	group.SetLimit(cmp.Or(max(g.Parallelism, 0), plan.DefaultParallelism))
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}

// schema is that of an object in the plan.
func (g *generator) schema(i *instance) *providers.Schema {
	return g.Plan.Schemas[providers.SchemaKey{Provider: i.Provider.Provider, TypeName: providers.TypeName{Name: i.Addr.Type}}]
}

// client makes the provider calls for an instance.
func (g *generator) client(i *instance) (resource.Client, error) {
	_, catalog, diags := g.Pool.Any(i.Provider.Provider)
	if diags.HasErrors() {
		return resource.Client{}, diags
	}
	schema, diags := g.Pool.Schema(i.Provider.Provider, providers.TypeName{Name: i.Addr.Type}, nil)
	if diags.HasErrors() {
		return resource.Client{}, diags
	}
	provider := g.Pool.Configured(i.Provider)
	if provider == nil {
		return resource.Client{}, diag.Error(nil, "Provider not configured", "%s was not configured for %s.", i.Provider, i.Addr)
	}
	connection := &eval.Connection{Provider: provider, Addr: i.Provider, Offers: catalog}
	return resource.Client{Addr: i.Addr, Block: i.block, Provider: connection, Schema: schema}, nil
}

// hasType reports whether the installed version of a provider has a resource type.
func (g *generator) hasType(provider addr.Provider, name string) bool {
	_, catalog, diags := g.Pool.Any(provider)
	return !diags.HasErrors() && catalog.Types[providers.TypeName{Name: name}] != nil
}

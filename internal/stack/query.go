package stack

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/discover"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/plan"
)

// ReadQueries makes the root module's query files part of the configuration that is loaded from now on.
func (s *Stack) ReadQueries() { s.readsQueries = true }

// Query runs the list blocks. It leaves their diagnostics for the caller to show, after the results.
func (s *Stack) Query(q *discover.Query, f DiscoverOptions) (hcl.Diagnostics, error) {
	s.ReadQueries()
	if err := s.loadToList(f.Out); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(s.config.Tree.Root.Resources)), func(at addr.Resource) bool { return at.Mode == tree.List }) {
		return nil, s.fail("Nothing to query", "No .tfquery.hcl file in %s has a list block. Without one, `plinth discover` lists all that it can.", s.env.Dir())
	}
	var diags hcl.Diagnostics
	err := s.withProviders(f.Parallelism, func(opts plan.Options) error {
		diags = discover.New(discover.Options{Secrets: s.opts.Secrets, Timeout: discover.DefaultTimeout}).Run(s.ctx, q, opts)
		return nil
	})
	return diags, err
}

// WriteQueried writes to f.Out the imports and configuration for a query's results, and gives each result its blocks.
func (s *Stack) WriteQueried(q *discover.Query, f DiscoverOptions) error {
	if managed := q.Report.Summary.Managed; managed > 0 {
		s.say("Left out, as this stack already manages them: %d.", managed)
	}
	for _, o := range q.Report.SetApart {
		if !f.SetApart {
			s.say("Set apart: %s %s (%s).", o.Type, render.InertLine(o.Name), render.InertLine(o.Reason))
		}
	}
	if err := s.WriteDiscovered(q.Report, f); err != nil {
		return err
	}
	imported := q.Imported()
	if len(imported) == 0 {
		return nil
	}
	source, err := s.env.ReadFile(f.Out)
	if err != nil {
		return s.fail("Cannot read the generated configuration", "%s.", err)
	}
	quoteBlocks(source, imported)
	return s.report(providersOfQueries(s.config, f.Out))
}

// quoteBlocks gives each result its blocks in a generated file.
func quoteBlocks(source []byte, imported map[string]*discover.Result) {
	file, _ := hclsyntax.ParseConfig(source, "", hcl.InitialPos) // plinth wrote it
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		text := string(block.Range().SliceBytes(source))
		switch block.Type {
		case "resource":
			if result := imported[addr.Resource{Type: block.Labels[0], Name: block.Labels[1]}.String()]; result != nil {
				result.Resource = text
			}
		case "import":
			if result := imported[string(block.Body.Attributes["to"].Expr.Range().SliceBytes(source))]; result != nil {
				result.Import = text
			}
		}
	}
}

// providersOfQueries warns of each provider block that the generated blocks use, and that a plan will not read.
func providersOfQueries(c *config.Config, out string) hcl.Diagnostics {
	var found diag.Collector
	for _, r := range c.Tree.Root.Resources {
		if block := c.Tree.Root.Providers[r.Provider.Config]; r.Draft && block != nil && tree.IsQueryFile(block.Range.Filename) {
			found.Add(diag.Warning(diag.At(block.Range), "Move this provider block before you plan",
				"The objects in %s were found with it, but a plan reads no query file. Move it to a .tf file, with the variables and locals that it uses.", out))
		}
	}
	return found.Sorted()
}

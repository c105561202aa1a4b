package stack

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/generate"
	"github.com/plinth-iac/plinth/internal/adopt/importlist"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
)

// ImportList writes to out the import blocks and configuration for the CSV file from. It
// looks up the good rows even when some are bad, so that one run finds every fault.
func (s *Stack) ImportList(from, out string, f ImportOptions) error {
	if err := s.checkNewConfig("Invalid -generate-config-out option", out); err != nil {
		return err
	}
	text, err := textfile.Given.ReadIn(s.env, from)
	if err != nil {
		return s.fail("Cannot read the import list", "%s.", err)
	}
	list, diags := importlist.Parse(from, text)
	s.ui.Quote(map[string]*hcl.File{from: list.File})
	if err := s.report(s.load(config.Options{DraftImports: true})); err != nil {
		return err
	}
	rows, untyped := withTypes(list.Rows)
	rows, unfit := s.importable(rows)
	diags = slices.Concat(diags, untyped, unfit)
	if len(rows) == 0 {
		return s.report(diags)
	}
	snapshot, err := s.readIdleState(f.Locking)
	if err != nil {
		return err
	}
	unnamed := nameRows(rows, s.takenAddresses(snapshot))
	byARN := replaceARNs(rows)
	if loading := s.load(config.Options{DraftImports: true, Imports: rows}); loading.HasErrors() {
		return s.report(append(diags, loading...))
	}
	found, lookups := s.lookUpImports(snapshot, f.Parallelism)
	defer found.close()
	diags = append(diags, lookups...)
	if found.Plan != nil {
		diags = append(diags, checkARNs(found.Plan, byARN)...)
	}
	if diags.HasErrors() {
		return s.report(diags)
	}
	found.Imports, found.Unnamed = rows, unnamed
	generated, generating := generate.Config(s.ctx, found.Options)
	if err := s.report(append(diags, generating...)); err != nil {
		return err
	}
	if err := s.writeNewConfig(out, generated); err != nil {
		return err
	}
	s.say("Imports found: %d. Review the file, then run `plinth apply` to adopt them.", generated.Imports)
	return nil
}

// nameRows gives the rows that have no name one to be looked up under, and returns those addresses.
func nameRows(rows []config.GivenImport, taken map[addr.Resource]bool) map[addr.Resource]bool {
	listed := map[addr.Resource]bool{}
	var named []*generate.Named
	for _, row := range rows {
		listed[row.To.Resource] = true
		if row.To.Name == "" {
			named = append(named, &generate.Named{Type: row.To.Type, Key: row.ID})
		}
	}
	generate.Name(named, func(at addr.Resource) bool { return listed[at] || taken[at] })
	unnamed := map[addr.Resource]bool{}
	for n, row := range rows {
		if row.To.Name == "" {
			rows[n].To.Resource, named = named[0].Addr, named[1:]
			unnamed[rows[n].To.Resource] = true
		}
	}
	return unnamed
}

// importable drops the rows that would keep the others from being looked up.
func (s *Stack) importable(rows []config.GivenImport) (fit []config.GivenImport, diags hcl.Diagnostics) {
	for _, row := range rows {
		local, _, _ := strings.Cut(row.To.Type, "_")
		switch {
		case s.config.Tree.Resource(row.To.Block()) != nil:
		case !row.To.Module.IsRoot():
			diags = append(diags, diag.Error(&row.Range, "Import target is not declared",
				"There is no resource block for %s. Configuration can be generated only in the root module.%s",
				row.To.Block(), diag.Suggest(row.To.Block().String(), declaredBlocks(s.config)))...)
			continue
		case s.config.Tree.Root.Requirements[local] == nil && !addr.ImpliedProvider(local).IsBuiltin():
			diags = append(diags, diag.Error(&row.Range, "Unknown provider",
				"%s belongs to a provider %q, which this configuration does not use. Add it to required_providers and run `plinth init`.%s",
				row.To.Type, local, diag.Suggest(local, maps.Keys(s.config.Tree.Root.Requirements)))...)
			continue
		}
		fit = append(fit, row)
	}
	return fit, diags
}

// declaredBlocks gives the address of each resource block in the tree.
func declaredBlocks(c *config.Config) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, m := range c.Tree.Modules() {
			for _, r := range m.Resources {
				if !yield(r.Addr.String()) {
					return
				}
			}
		}
	}
}

package stack

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/generate"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// importFile is a new file of import blocks and configuration, for objects that a listing found.
type importFile struct {
	ImportOptions
	// path has passed checkNewConfig.
	path    string
	imports []config.GivenImport
	others  generate.Others
}

// leftOut is an object that could not be imported.
type leftOut struct {
	To  addr.Instance
	Why string
}

// writeImports writes the file, unless no object is left for it. It warns of each object that it leaves out.
func (s *Stack) writeImports(f importFile) ([]leftOut, error) {
	imports := slices.SortedFunc(slices.Values(f.imports), func(a, b config.GivenImport) int { return a.To.Compare(b.To) })
	if diags := s.load(config.Options{DraftImports: true, Imports: imports}); diags.HasErrors() {
		return nil, s.report(diags)
	}
	snapshot, err := s.readIdleState(f.Locking)
	if err != nil {
		return nil, err
	}
	opts, diags := s.lookUpImports(snapshot, f.Parallelism)
	defer opts.close()
	left, diags := leaveOut(imports, diags)
	if diags.HasErrors() || opts.Plan == nil || s.ctx.Err() != nil {
		return nil, s.reportUnfinished(diags)
	}
	opts.Imports, opts.Optional, opts.Others = imports, true, f.others
	for _, one := range left {
		opts.Failed[one.To] = true
	}
	generated, generating := generate.Config(s.ctx, opts.Options)
	if err := s.report(append(diags, generating...)); err != nil || generated.Imports == 0 {
		return left, err
	}
	return left, s.writeNewConfig(f.path, generated)
}

func (s *Stack) reportUnfinished(diags hcl.Diagnostics) error {
	if diags.HasErrors() {
		return s.report(diags)
	}
	return s.fail("Operation cancelled", "The objects were not all looked up. Nothing was written.")
}

// lookup is an Adopt plan, with the plugins that made it.
type lookup struct{ generate.Options }

func (l lookup) close() { _ = l.Pool.Close() } // Close kills what will not go

// lookUpImports finds the objects of the loaded configuration's imports. The caller closes the lookup.
func (s *Stack) lookUpImports(snapshot *state.Snapshot, parallelism int) (lookup, hcl.Diagnostics) {
	s.generating = true
	defer func() { s.generating = false }()
	// Without -target or -exclude: the configuration does not load until every draft has its block.
	made, found, diags := s.makePlan("", plan.Options{State: snapshot, Mode: plan.Adopt, Parallelism: parallelism})
	opts := generate.Options{Plan: made, Pool: found.Pool, Parallelism: parallelism, Failed: map[addr.Instance]bool{}, Taken: s.takenAddresses(snapshot)}
	return lookup{opts}, diags
}

// leaveOut makes a warning of the first error about each import, and drops its others.
func leaveOut(imports []config.GivenImport, diags hcl.Diagnostics) (left []leftOut, rest hcl.Diagnostics) {
	byAddress, failed := map[string]config.GivenImport{}, map[string]bool{}
	for _, i := range imports {
		byAddress[i.To.String()] = i
	}
	for _, d := range diags {
		about, _ := hcl.DiagnosticExtra[diag.About](d)
		i, isImport := byAddress[about.Address]
		switch {
		case !isImport || d.Severity != hcl.DiagError:
			rest = append(rest, d)
		case !failed[about.Address]:
			failed[about.Address] = true
			why := generate.Message(d)
			left = append(left, leftOut{i.To, why})
			// Each has its own summary, or they would be shown as one.
			rest = append(rest, diag.Warning(nil, i.To.String()+" is left out", "It cannot be imported. %s", why)...)
		}
	}
	return left, rest
}

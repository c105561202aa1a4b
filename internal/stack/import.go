package stack

import (
	"cmp"
	"slices"

	"github.com/plinth-iac/plinth/apply"
	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/generate"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/plan"
)

// ImportOptions are the flags of `plinth import`.
type ImportOptions struct {
	Locking
	Parallelism int
}

// Import records in state, at the address to, the existing object that has the id.
func (s *Stack) Import(to addr.Instance, id string, f ImportOptions) error {
	loading := s.load(config.Options{Imports: []config.GivenImport{{To: to, ID: id}}})
	if loading.HasErrors() && !to.Module.IsRoot() { // loading suggests only within the root module
		if hint := declared(s.config).Suggest(keyless(addr.Target(to))); hint != "" {
			return s.fail("Import target is not declared", "There is no resource block for %s.%s", to.Block(), hint)
		}
	}
	if err := s.report(loading); err != nil {
		return err
	}
	snapshot, err := s.lockAndRead("import", f.Locking)
	if err != nil {
		return err
	}
	made, found, diags := s.makePlan("", plan.Options{
		State: snapshot, Mode: plan.Adopt, Targets: []addr.Target{addr.Target(to)}, GivenImportsOnly: true, Parallelism: f.Parallelism,
	})
	if !diags.HasErrors() && made.Rules.Failed() {
		_ = s.report(append(diags, made.Rules.Refusal(true)...)) // always a failure
		return ErrRuleFailed
	}
	if !diags.HasErrors() {
		diags = append(diags, generate.Companions(s.ctx, made, found.Pool, f.Parallelism)...)
		s.describe(made.Digest(), nil)
		diags = append(diags, s.carryOut(made, apply.Options{Pool: found.Pool})...)
	}
	if err := cmp.Or(s.report(diags), s.unlockState()); err != nil {
		return err
	}
	s.say("\nImport successful!\n\nState now holds %s. Run `plinth plan` to see how it differs from its configuration.", render.Inert(to.String()))
	return nil
}

// expectedImports is how many objects a plan will look up, or 0 if that is not known until for_each is evaluated.
func (s *Stack) expectedImports(opts plan.Options) int {
	if opts.Mode != plan.Adopt || opts.GivenImportsOnly || slices.ContainsFunc(s.config.Tree.Modules(), writesImports) {
		return 0
	}
	return len(s.config.Tree.Root.Imports)
}

func writesImports(m *tree.Module) bool {
	return slices.ContainsFunc(m.Imports, func(block *tree.Import) bool { return !block.Given })
}

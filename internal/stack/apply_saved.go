package stack

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/storage/tfstate"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// ErrPlanIsSaved refuses options that only a new plan could follow. The UI has not been told of it.
var ErrPlanIsSaved = errors.New("a saved plan is applied as it is, so -destroy, -refresh-only, -replace, -retry-unknown, -target and -exclude cannot change it")

// ApplySaved makes the changes of the plan in path, unless anything that it was made with has changed.
func (s *Stack) ApplySaved(path string, f ApplyOptions) error {
	saved, err := s.openPlan(path)
	if err != nil {
		return err
	}
	a, err := s.BeginSaved(saved, f)
	if err != nil {
		return err
	}
	if err := a.Lock("apply"); err != nil {
		return err
	}
	err = a.readReviews()
	switch {
	case err != nil:
		return err
	case a.reviews.needNoPlan():
		return s.sayAlreadyApplied(f.Mode)
	case a.reviews.unfinished != nil && a.made.State != a.snapshot.Version:
		return s.fail("Saved plan is stale", "An earlier run has begun to apply the reviewed plan. To finish it, run the command again without the plan file.")
	}
	if err := s.checkContents(saved, a.snapshot); err != nil {
		return err
	}
	if err := a.admitPlan(); err != nil {
		return err
	}
	s.ui.Resuming(a.made)
	return a.execute(f.Mode)
}

// BeginSaved makes those checks of a saved plan that need no lock.
func (s *Stack) BeginSaved(saved plan.Saved, f ApplyOptions) (*Applying, error) {
	made := saved.Plan
	// Wrappers repeat -destroy when they apply a destroy plan.
	otherMode := f.Mode != plan.Normal && f.Mode != made.Mode
	if otherMode || f.RetryUnknown || len(f.Replace)+len(f.Targets)+len(f.Excludes) > 0 {
		return nil, ErrPlanIsSaved
	}
	if !f.Defer && !made.Complete() {
		return nil, s.fail("Saved plan defers changes", "It leaves some of its work to later rounds, and -defer=false allows none. Nothing was changed. "+
			"Apply it without that option, or make a new plan with it.")
	}
	s.config = made.Config
	s.ui.Quote(secrets.Quotable(made.Config.Files, made.Config.Tree.Modules()))
	found, err := s.pluginsOf(saved)
	if err != nil {
		return nil, err
	}
	f.Mode = made.Mode
	a := s.newApplying(f, reviewedPlan)
	a.saved, a.opts.Pool = saved, found.Pool
	a.made, err = s.enforceOnSaved(made, found.Pool)
	if err != nil {
		return nil, err
	}
	a.opts.Variables, err = s.applyTimeValues(a.made)
	if err != nil {
		return nil, err
	}
	b, err := s.currentBackend()
	if err != nil {
		return nil, err
	}
	if b.placeOf(made) != saved.Backend {
		return nil, s.fail("Saved plan is for another backend", "The plan was made for the state in %s, and this directory keeps it in %s. Make a new plan.",
			cmp.Or(saved.Backend, storeName), b)
	}
	return a, nil
}

// checkContents refuses a state that has other contents under the plan's serial. The apply itself refuses another serial.
func (s *Stack) checkContents(saved plan.Saved, now *state.Snapshot) error {
	if saved.StateChecksum == "" || now.Version != saved.Plan.State {
		return nil
	}
	checksum, err := tfstate.Checksum(now)
	if err != nil {
		return s.report(stateError(err))
	}
	if checksum != saved.StateChecksum {
		return s.fail("Saved plan is stale", "The state still has serial %d, but its contents are not those that the plan was made with. "+
			"It may have been edited, or restored and then written again. Make a new plan. "+
			"If that is refused too, let the role that plans read plinth's entries beside the state.", now.Serial)
	}
	return nil
}

// pluginsOf finds the plugins that made a saved plan, and refuses it if anything else has changed since.
func (s *Stack) pluginsOf(saved plan.Saved) (plugins, error) {
	switch {
	case saved.Build != s.opts.Build:
		return plugins{}, s.fail("Saved plan is from another version",
			"plinth %s made this plan, and this is plinth %s. Make a new plan.", saved.Build, s.opts.Build)
	case saved.Plan.Workspace != s.workspace:
		return plugins{}, s.fail("Saved plan is for another workspace",
			"The plan was made in workspace %q, and the current one is %q.", saved.Plan.Workspace, s.workspace)
	}
	var objects []*state.Object
	for _, c := range saved.Plan.Changes {
		if c.Stored != nil {
			objects = append(objects, c.Stored)
		}
	}
	for _, u := range saved.Plan.Unknowns {
		objects = append(objects, u.Intent.Object)
	}
	found, diags := s.findPlugins(objects)
	if err := s.report(diags); err != nil {
		return found, err
	}
	now := found.fingerprints()
	for _, provider := range slices.Sorted(maps.Keys(saved.Providers)) {
		if difference := parseFingerprint(saved.Providers[provider]).difference(parseFingerprint(now[provider])); difference != "" {
			return found, s.fail("Saved plan is stale", "The plan was made with %s %s. Make a new plan.", provider, difference)
		}
	}
	return found, nil
}

// applyTimeValues returns the ephemeral variables, which a saved plan lacks.
// A flag that would change any other variable is refused, as it could have no effect.
func (s *Stack) applyTimeValues(made *plan.Plan) (map[string]cty.Value, error) {
	declared := s.config.Tree.Root.Variables
	maps.DeleteFunc(s.inputs, func(name string, input config.Input) bool {
		return !input.FromFlag() && (declared[name] == nil || !declared[name].Ephemeral)
	})
	fed := made.Review().Inputs // by plinth.hcl, once the stacks upstream have been applied
	values, diags := s.values(func(v *tree.Variable) bool { return v.Ephemeral && !slices.Contains(fed, v.Name) })
	if err := s.report(diags); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		v := declared[name]
		given, ok := values[name]
		switch {
		case v.Ephemeral && !ok && v.Default == cty.NilVal && !slices.Contains(fed, name):
			return nil, s.fail("No value for required variable", "%q is ephemeral, so the plan does not hold it. Give it again.", name)
		case v.Ephemeral || !ok:
			continue
		}
		now, _ := v.Convert(given) // both have been checked
		planned, _ := v.Convert(made.Variables[name])
		if !now.RawEquals(planned) {
			return nil, s.fail("Mismatch between input and plan variable value", "The plan was made with another value of %q. Make a new plan.", name)
		}
		delete(values, name)
	}
	return values, nil
}

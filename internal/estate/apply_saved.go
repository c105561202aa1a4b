package estate

import (
	"slices"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// ApplySaved makes the changes of the joint plan in path, unless anything that it was made with has changed.
// If an earlier run has begun them, it plans what is left, and holds that to the approvals which that run recorded.
func (e *Estate) ApplySaved(path string, f ApplyOptions) (Outcome, error) {
	saved, err := e.readFile(path)
	if err != nil {
		return Outcome{}, err
	}
	parts := map[*layout.Stack]*joint.Stack{}
	for _, part := range saved.Stacks {
		s, err := e.stackOf(part)
		if err != nil {
			return Outcome{}, err
		}
		parts[s] = part
	}
	a := e.newApplying(slices.DeleteFunc(slices.Clone(e.Layout.Stacks), func(s *layout.Stack) bool { return parts[s] == nil }), f)
	return a.end(a.applySaved(saved, parts))
}

func (a *applying) applySaved(saved *joint.Plan, parts map[*layout.Stack]*joint.Stack) error {
	if err := a.beginSaved(saved, parts); err != nil {
		return err
	}
	if err := a.holdToSaved(saved); err != nil {
		return err
	}
	if recorded, _ := a.recorded(saved.Digest()); len(recorded) > 0 {
		for _, p := range a.parts {
			p.Replan(a.options.RetryUnknown)
		}
		return a.planAndExecute()
	}
	if a.options.RetryUnknown {
		return stack.ErrPlanIsSaved
	}
	if err := a.take(saved); err != nil {
		return err
	}
	if err := a.checkFresh(); err != nil {
		return err
	}
	if err := a.report(a.checkReaders(saved)); err != nil {
		return err
	}
	if err := a.admit(saved); err != nil {
		return err
	}
	return a.execute(saved)
}

func (a *applying) beginSaved(saved *joint.Plan, parts map[*layout.Stack]*joint.Stack) error {
	incomplete := diag.Error(nil, "Cannot apply incomplete plan", "Planning ended with an error, so this plan cannot be applied.")
	if slices.ContainsFunc(saved.Stacks, func(part *joint.Stack) bool { return len(part.File) == 0 }) {
		return a.report(incomplete)
	}
	f := a.options.ApplyOptions
	f.RetryUnknown = false // only a plan that is made again can follow it
	err := a.begin(func(s *layout.Stack, opened *stack.Stack) (_ *stack.Applying, err error) {
		parts[s].Saved, err = opened.DecodePlan(parts[s].File)
		if err != nil {
			return nil, err
		}
		return opened.BeginSaved(parts[s].Saved, f)
	})
	if err == nil && saved.Errored() {
		return a.report(incomplete)
	}
	a.options.Mode, a.outcome.Mode = saved.Mode, saved.Mode
	return err
}

// holdToSaved locks the stacks. The saved plan is their review, provided that it is the one that -expect names.
func (a *applying) holdToSaved(saved *joint.Plan) (err error) {
	a.reviews = []plan.Summary{saved.Summary()}
	if expect := a.options.Expect; expect != "" && expect != saved.Digest() {
		expected, err := a.expected()
		if err != nil {
			return err
		}
		return a.refuse(saved, expected[0], nil)
	}
	if err := a.lock("apply"); err != nil {
		return err
	}
	return a.hold()
}

// checkFresh refuses the plan if any stack's state has changed, or an output that it read from a stack outside the plan.
func (a *applying) checkFresh() error {
	if err := a.eachPart(a.stacks, func(_ *layout.Stack, p *part) error { return p.CheckFresh() }); err != nil {
		return err
	}
	again := a.newPlanning(PlanOptions{}, nil)
	for _, s := range a.Layout.Stacks {
		if p := a.parts[s]; p != nil {
			again.results[s].outputs, _ = plannedOutputs(p.made, &upstream.Feed{Name: s.Name})
		}
	}
	return a.eachPart(a.stacks, func(s *layout.Stack, p *part) error {
		feed, inputErrors := again.feed(s)
		return p.CheckReads(feed, inputErrors, a.outside(s))
	})
}

// outside gives, by place, the stacks that one reads and that the plan does not have.
func (a *applying) outside(s *layout.Stack) map[string]stack.Reliance {
	found := map[string]stack.Reliance{}
	for _, edge := range s.Upstream {
		if a.parts[edge.From] != nil || edge.From.Place == "" {
			continue
		}
		reads := func(output string) bool {
			return slices.ContainsFunc(s.Upstream, func(other layout.Edge) bool {
				return other.From == edge.From && (other.AnyOutput || slices.Contains(other.Outputs, output))
			})
		}
		found[edge.From.Place] = stack.Reliance{Stack: edge.From.Name, Reads: reads}
	}
	return found
}

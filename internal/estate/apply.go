package estate

import (
	"cmp"
	"errors"
	"slices"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// ApplyOptions are those of one stack's apply. Expect is a joint digest, and Reviewed gives joint summaries.
// Reviewed is called once, when all the stacks are locked. An error of its own is returned as it is.
type ApplyOptions struct {
	stack.ApplyOptions
	// Changed, if not "", is the git reference of -changed.
	Changed string
}

// applying is a joint apply. Every stack takes each step before any takes the next, so none is changed unless all may be.
type applying struct {
	*Estate
	options ApplyOptions
	// stacks are those that it locks, in the layout's order.
	stacks []*layout.Stack
	parts  map[*layout.Stack]*part
	// reviews have the joint digests that it is held to.
	reviews []plan.Summary
	// executed means that it may have changed something.
	executed bool
	outcome  Outcome
}

// part is one stack of an applying. Only its own task writes it.
type part struct {
	*stack.Applying
	opened *stack.Stack
	// made is nil for a stack that has no work.
	made *plan.Plan
	// status is "" for a stack that turns out not to be selected.
	status Status
}

func (e *Estate) newApplying(stacks []*layout.Stack, f ApplyOptions) *applying {
	a := &applying{Estate: e, options: f, stacks: stacks, parts: map[*layout.Stack]*part{}, outcome: Outcome{Mode: f.Mode}}
	for _, s := range stacks {
		a.parts[s] = &part{}
	}
	return a
}

// Apply plans the stacks, asks once for approval, and makes the changes. History records them under the name operation.
func (e *Estate) Apply(operation string, f ApplyOptions) (Outcome, error) {
	if err := e.report(checkDestroyed(f.Mode, f.Changed)); err != nil {
		return Outcome{}, err
	}
	sel, err := e.Select(f.Changed)
	if err != nil {
		return Outcome{}, err
	}
	a := e.newApplying(sel.Stacks, f)
	return a.end(a.apply(operation))
}

func (a *applying) apply(operation string) error {
	err := a.begin(func(_ *layout.Stack, opened *stack.Stack) (*stack.Applying, error) {
		return opened.BeginApply(a.options.ApplyOptions)
	})
	if err != nil {
		return err
	}
	if err := a.lock(operation); err != nil {
		return err
	}
	if err := a.readReviews(); err != nil {
		return err
	}
	return a.planAndExecute()
}

// begin opens the stacks side by side.
func (a *applying) begin(start func(*layout.Stack, *stack.Stack) (*stack.Applying, error)) error {
	return a.eachPart(a.stacks, func(s *layout.Stack, p *part) (err error) {
		p.opened, err = a.open(a.stackOptions(s))
		if err == nil {
			p.Applying, err = start(s, p.opened)
		}
		return err
	})
}

// eachPart runs a step on some stacks side by side, and gives the worst result.
func (a *applying) eachPart(stacks []*layout.Stack, do func(*layout.Stack, *part) error) error {
	results := a.each(stacks, anyOrder, func(s *layout.Stack) error { return do(s, a.parts[s]) })
	var worst error
	for _, s := range stacks {
		worst = worse(worst, results[s])
	}
	return worst
}

// worse ranks a failure above a rule's refusal, and that above a stack that was not reached.
func worse(a, b error) error {
	for _, mild := range []error{nil, errNotReached, stack.ErrRuleFailed} {
		switch {
		case errors.Is(b, mild):
			return a
		case errors.Is(a, mild):
			return b
		}
	}
	return a
}

// lock goes in the order of the states' places, as every other run does. So no two can wait for each other.
func (a *applying) lock(operation string) error {
	byPlace := func(x, y *layout.Stack) int {
		return cmp.Or(cmp.Compare(x.Place, y.Place), cmp.Compare(x.Name, y.Name))
	}
	for _, s := range slices.SortedFunc(slices.Values(a.stacks), byPlace) {
		if a.ctx.Err() != nil {
			return errNotReached
		}
		if err := a.parts[s].Lock(operation); err != nil {
			return err
		}
	}
	return nil
}

func (a *applying) planAndExecute() error {
	if a.isFinished() {
		a.noteFinished()
		return nil
	}
	made, err := a.plan()
	if err != nil {
		return err
	}
	if err := a.admit(made); err != nil {
		return err
	}
	if made.HasChanges() && !a.options.Approved && !a.isReviewed() {
		if err := stack.Approve(a.ctx, a.opts.Options, made.Mode); err != nil {
			return err
		}
	}
	return a.execute(made)
}

// plan shows the plan of all that is left to do, and unlocks the stacks that have no part in it.
func (a *applying) plan() (*joint.Plan, error) {
	held := map[*layout.Stack]*stack.Stack{}
	for s, p := range a.parts {
		held[s] = p.opened
	}
	before := func(s *layout.Stack, f *stack.PlanOptions) error {
		p := a.parts[s]
		if p.NeedsNoPlan() || p.status == AlreadyApplied {
			p.status = AlreadyApplied
			return errSkip
		}
		*f = p.PlanOptions()
		return nil
	}
	f := PlanOptions{PlanOptions: a.options.PlanOptions, Changed: a.options.Changed, before: before}
	made, err := a.planAll(f, held)
	if err == nil && a.dropRepeats(made) {
		made, err = a.planAll(f, held)
	}
	if made == nil || a.ctx.Err() != nil {
		return nil, cmp.Or(err, errNotReached)
	}
	if !made.Errored() || made.HasChanges() {
		if err := a.opts.ShowPlan(made); err != nil {
			return nil, a.report(diag.Error(nil, "Cannot show the plan", "%s.", err))
		}
	}
	if err != nil {
		return nil, err
	}
	return made, a.take(made)
}

// take gives each stack its plan, and unlocks those that have none.
func (a *applying) take(made *joint.Plan) error {
	plans := map[string]*plan.Plan{}
	for _, planned := range made.Stacks {
		plans[planned.Name] = planned.Plan
	}
	return a.eachPart(a.stacks, func(s *layout.Stack, p *part) error {
		p.made = plans[s.Name]
		switch {
		case p.made != nil:
			p.status = NotReached
			return nil
		case p.IsUnfinished():
			return a.report(diag.Bug(errors.New("stack " + s.Name + " has reviewed changes left, and was not planned")))
		}
		return p.opened.Close()
	})
}

// busy lists the stacks that have a plan.
func (a *applying) busy() []*layout.Stack {
	return slices.DeleteFunc(slices.Clone(a.stacks), func(s *layout.Stack) bool { return a.parts[s].made == nil })
}

package estate

import (
	"cmp"
	"errors"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// execute records every approval, and then makes the three passes. A stack that fails keeps back only those that must follow it.
func (a *applying) execute(made *joint.Plan) error {
	a.followHolds(made)
	stacks := a.busy()
	if err := a.eachPart(stacks, func(s *layout.Stack, p *part) error { return p.Record(len(s.Upstream) > 0) }); err != nil {
		return err
	}
	a.executed = true
	forward := upstreamFirst
	if made.Mode == plan.Destroy {
		forward = downstreamFirst
	}
	first := a.each(stacks, downstreamFirst, func(s *layout.Stack) error {
		p := a.parts[s]
		return p.closeOnFailure(p.FirstPass())
	})
	second := a.each(stacks, forward, func(s *layout.Stack) error {
		if first[s] != nil {
			return first[s]
		}
		return a.secondPass(s, a.parts[s])
	})
	last := a.each(stacks, downstreamFirst, func(s *layout.Stack) error {
		p := a.parts[s]
		if p.status != Waiting {
			return second[s]
		}
		return p.done(p.LastPass())
	})
	var worst error
	for _, s := range stacks {
		worst = worse(worst, cmp.Or(first[s], second[s]))
		if a.parts[s].status == Waiting || !errors.Is(last[s], errNotReached) {
			worst = worse(worst, last[s])
		}
	}
	return worst
}

func (a *applying) secondPass(s *layout.Stack, p *part) error {
	inputs, err := a.inputsNow(s, p.opened, p.made)
	if err != nil {
		return p.done(err)
	}
	already := p.opened.Outcome().Result == stack.AlreadyApplied
	waits, err := p.SecondPass(inputs)
	if waits {
		p.status = Waiting
		return nil
	}
	err = p.done(err)
	if err == nil && already {
		p.status = AlreadyApplied
	}
	return err
}

// done ends a stack's work, and so its plugins and its lock.
func (p *part) done(err error) error {
	err = p.closeOnFailure(cmp.Or(err, p.opened.Close()))
	switch {
	case err != nil:
	case p.made.HasChanges():
		p.status = Applied
	default:
		p.status = Unchanged
	}
	return err
}

func (p *part) closeOnFailure(err error) error {
	if err == nil {
		return nil
	}
	_ = p.opened.Close() // it reports its own failure
	p.status = Failed
	if p.opened.Outcome().Result == stack.Stopped {
		p.status = Stopped
	}
	return err
}

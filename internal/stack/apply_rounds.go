package stack

import (
	"cmp"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/apply"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// consent is how an apply's first plan was approved. It decides what becomes of a later round that goes beyond that plan.
type consent uint8

const (
	autoApproved consent = iota // the round goes ahead
	prompted                    // the user is asked again
	reviewedPlan                // the apply stops, and gives the digest of what remains
	mergedPulls                 // the apply stops, and what remains needs a pull request
)

// freshLogin is how long plugins serve from one round into the next. Then they
// start again, so that no round begins with a session that is about to expire.
const freshLogin = time.Minute

// rounds applies a plan, and then what it deferred, under one lock and with one pool.
type rounds struct {
	s       *Stack
	consent consent
	// joint, unless it is "", is the digest of the joint plan that the first round is a part of.
	joint string
	opts  apply.Options
	// approved is the last plan that someone agreed to.
	approved *plan.Plan
	// last is the plan of the latest round to be applied, and count how many have been.
	last     *plan.Plan
	count    int
	loggedIn time.Time
}

// run applies made, and goes on until nothing is deferred. It reports its own errors.
func (r *rounds) run(made *plan.Plan) error {
	r.approved, r.loggedIn = cmp.Or(r.approved, made), time.Now()
	for {
		if err := r.apply(made); err != nil || made.Complete() {
			return err
		}
		var err error
		made, err = r.next()
		if err != nil {
			return err
		}
	}
}

func (r *rounds) apply(made *plan.Plan) error {
	done, err := r.carryOut(made)
	if err != nil {
		return err
	}
	r.last, r.opts.Pass = made, 0
	r.count++
	if !made.Complete() {
		r.s.say("\nRound %d is done: %s\n\nRound %d: planning what was deferred.", r.count, done.Done(), r.count+1)
	}
	return nil
}

// carryOut makes the changes of one pass over a plan, and shows their progress.
func (r *rounds) carryOut(made *plan.Plan) (render.Counts, error) {
	s := r.s
	progress := s.ui.Progress(operations(made, r.opts.Pass))
	r.opts.Observer = progress.Observe
	diags := s.carryOut(made, r.opts)
	progress.Close()
	s.outcome.Done = s.outcome.Done.Plus(progress.Counts())
	return progress.Counts(), r.report(diags)
}

// keepSteps has what follows go on from the steps that state shows to be done.
func (r *rounds) keepSteps(now *state.Snapshot) {
	if r.opts.Approval != nil {
		r.opts.Approval = &now.Approval
	}
}

// report leaves out the warnings that an earlier round gave.
func (r *rounds) report(diags hcl.Diagnostics) error {
	if r.count > 0 {
		diags = r.s.reported.WithoutOldWarnings(diags)
	}
	return r.s.report(diags)
}

// next plans the next round, and returns that plan if it may be applied.
func (r *rounds) next() (*plan.Plan, error) {
	s := r.s
	now, err := s.session.Snapshot()
	if err != nil {
		return nil, r.failed(s.report(stateError(err)))
	}
	s.addStoredSecrets(now, r.opts.Pool)
	later, err := r.plan(r.last.NextRound(), now)
	if err != nil {
		return nil, r.failed(err)
	}
	if err := r.admit(later, now); err != nil {
		return nil, err
	}
	r.keepSteps(now)
	r.renewLogins()
	return later, nil
}

// plan completes opts with what this run has, and reports the plan's diagnostics.
func (r *rounds) plan(opts plan.Options, now *state.Snapshot) (*plan.Plan, error) {
	s := r.s
	r.renewLogins()
	opts.State, opts.Pool, opts.Parallelism, opts.DigestKey = now, r.opts.Pool, r.opts.Parallelism, s.digestKey(now)
	opts.Variables = overlaid(opts.Variables, r.opts.Variables)
	made, diags := s.observePlan(opts)
	if s.ctx.Err() != nil { // its diagnostics would say that nothing was changed
		return nil, ErrReported
	}
	if err := r.report(diags); err != nil {
		return nil, err
	}
	return made, s.checkIgnoredTofuFiles(made, now.Objects)
}

// admit shows a later round, and holds it to the rules and to what was approved.
func (r *rounds) admit(later *plan.Plan, now *state.Snapshot) error {
	s := r.s
	var mismatches []review.Mismatch
	if r.consent != autoApproved && !later.Rules.Failed() {
		var err error
		mismatches, err = beyondApproval(r.approved, later, now)
		if err != nil {
			return r.failed(s.fail("Cannot compare the round with the approved plan", "%s.", err))
		}
	}
	if len(mismatches) > 0 && r.consent != prompted {
		return r.handOver(mismatches, now)
	}
	if err := s.ui.Round(later); err != nil {
		return r.failed(s.fail("Cannot show the plan", "%s.", err))
	}
	if err := s.enforceRules(later, false); err != nil {
		return r.refusedByRule()
	}
	if len(mismatches) == 0 {
		return nil
	}
	return r.ask(later, mismatches)
}

// ask lets the user approve a round that goes beyond the last answer, along with what that round defers.
func (r *rounds) ask(later *plan.Plan, mismatches []review.Mismatch) error {
	s := r.s
	r.restartPlugins()
	// It is one text, so that no other stack's output can part the question from its reason.
	approved, err := s.askYes("\nThis round goes beyond the plan that you approved:" + listed(mismatches) + "\n" + s.approvalQuestion(later.Mode))
	switch {
	case s.ctx.Err() != nil:
		return r.failed(ErrReported)
	case err != nil:
		return r.stop(mismatches, "The next round needs your approval, and no answer came ("+err.Error()+").", r.runAgain())
	case !approved:
		return r.stop(mismatches, "You did not approve the next round.", r.runAgain())
	}
	r.approved, r.loggedIn = later, time.Now()
	return nil
}

func (r *rounds) renewLogins() {
	if time.Since(r.loggedIn) > freshLogin {
		r.restartPlugins()
	}
}

func (r *rounds) restartPlugins() {
	_ = r.opts.Pool.Restart() // it kills what will not go
	r.loggedIn = time.Now()
}

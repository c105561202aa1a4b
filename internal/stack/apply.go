package stack

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/apply"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// ApplyOptions add approval to PlanOptions.
type ApplyOptions struct {
	PlanOptions
	Approved bool
	// Expect, if not "", is the digest of the reviewed plan. ReviewedPlan, if not "", is its file, which lets a refusal say what differs.
	Expect, ReviewedPlan string
	// Reviewed, if not nil, takes the place of Expect. It is called once state is locked, and gives reviewed plans, the
	// newest first. Each change must then be in one of them, or be what a run that failed has left of them.
	Reviewed func() ([]plan.Summary, error)
}

// quickPlan is the longest plan whose plugins also serve the apply. After a longer one, or
// a prompt, they start again, because the sessions that they logged in to may be expiring.
const quickPlan = time.Second

// Applying is an apply on its way through its steps: it begins, locks, reads its reviews, takes a plan, admits it and
// executes it. Apply and ApplySaved take the steps in turn. An estate takes each for all its stacks before the next.
type Applying struct {
	rounds
	f ApplyOptions
	// saved is zero unless the apply began with a saved plan.
	saved plan.Saved
	// snapshot is the state as it was when it was locked.
	snapshot *state.Snapshot
	reviews  reviews
	// made is the plan to be applied.
	made *plan.Plan
	// afterMark, if set, is the approval that the state gets back once the apply has succeeded.
	afterMark *state.Approval
}

func (s *Stack) newApplying(f ApplyOptions, by consent) *Applying {
	return &Applying{f: f, rounds: rounds{s: s, consent: by, opts: apply.Options{Parallelism: f.Parallelism}}}
}

// BeginApply reads the configuration, for an apply that makes its own plan.
func (s *Stack) BeginApply(f ApplyOptions) (*Applying, error) {
	return s.newApplying(f, f.consent()), s.loadToPlan(f.Mode)
}

// Lock makes this run the state's only writer. History records its changes under the name operation.
func (a *Applying) Lock(operation string) (err error) {
	a.snapshot, err = a.s.lockAndRead(operation, a.f.Locking)
	return err
}

// PlanOptions are those that were given, less the replacements that an earlier run has made, and with those that it still owes.
func (a *Applying) PlanOptions() PlanOptions {
	f, unfinished := a.f.PlanOptions, a.reviews.unfinished
	if unfinished == nil || f.Mode != plan.Normal {
		return f
	}
	f.Replace = unfinished.Replacements(f.Replace, a.snapshot)
	if a.reviews.byChange { // which lets a plan leave reviewed changes out
		f.Replace = unfinished.StillTriggered(f.Replace, a.s.config.Tree)
	}
	return f
}

// Apply plans, asks for approval, and makes the changes. History records them under the name operation.
func (s *Stack) Apply(operation string, f ApplyOptions) error {
	a, err := s.BeginApply(f)
	if err != nil {
		return err
	}
	if err := a.Lock(operation); err != nil {
		return err
	}
	if err := a.readReviews(); err != nil {
		return err
	}
	if a.reviews.needNoPlan() {
		return s.sayAlreadyApplied(f.Mode)
	}
	started := time.Now()
	made, found, _, err := s.planAndShow(a.PlanOptions(), a.snapshot)
	if err != nil {
		return err
	}
	a.made, a.opts.Pool = made, found.Pool
	if err := a.admitPlan(); err != nil {
		return err
	}
	if a.reviews.finished && !made.HasChanges() {
		return s.sayAlreadyApplied(f.Mode)
	}
	asks := made.HasChanges() && !f.Approved && !a.reviews.required
	if asks || time.Since(started) > quickPlan {
		a.restartPlugins()
	}
	if asks {
		if err := s.approve(made.Mode); err != nil {
			return err
		}
	}
	return a.execute(f.Mode)
}

// consent is for an apply that makes its own plan.
func (f ApplyOptions) consent() consent {
	switch {
	case f.Reviewed != nil:
		return mergedPulls
	case f.Expect != "":
		return reviewedPlan
	case f.Approved:
		return autoApproved
	}
	return prompted
}

// Approve asks the one question for the plans of several stacks.
func Approve(ctx context.Context, opts Options, mode plan.Mode) error {
	s := newStack(ctx, opts)
	defer s.cleanups.run()
	s.workspace = defaultWorkspace // the stacks' names tell theirs
	return s.approve(mode)
}

func (s *Stack) approve(mode plan.Mode) error {
	approved, err := s.confirm(s.opts.MayAsk, s.approvalQuestion(mode), "To go ahead without being asked, pass -auto-approve, or apply a saved plan.")
	if err != nil || approved {
		return err
	}
	if mode == plan.Destroy {
		s.say("Destroy cancelled.")
	} else {
		s.say("Apply cancelled.")
	}
	return ErrReported
}

func (s *Stack) approvalQuestion(mode plan.Mode) string {
	question := "Do you want to perform these actions?"
	switch mode {
	case plan.Destroy:
		question = "Do you really want to destroy all resources shown above? There is no undo."
	case plan.RefreshOnly:
		question = "Would you like to update the state to reflect these detected changes?"
	}
	if s.workspace != defaultWorkspace {
		question += "\n  The workspace is \"" + s.workspace + "\"."
	}
	return "\n" + question
}

// execute applies the plan, and what it defers.
func (a *Applying) execute(asked plan.Mode) error {
	a.s.describe(a.made.Digest(), a.opts.Approval)
	return a.finish(asked, a.run(a.made))
}

// finish unlocks the state, and says what was done unless the rounds failed.
// As in OpenTofu, its closing line follows the mode that the command line asked for.
func (a *Applying) finish(asked plan.Mode, failure error) error {
	s, last, opts := a.s, a.last, a.opts
	if failure == nil {
		failure = a.unmark()
	}
	if err := cmp.Or(failure, s.unlockState()); err != nil {
		return err
	}
	s.outcome.Result = Applied
	// The work is done and saved, so failing to say so is not a failure.
	s.ui.Applied(asked, s.outcome.Done)
	if held := countHeld(last); held > 0 {
		s.say("Changes held back by mode \"paused\", with their objects left as they were: %d.", held)
	}
	outputs, err := s.ReadOutputs()
	if err == nil && asked != plan.Destroy {
		s.keepNewSecrets(last, opts)
		_ = s.ui.Outputs(outputs)
	}
	return nil
}

// describe has history name the run by its first plan, or by the reviewed one that it resumes.
func (s *Stack) describe(digest string, approval *state.Approval) {
	if s.outcome.Resumed {
		digest, _, _ = strings.Cut(approval.Digests[0], " ")
	}
	s.session.Describe(digest)
}

// carryOut applies one plan, under the lock that the run holds.
func (s *Stack) carryOut(made *plan.Plan, opts apply.Options) hcl.Diagnostics {
	opts.Store = s.session.Store
	if gate := s.session.Gate(); gate != nil {
		opts.Gate = gate
	}
	return apply.Run(s.ctx, made, opts)
}

// keepNewSecrets learns the secrets that an apply made, if an output that was unknown may repeat one.
func (s *Stack) keepNewSecrets(made *plan.Plan, opts apply.Options) {
	late := func(o *plan.OutputChange) bool {
		return !o.AfterSensitive && o.After != cty.NilVal && !o.After.IsWhollyKnown()
	}
	if !slices.ContainsFunc(made.Outputs, late) {
		return
	}
	if snapshot, err := s.ReadState(); err == nil {
		s.addStoredSecrets(snapshot, opts.Pool)
	}
}

func countHeld(made *plan.Plan) int {
	n := 0
	for _, c := range made.Changes {
		if c.Held != nil && c.Held.Why != plan.HoldObserved && c.Held.Action != plan.Read {
			n++
		}
	}
	return n
}

func operations(made *plan.Plan, pass change.Pass) int {
	total, first := 0, 0
	for _, c := range made.Changes {
		if c.Action != plan.NoOp {
			total++
		}
		if c.Action.IsReplace() {
			total++
		}
		if change.NotesOf(c).DeleteDeferred {
			total--
		}
		if c.Adopts() {
			total++
		}
		if change.GoesFirst(c) {
			first++
		}
	}
	if pass == change.FirstPass {
		return first
	}
	return total - first
}

// Refresh records the changes made outside plinth, without showing them or asking.
func (s *Stack) Refresh(f PlanOptions) error {
	f.Mode, f.Unshown = plan.RefreshOnly, true
	if err := s.loadToPlan(f.Mode); err != nil {
		return err
	}
	snapshot, err := s.lockAndRead("refresh", f.Locking)
	if err != nil {
		return err
	}
	made, found, _, err := s.planAndShow(f, snapshot)
	if err != nil {
		return err
	}
	s.describe(made.Digest(), nil)
	diags := s.carryOut(made, apply.Options{Pool: found.Pool})
	if !slices.ContainsFunc(snapshot.Objects, func(o *state.Object) bool { return o.Addr.Mode == addr.Managed }) {
		diags = append(diags, diag.Warning(nil, "Empty or non-existent state", "State holds no managed object to refresh.")...)
	}
	if err := cmp.Or(s.report(diags), s.unlockState()); err != nil {
		return err
	}
	// The work is saved, so failing to show it is not a failure.
	if outputs, err := s.ReadOutputs(); err == nil {
		_ = s.ui.Outputs(outputs)
	}
	return nil
}

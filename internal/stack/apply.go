package stack

import (
	"cmp"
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

// Apply plans, asks for approval, and makes the changes. History records them under the name operation.
func (s *Stack) Apply(operation string, f ApplyOptions) error {
	if err := s.loadToPlan(f.Mode); err != nil {
		return err
	}
	snapshot, err := s.lockAndRead(operation, f.Locking)
	if err != nil {
		return err
	}
	reviewed, err := s.readReviews(f, f.Mode, snapshot.Approval)
	switch {
	case err != nil:
		return err
	case reviewed.needNoPlan():
		return s.sayAlreadyApplied(f.Mode)
	case reviewed.unfinished != nil && f.Mode == plan.Normal:
		f.Replace = reviewed.unfinished.Replacements(f.Replace, snapshot)
		if reviewed.byChange { // which lets a plan leave reviewed changes out
			f.Replace = reviewed.unfinished.StillTriggered(f.Replace, s.config.Tree)
		}
	}
	started := time.Now()
	made, found, _, err := s.planAndShow(f.PlanOptions, snapshot)
	if err != nil {
		return err
	}
	approval, err := s.admit(made, reviewed, snapshot)
	if err != nil {
		return err
	}
	if reviewed.finished && !made.HasChanges() {
		return s.sayAlreadyApplied(f.Mode)
	}
	asks := made.HasChanges() && !f.Approved && !reviewed.required
	if asks || time.Since(started) > quickPlan {
		_ = found.Restart() // it kills what will not go
	}
	if asks {
		if err := s.approve(made); err != nil {
			return err
		}
	}
	return s.execute(made, made.Mode, f.consent(), apply.Options{Pool: found.Pool, Parallelism: f.Parallelism, Approval: approval})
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

func (s *Stack) approve(made *plan.Plan) error {
	approved, err := s.confirm(s.opts.MayAsk, s.approvalQuestion(made), "To go ahead without being asked, pass -auto-approve, or apply a saved plan.")
	if err != nil || approved {
		return err
	}
	if made.Mode == plan.Destroy {
		s.say("Destroy cancelled.")
	} else {
		s.say("Apply cancelled.")
	}
	return ErrReported
}

func (s *Stack) approvalQuestion(made *plan.Plan) string {
	question := "Do you want to perform these actions?"
	switch made.Mode {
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

// execute applies a plan, and what it defers. As in OpenTofu, its closing line follows the mode that the command line asked for.
func (s *Stack) execute(made *plan.Plan, asked plan.Mode, by consent, opts apply.Options) error {
	last, err := s.applyInRounds(made, by, opts)
	if err := cmp.Or(err, s.unlockState()); err != nil {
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
func (s *Stack) describe(made *plan.Plan, approval *state.Approval) {
	digest := made.Digest()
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

func operations(made *plan.Plan) int {
	total := 0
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
	}
	return total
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
	s.describe(made, nil)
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

package apply_test

import (
	"context"
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/plinth-iac/plinth/apply"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// Wherever an approved apply fails, what is left is within the approval, no call succeeds
// twice, and an edit to a value that is still to be written is not within it.
func TestWhatAFailureLeavesIsWithinTheApproval(t *testing.T) {
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == "150" { // each makes several applies
		must(t, checks.Value.Set("40"))
		defer func() { must(t, checks.Value.Set("150")) }()
	}
	dir, resumed, edited := t.TempDir(), 0, 0
	rapid.Check(t, func(rt *rapid.T) {
		e := &editor{T: rt, bindings: []binding{holds, uses, follows}, design: design{copies: map[string]int{"m": 1, "n": 1}}}
		r := beginResuming(e, dir)
		defer func() { _ = r.store.Close() }()
		for r.apply() {
			resumed++
			if r.refusesAnEdit() {
				edited++
			}
			r.planTheRest()
		}
		if rest := r.mustPlan(nil); rest.HasChanges() {
			rt.Fatal("the approval is finished, and there are changes left")
		}
		if a := r.snapshot().Approval; len(a.Changes)+len(a.Done)+len(a.Digests) > 0 || !slices.Equal(a.Applied, []string{"reviewed"}) {
			rt.Fatalf("the state keeps %+v", a)
		}
	})
	if resumed == 0 || edited == 0 {
		t.Errorf("%d runs were resumed, and %d edited", resumed, edited)
	}
}

// resuming is one approved plan on its way through failures.
type resuming struct {
	*project
	*editor
	made     *plan.Plan
	approval state.Approval
	replace  []addr.Instance
	// outcomes decide the next calls. Once they run out, all succeed.
	outcomes  []outcome
	succeeded map[call]int
}

func beginResuming(e *editor, parent string) *resuming {
	r := &resuming{editor: e, succeeded: map[call]int{}}
	dir, err := os.MkdirTemp(parent, "")
	r.check(err)
	r.project, err = openProject(dir)
	r.check(err)
	for range e.number(2, 3) {
		e.add()
	}
	r.check(errorOf(r.project.apply(context.Background(), r.mustPlan(nil), 10)))
	for range e.number(1, 4) {
		e.edit()
	}
	for _, c := range r.mustPlan(nil).Changes {
		if c.Action == plan.NoOp && c.Prior != nil && e.chance(3) {
			r.replace = append(r.replace, c.Addr.Instance)
		}
	}
	r.made = r.mustPlan(r.replace)
	r.approval = state.Approval{Digests: []string{"reviewed"}, Key: []byte("key")}
	r.approval.Changes, err = r.made.Review().Record(r.approval.Key, r.made.Secrets())
	r.check(err)
	for range e.number(1, 6) {
		r.outcomes = append(r.outcomes, oneOf(e, failsPartway, succeeds, failsUntouched, succeeds))
	}
	r.cloud.perform = func(this call) outcome {
		end := succeeds
		if len(r.outcomes) > 0 {
			end, r.outcomes = r.outcomes[0], r.outcomes[1:]
		}
		if end == succeeds {
			r.succeeded[this]++
		}
		return end
	}
	return r
}

func (r *resuming) check(err error) {
	if err != nil {
		r.Fatal(err)
	}
}

func (r *resuming) snapshot() *state.Snapshot {
	now, err := r.store.Snapshot()
	r.check(err)
	return now
}

func (r *resuming) mustPlan(replace []addr.Instance) *plan.Plan {
	r.check(r.write(r.files()))
	made, err := r.plan(plan.Options{Replace: replace})
	if err != nil && r.made == nil {
		r.Skip("the design cannot be planned")
	}
	r.check(err)
	return made
}

// apply reports whether it failed. It has one worker, so that the outcomes need no lock.
func (r *resuming) apply() bool {
	diags := apply.Run(context.Background(), r.made, apply.Options{Store: r.store, Pool: r.pool(), Parallelism: 1, Approval: &r.approval})
	for _, d := range diags {
		if d.Summary != injected && diags.HasErrors() {
			r.Fatal(d)
		}
	}
	for this, n := range r.succeeded {
		if n > 1 {
			r.Fatalf("%v was made twice", this)
		}
	}
	return diags.HasErrors()
}

// mismatches plans what is left, as the same command would.
func (r *resuming) mismatches() (*plan.Plan, []review.Mismatch) {
	now := r.snapshot()
	approved, err := review.ReadApproved(now.Approval)
	r.check(err)
	made := r.mustPlan(approved.Replacements(r.replace, now))
	return made, slices.Concat(approved.Exceeding(made.Review(), made.Secrets()), approved.LeftOut(made.Review()))
}

func (r *resuming) planTheRest() {
	made, mismatches := r.mismatches()
	if len(mismatches) > 0 {
		r.Fatal(mismatches)
	}
	r.made, r.approval = made, r.snapshot().Approval
}

// refusesAnEdit changes a value of a block that has instances, and reports whether there was one.
func (r *resuming) refusesAnEdit() bool {
	i := slices.IndexFunc(r.made.Changes, func(c *plan.Change) bool { return c.Action.Creates() || c.Action == plan.Update })
	if i < 0 {
		return false
	}
	_, label := callOf(noThing, r.made.Changes[i].After).place()
	r.block(label).note += 100
	defer func() { r.block(label).note -= 100 }()
	if _, mismatches := r.mismatches(); len(mismatches) == 0 {
		r.Fatalf("an edit to %s is within the approval", label)
	}
	return true
}

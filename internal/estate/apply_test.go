package estate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// trial is a few stacks of one object each, which holds the ids of those that its stack reads.
type trial struct {
	t      *testing.T
	random *rand.Rand
	env    *sys.Env
	reads  map[string][]string

	mu sync.Mutex
	// calls has those that were finished, as "create s0". patience is how many more events the run may have.
	calls     []string
	errors    []error
	patience  int
	interrupt func()
	// stopAt names a stack whose first create interrupts the run.
	stopAt string
}

// trialUI is that of one stack.
type trialUI struct {
	*trial
	name string
}

func (u trialUI) Observe(e plan.Event) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if e.Stage == plan.Finished && (e.Operation == plan.Creating || e.Operation == plan.Deleting) {
		u.calls = append(u.calls, string(e.Operation)+" "+u.name)
	}
	u.patience--
	if u.patience == 0 || u.name == u.stopAt && e.Operation == plan.Creating {
		u.interrupt()
	}
}

func (u trialUI) Diagnostics(diags hcl.Diagnostics) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.errors = append(u.errors, diags.Errs()...)
}

func (u trialUI) Progress(int) stack.Progress         { return u }
func (trialUI) Say(string)                            {}
func (trialUI) Notice(string)                         {}
func (trialUI) Quote(map[string]*hcl.File)            {}
func (trialUI) Counts() render.Counts                 { return render.Counts{} }
func (trialUI) Close()                                {}
func (trialUI) Planned(*plan.Plan) error              { return nil }
func (trialUI) Resuming(*plan.Plan)                   {}
func (trialUI) Round(*plan.Plan) error                { return nil }
func (trialUI) Applied(plan.Mode, render.Counts)      {}
func (trialUI) Outputs(map[string]state.Output) error { return nil }

func (trialUI) Ask(context.Context, string, bool) (string, error) {
	return "", errors.New("nobody is there")
}

func newTrial(t *testing.T, seed uint64) *trial {
	r := &trial{t: t, random: rand.New(rand.NewPCG(seed, 0)), env: sys.NewEnv(t.TempDir(), []string{"HOME=" + t.TempDir()}), reads: map[string][]string{}}
	order := r.random.Perm(4) // so that the order of the locks is not that of the stacks
	for i, n := range order {
		name := fmt.Sprint("s", n)
		r.reads[name] = nil
		for _, earlier := range order[:i] {
			if r.random.IntN(2) == 0 {
				r.reads[name] = append(r.reads[name], fmt.Sprint("s", earlier))
			}
		}
	}
	return r
}

// write configures the stacks. A new generation replaces every object.
func (r *trial) write(generation int, createFirst bool) {
	for name, reads := range r.reads {
		var text, held strings.Builder
		for _, from := range reads {
			fmt.Fprintf(&text, "data \"terraform_remote_state\" %q {\n backend = \"local\"\n config = { path = \"../%[1]s/terraform.tfstate\" }\n}\n", from)
			fmt.Fprintf(&held, "data.terraform_remote_state.%s.outputs.id, ", from)
		}
		fmt.Fprintf(&text, "resource \"terraform_data\" \"it\" {\n triggers_replace = [%s%d]\n lifecycle { create_before_destroy = %t }\n}\n", &held, generation, createFirst)
		text.WriteString("output \"id\" { value = terraform_data.it.id }\n")
		if err := errors.Join(r.env.MkdirAll(name, 0o755), r.env.WriteFile(name+"/main.tf", []byte(text.String()), 0o644)); err != nil {
			r.t.Fatal(err)
		}
	}
}

// run is one command, which is interrupted at the event of this number, if that is above 0.
func (r *trial) run(patience int, command func(*Estate) error) (interrupted bool) {
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	r.patience, r.interrupt, r.errors = patience, cancel, nil
	e, err := Open(ctx, Options{
		Options: stack.Options{Env: r.env, UI: trialUI{trial: r}, Secrets: &secrets.Redactor{}}, Concurrency: 3,
		StackUI:  func(s *layout.Stack) stack.UI { return trialUI{r, s.Name} },
		ShowPlan: func(*joint.Plan) error { return nil },
	})
	if err == nil {
		err = errors.Join(command(e), e.Close())
	}
	if err != nil && ctx.Err() == nil {
		r.t.Fatalf("%v after %v: %v", err, r.calls, r.errors)
	}
	return err != nil
}

func (r *trial) plan(mode plan.Mode) (made *joint.Plan) {
	r.run(0, func(e *Estate) (err error) {
		made, err = e.Plan(PlanOptions{PlanOptions: stack.PlanOptions{Mode: mode, Defer: true}, Out: "saved"})
		return err
	})
	return made
}

// apply reviews a plan, and repeats one command until it is not interrupted. It must make each call once.
func (r *trial) apply(mode plan.Mode, operations ...string) {
	made := r.plan(mode)
	f := ApplyOptions{ApplyOptions: stack.ApplyOptions{PlanOptions: stack.PlanOptions{Mode: mode, Defer: true}}}
	way := r.random.IntN(4)
	switch way {
	case 0:
		f.Approved = true
	case 1:
		f.Expect = made.Digest()
	case 2:
		f.Reviewed = func() ([]plan.Summary, error) { return []plan.Summary{made.Summary()}, nil }
	}
	command := func(e *Estate) (err error) {
		if way == 3 {
			_, err = e.ApplySaved("saved", f)
		} else {
			_, err = e.Apply("apply", f)
		}
		return err
	}
	r.calls = nil
	for patience := 1; r.run(patience+r.random.IntN(20), command); patience += 4 {
		r.t.Logf("way %d was interrupted after %v", way, r.calls)
	}
	r.run(0, command)
	var want []string
	for name := range r.reads {
		for _, operation := range operations {
			want = append(want, operation+" "+name)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(r.calls)), slices.Sorted(slices.Values(want))) || r.plan(mode).HasChanges() {
		r.t.Fatalf("way %d made the calls %v", way, r.calls)
	}
	r.checkOrder()
}

// checkOrder makes sure that no object existed without those whose ids it holds.
func (r *trial) checkOrder() {
	at := func(call string) int { return slices.Index(r.calls, call) }
	for name, reads := range r.reads {
		for _, from := range reads {
			if at("create "+name) < at("create "+from) || at("delete "+name) > at("delete "+from) {
				r.t.Errorf("%s reads %s, but the calls were %v", name, from, r.calls)
			}
		}
	}
}

func TestTheSameCommandResumes(t *testing.T) {
	const seeds = 6
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := newTrial(t, seed)
			r.write(1, seed%2 == 0)
			r.apply(plan.Normal, "create")
			r.write(2, seed%2 == 0)
			r.apply(plan.Normal, "create", "delete")
			r.apply(plan.Destroy, "delete")
		})
	}
}

func TestMergedReviewsResumePastALastingChange(t *testing.T) {
	r := newTrial(t, 0)
	r.reads = map[string][]string{"up": nil, "down": {"up"}}
	r.write(1, false)
	add := func(path, text string) {
		if err := r.env.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	add("up/always.tf", `resource "terraform_data" "always" { input = timestamp() }`)
	reviewed := r.plan(plan.Normal).Summary()
	f := ApplyOptions{ApplyOptions: stack.ApplyOptions{Reviewed: func() ([]plan.Summary, error) { return []plan.Summary{reviewed}, nil }}}
	var outcome Outcome
	command := func(e *Estate) error {
		outcome, _ = e.Apply("apply", f)
		return nil
	}
	r.stopAt = "down"
	r.run(0, command)
	r.stopAt = ""
	add("up/new.tf", `resource "terraform_data" "unreviewed" {}`)
	if r.run(0, command); outcome.Result != stack.Refused {
		t.Fatalf("an unreviewed change gave %+v: %v", outcome, r.errors)
	}
	add("up/new.tf", "")
	if r.run(0, command); outcome.Result != stack.Applied || outcome.Stacks[0].Status != AlreadyApplied || outcome.Stacks[1].Status != Applied {
		t.Errorf("got %+v: %v", outcome, r.errors)
	}
}

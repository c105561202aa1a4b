package apply_test

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// version is one plan and apply, with as many rounds as that takes.
type version struct {
	design design
	// seed decides how long each call takes, and which objects the percentages hit.
	seed                        uint64
	failing, drifting, replaced int
	// fails lists calls that fail whatever the seed, as in "delete /a/".
	fails []string
	// interruptAt cancels the apply during its nth call.
	interruptAt, parallelism int
	viaFile, destroy         bool
	// ruled adds a rule that is not yet known wherever an id is, so that deletes wait for its verdict.
	ruled bool
}

func (v version) rules() map[string]string {
	if !v.ruled {
		return map[string]string{"rules.plinth.hcl": ""}
	}
	return map[string]string{"rules.plinth.hcl": `rule "ids" {
  resources = ["*"]
  condition = !strcontains(jsonencode([self.holds, self.uses]), "never")
}`}
}

// dice gives the same numbers for a subject whatever the order of the calls.
func (v version) dice(subject string) *rand.Rand {
	hash := fnv.New64()
	_, _ = hash.Write([]byte(subject))
	return rand.New(rand.NewPCG(v.seed, hash.Sum64()))
}

func (v version) replacing(snapshot *state.Snapshot) (chosen []addr.Instance) {
	for _, o := range snapshot.Objects {
		if !v.destroy && v.dice("replace "+o.Addr.Instance.String()).IntN(100) < v.replaced {
			chosen = append(chosen, o.Addr.Instance)
		}
	}
	return chosen
}

// history plays versions on one project, and keeps a log for whoever reads a failure.
type history struct {
	*project
	// applied is the design that state wholly reflects; nil after a failed apply.
	applied *design
	log     strings.Builder
	// targeted is a second project, which has had the same versions without deferral. It is nil once they may differ.
	targeted *project
}

// play runs the versions and then a destroy. With settle, it first applies the
// last design without faults. Time is simulated, so the seed decides the order of calls.
func play(t *testing.T, versions []version, settle bool) (err error) {
	dir, err := os.MkdirTemp("", "history")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	synctest.Test(t, func(*testing.T) {
		h := &history{applied: &design{}}
		if h.project, err = openProject(dir); err != nil {
			return
		}
		if versions[0].design.seeds != nil {
			h.targeted, err = openProject(filepath.Join(dir, "targeted"))
			if err != nil {
				return
			}
			defer func(p *project) { err = errors.Join(err, p.store.Close()) }(h.targeted)
		}
		if err = errors.Join(h.playAll(versions, settle), h.store.Close()); err != nil {
			err = fmt.Errorf("%w\n%s", err, &h.log)
		}
	})
	return err
}

func (h *history) playAll(versions []version, settle bool) error {
	last := version{design: versions[len(versions)-1].design, seed: versions[len(versions)-1].seed}
	if settle {
		versions = append(slices.Clip(versions), last)
	}
	last.destroy = true
	for _, v := range append(slices.Clip(versions), last) {
		if err := h.playVersion(v); err != nil {
			return err
		}
	}
	if len(h.cloud.objects) > 0 {
		return fmt.Errorf("destroy left %v", slices.Sorted(maps.Keys(h.cloud.objects)))
	}
	return nil
}

func (h *history) playVersion(v version) error {
	for _, b := range v.design.blocks {
		fmt.Fprintf(&h.log, "%+v\n", b)
	}
	fmt.Fprintf(&h.log, "modules %v, seed %d, parallelism %d\n", v.design.copies, v.seed, v.parallelism)
	h.drift(v, h.cloud)
	made, err := h.planVersion(v)
	if err != nil {
		return err
	}
	complete, err := h.playRounds(v, made)
	if err != nil || !complete {
		h.applied, h.targeted = nil, nil
		return err
	}
	if err := h.compareWithTargets(v); err != nil {
		return err
	}
	h.applied = &v.design
	if made, err = h.plan(plan.Options{Mode: made.Mode}); err == nil && made.HasChanges() {
		return errors.New("a complete apply left changes to make")
	}
	return err
}

// drift alters some objects behind plinth's back, and deletes some that nothing holds.
func (h *history) drift(v version, c *cloud) {
	for _, id := range slices.Sorted(maps.Keys(c.objects)) {
		dice := v.dice("drift " + id)
		if dice.IntN(100) >= v.drifting {
			continue
		}
		c.objects[id] = with(c.objects[id], "note", cty.StringVal("drifted"))
		if _, held := c.referrer("holds", id); !held && dice.IntN(2) == 0 {
			fmt.Fprintf(&h.log, "    %s vanishes\n", id)
			delete(c.objects, id)
		}
	}
}

func (h *history) planVersion(v version) (*plan.Plan, error) {
	snapshot, err := h.store.Snapshot()
	if err = errors.Join(err, h.write(v.design.files()), h.write(v.rules())); err != nil {
		return nil, err
	}
	opts := plan.Options{Defer: true}
	opts.Replace = v.replacing(snapshot)
	if v.destroy {
		opts.Mode = plan.Destroy
	}
	return h.planRound(v, opts)
}

func (h *history) planRound(v version, opts plan.Options) (*plan.Plan, error) {
	made, err := h.plan(opts)
	if err == nil && made.Rules.Failed() { // some deletes cannot wait
		for _, result := range made.Rules.Results[:made.Rules.Count(rules.Failed)] {
			opts.Waivers = append(opts.Waivers, plan.Waiver{Rule: result.Rule, Addr: result.Addr.Instance})
		}
		made, err = h.plan(opts)
	}
	if made != nil {
		for _, c := range made.Changes {
			fmt.Fprintf(&h.log, "    plan: %s %s, create_before_destroy = %t\n", c.Action, c.Addr, c.CreateBeforeDestroy)
		}
		for _, d := range made.Review().Deferrals {
			fmt.Fprintf(&h.log, "    deferred: %s, as %s\n", d.Change.Addr, d.Cause.Why)
		}
	}
	if err != nil || !v.viaFile {
		return made, err
	}
	path := filepath.Join(h.dir, "saved.plan")
	if err := plan.WriteFile(path, plan.Saved{Plan: made}, nil); err != nil {
		return nil, err
	}
	saved, err := plan.ReadFile(path, nil)
	return saved.Plan, err
}

func (h *history) applyRound(v version, made *plan.Plan, referee *referee) (complete bool, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var calls atomic.Int64
	var failed atomic.Bool
	h.cloud.admit = referee.admit
	h.cloud.perform = func(c call) outcome {
		subject, end := string(c.verb)+" "+c.name, succeeds
		dice, interrupts := v.dice(subject+c.id), calls.Add(1) == int64(v.interruptAt)
		// Some calls take far longer than others, so that a missing edge shows.
		time.Sleep(time.Duration(1+dice.IntN(1000)) << dice.IntN(12))
		if interrupts {
			cancel()
		}
		if slices.Contains(v.fails, subject) {
			end = failsUntouched
		} else if dice.IntN(100) < v.failing {
			end = failsUntouched + outcome(dice.IntN(2))
		}
		failed.CompareAndSwap(false, end != succeeds)
		h.cloud.mu.Lock()
		defer h.cloud.mu.Unlock()
		fmt.Fprintf(&h.log, "    %v %s\n", c, [...]string{"", "fails", "fails part-way"}[end])
		return end
	}
	diags := h.apply(ctx, made, v.parallelism)
	for _, d := range diags {
		if d.Summary != injected && (d.Summary != "Apply interrupted" || ctx.Err() == nil) {
			return false, d
		}
	}
	if disturbed := failed.Load() || ctx.Err() != nil; disturbed != diags.HasErrors() {
		return false, fmt.Errorf("disturbed = %t, but apply reported %q", disturbed, diags.Error())
	}
	return !diags.HasErrors(), nil
}

// compare checks that state and the cloud hold the same objects, with the same values.
// What is deferred has not been refreshed, so until the last round it only demands that state lacks no object.
func (h *history) compare(lastRound bool) error {
	snapshot, err := h.store.Snapshot()
	if err != nil {
		return err
	}
	unrecorded := maps.Clone(h.cloud.objects)
	for _, o := range snapshot.Objects {
		value, err := o.Value(thingSchema)
		if err != nil {
			return err
		}
		id := text(value, "id")
		if live, ok := unrecorded[id]; lastRound && (!ok || !live.RawEquals(value)) {
			return fmt.Errorf("state has %s as %#v, but the cloud has %#v", o.Addr, value, live)
		}
		delete(unrecorded, id)
	}
	if len(unrecorded) > 0 {
		return fmt.Errorf("leaked %v", slices.Sorted(maps.Keys(unrecorded)))
	}
	return nil
}

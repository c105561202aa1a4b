package apply_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/plan"
)

// playRounds applies a plan, and then what it deferred. The referee admits each call once in all the rounds.
func (h *history) playRounds(v version, first *plan.Plan) (complete bool, err error) {
	clear(h.cloud.done)
	for made := first; ; {
		referee, err := h.refereeOf(v, made, first.Complete())
		if err == nil && made != first {
			err = errors.Join(checkShown(first, made), checkWithin(first, made), referee.checkTurn(v.design))
		}
		if err != nil {
			return false, err
		}
		complete, err = h.applyRound(v, made, referee)
		err = cmp.Or(err, h.compare(made.Complete()))
		if err != nil || !complete || made.Complete() {
			return complete, err
		}
		h.log.WriteString("    next round\n")
		made, err = h.planRound(v, made.NextRound())
		if err != nil {
			return false, err
		}
	}
}

func (h *history) refereeOf(v version, made *plan.Plan, onlyRound bool) (*referee, error) {
	referee := newReferee(h.cloud, made)
	for _, c := range made.Changes {
		names := func(d *hcl.Diagnostic) bool {
			return strings.Contains(d.Detail, " depends on "+c.Addr.String()+", and cannot be planned until")
		}
		if c.Action == plan.DeleteThenCreate && slices.ContainsFunc(h.warnings, names) {
			referee.warned = append(referee.warned, c)
		}
	}
	var err error
	if !v.destroy {
		err = referee.expectWrites(v.design)
	}
	if h.applied != nil && err == nil && onlyRound {
		err = referee.expectDeletes(*h.applied, v.design)
	}
	return referee, err
}

// checkShown demands that the first plan showed all that a later round does, as deferred or as a delete that waits.
func checkShown(first, later *plan.Plan) error {
	for _, c := range later.Changes {
		deferred := func(d *change.Deferral) bool { return d.Change.Addr.Matches(c.Addr.Instance) }
		waited := func(shown *plan.Change) bool { return deleteWaited(shown, c) }
		if c.Action != plan.NoOp && !slices.ContainsFunc(first.Review().Deferrals, deferred) && !slices.ContainsFunc(first.Changes, waited) {
			return fmt.Errorf("a later round would %s %s, which the first plan did not show", c.Action, c.Addr)
		}
	}
	return nil
}

// checkWithin demands that a review of the first plan admits exactly the creates of what it deferred, and the deletes that waited.
func checkWithin(first, later *plan.Plan) error {
	exceeding := first.Review().Later(first.Secrets()).Exceeding(later.Review(), later.Secrets())
	for _, c := range later.Changes {
		refused := slices.ContainsFunc(exceeding, func(m review.Mismatch) bool { return m.Address == c.SummaryAddress() })
		waited := slices.ContainsFunc(first.Changes, func(shown *plan.Change) bool { return deleteWaited(shown, c) })
		if allowed := c.Action == plan.NoOp || c.Action == plan.Create || waited; !allowed && !refused {
			return fmt.Errorf("the review would let a later round %s %s", c.Action, c.Addr)
		}
		if refused && c.Action == plan.Create && c.Stored == nil {
			return fmt.Errorf("the review would not let a later round create %s: %v", c.Addr, exceeding)
		}
	}
	return nil
}

func deleteWaited(shown, later *plan.Change) bool {
	return later.Action == plan.Delete && change.NotesOf(shown).DeleteDeferred && text(shown.Before, "id") == text(later.Before, "id")
}

// checkTurn demands that no earlier round wrote an object which needs all of a block that this one writes.
func (r *referee) checkTurn(now design) error {
	for dependency := range r.approved {
		for dependent := range r.cloud.done {
			module, label := dependent.place()
			itsModule, itsLabel := dependency.place()
			siblings := module != itsModule && module != "" && itsModule != "" && module[0] == itsModule[0]
			if dependent.verb == remove || dependency.verb != create || siblings {
				continue
			}
			if slices.ContainsFunc(now.written(*now.block(label)), func(l link) bool { return l.to == itsLabel && !l.firstOnly }) {
				return fmt.Errorf("%v came in an earlier round than %v", dependent, dependency)
			}
		}
	}
	return nil
}

// compareWithTargets applies the version to the second project as one must without deferral, and demands the same objects.
func (h *history) compareWithTargets(v version) error {
	p := h.targeted
	if p == nil {
		return nil
	}
	h.drift(v, p.cloud)
	snapshot, err := p.store.Snapshot()
	if err = errors.Join(err, p.write(v.design.files())); err != nil {
		return err
	}
	steps := []plan.Options{{Mode: plan.Destroy}}
	if !v.destroy {
		steps = v.design.targetSequence()
	}
	replacing := v.replacing(snapshot)
	for _, opts := range steps {
		if opts.Mode == plan.Normal {
			opts.Replace = replacing
		}
		made, err := p.plan(opts)
		if err == nil {
			err = errorOf(p.apply(context.Background(), made, 10))
		}
		if err != nil {
			return fmt.Errorf("with targets %v: %w", opts.Targets, err)
		}
		for _, c := range made.Changes {
			if c.Action.Creates() {
				replacing = slices.DeleteFunc(replacing, func(at addr.Instance) bool { return at == c.Addr.Instance })
			}
		}
	}
	if !maps.EqualFunc(h.cloud.objects, p.cloud.objects, cty.Value.RawEquals) {
		return fmt.Errorf("rounds made %#v, and targets made %#v", h.cloud.objects, p.cloud.objects)
	}
	return nil
}

// targetSequence records the moves, targets each block that keys wait for, after its dependencies, and then applies the rest.
func (d design) targetSequence() []plan.Options {
	depth, awaited := map[string]int{}, map[string]bool{d.seeds["m"]: true, d.seeds["n"]: true}
	for pair := range closure(d.direct()) {
		depth[pair[0]]++
	}
	for _, b := range d.blocks {
		for _, l := range b.links {
			awaited[l.to] = awaited[l.to] || l.how == counts
		}
	}
	steps := []plan.Options{{Mode: plan.RefreshOnly}}
	for _, b := range slices.SortedStableFunc(slices.Values(d.blocks), func(a, b block) int { return depth[a.label] - depth[b.label] }) {
		if targets := d.targets(b); awaited[b.label] && targets != nil {
			steps = append(steps, plan.Options{Targets: targets})
		}
	}
	return append(steps, plan.Options{})
}

func (d design) targets(b block) (all []addr.Target) {
	one := addr.Target{Resource: addr.Resource{Mode: addr.Managed, Type: "cloud_thing", Name: b.name()}}
	if b.module == "" {
		return []addr.Target{one}
	}
	for i := range d.copies[b.module] {
		key := map[string]addr.Key{"m": addr.IntKey(i), "n": addr.StringKey(fmt.Sprint("k", i))}[b.module]
		one.Module = addr.ModuleInstance{}.Child(b.module, key)
		all = append(all, one)
	}
	return all
}

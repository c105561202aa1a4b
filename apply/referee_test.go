package apply_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	changes "github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/plan"
)

// referee judges the order of one apply's calls. It takes dependencies from
// the designs and the cloud, never from state.
type referee struct {
	cloud *cloud
	// approved maps each call that the plan allows to its change.
	approved map[call]*plan.Change
	// waits lists the calls that must have succeeded before another starts.
	waits map[call][]call
	// deposed holds the ids of objects that have already given up their name.
	deposed map[string]bool
	// previews means that some deletes wait for a rule's verdict, and so need not come before writes.
	previews bool
	// warned lists the replacements of which the plan said that a deferred object may still use the old object.
	warned []*plan.Change
}

func newReferee(c *cloud, p *plan.Plan) *referee {
	r := &referee{c, map[call]*plan.Change{}, map[call][]call{}, map[string]bool{}, slices.ContainsFunc(p.Rules.Results, func(r rules.Result) bool { return r.BeforeDelete }), nil}
	for _, change := range p.Changes {
		if change.Action.Creates() {
			r.approved[callOf(noThing, change.After)] = change
		}
		if change.Action == plan.Update {
			r.approved[callOf(change.Before, change.After)] = change
		}
		if changes.DeletesNow(change) {
			r.approved[callOf(change.Before, noThing)] = change
		}
		if change.Action.Deletes() {
			r.deposed[text(change.Before, "id")] = change.Addr.Deposed != ""
		}
	}
	return r
}

// admit rejects what a real cloud would, and any call that is early or was not approved.
func (r *referee) admit(this call, planned cty.Value) error {
	change := r.approved[this]
	if change == nil || r.cloud.done[this] {
		return fmt.Errorf("%v was not approved", this)
	}
	for _, earlier := range r.waits[this] {
		if !r.cloud.done[earlier] {
			return fmt.Errorf("%v did not wait for %v", this, earlier)
		}
	}
	for _, id := range slices.Concat(texts(planned, "holds"), texts(planned, "uses")) {
		if _, ok := r.cloud.objects[id]; !ok {
			return fmt.Errorf("%v refers to %s, which does not exist", this, id)
		}
	}
	switch this.verb {
	case create:
		for id, other := range r.cloud.objects {
			if text(other, "name") == this.name && change.Action != plan.CreateThenDelete && !r.deposed[id] {
				return fmt.Errorf("%v while %s has that name", this, id)
			}
		}
	case remove:
		if holder, ok := r.cloud.referrer("holds", this.id); ok && !slices.Contains(r.warned, change) {
			return fmt.Errorf("%v while %s holds it", this, holder)
		}
		if user, ok := r.cloud.referrer("uses", this.id); ok && change.CreateBeforeDestroy {
			return fmt.Errorf("%v, which is create_before_destroy, while %s uses it", this, user)
		}
		if change.Action == plan.CreateThenDelete && !r.cloud.done[call{create, this.name, ""}] {
			return fmt.Errorf("%v before its replacement exists", this)
		}
	}
	return nil
}

// place splits an object's name into its module instance and its block's label.
func (c call) place() (module, label string) {
	parts := strings.Split(c.name, "/")
	return parts[0], parts[1]
}

// pairs yields the approved calls of each dependent with those of what it depends on.
func (r *referee) pairs(depends relation) func(func(dependent, dependency call) bool) {
	return func(yield func(call, call) bool) {
		for b := range r.approved {
			for a := range r.approved {
				bModule, bLabel := b.place()
				aModule, aLabel := a.place()
				siblings := aModule != bModule && aModule != "" && bModule != "" && aModule[0] == bModule[0]
				if depends[[2]string{bLabel, aLabel}] && !siblings && !yield(b, a) {
					return
				}
			}
		}
	}
}

// expectWrites demands what holds after any history: writes follow the
// configuration, and so does create_before_destroy.
func (r *referee) expectWrites(now design) error {
	for b, a := range r.pairs(now.direct()) {
		if b.verb != remove && a.verb != remove {
			r.waits[b] = append(r.waits[b], a)
		}
	}
	flags := now.createsFirst()
	for this, change := range r.approved {
		if _, label := this.place(); flags[label] && (!change.CreateBeforeDestroy || change.Action == plan.DeleteThenCreate) {
			return fmt.Errorf("%s is create_before_destroy, but is planned as %s", change.Addr, change.Action)
		}
	}
	return nil
}

// expectDeletes demands every rule about deletes, provided that the design
// which was fully applied and the new one do not contradict each other. Then
// one order meets them all: early deletes, writes, late deletes.
func (r *referee) expectDeletes(was, now design) error {
	flags, lasting := now.createsFirst(), was.createsFirst()
	for label, flag := range flags {
		lasting[label] = lasting[label] || flag
	}
	for pair := range closure(was.direct(), now.direct()) {
		if flag, stays := flags[pair[1]]; pair[0] == pair[1] || lasting[pair[0]] && (!lasting[pair[1]] || stays && !flag) {
			return nil
		}
	}
	late := map[call]bool{}
	for this, change := range r.approved {
		_, label := this.place()
		late[this] = flags[label] || change.Action == plan.Delete && lasting[label]
		if this.verb == remove && late[this] != change.CreateBeforeDestroy {
			return fmt.Errorf("%s has create_before_destroy = %t", change.Addr, change.CreateBeforeDestroy)
		}
	}
	configured, either := closure(now.direct()), closure(was.direct())
	maps.Copy(either, configured)
	for b, a := range r.pairs(either) {
		_, bLabel := b.place()
		_, aLabel := a.place()
		switch {
		case b.verb == create && r.approved[b].Stored == nil && !configured[[2]string{bLabel, aLabel}]:
			// A new instance has no past.
		case r.previews && b.verb == remove && a.verb != remove && !late[b]:
		case b.verb == remove && (a.verb == remove || !late[b]), b.verb != remove && a.verb == remove && late[a]:
			r.waits[a] = append(r.waits[a], b)
		case b.verb == remove || a.verb == remove:
			r.waits[b] = append(r.waits[b], a)
		}
	}
	return nil
}

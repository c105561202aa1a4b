package review

import (
	"maps"
	"slices"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/state"
)

// Exceeding lists the changes and deferrals of a plan that are not within what is left of the approved ones.
// Finishing a wait changes nothing, so it is always within. So is a read, unless it was deferred and is no longer as shown.
func (a *Approved) Exceeding(p *Plan, known *secrets.Set) []Mismatch {
	var all []Mismatch
	add := func(address string, found *Mismatch) {
		if found != nil {
			found.Address = known.RedactQuoted(address)
			all = append(all, *found)
		}
	}
	interrupted := map[addr.Object]bool{}
	for _, u := range p.Interrupted {
		interrupted[u.Addr] = u.Intent.Operation == state.Create
	}
	for _, c := range p.Changes {
		switch {
		case c.Addr.Mode != addr.Managed:
			add(c.SummaryAddress(), a.otherRead(p, c))
		case !InDigest(c, p.RefreshOnly):
		case p.RefreshOnly:
			add(c.SummaryAddress(), new(unreviewed("", c.Action)))
		default:
			add(c.SummaryAddress(), remainder{a, c, p, p.view(c).plain(), interrupted[c.Addr]}.mismatch())
		}
	}
	for _, d := range p.Deferrals {
		if d.Change.Addr.Mode == addr.Managed {
			add(d.SummaryAddress(), a.deferredAgain(p, d.Change))
		} else {
			add(d.SummaryAddress(), a.otherRead(p, d.Change))
		}
	}
	for _, o := range p.Outputs {
		switch approved := a.at(o.SummaryAddress()); {
		case o.Action == change.NoOp:
		case approved == nil:
			add(o.SummaryAddress(), new(unreviewed("", o.Action)))
		case !slices.Contains(approved.Terms, a.outputTerm(o)) || !a.fits(approved.New, outputView(o)):
			add(o.SummaryAddress(), differing(nil))
		}
	}
	for _, waiver := range p.Waivers {
		if address := waiverPrefix + waiver; !a.HasWaiver(waiver) {
			add(address, new(unreviewed(address, change.NoOp)))
		}
	}
	return sortMismatches(all)
}

func differing(attributes []string) *Mismatch { return new(otherValues("", attributes)) }

func otherTerms() *Mismatch {
	return &Mismatch{Problem: "has another provider, move, import, mode or deleted_with than was reviewed"}
}

// remainder is a change that may be what is left of an approved one.
type remainder struct {
	*Approved
	*change.Change
	plan *Plan
	view view
	// interrupted means that a create at the address never got its answer.
	interrupted bool
}

// mismatch is nil if the change is within the approval. It has no address.
func (r remainder) mismatch() *Mismatch {
	approved := r.at(r.Addr.String())
	if approved == nil && r.Addr.Deposed != "" {
		if current := r.at(r.Addr.Current().String()); current != nil && current.Action != change.NoOp {
			return r.deposed(current)
		}
	}
	switch {
	case r.Action == change.NoOp && !r.Moved() && !r.Adopts() && !r.ChangesMode():
		return nil
	case approved == nil, approved.Action == change.NoOp && r.Action != change.NoOp && r.deferralOver(r.Addr) != nil:
		return r.deferred()
	case !r.keepsTerms(approved):
		return otherTerms()
	case r.Action == change.NoOp:
		return nil
	case r.Action == change.Update:
		return r.update(approved)
	case r.Action.Creates():
		return r.create(approved)
	case r.Action != approved.Action:
		return new(otherAction("", approved.Action, r.Action))
	}
	return r.removal(approved)
}

// keepsTerms lets an import settle an interrupted create.
func (r remainder) keepsTerms(approved *approvedChange) bool {
	settles := r.interrupted && approved.Action.Creates()
	return !slices.ContainsFunc(r.terms(r.Change, !settles), func(term string) bool { return !slices.Contains(approved.Terms, term) })
}

func (r remainder) again(approved *approvedChange) *Mismatch {
	return &Mismatch{Problem: "has been " + outcome(approved.Action) + " under this approval, and would now be " + outcome(r.Action)}
}

// leftTainted reports whether the object is what a failed create of the approved change left.
func (r remainder) leftTainted(approved *approvedChange) bool {
	return r.Prior != nil && r.Prior.Tainted && (r.did(Tainted, approved) || r.Adopts() && r.Import.Reclaims)
}

func (r remainder) create(approved *approvedChange) *Mismatch {
	switch {
	case !approved.Action.Creates():
		return new(otherAction("", approved.Action, r.Action))
	case r.did(Written, approved):
		return r.again(approved)
	case r.Action == change.Create || r.leftTainted(approved):
	case r.Action != approved.Action:
		return new(otherAction("", approved.Action, r.Action))
	default:
		if found := r.removal(approved); found != nil {
			return found
		}
	}
	return r.values(r.misfits(approved.New, view{noValue, r.view.after, r.view.at}))
}

func (r remainder) update(approved *approvedChange) *Mismatch {
	// An object that was found or imported in place of a create may lack what the create would have set.
	adopted := approved.Action.Creates() && (r.Adopts() || r.Prior.Adopted != state.Adoption{} && (approved.Action == change.Create || r.did(Removed, approved)))
	// Converging goes on after the write.
	pending := r.Prior.Care.Pending && r.did(Written, approved)
	switch {
	case !pending && r.did(Written, approved):
		return r.repeat(approved)
	case pending || adopted:
		return r.values(slices.DeleteFunc(r.misfits(approved.New, r.view), func(m member) bool { return m.isKept() || m.at.computed }))
	case approved.Action != change.Update:
		return new(otherAction("", approved.Action, r.Action))
	}
	if names := r.otherObject(approved); names != nil {
		return differing(names)
	}
	misfits := r.misfits(approved.New, r.view)
	if r.did(Begun, approved) {
		// An update that failed may have disturbed what it was to keep, and that may be put back.
		misfits = slices.DeleteFunc(misfits, func(m member) bool {
			_, changes := approved.New.Members[m.name]
			return !changes && !m.at.computed && approved.Kept[m.name] == r.kept(m)
		})
	}
	return r.values(misfits)
}

// otherObject names the attributes which show that the object is not the one whose update was reviewed.
func (r remainder) otherObject(approved *approvedChange) []string {
	old := r.old(r.view)
	maps.DeleteFunc(old, func(name, _ string) bool { return approved.Old[name] == "" })
	return otherSums(approved.Old, old)
}

// repeat is for an update of an object that has been written. Some objects never read back as they were configured.
func (r remainder) repeat(approved *approvedChange) *Mismatch {
	unshown := namesIn(r.unshown(approved.New, r.view))
	if approved.Action == change.Update {
		unshown = append(unshown, r.otherObject(approved)...)
	}
	return r.againIn(approved, unshown)
}

func (r remainder) againIn(approved *approvedChange, unshown []string) *Mismatch {
	if len(unshown) == 0 {
		return nil
	}
	found := r.again(approved)
	found.Problem, found.Attributes = found.Problem+" in", differing(unshown).Attributes
	return found
}

func removes(action change.Action) bool { return action == change.Delete || action == change.Forget }

// removal holds a delete or a forget to the very object that was reviewed.
func (r remainder) removal(approved *approvedChange) *Mismatch {
	id := r.id(r.Addr.String()) // a deposed object has steps of its own
	if r.didAt(Removed, id) {
		return r.again(approved)
	}
	was, is := approved.Old, r.old(r.view)
	if r.didAt(Begun, id) || r.Prior.Care.IsDeleting() {
		was, is = onlyUnique(was), onlyUnique(is)
	}
	if names := otherSums(was, is); names != nil {
		return differing(names)
	}
	return nil
}

// deposed is for an object that was current when the plan was reviewed, or did not exist.
func (r remainder) deposed(approved *approvedChange) *Mismatch {
	switch {
	case !approved.Action.Creates():
	case r.Action == change.Delete && r.leftTainted(approved):
		return nil
	case r.Action == change.Delete && approved.Action == change.CreateThenDelete,
		r.Action == change.Forget && approved.Action == change.ForgetThenCreate:
		return r.removal(approved)
	}
	return new(unreviewed("", r.Action))
}

func (remainder) values(misfits []member) *Mismatch {
	if len(misfits) == 0 {
		return nil
	}
	return differing(namesIn(misfits))
}

func namesIn(members []member) []string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.name
	}
	return names
}

func otherSums(was, is map[string]string) (names []string) {
	for _, sums := range []map[string]string{was, is} {
		for name := range sums {
			if was[name] != is[name] {
				names = append(names, name)
			}
		}
	}
	return names
}

// LeftOut lists the approved changes that are not done, and that a plan would not do. The others may
// be safe only along with them, as a delete is with the create that takes the object's place.
func (a *Approved) LeftOut(p *Plan) []Mismatch {
	planned := a.byID(p)
	waits := a.waiting(p, planned)
	var all []Mismatch
	for _, id := range slices.Sorted(maps.Keys(a.changes)) {
		if approved := a.changes[id]; !waits(id) && a.isLeftOut(p, approved, planned[id]) {
			all = append(all, leftOut(approved.Address, approved.Action))
		}
	}
	narrowing := a.narrowing(p)
	for id, approved := range a.deferrals {
		if !waits(id) && a.isDeferralLeftOut(p, approved, planned[id], narrowing) {
			all = append(all, leftOut(approved.Address, approved.Action))
		}
	}
	return sortMismatches(all)
}

func (h hasher) byID(p *Plan) map[string]*change.Change {
	planned := make(map[string]*change.Change, len(p.Changes))
	for _, c := range p.Changes {
		planned[h.id(c.Addr.String())] = c
	}
	return planned
}

// waiting tells, by ID, what is deferred, and what may wait for an undecided create.
// The latter is held back, or not planned at all, and the apply does not finish.
func (h hasher) waiting(p *Plan, planned map[string]*change.Change) func(id string) bool {
	deferred := map[string]bool{}
	for _, d := range p.Deferrals {
		deferred[h.id(d.Change.Addr.String())] = true
	}
	undecided := slices.ContainsFunc(p.Interrupted, func(u *change.Interrupted) bool { return u.Fate == change.Undecided })
	return func(id string) bool {
		c := planned[id]
		return deferred[id] || undecided && (c == nil || c.Held != nil)
	}
}

// isLeftOut takes nil for an address that the plan does not have.
func (a *Approved) isLeftOut(p *Plan, approved *approvedChange, c *change.Change) bool {
	exists := c != nil && c.Prior != nil
	switch {
	case approved.Action == change.NoOp || a.did(Written, approved) || c != nil && c.Action != change.NoOp:
		return false
	case removes(approved.Action):
		return exists && !a.did(Removed, approved)
	case !exists || c.Held != nil:
		return true
	case approved.Action == change.Update:
		return len(a.misfits(approved.New, p.view(c).plain())) > 0
	case c.Unplanned:
		return true
	case approved.Action == change.Create || c.Adopts() || a.did(Removed, approved) || a.did(Tainted, approved):
		return false
	}
	return otherSums(approved.Old, a.old(p.view(c).plain())) == nil // the object to be replaced is still there
}

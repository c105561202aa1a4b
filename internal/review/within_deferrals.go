package review

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/state"
)

// To approve a deferral is to approve creating or reading the instances that it matches, with the arguments that
// were known. That of an object which has left the configuration approves removing that object.

// approvedDeferral is a deferral as an approval keeps it. Its New is the shape of the arguments, and not of a planned value.
type approvedDeferral struct {
	approvedChange `json:",inline"`
	// Pattern says which keys of its address were unknown.
	Pattern pattern `json:"pattern"`
	// Module, Type and Name are those of its block.
	Module addr.Module `json:"module,omitempty"`
	Type   string      `json:"type"`
	Name   string      `json:"name"`
	// Existing has the IDs of the objects that it kept, in order.
	Existing []string `json:"existing,omitempty"`
	// Narrowing is as hasher.narrowing gave it for the plan.
	Narrowing string `json:"narrowing,omitempty"`
}

// pattern has a letter for each module step of an address, and one for the resource.
// An approval keeps only hashes of addresses, so an instance is looked up under each pattern that it holds.
type pattern string

const knownKey, unknownKey = 'k', '*'

func patternOf(at addr.Instance) pattern {
	var letters []byte
	for _, step := range append(at.Module.Steps(), addr.Step{Key: at.Key}) {
		letter := byte(knownKey)
		if step.Key == addr.AnyKey() {
			letter = unknownKey
		}
		letters = append(letters, letter)
	}
	return pattern(letters)
}

// generalise gives the one address of this pattern that matches at. There is none if their depths differ.
func (p pattern) generalise(at addr.Object) (general addr.Object, ok bool) {
	steps := at.Module.Steps()
	if len(p) != len(steps)+1 {
		return at, false
	}
	key := func(i int, known addr.Key) addr.Key {
		if p[i] == unknownKey {
			return addr.AnyKey()
		}
		return known
	}
	general.Resource, general.Key, general.Deposed = at.Resource, key(len(steps), at.Key), at.Deposed
	for i, step := range steps {
		general.Module = general.Module.Child(step.Name, key(i, step.Key))
	}
	return general, true
}

// Later is what approving the plan leaves approved for later rounds, once the plan has been applied.
func (p *Plan) Later(known *secrets.Set) *Approved {
	left := *p
	left.Changes = slices.DeleteFunc(slices.Clone(p.Changes), func(c *change.Change) bool { return !change.NotesOf(c).DeleteDeferred })
	h := hasher(rand.Text())
	var done []string
	for _, c := range left.Changes {
		if c.Action.Creates() {
			done = append(done, string(Written)+h.id(c.Addr.String()))
		}
	}
	slices.Sort(done)
	return left.record(h, known).index(h, done)
}

func (h hasher) approveDeferral(p *Plan, d *change.Deferral) approvedDeferral {
	c := d.Change
	approved := approvedDeferral{Pattern: patternOf(c.Addr.Instance), Module: c.Addr.Module.Module(), Type: c.Addr.Type, Name: c.Addr.Name}
	approved.approvedChange = approvedChange{ID: h.id(c.Addr.String()), Action: c.Action, Terms: []string{h.providerTerm(c.Provider)}}
	for _, at := range d.Kept {
		approved.Existing = append(approved.Existing, h.id(at.String()))
	}
	slices.Sort(approved.Existing)
	if removes(c.Action) {
		approved.Old = h.old(p.view(c).plain())
	} else {
		approved.New = h.shapeOf(p.arguments(c).plain().untyped())
	}
	return approved
}

// narrowing hashes -target and -exclude. It is "" for a plan without them.
func (h hasher) narrowing(p *Plan) string {
	var flags []string
	for _, target := range p.Targets {
		flags = append(flags, "target "+target.String())
	}
	for _, target := range p.Excludes {
		flags = append(flags, "exclude "+target.String())
	}
	if flags == nil {
		return ""
	}
	slices.Sort(flags)
	return h.hash("narrowing", []byte(strings.Join(flags, "\n")))
}

// arguments is a view of what a block says of an object, before its provider has added or normalised anything.
func (p *Plan) arguments(c *change.Change) view {
	return view{noValue, change.NotesOf(c).Arguments, p.view(c).at}
}

// deferralOver finds the approved deferral that matches an object, or all that a narrower deferral matches.
func (a *Approved) deferralOver(at addr.Object) *approvedDeferral {
	for _, p := range a.patterns {
		if general, ok := p.generalise(at); ok {
			if approved := a.deferrals[a.id(general.String())]; approved != nil {
				return approved
			}
		}
	}
	return nil
}

// hasProviderOf allows any instance of a provider whose key was not known.
func (a *Approved) hasProviderOf(approved *approvedDeferral, c *change.Change) bool {
	return slices.Contains(approved.Terms, a.providerTerm(c.Provider)) || slices.Contains(approved.Terms, a.providerTerm(c.Provider.Block()))
}

func (a *Approved) otherArguments(approved *approvedDeferral, p *Plan, c *change.Change) *Mismatch {
	if change.NotesOf(c).Arguments == cty.NilVal {
		return &Mismatch{Problem: "was planned without a record of its arguments, so they cannot be checked"}
	}
	arguments := p.arguments(c).plain().untyped()
	switch {
	case a.fits(approved.New, arguments):
		return nil
	case kindOf(arguments.after) != kindKeyed:
		return differing(nil)
	}
	return differing(namesIn(a.misfits(approved.New, arguments)))
}

// otherRead holds a data source to its deferral, since what it reads may become an argument that the review showed as unknown.
func (a *Approved) otherRead(p *Plan, c *change.Change) *Mismatch {
	approved := a.deferralOver(c.Addr)
	switch {
	case approved == nil || change.NotesOf(c).Arguments == cty.NilVal: // it was never deferred, or this plan does not read it
		return nil
	case !a.hasProviderOf(approved, c):
		return otherTerms()
	}
	return a.otherArguments(approved, p, c)
}

// deferredAgain is nil if a deferral is within the approval. It has no address.
func (a *Approved) deferredAgain(p *Plan, c *change.Change) *Mismatch {
	approved := a.deferralOver(c.Addr)
	switch {
	case approved == nil && a.hasChangeOf(c.Addr):
		return nil // the round that plans it is held to that change
	case approved == nil || approved.Action != c.Action && (removes(approved.Action) || removes(c.Action)):
		return new(unreviewed("", c.Action))
	case !a.hasProviderOf(approved, c):
		return otherTerms()
	case removes(c.Action):
		return nil
	}
	return a.otherArguments(approved, p, c)
}

// hasChangeOf counts the object that an approved replacement deposes.
func (a *Approved) hasChangeOf(at addr.Object) bool {
	return a.at(at.String()) != nil || a.at(at.Current().String()) != nil
}

// deferred is for a change that no approved one accounts for.
func (r remainder) deferred() *Mismatch {
	approved := r.deferralOver(r.Addr)
	if approved == nil && r.Addr.Deposed != "" {
		approved = r.deferralOver(r.Addr.Current())
	}
	switch {
	case approved == nil:
		return new(unreviewed("", r.Action))
	case !r.hasProviderOf(approved, r.Change) || r.Moved() || r.ChangesMode() || r.Adopts() && !r.interrupted:
		return otherTerms()
	case removes(approved.Action):
		return r.deferredRemoval(approved)
	}
	// Steps are noted under the address of the instance.
	create := &approvedChange{ID: r.id(r.Addr.Current().String()), Action: change.Create, New: approved.New}
	written := r.did(Written, create)
	switch {
	case r.Addr.Deposed != "":
		return r.deposed(create)
	case r.Action == change.NoOp:
		return nil
	case r.Action.Creates() && written:
		return r.again(create)
	case r.Action == change.Update && written && !r.Prior.Care.Pending:
		return cmp.Or(r.otherArguments(approved, r.plan, r.Change), r.repeatDeferred(create))
	case r.Action == change.Create,
		r.Action.Creates() && r.leftTainted(create),
		r.Action == change.Update && (written || r.standsIn(approved, create)):
		return r.otherArguments(approved, r.plan, r.Change)
	}
	return &Mismatch{Problem: "was deferred, and would now be " + outcome(r.Action)}
}

// repeatDeferred is repeat for arguments that fit. Where they were known or left out, what the provider makes of them was approved too.
func (r remainder) repeatDeferred(create *approvedChange) *Mismatch {
	unshown := slices.DeleteFunc(r.unshown(create.New, r.view.untyped()), func(m member) bool {
		argument, listed := create.New.Members[m.name]
		return create.New.Kind == kindKeyed && (!listed || argument.Kind == kindHidden)
	})
	return r.againIn(create, namesIn(unshown))
}

// standsIn reports whether the object was found or imported since the review, in place of a create. A narrowed plan may not have seen all that existed.
func (r remainder) standsIn(approved *approvedDeferral, create *approvedChange) bool {
	_, existed := slices.BinarySearch(approved.Existing, create.ID)
	return r.Adopts() || r.did(Begun, create) || r.Prior.Adopted != state.Adoption{} && !existed && approved.Narrowing == ""
}

// deferredRemoval allows for what refreshing finds, since the review could only show the object as state held it.
func (r remainder) deferredRemoval(approved *approvedDeferral) *Mismatch {
	switch {
	case r.id(r.Addr.String()) != approved.ID:
		return new(unreviewed("", r.Action))
	case r.Action != approved.Action:
		return new(otherAction("", approved.Action, r.Action))
	}
	found := r.removal(&approved.approvedChange)
	if found == nil || otherSums(onlyUnique(approved.Old), onlyUnique(r.old(r.view))) != nil {
		return found
	}
	r.view = view{r.Recorded, noValue, r.view.at}.plain()
	return r.removal(&approved.approvedChange)
}

// isDeferralLeftOut takes the change at the deferral's own address, or nil. Unknown keys may turn out to be none,
// so their block counts as left out only if the plan may not have looked at it.
func (a *Approved) isDeferralLeftOut(p *Plan, approved *approvedDeferral, c *change.Change, narrowing string) bool {
	switch {
	case approved.Action == change.Read:
		return false
	case removes(approved.Action):
		return a.isLeftOut(p, &approved.approvedChange, c)
	case !strings.ContainsRune(string(approved.Pattern), unknownKey):
		return !a.did(Written, &approved.approvedChange) && (c == nil || c.Unplanned)
	}
	block := addr.Block{Module: approved.Module, Resource: addr.Resource{Mode: addr.Managed, Type: approved.Type, Name: approved.Name}}
	return p.Config.Tree.Resource(block) == nil || narrowing != "" && narrowing != approved.Narrowing
}

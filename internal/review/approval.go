package review

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/state"
)

// approvalFormat is the version of state.Approval.Changes, which is a recordedApproval as JSON in gzip.
// A record without deferrals keeps the first, which earlier releases can resume.
const firstApprovalFormat, approvalFormat = 1, 2

type recordedApproval struct {
	Version   int                `json:"version"`
	Changes   []approvedChange   `json:"changes"`
	Deferrals []approvedDeferral `json:"deferrals,omitempty"`
}

// approvedChange is a change, an output or a waiver. It holds no value.
type approvedChange struct {
	// ID is the hash of the address, which is kept only as it is shown.
	ID      string        `json:"id"`
	Address string        `json:"address"`
	Action  change.Action `json:"action"`
	// Forced marks a replacement that a later plan may see no need for, once its cause is done or gone.
	Forced bool `json:"forced,omitzero"`
	// Trigger is the ID of what fired replace_triggered_by: an instance, or a whole resource.
	Trigger string `json:"trigger,omitempty"`
	// Resource is the ID of the change's resource, if that is the Trigger of another.
	Resource string `json:"resource,omitempty"`
	// Terms are the hashes of what the change does beside its action.
	Terms []string `json:"terms,omitempty"`
	// Old has the hashes of the attributes that say which object may be changed.
	Old map[string]string `json:"old,omitempty"`
	// Kept has those of the attributes that an update leaves as they are, and that are not null.
	Kept map[string]string `json:"kept,omitempty"`
	New  shape             `json:"new,omitzero"`
}

// Step is a part of a change. An apply commits the steps that it has done along with their results.
type Step string

// The steps. Tainted is a create that left an object which is not yet sound.
// Begun is an update or delete that has been sent, and so may have altered its object in any way.
const (
	Begun   Step = "b"
	Written Step = "w"
	Tainted Step = "t"
	Removed Step = "r"
)

// Of names the step of the change at an address, for state.Approval.Done.
func (s Step) Of(a *state.Approval, at addr.Object) string {
	return string(s) + hasher(a.Key).id(at.String())
}

func (h hasher) id(address string) string { return h.hash("address", []byte(address)) }

// Record gives the plan's changes as state.Approval.Changes holds them.
func (p *Plan) Record(key []byte, known *secrets.Set) ([]byte, error) {
	return p.record(key, known).pack()
}

// Succeed is Record for a plan that takes the place of an unfinished one. The plan lacks what waits for an
// undecided create, so that stays approved. So does what is written, with the steps done, so that none is made twice.
func (a *Approved) Succeed(p *Plan, known *secrets.Set) (changes []byte, done []string, err error) {
	record, planned := p.record(a.hasher, known), a.byID(p)
	waits, latest := a.waiting(p, planned), record.index(a.hasher, nil)
	stays := func(id string) bool { return latest.changes[id] == nil && (waits(id) || a.didAt(Written, id)) }
	for _, id := range slices.Sorted(maps.Keys(a.changes)) {
		if stays(id) {
			record.Changes = append(record.Changes, *a.changes[id])
		}
	}
	needed := map[*approvedDeferral]bool{}
	for id, c := range planned {
		if stays(id) {
			needed[a.deferralOver(c.Addr)] = true
		}
	}
	for _, id := range slices.Sorted(maps.Keys(a.deferrals)) {
		if d := a.deferrals[id]; latest.deferrals[id] == nil && (needed[d] || waits(id)) {
			record.Deferrals = append(record.Deferrals, *d)
		}
	}
	done = slices.DeleteFunc(slices.Clone(a.done), func(step string) bool { return !stays(step[len(Written):]) })
	changes, err = record.pack()
	return changes, done, err
}

func (p *Plan) record(key []byte, known *secrets.Set) recordedApproval {
	h, record := hasher(key), recordedApproval{}
	watched := map[addr.Instance]bool{}
	for _, c := range p.Changes {
		if trigger := change.NotesOf(c).Trigger; trigger != nil && trigger.Whole {
			watched[trigger.Watched] = true
		}
	}
	for _, c := range p.Changes {
		if c.Addr.Mode == addr.Managed && InDigest(c, p.RefreshOnly) {
			approved := h.approve(c, p.view(c))
			if whole := (addr.Instance{Module: c.Addr.Module, Resource: c.Addr.Resource}); watched[whole] {
				approved.Resource = h.id(whole.String())
			}
			approved.Address = known.RedactQuoted(c.SummaryAddress())
			record.Changes = append(record.Changes, approved)
		}
	}
	narrowing := h.narrowing(p)
	for _, d := range p.Deferrals {
		approved := h.approveDeferral(p, d)
		approved.Address, approved.Narrowing = known.RedactQuoted(d.SummaryAddress()), narrowing
		record.Deferrals = append(record.Deferrals, approved)
	}
	for _, o := range p.Outputs {
		if o.Action != change.NoOp {
			address := o.SummaryAddress()
			record.Changes = append(record.Changes, approvedChange{
				ID: h.id(address), Address: address, Action: change.NoOp, Terms: []string{h.outputTerm(o)}, New: h.shapeOf(outputView(o)),
			})
		}
	}
	for _, waiver := range p.Waivers {
		address := waiverPrefix + waiver
		record.Changes = append(record.Changes, approvedChange{ID: h.id(address), Address: known.RedactQuoted(address), Action: change.NoOp})
	}
	return record
}

func (record recordedApproval) pack() ([]byte, error) {
	record.Version = firstApprovalFormat
	if len(record.Deferrals) > 0 {
		record.Version = approvalFormat
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	err := errors.Join(json.MarshalWrite(compressor, record, json.Deterministic(true)), compressor.Close())
	return packed.Bytes(), err
}

func (h hasher) approve(c *change.Change, v view) approvedChange {
	approved := approvedChange{ID: h.id(c.Addr.String()), Action: c.Action, Terms: h.terms(c, true)}
	approved.Forced = c.Reason == change.ReplaceRequested || c.Reason == change.ReplaceTriggered
	if trigger := change.NotesOf(c).Trigger; trigger != nil {
		approved.Trigger = h.id(trigger.Watched.String())
	}
	v = v.plain()
	if c.Action != change.NoOp {
		approved.Old = h.old(v)
	}
	switch {
	case c.Action == change.Update:
		approved.Old, approved.Kept, approved.New = onlyUnique(approved.Old), map[string]string{}, h.shapeOf(v)
		for _, m := range h.membersOf(v) {
			switch {
			case !m.isKept():
				delete(approved.Old, m.name)
			case !m.at.computed:
				approved.Kept[m.name] = h.kept(m)
			}
		}
		maps.DeleteFunc(approved.Kept, func(_, sum string) bool { return sum == "" })
	case c.Action.Creates():
		approved.New = h.shapeOf(view{noValue, v.after, v.at})
	}
	return approved
}

// old hashes the attributes of an existing object, but for those that move by themselves.
func (h hasher) old(v view) map[string]string {
	sums := map[string]string{}
	v.at.steady = true
	for _, name := range namesOfBoth(v.before, noValue) {
		if m := memberOf(v.before, noValue, name, v.at); !m.was.IsNull() {
			sums[name] = h.hash("old", exactly(m.was, noValue, m.at))
		}
	}
	return sums
}

func (h hasher) kept(m member) string {
	if m.is.IsNull() {
		return ""
	}
	return h.sum(m.is, m.at)
}

// onlyUnique keeps the hashes that tell one object from another, whatever has been done to it.
func onlyUnique(sums map[string]string) map[string]string {
	sums = maps.Clone(sums)
	maps.DeleteFunc(sums, func(name, _ string) bool { return !slices.Contains(resource.Unique, name) })
	return sums
}

func (h hasher) terms(c *change.Change, withImport bool) []string {
	terms := []string{h.providerTerm(c.Provider)}
	if c.Moved() {
		terms = append(terms, h.hash("moved", []byte(c.Stored.Addr.Instance.String())))
	}
	if c.Import != nil && withImport {
		terms = append(terms, h.hash("import", fmt.Append(nil, c.Adopts(), c.Import.String())))
	}
	if c.ChangesMode() {
		terms = append(terms, h.hash("mode", []byte(c.Prior.Care.Mode)))
	}
	if c.DeletedWith != (addr.Instance{}) {
		terms = append(terms, h.hash("deleted with", []byte(c.DeletedWith.String())))
	}
	return terms
}

func (h hasher) providerTerm(provider addr.ProviderConfig) string {
	return h.hash("provider", []byte(providerText(provider)))
}

func (h hasher) outputTerm(o *change.Output) string {
	return h.hash("sensitive", fmt.Append(nil, o.AfterSensitive))
}

func outputView(o *change.Output) view { return view{before: noValue, after: o.After} }

// Approved is the changes of an unfinished approval, and how far they have got.
type Approved struct {
	hasher
	changes   map[string]*approvedChange
	deferrals map[string]*approvedDeferral
	// patterns are those of the deferrals, each once.
	patterns []pattern
	// done is state.Approval.Done.
	done []string
}

// ReadApproved reverses Record.
func ReadApproved(a state.Approval) (*Approved, error) {
	var record recordedApproval
	decompressor, err := gzip.NewReader(bytes.NewReader(a.Changes))
	if err == nil {
		err = json.UnmarshalRead(decompressor, &record)
	}
	switch {
	case record.Version > approvalFormat:
		return nil, fmt.Errorf("it has format %d, and this plinth reads formats up to %d; use a newer plinth", record.Version, approvalFormat)
	case err != nil || record.Version < firstApprovalFormat:
		return nil, errors.New("it is damaged")
	}
	return record.index(a.Key, a.Done), nil
}

func (record recordedApproval) index(h hasher, done []string) *Approved {
	approved := &Approved{hasher: h, changes: make(map[string]*approvedChange, len(record.Changes)), deferrals: map[string]*approvedDeferral{}, done: done}
	for i := range record.Changes {
		approved.changes[record.Changes[i].ID] = &record.Changes[i]
	}
	for i, d := range record.Deferrals {
		approved.deferrals[d.ID] = &record.Deferrals[i]
		if !slices.Contains(approved.patterns, d.Pattern) {
			approved.patterns = append(approved.patterns, d.Pattern)
		}
	}
	return approved
}

func (a *Approved) at(address string) *approvedChange { return a.changes[a.id(address)] }

// HasWaiver takes a waiver as -waive does.
func (a *Approved) HasWaiver(waiver string) bool { return a.at(waiverPrefix+waiver) != nil }

func (a *Approved) did(step Step, approved *approvedChange) bool { return a.didAt(step, approved.ID) }

func (a *Approved) didAt(step Step, id string) bool {
	_, found := slices.BinarySearch(a.done, string(step)+id)
	return found
}

// Replacements gives what a plan for the rest must be asked to replace. Of those requested, it drops any that the approval
// has dealt with. It adds those whose cause is already done, such as the update that replace_triggered_by watches.
func (a *Approved) Replacements(requested []addr.Instance, now *state.Snapshot) []addr.Instance {
	replace := slices.DeleteFunc(slices.Clone(requested), func(at addr.Instance) bool {
		approved := a.at(at.Current().String())
		return approved != nil && approved.Forced
	})
	// An object that an interrupted create made is the replacement.
	creating := map[addr.Object]bool{}
	for _, intent := range now.Intents {
		creating[intent.Object.Addr] = intent.Operation == state.Create
	}
	for _, o := range now.Objects {
		approved := a.at(o.Addr.String())
		if approved != nil && approved.Forced && !a.did(Written, approved) && !a.did(Removed, approved) && !creating[o.Addr] {
			replace = append(replace, o.Addr.Instance)
		}
	}
	return replace
}

// StillTriggered is for a configuration that may have taken approved changes back. It drops the replacements
// whose trigger has not been changed, or is no longer watched. A plan finds again any whose trigger is still to change.
func (a *Approved) StillTriggered(replace []addr.Instance, config *tree.Tree) []addr.Instance {
	fired := map[string]bool{}
	for _, c := range a.changes {
		if a.did(Written, c) || a.did(Removed, c) {
			fired[c.ID], fired[c.Resource] = true, true
		}
	}
	return slices.DeleteFunc(replace, func(at addr.Instance) bool {
		approved := a.at(at.Current().String())
		if approved == nil || approved.Trigger == "" {
			return false
		}
		block := config.Resource(at.Block())
		return !fired[approved.Trigger] || block == nil || len(block.Lifecycle.ReplaceTriggeredBy) == 0
	})
}

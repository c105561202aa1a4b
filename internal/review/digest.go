package review

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/state"
)

// digestFormat changes with the encoding, so that two encodings never agree by accident.
const digestFormat = "plinth digest 1"

const (
	// changeDigest is how many bytes of a change's checksum are kept where an approval may rest on them.
	changeDigest = 16
	// attributeDigest is enough to say where two changes differ.
	attributeDigest = 3
)

// waiverPrefix starts the address of a waiver in a Summary.
const waiverPrefix = "waiver "

type checksum = [sha256.Size]byte

func compareChecksums(a, b checksum) int { return bytes.Compare(a[:], b[:]) }

// digested is the checksum of one change.
type digested struct {
	address    string
	action     change.Action
	sum        checksum
	attributes []attributeSum
}

type attributeSum struct {
	name string
	sum  [attributeDigest]byte
}

// Digests holds the checksum of each of a plan's changes, in the order of their addresses.
type Digests struct {
	each    []digested
	errored bool
	used    []string
	// Unbound is in the same order.
	Unbound []Unbound
}

// Summary records the digest of the plan and of each change.
func (d Digests) Summary() Summary {
	s, each := Summary{Digest: d.Whole()}, d.each
	for i := 0; i < len(each); {
		one := each[i]
		// The deposed objects of an instance share an address, and so an entry.
		for i++; i < len(each) && each[i].address == one.address; i++ {
			one.sum, one.attributes = sha256.Sum256(append(one.sum[:], each[i].sum[:]...)), nil
		}
		attributes := make([]string, len(one.attributes))
		for n, a := range one.attributes {
			attributes[n] = a.name + "=" + hex.EncodeToString(a.sum[:])
		}
		s.Changes = append(s.Changes, ChangeSummary{one.address, one.action, hex.EncodeToString(one.sum[:changeDigest]), strings.Join(attributes, " ")})
	}
	return s
}

// Whole is the digest of the plan. One that has been used is not given out again, even for the
// same changes. Otherwise nothing would tell a job that is run twice from one that has a new approval.
func (d Digests) Whole() string {
	if len(d.each) == 0 {
		return d.first()
	}
	return Unused(d.first(), d.used)
}

// Unused gives the digest that stands for the same changes as first, and is not among those used.
func Unused(first string, used []string) string {
	digest := first
	for slices.Contains(used, digest) {
		digest = again(digest)
	}
	return digest
}

// mostRepeats is well beyond the number of used digests that a state keeps.
const mostRepeats = 1000

// Repeats reports whether Unused could have given digest for first.
func Repeats(digest, first string) bool {
	for range mostRepeats {
		if digest == first {
			return true
		}
		first = again(first)
	}
	return false
}

func (d Digests) first() string {
	var e encoder
	e.text(digestFormat)
	e.flags(d.errored)
	for i := range d.each {
		e.out = append(e.out, d.each[i].sum[:]...)
	}
	sum := e.take(0)
	return hex.EncodeToString(sum[:])
}

func again(digest string) string {
	sum := sha256.Sum256([]byte("again " + digest))
	return hex.EncodeToString(sum[:])
}

// UsedDigests lists the digests that an apply to a state has been held to.
func UsedDigests(a state.Approval) []string {
	used := slices.Concat(a.Applied, a.Abandoned, a.Digests)
	for i := range used {
		used[i], _, _ = strings.Cut(used[i], " ")
	}
	return used
}

// NoChangesDigest is that of every plan that does nothing.
func NoChangesDigest() string { return Digests{}.Whole() }

// Digests hashes the known secrets with the plan's key. Without one, it leaves their bytes out.
func (p *Plan) Digests(known *secrets.Set) Digests {
	d := Digests{errored: p.Errored, used: p.Used}
	e := encoder{secrets: known, key: p.Key, configured: map[addr.Block][]string{}}
	add := func(address string, action change.Action) {
		d.each = append(d.each, digested{address, action, e.take(0), e.attributes})
		if e.leftOut {
			d.Unbound = append(d.Unbound, Unbound{address, e.unbound})
		}
		e.attributes, e.unbound, e.leftOut = nil, nil, false
	}
	for _, c := range p.Changes {
		if InDigest(c, p.RefreshOnly) {
			address := e.address(c.SummaryAddress())
			e.subject = c.SummaryAddress()
			e.text(string(c.Action))
			e.change(p, c)
			e.deferredIf(change.NotesOf(c).DeleteDeferred)
			e.turn(c)
			add(address, c.Action)
		}
	}
	for _, deferral := range p.Deferrals {
		e.subject = deferral.SummaryAddress()
		address := e.address(e.subject)
		e.deferral(p, deferral)
		add(address, deferral.Change.Action)
	}
	for _, u := range p.Interrupted {
		if u.Intent.Operation == state.Create && u.Fate != change.Unexamined {
			address := e.address(u.SummaryAddress())
			e.text(string(u.Fate))
			add(address, change.NoOp)
		}
	}
	for _, o := range p.Outputs {
		if o.Action != change.NoOp {
			e.subject = o.SummaryAddress()
			e.text(o.SummaryAddress(), string(o.Action))
			e.flags(o.BeforeSensitive, o.AfterSensitive)
			e.pair(o.Before, o.After, position{secret: o.BeforeSensitive || o.AfterSensitive})
			_, deferred := slices.BinarySearch(p.DeferredOutputs, o.Name)
			e.deferredIf(deferred)
			add(o.SummaryAddress(), o.Action)
		}
	}
	for _, waiver := range p.Waivers {
		add(e.address(waiverPrefix+waiver), change.NoOp)
	}
	slices.SortFunc(d.each, func(a, b digested) int {
		return cmp.Or(cmp.Compare(a.address, b.address), compareChecksums(a.sum, b.sum))
	})
	slices.SortFunc(d.Unbound, func(a, b Unbound) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), slices.Compare(a.Attributes, b.Attributes))
	})
	return d
}

func (e *encoder) change(p *Plan, c *change.Change) {
	e.address(providerText(c.Provider))
	e.text(string(c.Reason))
	deletedWith := c.DeletedWith != addr.Instance{}
	e.flags(c.Moved(), c.Import != nil, c.Adopts(), c.Awaits, deletedWith, p.RefreshOnly, c.ChangesMode())
	if c.ChangesMode() {
		e.text(c.Prior.Care.Mode)
	}
	if c.Moved() {
		e.address(c.Stored.Addr.Instance.String())
	}
	if c.Import != nil {
		e.pair(noValue, cty.StringVal(c.Import.String()), position{})
	}
	if deletedWith {
		e.address(c.DeletedWith.String())
	}
	e.forcing(c.ReplacePaths)
	if c.Reason == change.ReadInCheck {
		return // it is read on every run, and feeds no change
	}
	v := p.view(c)
	if c.Action == change.Delete {
		names, known := e.configured[c.Addr.Block()]
		if !known {
			names = p.configured(c.Addr.Block(), v.at.block)
			e.configured[c.Addr.Block()] = names
		}
		v.at.configured = names
	}
	e.object(v)
}

// deferredIf writes nothing for what is not deferred, so that its digest is as earlier releases gave it.
func (e *encoder) deferredIf(deferred bool) {
	if deferred {
		e.text("deferred")
	}
}

// turn writes nothing for a delete that is made in its own stack's turn. It leaves out the reason, which is only words.
func (e *encoder) turn(c *change.Change) {
	if turn := change.NotesOf(c).Turn; turn != nil {
		e.text("turn")
		e.flags(turn.First)
	}
}

// deferral leaves out the cause, whose words and lines may change while the work does not.
func (e *encoder) deferral(p *Plan, d *change.Deferral) {
	e.text(string(d.Change.Action))
	e.address(providerText(d.Change.Provider))
	kept := make([]checksum, len(d.Kept))
	for i, at := range d.Kept {
		start := len(e.out)
		e.address(at.Instance.String())
		kept[i] = e.take(start)
	}
	e.unordered(kept)
	if removes(d.Change.Action) {
		e.object(p.view(d.Change))
	} else {
		e.object(p.arguments(d.Change))
	}
}

func providerText(provider addr.ProviderConfig) string {
	provider.Provider = provider.Provider.Canonical()
	return provider.String()
}

// address writes an address, whose keys may hold secrets, and returns it as it is shown.
func (e *encoder) address(text string) string {
	shown := e.secrets.RedactQuoted(text)
	switch {
	case shown == text:
	case e.key != nil:
		e.bind("", []byte(text))
	default:
		e.outline(e.secrets.OutlineQuoted(text))
		e.leftOut = true
	}
	e.text(shown)
	return shown
}

// forcing writes the attributes that force a replacement. Deeper steps could be keys of a secret.
func (e *encoder) forcing(paths []cty.Path) {
	var names []string
	for _, path := range paths {
		if len(path) == 0 {
			continue
		}
		if step, ok := path[0].(cty.GetAttrStep); ok {
			names = append(names, step.Name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	e.count(len(names))
	e.text(names...)
}

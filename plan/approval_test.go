package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/state"
)

var unknownText = cty.UnknownVal(cty.String)

func login(user, token cty.Value) cty.Value {
	return cty.ObjectVal(boxValues{"user": user, "token": token})
}

// boxArguments are those of a deferred box, in which the parts that its key decides are as given.
func boxArguments(part cty.Value) boxValues {
	return boxValues{
		"name": cty.StringVal("n"), "password": cty.StringVal("hunter2").Mark(marks.Sensitive),
		"data":  cty.ObjectVal(boxValues{"key": part, "size": cty.NumberIntVal(1)}),
		"login": cty.SetVal([]cty.Value{login(cty.StringVal("ann"), part), login(cty.StringVal("bob"), cty.StringVal("t"))}),
	}
}

func boxDeferral(name string, key addr.Key, action Action, before, after boxValues) *change.Deferral {
	c := boxChange(name, action, before, after)
	c.Addr.Key, c.Stored, c.Prior = key, nil, nil
	if after != nil {
		change.NotesOf(c).Arguments = c.After
	}
	return &change.Deferral{Change: c, Cause: &eval.Deferral{Reason: eval.KeysUnknown, Why: "its keys are not known yet"}}
}

func withID(id string) boxValues {
	return boxValues{"id": cty.StringVal(id), "name": cty.StringVal("n")}
}

// deferring has one of each thing that a plan can leave to a later round.
func deferring() *Plan {
	old, swapped := boxChange("old", Delete, withID("1"), nil), boxChange("swapped", CreateThenDelete, withID("2"), boxValues{"id": unknownText})
	change.NotesOf(old).DeleteDeferred, change.NotesOf(swapped).DeleteDeferred = true, true
	p := boxPlan(boxChange("seed", Create, nil, boxValues{"id": unknownText}), old, swapped)
	p.deferrals = []*change.Deferral{
		boxDeferral("each", addr.AnyKey(), Create, nil, boxArguments(unknownText)),
		boxDeferral("unread", addr.Key{}, Delete, withID("3"), nil),
	}
	p.deferrals[0].Kept = []addr.Object{eachBox(NoOp, nil).Addr}
	p.Outputs, p.deferredOutputs = []*OutputChange{{Name: "o", Action: Create, Before: cty.NullVal(cty.String), After: unknownText}}, []string{"o"}
	return p
}

// eachBox is a change of demo_box.each["k"]. Its provider plans other values than were written.
func eachBox(action Action, before boxValues) *Change {
	c := boxChange("each", action, nil, boxValues{"id": unknownText, "name": cty.StringVal("N"), "hash": cty.StringVal("default")})
	c.Addr.Key = addr.StringKey("k")
	if before != nil {
		c.Stored = &state.Object{Addr: c.Addr}
		c.Prior, c.Recorded, c.Before = c.Stored, box(before), box(before)
	}
	change.NotesOf(c).Arguments = box(boxArguments(cty.StringVal("k")))
	return c
}

func edited(c *Change, edit func(*Change)) *Change {
	edit(c)
	return c
}

func withArgument(name string, v cty.Value) *Change {
	return edited(eachBox(Create, nil), func(c *Change) { setMember(name, v, &change.NotesOf(c).Arguments) })
}

func deposedBox(name, id string) *Change {
	return edited(boxChange(name, Delete, withID(id), nil), func(c *Change) { c.Addr.Deposed, c.Stored.Addr.Deposed = "11111111", "11111111" })
}

// recorded is a plan's approval as a state gives it back, after some steps of the change at an address.
func recorded(t interface{ Fatal(...any) }, p *Plan, at addr.Object, steps ...review.Step) *review.Approved {
	a := state.Approval{Key: []byte("key")}
	var err error
	if a.Changes, err = p.Review().Record(a.Key, p.Secrets()); err != nil {
		t.Fatal(err)
	}
	for _, step := range steps {
		a.Done = append(a.Done, step.Of(&a, at))
	}
	approved, err := review.ReadApproved(a)
	if err != nil {
		t.Fatal(err)
	}
	return approved
}

func exceeding(a *review.Approved, p *Plan) string {
	var lines []string
	for _, m := range a.Exceeding(p.Review(), p.Secrets()) {
		lines = append(lines, m.String())
	}
	return strings.Join(lines, "\n")
}

func expectMismatch(t *testing.T, name, got, want string) {
	t.Helper()
	if (got == "") != (want == "") || !strings.HasSuffix(got, want) {
		t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

func TestWhatALaterRoundMayChange(t *testing.T) {
	const terms = "than was reviewed"
	text := cty.StringVal
	for name, c := range map[string]struct {
		change *Change
		want   string
	}{
		"create":          {eachBox(Create, nil), ""},
		"still unknown":   {edited(eachBox(Create, nil), func(c *Change) { change.NotesOf(c).Arguments = box(boxArguments(unknownText)) }), ""},
		"provider's key":  {edited(eachBox(Create, nil), func(c *Change) { c.Provider.Key = addr.StringKey("eu") }), ""},
		"nothing to find": {edited(eachBox(Create, nil), func(c *Change) { c.Import = &Import{ID: "i", Missing: true} }), ""},
		"no change":       {eachBox(NoOp, withID("9")), ""},
		"argument":        {withArgument("name", text("other")), "differs in name"},
		"unset argument":  {withArgument("name", cty.NullVal(cty.String)), "differs in name"},
		"was computed":    {withArgument("id", text("chosen")), "differs in id"},
		"known no more":   {withArgument("name", unknownText), "differs in name"},
		"secret":          {withArgument("password", text("other").Mark(marks.Sensitive)), "differs in password"},
		"lost block":      {withArgument("login", cty.SetVal([]cty.Value{login(text("ann"), text("k"))})), "differs in login"},
		"no arguments":    {edited(eachBox(Create, nil), func(c *Change) { change.NotesOf(c).Arguments = cty.NilVal }), "cannot be checked"},
		"provider":        {edited(eachBox(Create, nil), func(c *Change) { c.Provider.Alias = "other" }), terms},
		"other block":     {boxChange("other", Create, nil, withID("9")), "would be created, which was not reviewed"},
		"update":          {eachBox(Update, withID("9")), "was deferred, and would now be updated"},
		"once imported":   {edited(eachBox(Update, withID("9")), func(c *Change) { c.Prior.Adopted.From = "9" }), "would now be updated"},
		"replace":         {eachBox(DeleteThenCreate, withID("9")), "would now be deleted and created again"},
		"tainted before":  {edited(eachBox(DeleteThenCreate, withID("9")), func(c *Change) { c.Prior.Tainted = true }), "created again"},
		"delete":          {eachBox(Delete, withID("9")), "was deferred, and would now be deleted"},
		"forget":          {eachBox(Forget, withID("9")), "would now be forgotten"},
		"deposed":         {edited(deposedBox("each", "9"), func(c *Change) { c.Addr.Key, c.Stored.Addr.Key = addr.IntKey(0), addr.IntKey(0) }), "not reviewed"},
		"import":          {edited(eachBox(NoOp, withID("9")), func(c *Change) { c.Stored, c.Import = nil, &Import{ID: "9"} }), terms},
		"move":            {edited(eachBox(NoOp, withID("9")), func(c *Change) { c.Stored.Addr.Name = "was" }), terms},

		"shown delete":    {boxChange("old", Delete, withID("1"), nil), ""},
		"other object":    {boxChange("old", Delete, withID("9"), nil), "differs in id"},
		"shown deposed":   {deposedBox("swapped", "2"), ""},
		"other deposed":   {deposedBox("swapped", "9"), "differs in id"},
		"unread":          {boxChange("unread", Delete, withID("3"), nil), ""},
		"unread, drifted": {edited(boxChange("unread", Delete, withID("3"), nil), func(c *Change) { setMember("data", cty.True, &c.Before) }), ""},
		"unread, swapped": {edited(boxChange("unread", Delete, withID("3"), nil), func(c *Change) { setMember("id", text("9"), &c.Before) }), "differs in id"},
		"unread, other":   {boxChange("unread", Delete, withID("9"), nil), "differs in id"},
		"unread, made":    {boxChange("unread", Create, nil, withID("3")), "was to be deleted, and would now be created"},
	} {
		shown, later := deferring(), boxPlan(c.change)
		expectMismatch(t, name, exceeding(shown.Review().Later(shown.Secrets()), later), c.want)
		expectMismatch(t, name+", resumed", exceeding(recorded(t, shown, addr.Object{}), later), c.want)
	}
}

func TestALaterRoundRepeatsNoChange(t *testing.T) {
	shown := deferring()
	for _, c := range []*Change{shown.Changes[0], shown.Changes[2]} {
		if exceeding(shown.Review().Later(shown.Secrets()), boxPlan(c)) == "" {
			t.Errorf("%s may be created again", c.Addr)
		}
	}
	tainted := edited(eachBox(DeleteThenCreate, withID("9")), func(c *Change) { c.Prior.Tainted = true })
	renamed, rekeyed := eachBox(Update, withID("9")), eachBox(Update, withID("9"))
	setMember("name", cty.StringVal("other"), &change.NotesOf(renamed).Arguments)
	setMember("data", boxArguments(cty.StringVal("other"))["data"], &rekeyed.After, &change.NotesOf(rekeyed).Arguments)
	pending := edited(eachBox(Update, withID("9")), func(c *Change) { c.Prior.Care.Pending = true })
	for name, c := range map[string]struct {
		change *Change
		done   review.Step
		want   string
	}{
		"made, and gone":      {eachBox(Create, nil), review.Written, "has been created under this approval, and would now be created"},
		"made, and tainted":   {tainted, review.Written, "would now be deleted and created again"},
		"made, and differs":   {eachBox(Update, withID("9")), review.Written, ""},
		"made, and edited":    {renamed, review.Written, "differs in name"},
		"made, and known now": {rekeyed, review.Written, "would now be updated in data"},
		"made, and pending":   {pending, review.Written, ""},
		"its create tainted":  {tainted, review.Tainted, ""},
	} {
		expectMismatch(t, name, exceeding(recorded(t, shown, c.change.Addr, c.done), boxPlan(c.change)), c.want)
	}
}

func TestWhatALaterRoundMayDefer(t *testing.T) {
	other := boxArguments(unknownText)
	other["name"] = cty.StringVal("other")
	for name, c := range map[string]struct {
		deferral *change.Deferral
		want     string
	}{
		"the same":     {deferring().deferrals[0], ""},
		"one instance": {boxDeferral("each", addr.IntKey(0), Create, nil, boxArguments(cty.StringVal("0"))), ""},
		"a delete":     {deferring().deferrals[1], ""},
		"argument":     {boxDeferral("each", addr.AnyKey(), Create, nil, other), "demo_box.each[*] (deferred) differs in name"},
		"other block":  {boxDeferral("other", addr.AnyKey(), Create, nil, other), "not reviewed"},
		"other delete": {boxDeferral("each", addr.IntKey(0), Delete, withID("9"), nil), "not reviewed"},
	} {
		shown, later := deferring(), boxPlan()
		later.deferrals = []*change.Deferral{c.deferral}
		expectMismatch(t, name, exceeding(shown.Review().Later(shown.Secrets()), later), c.want)
	}
}

func TestADeferredOutputMayTakeAnyValue(t *testing.T) {
	for want, o := range map[string]OutputChange{
		"":                                 {Name: "o"},
		"differs from the reviewed change": {Name: "o", AfterSensitive: true},
		"which was not reviewed":           {Name: "other"},
	} {
		shown, later := deferring(), boxPlan()
		o.Action, o.Before, o.After = Create, cty.NullVal(cty.String), cty.StringVal("x")
		later.Outputs = []*OutputChange{&o}
		expectMismatch(t, o.Name, exceeding(shown.Review().Later(shown.Secrets()), later), want)
	}
}

func drawBoxAddress(t *rapid.T, keys ...addr.Key) (at addr.Object) {
	key, name := rapid.SampledFrom(keys), rapid.SampledFrom([]string{"a", "a", "a", "b"})
	for range rapid.IntRange(0, 2).Draw(t, "depth") {
		at.Module = at.Module.Child(name.Draw(t, "module"), key.Draw(t, "key"))
	}
	at.Type, at.Name, at.Key = "demo_box", name.Draw(t, "name"), key.Draw(t, "key")
	return at
}

// The approval holds only hashes, so its answers are compared with those of the addresses and values themselves.
func TestOnlyCreatesThatADeferralMatchesAreWithinIt(t *testing.T) {
	known := []addr.Key{{}, addr.IntKey(0), addr.StringKey("0"), addr.StringKey("*")}
	outcomes := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		shown := boxPlan()
		for range rapid.IntRange(1, 8).Draw(t, "deferrals") {
			d := boxDeferral("", addr.Key{}, Create, nil, boxArguments(unknownText))
			d.Change.Addr = drawBoxAddress(t, append([]addr.Key{addr.AnyKey(), addr.AnyKey()}, known...)...)
			shown.deferrals = append(shown.deferrals, d)
		}
		approved := recorded(t, shown, addr.Object{})
		for range 10 {
			c := eachBox(Create, nil)
			if rapid.IntRange(0, 3).Draw(t, "exists") == 3 {
				c = eachBox(rapid.SampledFrom([]Action{Update, Delete, Forget, DeleteThenCreate, CreateThenDelete, ForgetThenCreate}).Draw(t, "action"), withID("9"))
			}
			if c.Addr = drawBoxAddress(t, known...); c.Stored != nil {
				c.Stored.Addr = c.Addr
			}
			arguments := boxArguments(cty.StringVal(rapid.String().Draw(t, "part")))
			unset := rapid.SampledFrom([]string{"", "", "", "name", "password", "data", "login"}).Draw(t, "unset")
			delete(arguments, unset)
			change.NotesOf(c).Arguments = box(arguments)
			matched := slices.ContainsFunc(shown.deferrals, func(d *change.Deferral) bool { return d.Change.Addr.Matches(c.Addr.Instance) })
			within := matched && c.Action == Create && unset == ""
			if got := exceeding(approved, boxPlan(c)); (got == "") != within {
				t.Fatalf("%s of %s: within is %t, and got %q", c.Action, c.Addr, within, got)
			}
			outcomes[within]++
		}
	})
	if outcomes[true] == 0 || outcomes[false] == 0 {
		t.Errorf("the outcomes were %v", outcomes)
	}
}

func TestDigestCoversDeferrals(t *testing.T) {
	digestOf := func(edit func(*Plan, *change.Deferral)) string {
		p := deferring()
		p.digestKey = []byte("key")
		edit(p, p.deferrals[0])
		return p.Digest()
	}
	unedited := digestOf(func(*Plan, *change.Deferral) {})
	seen := map[string]string{unedited: "nothing"}
	edits := map[string]func(*Plan, *change.Deferral){
		"none":     func(p *Plan, _ *change.Deferral) { p.deferrals = p.deferrals[1:] },
		"pattern":  func(_ *Plan, d *change.Deferral) { d.Change.Addr.Key = addr.StringKey("*") },
		"action":   func(_ *Plan, d *change.Deferral) { d.Change.Action = Update },
		"provider": func(_ *Plan, d *change.Deferral) { d.Change.Provider.Alias = "other" },
		"argument": func(_ *Plan, d *change.Deferral) {
			setMember("name", cty.StringVal("x"), &change.NotesOf(d.Change).Arguments)
		},
		"unknown argument": func(_ *Plan, d *change.Deferral) { setMember("id", unknownText, &change.NotesOf(d.Change).Arguments) },
		"secret": func(_ *Plan, d *change.Deferral) {
			setMember("password", cty.StringVal("x").Mark(marks.Sensitive), &change.NotesOf(d.Change).Arguments)
		},
		"kept object":     func(p *Plan, d *change.Deferral) { d.Kept = []addr.Object{p.Changes[0].Addr} },
		"deleted object":  func(p *Plan, _ *change.Deferral) { setMember("id", cty.StringVal("9"), &p.deferrals[1].Change.Before) },
		"deferred delete": func(p *Plan, _ *change.Deferral) { change.NotesOf(p.Changes[1]).DeleteDeferred = false },
		"deferred output": func(p *Plan, _ *change.Deferral) { p.deferredOutputs = nil },
	}
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		digest := digestOf(edits[name])
		if seen[digest] != "" {
			t.Errorf("editing %s gives the same digest as editing %s", name, seen[digest])
		}
		seen[digest] = name
	}
	if digestOf(func(_ *Plan, d *change.Deferral) { d.Cause.Why, d.Cause.Source.Start.Line = "other words", 9 }) != unedited {
		t.Error("the digest covers the words or the line of a cause")
	}
}

func BenchmarkLaterRound(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		shown, later := boxPlan(), boxPlan()
		for i := range n {
			name := fmt.Sprint("b", i)
			shown.deferrals = append(shown.deferrals, boxDeferral(name, addr.AnyKey(), Create, nil, boxArguments(unknownText)))
			later.Changes = append(later.Changes, edited(eachBox(Create, nil), func(c *Change) { c.Addr.Name = name }))
		}
		shownSecrets, laterSecrets := shown.Secrets(), later.Secrets()
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if found := shown.Review().Later(shownSecrets).Exceeding(later.Review(), laterSecrets); found != nil {
					b.Fatal(found[0])
				}
			}
		})
	}
}

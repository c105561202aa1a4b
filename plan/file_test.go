package plan

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/funcs"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/internal/storage/depset"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

const savedSource = `
variable "name" {}
variable "token" { ephemeral = true }
resource "terraform_data" "a" { input = upper(var.name) }
`

func savedConfig(t testing.TB) *config.Config {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("main.tf", []byte(savedSource), 0o600); err != nil {
		t.Fatal(err)
	}
	c, diags := config.Load(config.Options{
		Dir: ".", Workspace: "staging", RuleFiles: []config.RuleFile{{Name: "org.hcl", Text: []byte(`rule "keep" { resources = ["*"] }`)}},
		Functions: funcs.Table(funcs.Options{Pure: true}),
	})
	if err := os.Remove("main.tf"); err != nil || diags.HasErrors() {
		t.Fatal(err, diags)
	}
	return c
}

func savedChange(n int, dependencies *depset.Set) *Change {
	at := addr.Instance{Resource: addr.Resource{Type: "terraform_data", Name: "a"}, Key: addr.IntKey(n)}.Current()
	provider := addr.ProviderConfig{Provider: addr.Builtin("terraform")}
	id := fmt.Sprintf("id-%036d", n)
	object := &state.Object{Addr: at, Provider: provider, Attributes: fmt.Appendf(nil, `{"id":%q}`, id), Dependencies: dependencies}
	value := func() cty.Value {
		return cty.ObjectVal(map[string]cty.Value{
			"id": cty.StringVal(id), "input": cty.NumberIntVal(int64(n)), "output": cty.NumberIntVal(int64(n)),
			"triggers_replace": cty.NullVal(cty.DynamicPseudoType),
		})
	}
	return &Change{Addr: at, Provider: provider, Action: NoOp, Stored: object, Prior: object, Recorded: value(), Before: value(), After: value()}
}

// savedChain has n unchanged objects, each depending on the one before.
func savedChain(c *config.Config, n int) Saved {
	p := &Plan{Config: c}
	var dependencies *depset.Set
	for i := range n {
		p.Changes = append(p.Changes, savedChange(i, dependencies))
		block := addr.Block{Resource: addr.Resource{Type: "terraform_data", Name: fmt.Sprint("b", i)}}
		dependencies = depset.New("", []addr.Block{block}, []*depset.Set{dependencies})
	}
	return Saved{Plan: p}
}

// savedSample sets every field, in the first element of each list.
func savedSample(c *config.Config) Saved {
	module := addr.ModuleInstance{}.Child("m", addr.StringKey("k"))
	instance := addr.Instance{Module: module, Resource: addr.Resource{Mode: addr.Data, Type: "t", Name: "n"}, Key: addr.IntKey(1)}
	p := savedChain(c, 3).Plan
	first, second := p.Changes[1], p.Changes[2]
	p.Changes[0] = &Change{
		Addr:     addr.Object{Instance: instance, Deposed: "0badf00d"},
		Provider: addr.ProviderConfig{Module: "module.m", Provider: addr.ImpliedProvider("aws"), Alias: "eu", Key: addr.StringKey("w")},
		Action:   CreateThenDelete, Reason: ReplaceCannotUpdate, Unplanned: true, CreateBeforeDestroy: true,
		Stored: first.Stored, Prior: second.Prior, Recorded: first.Before, Before: cty.NullVal(second.Before.Type()),
		After: cty.ObjectVal(map[string]cty.Value{
			"id":     cty.UnknownVal(cty.String).Refine().NotNull().StringPrefixFull("arn:").NewValue(),
			"count":  cty.UnknownVal(cty.Number).Refine().NumberRangeLowerBound(cty.Zero, false).NewValue(),
			"list":   cty.UnknownVal(cty.List(cty.Bool)).Refine().CollectionLengthUpperBound(4).NewValue().Mark(marks.Sensitive),
			"input":  cty.MapVal(map[string]cty.Value{"k": cty.MustParseNumberVal("12345678901234567890.1").Mark(marks.Sensitive)}),
			"output": cty.DynamicVal,
		}),
		ReplacePaths:  []cty.Path{cty.GetAttrPath("input").IndexString("k"), cty.GetAttrPath("set").Index(cty.DynamicVal)},
		DeletePrivate: []byte{0, 255},
		Import:        &Import{ID: "i", Identity: cty.EmptyObjectVal, Missing: true, MissingWhen: "NoSuch", Reclaims: true},
		Held: &Held{
			Why: HoldPaused, Action: DeleteThenCreate, Reason: ReplaceRequested, ReplacePaths: []cty.Path{cty.GetAttrPath("zone")},
			After: cty.ObjectVal(map[string]cty.Value{"id": cty.UnknownVal(cty.String), "secret": cty.StringVal("s").Mark(marks.Sensitive)}),
		},
		Causes: []*Cause{{Text: "zone forces replacement", File: "main.tf", Line: 4, Because: &Cause{Text: "var.name"}}}, Origin: OriginDrift,
		Awaits: true, DeletedWith: addr.Instance{Module: module, Resource: addr.Resource{Type: "t", Name: "parent"}, Key: addr.StringKey("p")},
		TakesAlong: []string{"Pod web/a"},
		Tags:       map[string]map[string]string{"tags": {"a": "added", "b": "kept"}, "metadata[0].labels": {"c": "removed"}},
	}
	*change.NotesOf(p.Changes[0]) = change.Notes{Identity: cty.EmptyObjectVal, ImportID: "vacant.txt", UnknownArguments: []string{"output"}, Relations: &change.Relations{
		Before: native.Relations{Name: "a", Key: "1", Provides: []string{"b"}},
		After:  native.Relations{Name: "c", Needs: []string{"d"}},
	}}
	change.NotesOf(p.Changes[0]).Successor = &change.Successor{At: instance, Changes: []string{"zone"}, Replaced: true}
	change.NotesOf(p.Changes[0]).Discrepancies = map[string]change.Discrepancy{"input": {Why: "may differ", MayBeDrift: true}}
	p.renamesTried = true
	addSampleDeferrals(p, instance)
	p.Unknowns = []*change.Interrupted{{Addr: second.Addr, Fate: change.Retried, Intent: &state.Intent{
		Object: first.Stored, Operation: state.Create, ImportID: "id", Since: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC),
	}}}
	p.Rules.Unused = []Waiver{{Rule: "keep", Addr: second.Addr.Instance}}
	p.Mode, p.Workspace, p.Errored = RefreshOnly, "staging", true
	p.Variables, p.GivenEphemeral = map[string]cty.Value{"name": cty.StringVal("x")}, []string{"token"}
	p.State, p.Timestamp = state.Version{Lineage: "lineage", Serial: 7}, time.Date(2030, 1, 2, 3, 4, 5, 6, time.UTC)
	p.Targets, p.Excludes = []addr.Target{{Module: module}}, []addr.Target{addr.Target(instance)}
	p.Outputs = []*OutputChange{{Name: "o", Action: Update, Before: cty.True, After: cty.UnknownVal(cty.Bool), BeforeSensitive: true, AfterSensitive: true, Unplanned: true}}
	p.Checks = []*Check{{
		Kind: "resource", Module: "module.m", Resource: instance.Resource, Name: "c", Status: CheckFail,
		Instances: []CheckInstance{{Module: module, Key: addr.IntKey(1), Status: CheckError, Problems: []string{"one", "two"}}},
	}}
	source := hcl.Range{Filename: "main.tf", Start: hcl.InitialPos, End: hcl.Pos{Line: 2, Column: 3, Byte: 4}}
	p.Diagnostics = diag.For(instance, diag.Warning(&source, "Summary", "Detail."))
	p.digestKey, p.usedDigests = []byte("key"), []string{"used"}
	p.Relevant, p.modules = []Attribute{{instance, cty.GetAttrPath("id")}}, []addr.ModuleInstance{{}, module, p.deferrals[0].Change.Addr.Module}
	leaf := &providers.Block{Attributes: map[string]*providers.Attribute{"id": {Type: cty.Set(cty.String), Sensitive: true}}}
	p.Schemas = providers.Schemas{
		{Provider: addr.Builtin("terraform")}: {Block: &providers.Block{}},
		{Provider: addr.ImpliedProvider("aws"), TypeName: providers.TypeName{Mode: addr.Data, Name: "t"}}: {
			Version: 2, Identity: &providers.Identity{Version: 1, Block: leaf},
			Block: &providers.Block{
				Attributes: map[string]*providers.Attribute{"nested": {Nested: &providers.Nested{Nesting: providers.NestMap, Block: leaf}}},
				Blocks:     map[string]*providers.Nested{"rule": {Nesting: providers.NestSet, Block: leaf, MaxItems: 3}},
			},
		},
	}
	p.inputs, change.NotesOf(p.Changes[2]).Reread = []string{"vpc"}, true
	p.upstreamSecrets = upstream.Secrets{"stack.network.outputs.key": cty.StringVal("another's secret")}
	return Saved{Plan: p, Providers: map[string]string{"hashicorp/aws": "6.0.0 h1:abc"}, Build: "1.2.3", Backend: "s3://bucket/key", StateChecksum: "c0ffee"}
}

func addSampleDeferrals(p *Plan, awaited addr.Instance) {
	kept, orphan := p.Changes[1], savedChange(7, nil)
	notes := change.NotesOf(p.Changes[0])
	notes.DeleteDeferred, notes.Arguments, change.NotesOf(kept).Kept = true, p.Changes[0].Held.After, true
	block := &Change{Provider: kept.Provider, Action: Create, After: notes.Arguments}
	block.Addr.Instance = addr.Instance{Module: addr.ModuleInstance{}.Child("m", addr.AnyKey()), Resource: kept.Addr.Resource, Key: addr.AnyKey()}
	*change.NotesOf(block) = change.Notes{UnknownArguments: []string{"id"}, Arguments: kept.After}
	orphan.Action, orphan.Stored, orphan.Prior = Delete, nil, nil
	cause := &eval.Deferral{
		Reason: eval.KeysUnknown, Why: "the count of module.m is not known yet", Awaited: []addr.Instance{awaited},
		Source: hcl.Range{Filename: "main.tf", Start: hcl.InitialPos, End: hcl.Pos{Line: 5, Column: 6, Byte: 7}},
	}
	p.deferrals = []*change.Deferral{{Change: block, Cause: cause, Kept: []addr.Object{kept.Addr}}, {Change: orphan, Cause: cause}}
	p.deferredOutputs, p.skipRefresh, p.retryUnknown, p.replace = []string{"o"}, true, true, []addr.Instance{kept.Addr.Instance}
}

func saveAndRead(t testing.TB, s Saved) Saved {
	t.Helper()
	if err := WriteFile("saved", s, nil); err != nil {
		t.Fatal(err)
	}
	back, err := ReadFile("saved", nil)
	if err != nil {
		t.Fatal(err)
	}
	return back
}

func sameSaved(t *testing.T, got, want Saved) {
	t.Helper()
	diff := cmp.Diff(want, got, cmp.AllowUnexported(Plan{}, Change{}), cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Plan{}, "Config", "derived"), cmpopts.IgnoreUnexported(providers.Block{}),
		cmp.Comparer(cty.Value.RawEquals), cmp.Comparer(cty.Type.Equals),
		cmp.Comparer(func(a, b cty.PathStep) bool { return cty.Path{a}.Equals(cty.Path{b}) }))
	if diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if root := got.Plan.Config.Tree.Root; len(root.Resources) != 1 || !root.Variables["token"].Ephemeral {
		t.Errorf("the configuration came back as %+v", root)
	}
}

func savedMessage(t testing.TB, s Saved) []byte {
	message, err := encodeSaved(s)
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func TestFileKeepsEveryField(t *testing.T) {
	want := savedSample(savedConfig(t))
	p := want.Plan
	for _, part := range []reflect.Value{
		reflect.ValueOf(want), reflect.ValueOf(*p), reflect.ValueOf(*p.Changes[0]), reflect.ValueOf(*p.Outputs[0]),
		reflect.ValueOf(*p.Checks[0]), reflect.ValueOf(p.Checks[0].Instances[0]), reflect.ValueOf(p.Relevant[0]),
		reflect.ValueOf(*p.Changes[0].Import), reflect.ValueOf(*p.Changes[0].Held), reflect.ValueOf(*p.Unknowns[0]), reflect.ValueOf(*p.Unknowns[0].Intent),
		reflect.ValueOf(*p.deferrals[0]), reflect.ValueOf(*p.deferrals[0].Cause),
	} {
		for field, value := range part.Fields() {
			if field.IsExported() && value.IsZero() {
				t.Errorf("set %s.%s in savedSample, and store it", part.Type(), field.Name)
			}
		}
	}
	got := saveAndRead(t, want)
	sameSaved(t, got, want)
	if c := got.Plan.Changes; c[1].Stored != c[1].Prior || c[2].Prior.Dependencies.Includes[0] != c[1].Prior.Dependencies {
		t.Error("objects or their dependencies are no longer shared")
	}
	if d := got.Plan.deferrals; d[0].Cause != d[1].Cause {
		t.Error("the cause of two deferrals is no longer shared")
	}
	if info, _ := os.Stat("saved"); runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
	if n := bytes.Count(savedMessage(t, want), []byte(p.Changes[2].After.GetAttr("id").AsString())); n != 2 {
		t.Errorf("an unchanged object's id is stored %d times, not once in its record and once in its value", n)
	}
}

var writeSamplePlan = flag.Bool("write-sample", false, "write the sample of the current plan format, if there is none")

// readSample compares the stored sample of a format with what it was written from.
func readSample(t *testing.T, path string, format int, c *config.Config, cipher state.Cipher) {
	t.Helper()
	want := savedSample(c)
	if format < 2 {
		want.Plan.GivenEphemeral = nil
	}
	if format < 3 {
		want.StateChecksum, change.NotesOf(want.Plan.Changes[0]).ImportID = "", ""
	}
	if format < 4 {
		want.Plan.Rules.Unused, change.NotesOf(want.Plan.Changes[0]).UnknownArguments = nil, nil
		want.Plan.digestKey, want.Plan.usedDigests = nil, nil
		notes := change.NotesOf(want.Plan.Changes[0])
		want.Plan.renamesTried, notes.Successor, notes.Discrepancies = false, nil, nil
	}
	if p := want.Plan; format < 5 {
		notes := change.NotesOf(p.Changes[0])
		notes.DeleteDeferred, notes.Arguments, change.NotesOf(p.Changes[1]).Kept = false, cty.NilVal, false
		p.deferrals, p.deferredOutputs, p.modules = nil, nil, p.modules[:2]
		p.skipRefresh, p.retryUnknown, p.replace = false, false, nil
	}
	if p := want.Plan; format < 6 {
		p.inputs, p.upstreamSecrets, change.NotesOf(p.Changes[2]).Reread = nil, nil, false
	}
	if _, err := os.Stat(path); err != nil && format == fileFormat && *writeSamplePlan {
		if err := WriteFile(path, want, cipher); err != nil {
			t.Fatal(err)
		}
	}
	got, err := ReadFile(path, cipher)
	if err != nil {
		t.Fatal(err)
	}
	sameSaved(t, got, want)
	if held := got.Plan.Config.Tree.Rules; format >= 4 && (len(held) != 1 || !held[0].Outside) {
		t.Errorf("format %d has the rules %+v", format, held)
	}
}

func TestFileSampleOfEachFormat(t *testing.T) {
	samples, _ := filepath.Abs("testdata")
	c := savedConfig(t)
	for format := 1; format <= fileFormat; format++ {
		readSample(t, filepath.Join(samples, fmt.Sprintf("format%d.saved", format)), format, c, nil)
	}
}

func TestFileLeavesOutEphemeralVariables(t *testing.T) {
	c := savedConfig(t)
	s := savedSample(c)
	s.Plan.Variables["token"] = cty.StringVal("hunter2")
	sameSaved(t, saveAndRead(t, s), savedSample(c))
	file, _ := os.ReadFile("saved")
	decompressor, err := gzip.NewReader(bytes.NewReader(file[len(fileMagic)+4:]))
	if err != nil {
		t.Fatal(err)
	}
	if message, _ := io.ReadAll(decompressor); bytes.Contains(message, []byte("hunter2")) || !bytes.Contains(message, []byte("staging")) {
		t.Errorf("the file holds %q", message)
	}
}

func TestFileRefusesEphemeralValues(t *testing.T) {
	c := savedConfig(t)
	leak := cty.ListVal([]cty.Value{cty.StringVal("hunter2").Mark(marks.Ephemeral)})
	for owner, spoil := range map[string]func(*Plan){
		"var.name":                        func(p *Plan) { p.Variables["name"] = leak },
		"terraform_data.a[1]":             func(p *Plan) { p.Changes[1].After = leak },
		"terraform_data.a[2]":             func(p *Plan) { p.Changes[2].ReplacePaths = []cty.Path{cty.IndexPath(leak)} },
		"module.m[*].terraform_data.a[*]": func(p *Plan) { p.deferrals[0].Change.After = leak },
		`output "o"`:                      func(p *Plan) { p.Outputs[0].After = leak },
	} {
		s := savedSample(c)
		spoil(s.Plan)
		if err := WriteFile("saved", s, nil); err == nil || !strings.Contains(err.Error(), owner+": an ephemeral value") {
			t.Errorf("%s: got %v", owner, err)
		}
		if left, _ := os.ReadDir("."); len(left) > 0 {
			t.Errorf("%s: left %v", owner, left)
		}
	}
}

func TestFileSaysWhyItCannotBeRead(t *testing.T) {
	good, err := packFile(savedSample(savedConfig(t)))
	if err != nil {
		t.Fatal(err)
	}
	with := func(at int, b byte) []byte { return slices.Concat(good[:at], []byte{b}, good[at+1:]) }
	for _, c := range []struct {
		data []byte
		says string
	}{
		{nil, "not a plan file"},
		{[]byte(savedSource), "not a plan file"},
		{[]byte("PK\x03\x04\x14\x00"), "OpenTofu"},
		{with(len(fileMagic)+3, fileFormat+1), "newer plinth"},
		{with(len(fileMagic)+3, 0), "damaged"},
		{with(len(good)/2, ^good[len(good)/2]), "damaged"},
		{good[:len(fileMagic)+1], "damaged"},
		{good[:len(good)-1], "damaged"},
		{append(slices.Clone(good), 0), "damaged"},
	} {
		if err := os.WriteFile("saved", c.data, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := ReadFile("saved", nil)
		if err == nil || !strings.Contains(err.Error(), "saved") || !strings.Contains(err.Error(), c.says) ||
			errors.Is(err, errNotPlanFile) != (c.says == "not a plan file") {
			t.Errorf("got %v, want %q", err, c.says)
		}
	}
}

func TestFileCostIsLinear(t *testing.T) {
	c := savedConfig(t)
	cost := func(n int) (allocations float64, size int) {
		s := savedChain(c, n)
		return testing.AllocsPerRun(1, func() { saveAndRead(t, s) }), len(savedMessage(t, s))
	}
	allocations, size := cost(1250)
	if moreAllocations, moreSize := cost(5000); moreAllocations > 4.4*allocations || moreSize > size*44/10 {
		t.Errorf("four times the changes took %v allocations to %v, and %d bytes to %d", allocations, moreAllocations, size, moreSize)
	}
}

// FuzzFile works below the checksum, which would reject nearly everything.
func FuzzFile(f *testing.F) {
	sample, err := ReadFile("testdata/format6.saved", nil)
	if err != nil {
		f.Fatal(err)
	}
	valid := savedMessage(f, sample)
	f.Add(valid)
	for i := 0; i < len(valid); i += 23 {
		f.Add(valid[:i])
		f.Add(slices.Concat(valid[:i], []byte{valid[i] + 1}, valid[i+1:]))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		s, err := decodeSaved(nil, message, fileFormat)
		if err != nil {
			return
		}
		for _, schema := range s.Plan.Schemas {
			schema.Block.ImpliedType()
		}
		if _, err := decodeSaved(nil, savedMessage(t, s), fileFormat); err != nil {
			t.Errorf("a plan that was read could not be saved and read again: %v", err)
		}
	})
}

func BenchmarkFile(b *testing.B) {
	c := savedConfig(b)
	for _, n := range []int{10_000, 100_000} {
		s := savedChain(c, n)
		b.Run(fmt.Sprint("Write/", n), func(b *testing.B) {
			for b.Loop() {
				if err := WriteFile("saved", s, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("Read/", n), func(b *testing.B) {
			saveAndRead(b, s)
			for b.Loop() {
				if _, err := ReadFile("saved", nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

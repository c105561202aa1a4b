package joint

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/testing/fuzztest"
	"github.com/plinth-iac/plinth/plan"
)

const samplePath = "testdata/format1.saved"

// sample is what samplePath holds.
func sample(t testing.TB) *Plan {
	single, err := os.ReadFile("../../../plan/testdata/format5.saved")
	if err != nil {
		t.Fatal(err)
	}
	at := hcl.Pos{Line: 7, Column: 1}
	return &Plan{
		Mode:        plan.Destroy,
		Diagnostics: hcl.Diagnostics{{Severity: hcl.DiagWarning, Summary: "Stack was removed", Detail: "old"}},
		Stacks: []*Stack{
			{Name: "network:prod", Dir: "live/network", File: single},
			{Name: "app", Dir: "live/app", Upstream: []string{"data", "network:prod"}, Diagnostics: hcl.Diagnostics{
				{Severity: hcl.DiagError, Summary: "Broken", Detail: "Here.", Subject: &hcl.Range{Filename: "main.tf", Start: at, End: at}},
			}},
		},
	}
}

func TestSampleOpens(t *testing.T) {
	got, err := ReadFile(nil, samplePath)
	if err != nil {
		t.Fatal(err)
	}
	if len(got.Stacks[1].File) == 0 {
		got.Stacks[1].File = nil
	}
	if !reflect.DeepEqual(got, sample(t)) {
		t.Errorf("got %+v, %+v and %+v", got, got.Stacks[0].Name, got.Stacks[1])
	}
	if !IsFile(nil, samplePath) || IsFile(nil, "../../../plan/testdata/format5.saved") {
		t.Error("a joint plan was not told from a single one")
	}
}

func TestDamageIsFound(t *testing.T) {
	valid, err := pack(sample(t))
	if err != nil {
		t.Fatal(err)
	}
	for i, data := range fuzztest.Damaged(valid, 7) {
		if _, err := unpack(data); (err == nil) != bytes.Equal(data, valid) {
			t.Fatalf("copy %d: %v", i, err)
		}
	}
	valid[headerSize-1]++
	path := filepath.Join(t.TempDir(), "newer")
	if err := os.WriteFile(path, valid, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(nil, path); err == nil || !strings.Contains(err.Error(), "it has format 2") {
		t.Errorf("a newer format gave %v", err)
	}
}

// FuzzFile works below the checksum, which would reject nearly everything.
func FuzzFile(f *testing.F) {
	small := sample(f)
	small.Stacks[0].File = []byte("opaque")
	valid, err := encode(small)
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range fuzztest.Damaged(valid, 3) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		var p *Plan
		var err error
		fuzztest.Bounded(t, len(message), func() { p, err = decode(message) })
		if err != nil {
			return
		}
		again, _ := encode(p) // a failure leaves nothing to decode
		if q, err := decode(again); err != nil || !reflect.DeepEqual(p, q) {
			t.Errorf("a plan that was read is another once it is saved and read again: %v", err)
		}
	})
}

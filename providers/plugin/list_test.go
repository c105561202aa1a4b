package plugin

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/provider/lists"
)

// withNetworks has the networks a, b and c, and an empty file of each of the given names.
func withNetworks(t *testing.T, faults ...string) (subject, lists.Request) {
	t.Helper()
	s := configured(t, "fw")
	s.dir = filepath.Join(s.dir, "fw_network")
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range append(faults, "a.json", "b.json", "c.json") {
		writeFile(t, filepath.Join(s.dir, name), `{"value": "v"}`)
	}
	types, diags := s.ListTypes(t.Context())
	noErrors(t, diags)
	return s, lists.Request{Type: "fw_network", Config: fill(types["fw_network"], nil)}
}

func listedNames(ctx context.Context, p *provider, req lists.Request) (string, hcl.Diagnostics) {
	var names []string
	diags := p.List(ctx, req, func(r lists.Result) bool {
		names = append(names, r.Name)
		return true
	})
	return strings.Join(names, " "), diags
}

func TestList(t *testing.T) {
	s, req := withNetworks(t)
	for limit, want := range []string{"a b c", "a", "a b", "a b c", "a b c"} {
		req.Limit = int64(limit)
		got, diags := listedNames(t.Context(), s.provider, req)
		if got != want || len(diags) > 0 {
			t.Errorf("limit %d gave %q and %v", limit, got, diags)
		}
	}
	for _, req.IncludeObjects = range []bool{false, true} {
		var found []lists.Result
		noErrors(t, s.List(t.Context(), req, func(r lists.Result) bool {
			found = append(found, r)
			return false
		}))
		if len(found) != 1 || found[0].Object.IsNull() == req.IncludeObjects {
			t.Fatalf("with objects %v: %#v", req.IncludeObjects, found)
		}
		wantValue(t, found[0].Identity, cty.ObjectVal(values{"name": str("a")}))
	}

	noErrors(t, s.ValidateList(t.Context(), req))
	req.Config = cty.ObjectVal(values{"prefix": str("a b")})
	wantError(t, s.ValidateList(t.Context(), req), "Invalid prefix")
	req.Type = "fw_thing"
	_, diags := listedNames(t.Context(), s.provider, req)
	wantError(t, diags, "cannot list fw_thing")
}

func TestListThatBreaksOffIsAnError(t *testing.T) {
	for fault, phrase := range map[string]string{"denied": "Cannot list fw_network", "c.fails": "injected failure at c", "c.crashes": "injected crash at c"} {
		s, req := withNetworks(t, fault)
		got, diags := listedNames(t.Context(), s.provider, req)
		wantError(t, diags, phrase)
		if fault == "c.fails" && got != "a b" {
			t.Errorf("before the failure came %q", got)
		}
	}
}

func TestListEndsWithItsContext(t *testing.T) {
	s, req := withNetworks(t, "b.hangs")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	diags := s.List(ctx, req, func(lists.Result) bool {
		awaitFile(t, filepath.Join(s.dir, "b.started"))
		cancel()
		return true
	})
	wantError(t, diags, "given up")
}

func TestListSchemasAreCached(t *testing.T) {
	for name, want := range map[string]int{"fw": 3, "sdk": 0} {
		opts := cachedOptions(t, name)
		newRun(t, opts)
		before, _ := os.Stat(cacheFile(t, opts))
		forgetCatalogs()
		types, diags := open(t, opts).ListTypes(t.Context())
		after, _ := os.Stat(cacheFile(t, opts))
		if len(types) != want || len(diags) > 0 || !os.SameFile(before, after) {
			t.Errorf("%s lists %v, with %v; the cache was kept = %v", name, types, diags, os.SameFile(before, after))
		}
	}
}

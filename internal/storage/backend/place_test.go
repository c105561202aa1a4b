package backend

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/sys"
)

func TestPlaceNeedsNoCredentials(t *testing.T) {
	// Each case has settings that name the place, and others that a working backend needs or allows.
	cases := map[string]struct{ naming, others map[string]string }{
		"azurerm": {
			map[string]string{"storage_account_name": "account", "container_name": "states", "key": "a", "environment": "china"},
			map[string]string{"access_key": "c2VjcmV0"},
		},
		"consul": {map[string]string{"path": "a", "address": "127.0.0.1:1", "datacenter": "east"}, map[string]string{"access_token": "secret"}},
		"gcs": {
			map[string]string{"bucket": "states", "prefix": "a", "storage_custom_endpoint": "http://127.0.0.1:1/storage/v1/b"},
			map[string]string{"access_token": "secret"},
		},
		"http":       {map[string]string{"address": "http://user:secret@127.0.0.1:1/a"}, map[string]string{"password": "secret"}},
		"kubernetes": {map[string]string{"secret_suffix": "a", "namespace": "states", "host": "https://127.0.0.1:1"}, map[string]string{"token": "secret"}},
		"local":      {map[string]string{"path": "a.tfstate", "workspace_dir": "others"}, nil},
		"pg":         {map[string]string{"conn_str": "postgres://user:secret@127.0.0.1:1/db", "schema_name": "a"}, map[string]string{"index_name": "i"}},
		"s3": {
			map[string]string{"bucket": "states", "key": "a", "workspace_key_prefix": "envs", "endpoints": `{s3 = "http://127.0.0.1:1"}`},
			map[string]string{"region": "eu-west-1", "access_key": "key", "secret_key": "secret"},
		},
	}
	env := sys.NewEnv(t.TempDir(), nil)
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		t.Run(kind, func(t *testing.T) {
			whole, partial := map[string]cty.Value{}, map[string]cty.Value{}
			for name, text := range cases[kind].naming {
				whole[name], partial[name] = cty.StringVal(text), cty.StringVal(text)
			}
			for name, text := range cases[kind].others {
				whole[name], partial[name] = cty.StringVal(text), cty.DynamicVal
			}
			b, err := New(kind, whole, env)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = b.Close() }()
			for _, workspace := range []string{DefaultWorkspace, "prod"} {
				want := ""
				if slot, err := b.Slot(workspace); err == nil {
					want = slot.Place()
				}
				if got, err := Place(kind, partial, workspace, env); got != want || strings.Contains(got, "secret") {
					t.Errorf("in %s: got %q (%v), want %q", workspace, got, err, want)
				}
			}
			for name := range cases[kind].naming {
				unsure := maps.Clone(partial)
				unsure[name] = cty.DynamicVal
				if got, err := Place(kind, unsure, DefaultWorkspace, env); err == nil {
					t.Errorf("with %s unknown: got %q", name, got)
				}
			}
		})
	}
}

func TestPlaceOfAPartialBackend(t *testing.T) {
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if got, err := Place(kind, nil, DefaultWorkspace, sys.NewEnv(t.TempDir(), nil)); (err == nil) != (kind == "local") {
			t.Errorf("%s with no settings: got %q, %v", kind, got, err)
		}
	}
}

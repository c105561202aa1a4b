package backend

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/sys"
)

// naming has the settings that a Slot's Place depends on. The rest say how to get there, or how to lock.
var naming = map[string][]string{
	"azurerm":    {"storage_account_name", "container_name", "key", "environment", "metadata_host"},
	"consul":     {"path", "address", "datacenter"},
	"gcs":        {"bucket", "prefix", "storage_custom_endpoint"},
	"http":       {"address"},
	"kubernetes": {"secret_suffix", "namespace", "host", "in_cluster_config", "config_path", "config_paths", "config_context", "config_context_cluster"},
	"local":      {"path", "workspace_dir"},
	"pg":         {"conn_str", "schema_name", "table_name"},
	"s3":         {"bucket", "key", "workspace_key_prefix", "endpoint", "endpoints"},
}

// NamesPlace reports whether Place depends on a setting.
func NamesPlace(kind, setting string) bool { return slices.Contains(naming[kind], setting) }

// Place is that of a workspace's Slot. It contacts nothing, and needs no credentials:
// a setting that does not name the place may be unknown, wrong or missing. Errors are as New's.
func Place(kind string, values map[string]cty.Value, workspace string, env *sys.Env) (string, error) {
	if err := CheckKind(kind); err != nil {
		return "", err
	}
	s := newSettings(env, kind, map[string]cty.Value{})
	s.placeOnly = true
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch {
		case !NamesPlace(kind, name):
		case !values[name].IsWhollyKnown():
			return "", s.errorAt(name, "cannot be told from the files.")
		default:
			s.values[name], _ = values[name].UnmarkDeep()
		}
	}
	if kind == "pg" { // its defaults would make one place of all that leave this to init
		s.required("conn_str", "PG_CONN_STR", "PGHOST", "PGDATABASE", "PGSERVICE")
	}
	b := kinds[kind](s)
	if s.fault != nil {
		return "", s.fault
	}
	defer func() { _ = b.Close() }() // nothing was opened
	slot, err := b.Slot(workspace)
	if err != nil {
		return "", err
	}
	return slot.Place(), nil
}

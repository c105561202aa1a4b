package tree

import (
	"maps"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
)

// LocalName is what the module calls a provider, or "". Of several names, it prefers the one that a resource type implies.
func (m *Module) LocalName(provider addr.Provider, resourceType string) string {
	implied, _, _ := strings.Cut(resourceType, "_")
	for _, name := range append([]string{implied}, slices.Sorted(maps.Keys(m.Requirements))...) {
		if r := m.Requirements[name]; r != nil && r.Provider == provider {
			return name
		}
	}
	return ""
}

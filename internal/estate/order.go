package estate

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/estate/holds"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
)

// orderDeletes gives the deletes their turns across stacks. It changes digests, so it comes before any is shown.
func (e *Estate) orderDeletes(made *joint.Plan) hcl.Diagnostics { return holds.Order(e.Layout, made) }

// followHolds orders each stack after those whose objects it holds, even if it no longer reads their outputs.
func (e *Estate) followHolds(made *joint.Plan) {
	byName := map[string]*layout.Stack{}
	for _, s := range e.Layout.Stacks {
		byName[s.Name] = s
	}
	for _, part := range made.Stacks {
		s := byName[part.Name]
		for _, name := range part.Upstream {
			from := byName[name]
			if s != nil && from != nil && !slices.ContainsFunc(s.Upstream, func(edge layout.Edge) bool { return edge.From == from }) {
				s.Upstream = append(s.Upstream, layout.Edge{From: from})
			}
		}
	}
}

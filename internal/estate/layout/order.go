package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
)

// link makes the edges.
func (f *finder) link() {
	f.indexPlaces()
	others := map[string]map[string]*Stack{}
	for _, s := range f.Stacks {
		for i := range s.Reads {
			r := &s.Reads[i]
			r.From = f.byPlace[r.place]
			if r.From == nil && r.place != "" {
				r.Beside, r.Perhaps = f.placesIn(r.name.Workspace, others)[r.place], f.perhaps(s, r.name)
			} else if r.From != nil && r.From != s { // its own state is there before the run
				s.follow(r.From, r.Source, r.uses)
			}
		}
		f.linkDeclared(s)
		slices.SortFunc(s.Upstream, func(a, b Edge) int { return strings.Compare(a.From.Name, b.From.Name) })
	}
}

// follow adds to the edge from another stack.
func (s *Stack) follow(from *Stack, source hcl.Range, read uses) {
	i := slices.IndexFunc(s.Upstream, func(e Edge) bool { return e.From == from })
	if i < 0 {
		i = len(s.Upstream)
		s.Upstream = append(s.Upstream, Edge{From: from, Source: source})
	}
	edge := &s.Upstream[i]
	edge.Outputs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(edge.Outputs, read.outputs))))
	edge.AnyOutput = edge.AnyOutput || read.others
}

// sort gives each stack its layer, or reports a cycle.
func (f *finder) sort() {
	g, nodes, stacks := graph.New(), map[*Stack]graph.Node{}, map[graph.Node]*Stack{}
	for _, s := range f.Stacks {
		nodes[s] = g.Add(nil)
		stacks[nodes[s]] = s
	}
	for _, s := range f.Stacks {
		for _, edge := range s.Upstream {
			g.Edge(nodes[edge.From], nodes[s])
		}
	}
	order, cycle := g.Sorted()
	if cycle != nil {
		var steps []*Stack
		for _, n := range slices.Backward(cycle) {
			steps = append(steps, stacks[n])
		}
		f.add(cycleError(steps))
		return
	}
	for _, n := range order {
		for _, edge := range stacks[n].Upstream {
			stacks[n].Layer = max(stacks[n].Layer, edge.From.Layer+1)
		}
	}
	slices.SortStableFunc(f.Stacks, func(a, b *Stack) int { return cmp.Compare(a.Layer, b.Layer) })
}

// cycleError takes stacks of which each follows the next.
func cycleError(steps []*Stack) hcl.Diagnostics {
	first := slices.Index(steps, slices.MinFunc(steps, func(a, b *Stack) int { return strings.Compare(a.Name, b.Name) }))
	steps = slices.Concat(steps[first:], steps[:first])
	var path strings.Builder
	for i, s := range steps {
		next := steps[(i+1)%len(steps)]
		edge := s.Upstream[slices.IndexFunc(s.Upstream, func(e Edge) bool { return e.From == next })]
		fmt.Fprintf(&path, "\n  %s follows %s%s", s.Name, next.Name, diag.Place(edge.Source))
	}
	return diag.Error(nil, "Cycle between stacks", "None of these can go first:%s\n\nMove what they share into a stack of its own, or leave one out with exclude in %s.", &path, FileName)
}

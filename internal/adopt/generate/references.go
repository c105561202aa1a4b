package generate

import (
	"slices"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
)

// reference is a literal that could be replaced.
type reference struct {
	literal *expr
	code    string
	// The block at after would depend on the one at before. after is 0 for a block that nothing depends on.
	before, after graph.Node
	// weakness is greater for a reference that should sooner give way in a cycle.
	weakness int
}

// link gives every written value its expression, with all the references that make no cycle.
func (g *generator) link() {
	var wanted []reference
	for _, i := range g.instances() {
		for _, a := range i.body.descendants() {
			if a.shown() && a.nesting == "" && !a.hidden() {
				a.source = literal(a.value, a.exact)
			}
		}
		i.body.eachText(func(at spot, e *expr) {
			if r, ok := g.reference(i, at, e); ok {
				wanted = append(wanted, r)
			}
		})
	}
	everything := g.program.Order()
	for _, r := range wanted {
		if r.after != 0 {
			everything.Edge(r.before, r.after)
		}
	}
	tangled, accepted := everything.Tangled(), g.program.Order()
	slices.SortStableFunc(wanted, func(a, b reference) int { return a.weakness - b.weakness })
	for _, r := range wanted {
		if tangled.Has(r.before) && tangled.Has(r.after) {
			if accepted.Path(r.after, r.before) != nil {
				continue
			}
			accepted.Edge(r.before, r.after)
		}
		r.literal.code, r.literal.text = r.code, ""
	}
}

func (g *generator) reference(from *instance, at spot, e *expr) (reference, bool) {
	t, suffix, ok := g.targets.find(from, at, e.text)
	if !ok || t.node == from.node {
		return reference{}, false
	}
	r := reference{literal: e, code: addressOf(t.Addr.Instance) + "." + t.attribute, before: t.node, after: from.node}
	if suffix != "" {
		r.code = `"${` + r.code + "}" + quote(suffix)[1:]
	}
	if at.argument.computed {
		r.weakness = 2
	} else if !at.argument.required {
		r.weakness = 1
	}
	return r, true
}

func addressOf(i addr.Instance) string {
	if key, ok := i.Key.AsString(); ok {
		i.Key = addr.Key{}
		return i.String() + "[" + quote(key) + "]"
	}
	return i.String()
}

package plan

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/marks"
)

// deferNamesakes keeps a create out of an earlier round than the delete of an object with its name.
// That create would fail or, with some types, take over the old object and then be deleted with it.
func (pl *planner) deferNamesakes() (diags hcl.Diagnostics) {
	if len(pl.plan.deferrals) == 0 {
		return nil
	}
	lingering := map[handle]*Change{}
	for _, c := range pl.plan.Changes {
		notes := change.NotesOf(c)
		if c.Addr.Mode == addr.Managed && c.Addr.Deposed == "" && (notes.Kept || notes.DeleteDeferred && c.Action == Delete) {
			lingering[pl.plan.givenName(c, c.Before)] = c
		}
	}
	delete(lingering, handle{})
	isAwaited := sync.OnceValue(pl.awaitedChanges)
	for _, c := range pl.plan.Changes {
		if c.Action != Create || len(lingering) == 0 {
			continue
		}
		old := lingering[pl.plan.givenName(c, c.After)]
		if old == nil {
			continue
		}
		source := pl.Config.Tree.Resource(c.Addr.Block()).Range
		switch {
		case !isAwaited()(c): // its dependents have been planned with it, so Make starts again
			pl.mustDefer[c.Addr] = &eval.Deferral{Reason: eval.PrerequisiteDeferred, Source: source,
				Why: "it has the name of " + old.Addr.String() + ", which outlives this round"}
		case old.Action == Delete:
			diags = append(diags, diag.For(c.Addr, diag.Error(&source, "New object has the name of one that must outlive it",
				"Deferred work waits for %s, and may still use %s, which has the same name. If they are one object, use a moved block. "+
					"Otherwise first destroy the old one, using -target.", c.Addr, old.Addr))...)
		}
	}
	return diags
}

// givenName is the name that a user gave an object, with the place in which that is unique. It is zero if none is known.
func (p *Plan) givenName(c *Change, object cty.Value) handle {
	if schema := p.Schemas.Resource(c.Provider.Provider, c.Addr.Resource); schema != nil {
		if name := resource.Relations(schema, object).Name; name != "" {
			return handle{provider: c.Provider, text: name}
		}
	}
	object = marks.Strip(object)
	textAt := func(path string) string {
		part := eval.Part(strings.Split(path, ".")).Of(object)
		if part == cty.NilVal || !part.IsKnown() || part.IsNull() || part.Type() != cty.String {
			return ""
		}
		return part.AsString()
	}
	paths := resource.Naming(c.Addr.Type, resource.UsualIDs)
	index := slices.IndexFunc(paths, func(path string) bool { return textAt(path) != "" })
	if index < 0 {
		return handle{}
	}
	name := handle{provider: c.Provider, typeName: c.Addr.Type, kind: paths[index], text: textAt(paths[index])}
	for _, path := range resource.Scoping {
		if path != resource.Region { // a create may not know it yet, and the provider tells most regions apart
			name.text += "\x00" + textAt(path)
		}
	}
	return name
}

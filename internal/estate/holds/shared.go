package holds

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// handle is one name that an object goes by. All but an id mean the same object in every stack.
type handle struct {
	provider             addr.Provider
	typeName, kind, text string
}

// managed is an object with its stack.
type managed struct {
	*plan.Change
	stack *stack
}

// maxTwins keeps the search linear where a type gives all its objects one id.
const maxTwins = 64

// checkShared refuses to delete an object that another stack imports, or goes on managing.
func checkShared(stacks []*stack) (diags hcl.Diagnostics) {
	keepers := map[handle][]managed{}
	var deleted []managed
	for _, s := range stacks {
		for _, c := range s.objects() {
			switch o := (managed{c, s}); {
			case c.Action.Deletes():
				deleted = append(deleted, o)
			case !isForgotten(c):
				for _, h := range o.handles() {
					if c.Adopts() || len(keepers[h]) < maxTwins {
						keepers[h] = append(keepers[h], o)
					}
				}
			}
		}
	}
	for _, o := range deleted {
		diags = append(diags, o.checkAgainst(keepers)...)
	}
	return diags
}

// handles has the id last, since it says least.
func (o managed) handles() []handle {
	var handles []handle
	add := func(kind, text string) {
		if text != "" {
			handles = append(handles, handle{o.Provider.Provider, o.Addr.Type, kind, text})
		}
	}
	for _, attribute := range resource.Worldwide {
		add(attribute, resource.UnmarkedText(o.Before, attribute))
	}
	id := resource.UnmarkedText(o.Before, resource.ID)
	if o.Provider.Provider == resource.PathIDs {
		add("entry", o.stack.plan.Config.Tree.Env.EntryPath(id))
	} else {
		add(resource.ID, id)
	}
	return handles
}

func (o managed) checkAgainst(keepers map[handle][]managed) (doubt hcl.Diagnostics) {
	const advice = "To move it, add this to the root module of stack %s:\n\n  removed {\n    from = %s\n    lifecycle {\n      destroy = false\n    }\n  }"
	for _, h := range o.handles() {
		for _, keeper := range keepers[h] {
			if keeper.stack == o.stack || h.kind == resource.ID && review.Distinct(o.Change, keeper.Change) {
				continue
			}
			// An id may well repeat in another account, where two environments have twins.
			connected := o.stack.follows(keeper.stack) || keeper.stack.follows(o.stack)
			imported := keeper.Prior.Adopted != state.Adoption{} || o.Prior.Adopted != state.Adoption{}
			if h.kind != resource.ID || keeper.Adopts() || connected && imported {
				return diag.Error(nil, "Deletion of an object that another stack keeps", "%s and %s are the same object, and the plan deletes the first.\n\n"+advice,
					o.stack.describe(o.Change), keeper.stack.describe(keeper.Change), o.stack.Name, o.Addr.Block())
			}
			if doubt == nil && conform.Equal(marks.Strip(o.Before), marks.Strip(keeper.Before)) {
				doubt = diag.Warning(nil, "Another stack may keep a deleted object", "The plan deletes %s, which has the same id and values as %s. "+
					"If their providers reach the same account, they are one object.\n\n"+advice,
					o.stack.describe(o.Change), keeper.stack.describe(keeper.Change), o.stack.Name, o.Addr.Block())
			}
		}
	}
	return doubt
}

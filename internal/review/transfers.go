package review

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/change"
)

// Transfer is an object that one plan deletes, and that another creates.
type Transfer struct {
	// From and To are the indexes of the plans.
	From, To         int
	Deleted, Created *change.Change
	// Named means that both have one name, so the new object cannot exist beside the old.
	Named bool
}

// Transfers matches the deletes of several stacks' plans with their creates, as Renames does within one. They are in the order of the deletes.
func Transfers(plans []*Plan) []Transfer {
	m := (&Plan{}).newMatcher()
	m.homes = map[*change.Change]*Plan{}
	index, types := map[*Plan]int{}, map[family]cty.Type{}
	for i, p := range plans {
		index[p] = i
		for _, c := range p.Changes {
			if c.Action == change.Delete {
				types[m.familyOf(c)] = p.declaredType(c)
			}
		}
	}
	var changes []*change.Change
	var deferrals []*change.Deferral
	unlike := map[family]bool{}
	for _, p := range plans {
		deferrals = append(deferrals, p.Deferrals...)
		for _, c := range p.Changes {
			if deleted, ok := types[m.familyOf(c)]; ok && c.Addr.Mode == addr.Managed {
				m.homes[c], changes = p, append(changes, c)
				// Stacks may have different versions of a provider, and values of two schemas cannot be compared.
				unlike[m.familyOf(c)] = unlike[m.familyOf(c)] || !deleted.Equals(p.declaredType(c))
			}
		}
	}
	changes = slices.DeleteFunc(changes, func(c *change.Change) bool { return unlike[m.familyOf(c)] })
	found := map[*change.Change]Transfer{}
	for _, pair := range m.pairs(changes, deferrals) {
		if from, to := m.homes[pair.deleted], m.homes[pair.created]; from != to {
			found[pair.deleted] = Transfer{index[from], index[to], pair.deleted, pair.created, pair.name != nil}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Transfer) int {
		if a.From != b.From {
			return a.From - b.From
		}
		return a.Deleted.Addr.Compare(b.Deleted.Addr)
	})
}

// declaredType is that of the schema. A value's own differs from it wherever an attribute may have any type.
func (p *Plan) declaredType(c *change.Change) cty.Type {
	if schema := p.Schemas.Resource(c.Provider.Provider, c.Addr.Resource); schema != nil {
		return schema.Block.ImpliedType()
	}
	return cty.DynamicPseudoType
}

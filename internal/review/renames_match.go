package review

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/providers"
)

// These keep matching linear. Beyond them nothing is suggested.
const (
	// maxPatterns is for the ways in which the creates of one type leave attributes unknown.
	maxPatterns = 64
	// maxAlike is for the deletes that agree in all that a create wholly knows.
	maxAlike = 32
)

// family is the objects that could be each other.
type family struct {
	provider addr.ProviderConfig
	typeName string
}

// candidate is a delete with its old value, or a create with its planned one.
type candidate struct {
	*change.Change
	value cty.Value
	// sums has a hash for each attribute, and pattern a 1 for each that is wholly known.
	sums    []uint64
	pattern string
	// fits counts the candidates of the other side that this one could be; partner is the last.
	fits    int
	partner *candidate
	// borrowed means that the fit with partner rests on values that are not known yet.
	borrowed bool
}

// matcher pairs the deletes of a plan with its creates.
type matcher struct {
	plan *Plan
	// homes has the plan of each change, if they come from several stacks.
	homes map[*change.Change]*Plan
	seed  maphash.Seed
	// issuers lists up to two of the deletes that have a string, such as an id, as a computed attribute.
	issuers map[string][]*change.Change
	written map[*tree.Resource]map[string]bool
	handles func() map[string]bool
}

// renamedPairs matches the deletes among changes with the creates, by their values or else by their names.
func (p *Plan) renamedPairs(changes []*change.Change) []renamed {
	return p.newMatcher().pairs(changes, p.Deferrals)
}

func (m *matcher) pairs(changes []*change.Change, deferrals []*change.Deferral) []renamed {
	deleted, created := map[family][]*change.Change{}, map[family][]*change.Change{}
	for _, c := range changes {
		switch f := m.familyOf(c); {
		case c.Addr.Mode != addr.Managed || c.Addr.Deposed != "":
		case c.Action == change.Delete && c.Prior != nil:
			deleted[f] = append(deleted[f], c)
		case c.Action == change.Create:
			created[f] = append(created[f], c)
		}
	}
	// An instance that is not planned yet may be the better match.
	for _, d := range deferrals {
		if d.Change.Action == change.Create {
			delete(created, m.familyOf(d.Change))
		}
	}
	maps.DeleteFunc(deleted, func(f family, deletes []*change.Change) bool {
		return len(created[f]) == 0 || m.schema(deletes[0]) == nil
	})
	if len(deleted) == 0 {
		return nil
	}
	living := map[family][]*change.Change{}
	for _, c := range changes {
		if f := m.familyOf(c); deleted[f] != nil && c.Addr.Mode == addr.Managed && c.Addr.Deposed == "" && c.Prior != nil {
			living[f] = append(living[f], c)
		}
	}
	for _, deletes := range deleted {
		for _, c := range deletes {
			m.noteIssued(c)
		}
	}
	var pairs []renamed
	for f, deletes := range deleted {
		pairs = append(pairs, combined(m.match(deletes, created[f]), m.matchNames(living[f], created[f]))...)
	}
	return pairs
}

// combined adds to the pairs that are alike those with one name that contradict none of them.
func combined(alike, named []renamed) []renamed {
	at := map[*change.Change]int{}
	for i, pair := range alike {
		at[pair.deleted], at[pair.created] = i+1, i+1
	}
	for _, pair := range named {
		switch i := at[pair.deleted]; {
		case i != at[pair.created]:
		case i == 0:
			alike = append(alike, pair)
		default:
			alike[i-1].name = pair.name
		}
	}
	return alike
}

func (p *Plan) newMatcher() *matcher {
	return &matcher{
		plan: p, seed: maphash.MakeSeed(), issuers: map[string][]*change.Change{},
		written: map[*tree.Resource]map[string]bool{}, handles: sync.OnceValue(p.handles),
	}
}

func (m *matcher) home(c *change.Change) *Plan { return cmp.Or(m.homes[c], m.plan) }

// familyOf passes over the provider's alias and module between stacks, where they mean nothing.
func (m *matcher) familyOf(c *change.Change) family {
	if m.homes != nil {
		return family{addr.ProviderConfig{Provider: c.Provider.Provider}, c.Addr.Type}
	}
	return family{c.Provider, c.Addr.Type}
}

func (m *matcher) schema(c *change.Change) *providers.Block {
	if schema := m.home(c).Schemas.Resource(c.Provider.Provider, c.Addr.Resource); schema != nil {
		return schema.Block
	}
	return nil
}

func (m *matcher) noteIssued(c *change.Change) {
	for name, a := range m.schema(c).Attributes {
		if !a.Computed {
			continue
		}
		if v, _ := c.Before.GetAttr(name).Unmark(); kindOf(v) == kindString {
			if others := m.issuers[v.AsString()]; len(others) < 2 && !slices.Contains(others, c) {
				m.issuers[v.AsString()] = append(others, c)
			}
		}
	}
}

func (m *matcher) match(deletes, creates []*change.Change) []renamed {
	schema := m.schema(deletes[0])
	names := slices.Sorted(maps.Keys(schema.Attributes))
	byPattern := map[string][]*candidate{}
	for _, c := range creates {
		if one := m.candidate(c, c.After, schema, names); m.distinguished(one) {
			byPattern[one.pattern] = append(byPattern[one.pattern], one)
		}
	}
	if len(byPattern) == 0 || len(byPattern) > maxPatterns {
		return nil
	}
	old := make([]*candidate, len(deletes))
	for i, c := range deletes {
		old[i] = m.candidate(c, c.Before, schema, names)
	}
	for pattern, planned := range byPattern {
		m.compare(old, planned, pattern, schema)
	}
	var pairs []renamed
	for _, o := range old {
		if o.fits == 1 && o.partner.fits == 1 {
			pairs = append(pairs, renamed{deleted: o.Change, created: o.partner.Change, identical: !o.borrowed})
		}
	}
	return pairs
}

// compare counts the fits between old objects and planned ones that know the same attributes.
func (m *matcher) compare(old, planned []*candidate, pattern string, schema *providers.Block) {
	alike := make(map[uint64][]*candidate, len(old))
	for _, o := range old {
		key := m.key(o, pattern)
		alike[key] = append(alike[key], o)
	}
	for _, c := range planned {
		key := m.key(c, pattern)
		if len(alike[key]) > maxAlike {
			for _, o := range alike[key] {
				o.fits += 2
			}
			delete(alike, key)
		}
		for _, o := range alike[key] {
			f := &fitting{matcher: m, deleted: o.Change}
			if f.body(o.value, c.value, schema, m.writtenIn(c.Change)) {
				o.fits, o.partner, o.borrowed, c.fits = o.fits+1, c, f.borrowed, c.fits+1
			}
		}
	}
}

func (m *matcher) candidate(c *change.Change, v cty.Value, schema *providers.Block, names []string) *candidate {
	one := &candidate{Change: c, value: marks.Strip(v), sums: make([]uint64, len(names))}
	pattern := make([]byte, len(names))
	for i, name := range names {
		a, member := schema.Attributes[name], one.value.GetAttr(name)
		// Nested attributes may differ in their blanks, so only a fitting can compare them.
		if a.Nested != nil || !ctyfast.WhollyKnown(member) {
			continue
		}
		if pattern[i] = 1; !isBlank(member, a.Type) {
			exact := encoder{reveal: true}
			exact.pair(noValue, member, position{})
			one.sums[i] = maphash.Bytes(m.seed, exact.out)
		}
	}
	one.pattern = string(pattern)
	return one
}

func (m *matcher) key(c *candidate, pattern string) uint64 {
	var key uint64
	for i, sum := range c.sums {
		if pattern[i] == 1 {
			key = maphash.Comparable(m.seed, [2]uint64{key, sum})
		}
	}
	return key
}

// writtenIn names the attributes that c's block sets.
func (m *matcher) writtenIn(c *change.Change) map[string]bool {
	block := m.home(c).Config.Tree.Resource(c.Addr.Block())
	if block != nil && m.written[block] == nil {
		var wanted hcl.BodySchema
		for name := range m.schema(c).Attributes {
			wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: name})
		}
		content, _, _ := block.Body.Syntax.PartialContent(&wanted) // planning has decoded it
		m.written[block] = map[string]bool{}
		for name := range content.Attributes {
			m.written[block][name] = true
		}
	}
	return m.written[block]
}

// distinguished reports whether the configuration gives a create some known text.
// Defaults, sizes and switches are shared by objects that have nothing to do with each other.
func (m *matcher) distinguished(c *candidate) bool {
	blocks := slices.DeleteFunc(slices.Collect(maps.Keys(m.schema(c.Change).Blocks)), func(name string) bool { return name == resource.Timeouts })
	return slices.ContainsFunc(slices.AppendSeq(blocks, maps.Keys(m.writtenIn(c.Change))), func(name string) bool {
		return slices.ContainsFunc(conform.Texts(c.value.GetAttr(name)), func(text string) bool { return text != "" })
	})
}

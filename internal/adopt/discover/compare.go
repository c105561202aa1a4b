package discover

import (
	"iter"
	"maps"
	"slices"

	"github.com/plinth-iac/plinth/providers"
)

// objects yields all that were listed, wanted or not, in an order that is the same on each run.
func (s *Search) objects() iter.Seq[*object] {
	return func(yield func(*object) bool) {
		for _, from := range s.sources {
			for _, l := range from.ordered() {
				for _, o := range l.objects {
					if !yield(o) {
						return
					}
				}
			}
		}
	}
}

// compare decides, for each object, whether it is a duplicate, who manages it, and which create may have made it.
func (s *Search) compare() claimIndex {
	s.mergeDuplicates()
	index := claimIndex{}
	for _, c := range s.claims {
		if schema := s.schemaOf(c.resource.Type); schema != nil {
			c.resolve(schema)
			index.add(c)
		}
	}
	for _, claimOn := range []func(*object) *claim{index.of, func(o *object) *claim { return s.heldInline(index, o) }} {
		for o := range s.objects() {
			if o.first.claim == nil {
				o.first.claim = claimOn(o)
			}
		}
	}
	for _, c := range s.creates {
		if !c.imported {
			c.match(s.sources)
		}
	}
	return index
}

// mergeDuplicates finds the objects that several provider configurations list, as each region's does a global type.
func (s *Search) mergeDuplicates() {
	seen := map[handle][]*object{}
	for o := range s.objects() {
		o.first = o
		byKey, byWorldwide := handle{o.of.name, "key", o.uniqueKey}, handle{o.of.name, "worldwide", o.worldwide}
		if at := slices.IndexFunc(seen[byKey], o.isDuplicate); at >= 0 {
			o.first = seen[byKey][at]
		} else if same := seen[byWorldwide]; len(same) == 1 && o.worldwide != "" && same[0].of != o.of && same[0].key == o.key {
			o.first = same[0]
		} else {
			seen[byKey], seen[byWorldwide] = append(seen[byKey], o), append(same, o)
		}
	}
}

// heldInline returns the claim on a part's whole, if the whole's block says what its parts are.
func (s *Search) heldInline(index claimIndex, o *object) *claim {
	part := o.of.facts.Part
	if part == nil || len(part.Duplicates) == 0 {
		return nil
	}
	wholes := slices.DeleteFunc(slices.Clone(index[handle{part.Whole, "id", part.WholeID(o.value)}]), func(c *claim) bool { return c.elsewhere(o.handles) })
	if at := slices.IndexFunc(o.above, func(above *object) bool { return above.of.name == part.Whole }); at >= 0 {
		wholes = []*claim{o.above[at].first.claim}
	}
	for _, c := range wholes {
		if c != nil && c.setsAny(part.Duplicates, s.schemaOf(c.resource.Type)) {
			return c
		}
	}
	return nil
}

// schemaOf is nil for a type that no provider has which was asked.
func (s *Search) schemaOf(typeName string) *providers.Schema {
	for _, from := range s.sources {
		if schema := from.schemaOf(typeName); schema != nil {
			return schema
		}
	}
	return nil
}

// hasTags reports whether -tag leaves an object in.
func (s *Search) hasTags(o *object) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Keys(s.opts.Tags)), func(key string) bool {
		value, has := o.tags[key]
		return !has || !slices.Contains(s.opts.Tags[key], value)
	})
}

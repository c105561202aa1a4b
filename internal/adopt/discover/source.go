package discover

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/known"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/providers"
)

// source is one provider configuration of a stack, with what it has listed.
type source struct {
	stack, name string
	at          addr.ProviderConfig
	keysUnknown bool
	siblings    map[addr.ProviderConfig]*source
	catalog     *providers.Catalog
	// offers has the arguments of each type's listing, and given those that -where sets.
	offers map[string]*providers.Block
	given  map[string]string

	// Of the types that the options ask for, wanted has those to list, and unlisted says why each of the rest is not.
	wanted   []string
	unlisted map[string]string

	lister lists.Lister
	// settings have their sensitive marks.
	settings cty.Value
	// problem is set if nothing could be listed.
	problem *problem

	// mu guards listings while they run.
	mu       sync.Mutex
	listings map[listingKey]*listing
}

// listingKey has an owner for a listing with that owner's own arguments, whose objects are never reported.
type listingKey struct {
	typeName string
	owner    *known.Owner
}

const ignoredReason = "the ignore file leaves it out"

// sources lists the stack's provider configurations, and decides what each is asked for. It configures none.
func (st *site) sources() []*source {
	var all []*source
	siblings := map[addr.ProviderConfig]*source{}
	for _, instance := range st.providerInstances() {
		provider, catalog, diags := st.Pool.Any(instance.Addr.Provider)
		if !st.walk.Report(diags) || instance.Addr.Provider == addr.Builtin("terraform") { // whose objects are only in state
			continue
		}
		from := &source{
			stack: st.stack, name: instance.Name, at: instance.Addr, keysUnknown: instance.KeysUnknown, siblings: siblings, catalog: catalog,
			given: st.search.opts.Where, unlisted: map[string]string{}, settings: cty.EmptyObjectVal, listings: map[listingKey]*listing{},
		}
		if lister, can := native.As[lists.Lister](provider); can {
			from.offers, diags = lister.ListTypes(st.walk.Calls)
			st.walk.Report(diags)
		}
		st.search.choose(from)
		all, siblings[from.at] = append(all, from), from
	}
	return all
}

// providerInstances adds an empty configuration for a provider that the root module only requires.
func (st *site) providerInstances() []eval.ProviderInstance {
	configured := map[addr.Provider]bool{}
	for _, m := range st.Config.Tree.Modules() {
		for at := range m.Providers {
			configured[at.Provider] = true
		}
	}
	var implied []eval.ProviderInstance
	required := st.Config.Tree.Root.Requirements
	for _, local := range slices.Sorted(maps.Keys(required)) {
		if provider := required[local].Provider; !configured[provider] {
			configured[provider] = true
			implied = append(implied, eval.ProviderInstance{Addr: addr.ProviderConfig{Provider: provider}, Name: local})
		}
	}
	return append(implied, st.walk.ProviderInstances()...)
}

func (s *Search) choose(from *source) {
	for name := range from.catalog.Types {
		if name.Mode != addr.Managed || !s.wants(name.Name) || !from.takesGiven(name.Name) {
			continue
		}
		if reason := s.whyUnlisted(from, name.Name, nil); reason != "" {
			from.unlisted[name.Name] = reason
		} else {
			from.wanted = append(from.wanted, name.Name)
		}
	}
	slices.Sort(from.wanted)
}

// takesGiven reports whether a type's listing has every argument that -where sets.
func (from *source) takesGiven(typeName string) bool {
	for name := range from.given {
		if block := from.offers[typeName]; block == nil || block.Attributes[name] == nil {
			return false
		}
	}
	return true
}

// whyUnlisted is "" for a type that can be listed. below has the children on whose behalf it is asked.
func (s *Search) whyUnlisted(from *source, typeName string, below []string) string {
	facts, parent := known.Of(typeName), from.parentOf(typeName)
	missing := from.missingArguments(typeName)
	switch {
	case s.opts.Ignore.coversType(typeName), facts.Part != nil && s.opts.Ignore.coversType(facts.Part.Whole):
		return ignoredReason
	case facts.Part != nil && facts.Part.Inline:
		return "it is written in the block of the object that it belongs to"
	case from.offers[typeName] == nil:
		return "the provider cannot list it"
	case facts.OnRequest != "" && !slices.Contains(s.opts.Types, typeName):
		return "it is listed only if -type names it, because " + facts.OnRequest
	case parent != nil && !slices.Contains(below, parent.typeName):
		if reason := s.whyUnlisted(from, parent.typeName, append(below, typeName)); reason == "" || reason == ignoredReason {
			return reason
		}
		return "its parent is not listed"
	case facts.Unlistable != "" && len(from.given) == 0:
		return facts.Unlistable
	case len(missing) > 0 && facts.Listings() == nil:
		return "its listing needs arguments that only -where can give"
	}
	return ""
}

// missingArguments lists those that a type's listing requires, and that -where does not give.
func (from *source) missingArguments(typeName string) (missing []string) {
	block := from.offers[typeName]
	if block == nil {
		return nil
	}
	for name, attribute := range block.Attributes {
		if _, given := from.given[name]; attribute.Required && !given {
			missing = append(missing, name)
		}
	}
	for name, nested := range block.Blocks {
		if nested.MinItems > 0 {
			missing = append(missing, name)
		}
	}
	return missing
}

// parent is a type for each of whose objects another is listed.
type parent struct {
	typeName string
	// arguments is nil for an object that can have no such children.
	arguments func(cty.Value) known.Arguments
}

// parentOf is nil for a type that is listed at one go. Where nothing is known of the type, a listing whose
// only required argument is like network_id is taken to need the id of each of the provider's networks.
func (from *source) parentOf(typeName string) *parent {
	facts, missing := known.Of(typeName), from.missingArguments(typeName)
	if facts.Parent != nil && (len(missing) > 0 || !from.givesRequired(typeName)) {
		return &parent{facts.Parent.Type, facts.Parent.Arguments}
	}
	if len(missing) != 1 || facts.Unlistable != "" || facts.Listings() != nil {
		return nil
	}
	prefix, _, _ := strings.Cut(typeName, "_")
	for _, attribute := range []string{resource.ID, resource.ARN, resource.GivenName} {
		noun, ok := strings.CutSuffix(missing[0], "_"+attribute)
		if name := prefix + "_" + noun; ok && from.offers[name] != nil && name != typeName {
			return &parent{name, func(object cty.Value) known.Arguments {
				return known.Arguments{missing[0]: cty.StringVal(resource.UnmarkedText(object, attribute))}
			}}
		}
	}
	return nil
}

// givesRequired reports whether -where sets an argument that a type's listing requires.
func (from *source) givesRequired(typeName string) bool {
	block := from.offers[typeName]
	return block != nil && slices.ContainsFunc(slices.Collect(maps.Keys(from.given)), func(name string) bool {
		return block.Attributes[name] != nil && block.Attributes[name].Required
	})
}

// schemaOf is nil for a type that the provider lacks, or whose schema is damaged.
func (from *source) schemaOf(typeName string) *providers.Schema {
	load := from.catalog.Types[providers.TypeName{Mode: addr.Managed, Name: typeName}]
	if load == nil {
		return nil
	}
	schema, _ := load()
	return schema
}

// ordered has the ordinary listings, by type. Call it once they have ended.
func (from *source) ordered() []*listing {
	var all []*listing
	for key, l := range from.listings {
		if key.owner == nil {
			all = append(all, l)
		}
	}
	slices.SortFunc(all, func(a, b *listing) int { return cmp.Compare(a.name, b.name) })
	return all
}

// listedWhole reports whether the source, which may be nil, has listed all the objects of a type.
func (from *source) listedWhole(typeName string) bool {
	if from == nil {
		return false
	}
	l := from.listings[listingKey{typeName: typeName}]
	return l != nil && l.problem == nil
}

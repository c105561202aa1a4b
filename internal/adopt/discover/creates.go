package discover

import (
	"maps"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/state"
)

// create is one whose outcome is unknown.
type create struct {
	stack  string
	intent *state.Intent
	// arguments and tags are those that its block gives, as far as they are known.
	arguments, tags map[string]string
	// imported means that an import block already says which object it made.
	imported bool

	// listed means that its type was listed where it would be, and whole that the listing ended well.
	listed, whole bool
	matches       []*object
	// agreed means that something speaks for the last match.
	agreed bool
}

// describe notes what the block asks for. If it cannot be evaluated, the intent alone must do.
func (c *create) describe(i *eval.Instance, rules []resource.TagRule) {
	c.imported, c.tags = i.Import() != nil, map[string]string{}
	if value, diags := i.Arguments(); !diags.HasErrors() {
		c.arguments, c.tags = textsOf(value), tagsOf(value)
	}
	for _, rule := range rules {
		maps.Copy(c.tags, rule.Owner)
	}
}

// match finds the objects that the create may have made, among those that are free.
func (c *create) match(sources []*source) {
	record := c.intent.Object
	if c.tags == nil {
		c.tags = map[string]string{}
		for _, tags := range record.Care.Tags {
			maps.Copy(c.tags, tags.Owner)
		}
	}
	asked := slices.ContainsFunc(sources, func(from *source) bool { return from.stack == c.stack })
	for _, from := range sources {
		l := from.listings[listingKey{typeName: record.Addr.Type}]
		if l == nil || !l.wanted || asked && (from.stack != c.stack || from.at != record.Provider) {
			continue
		}
		// Another stack's providers may look in another place.
		c.listed, c.whole = true, asked && l.problem == nil && len(from.given) == 0
		planned := recordClaim(c.stack, record, nil)
		planned.importID = c.intent.ImportID
		planned.resolve(l.schema)
		for _, o := range l.objects {
			if o.first.claim != nil || o.absent || o.whyApart() != "" || slices.Contains(o.first.madeBy, c) {
				continue
			}
			if fits, agrees := c.fits(o, planned); fits {
				c.matches, c.agreed = append(c.matches, o), agrees
				o.first.madeBy = append(o.first.madeBy, c)
			}
		}
	}
}

// fits is false if something shows that the create did not make an object. agrees is true if something suggests that it did.
func (c *create) fits(o *object, planned *claim) (fits, agrees bool) {
	if planned.key != "" || planned.importID != "" {
		named := planned.names(o)
		return named, named
	}
	if !hasAll(o.tags, c.tags) {
		return false, false
	}
	agrees, actual := len(c.tags) > 0, textsOf(o.value)
	for name, text := range c.arguments {
		switch {
		// A provider leaves out what it cannot read back, and may respell a document.
		case text == "" || actual[name] == "" || strings.ContainsAny(text, "{\n"):
		case !strings.EqualFold(strings.TrimSuffix(text, "."), strings.TrimSuffix(actual[name], ".")):
			return false, false
		case !slices.Contains(resource.Placing, name):
			agrees = true
		}
	}
	return true, agrees
}

// certain is the one object that fits, if it agrees, no other could fit, and no other create could have made it.
func (c *create) certain() *object {
	if c.whole && c.agreed && len(c.matches) == 1 && len(c.matches[0].first.madeBy) == 1 {
		return c.matches[0]
	}
	return nil
}

package generate

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/providers"
)

// shortestID keeps a word such as "web" from passing for an id.
const shortestID = 6

var (
	// issuedLook matches an id that no person would choose: one with a random part, a URL, or a path from a cloud's root.
	issuedLook = regexp.MustCompile(`[0-9a-f]{8}|^[A-Z0-9]{12,}$|://|^arn:|^/subscriptions/|^projects/`)
	// madeWith matches the attributes that name what a provider made along with an object.
	madeWith = regexp.MustCompile(`^(?:default|main|root)_\w+_id$|^dns_name$`)
	// handleSuffix is the end of an argument's name that says how it names an object, and not what kind.
	handleSuffix = regexp.MustCompile(`(?:^|_)(?:id|name|identifier)s?$|s$`)
	// kin are the arguments that name another object of the same type.
	kin = []string{"parent", "peer"}
)

// target is an attribute by which an object can be referred to.
type target struct {
	*instance
	attribute string
}

// usable is false for a target that cannot be referred to, but still makes its value ambiguous.
func (all *targets) usable(t target) bool {
	return t.block != nil && t.Addr.Module.IsRoot() && !t.Prior.Tainted && !all.changing[t]
}

// plainName is a name or an id that a person may have chosen, with the last word of its object's type.
type plainName struct{ noun, text string }

// targets holds the targets by their value.
type targets struct {
	// issued values mean their object wherever they stand. So do derived ones, unless they are another's own.
	issued, derived map[string][]target
	// plain ones mean it only in an argument for that kind of object.
	plain map[plainName][]target
	// changing holds those that the plan would not keep.
	changing map[target]bool
	byObject map[*instance][]target
	hasType  func(addr.Provider, string) bool
}

func indexTargets(objects []*instance, hasType func(addr.Provider, string) bool, schemaOf func(*instance) *providers.Schema) *targets {
	all := &targets{
		issued: map[string][]target{}, derived: map[string][]target{}, plain: map[plainName][]target{},
		changing: map[target]bool{}, byObject: map[*instance][]target{}, hasType: hasType,
	}
	for _, i := range objects {
		all.add(i, schemaOf(i))
	}
	return all
}

func (all *targets) add(i *instance, schema *providers.Schema) {
	if schema == nil || !i.Before.Type().IsObjectType() {
		return
	}
	arn, names := resource.Text(i.Before, resource.ARN), nameAttributes(i.Addr.Type)
	// An id that repeats an argument is a name that someone chose, or the id of the object's whole.
	given := map[string]bool{}
	for name, attribute := range schema.Block.Attributes {
		if slices.Contains(names, name) || name != resource.ID && (attribute.Required || attribute.Optional && !attribute.Computed) {
			given[resource.Text(i.Before, name)] = true
		}
	}
	seen := map[string]bool{"": true}
	for _, attribute := range slices.Concat(resource.Handles, names, slices.Sorted(maps.Keys(i.Before.Type().AttributeTypes()))) {
		t, text := target{i, attribute}, resource.Text(i.Before, attribute)
		switch own := attribute == resource.ID || slices.Contains(names, attribute); {
		case text == "" || slices.Contains(all.byObject[i], t):
			continue
		case attribute == resource.ARN && schema.Block.Attributes[attribute].Required:
			continue // it is another object's, as is that of an event's target
		case !seen[text] && (attribute == resource.ARN || attribute == resource.ID && distinctive(text) && issuedLook.MatchString(text) && !given[text]):
			all.issued[text] = append(all.issued[text], t)
		case own:
			key := plainName{lastWord(i.Addr.Type), text}
			all.plain[key] = append(all.plain[key], t)
		case !seen[text] && distinctive(text) && (madeWith.MatchString(attribute) || arn != "" && resource.IsARN(text) && extends(text, arn)):
			all.derived[text] = append(all.derived[text], t)
		default:
			continue
		}
		seen[text], all.byObject[i] = true, append(all.byObject[i], t)
	}
}

// extends reports whether text is built on an ARN, as that of a table's stream is on the table's.
func extends(text, arn string) bool {
	return strings.Contains(text, arn+"/") || strings.Contains(text, arn+":")
}

func distinctive(id string) bool {
	return len(id) >= shortestID && id != "default" && strings.Trim(id, "0123456789") != ""
}

func lastWord(name string) string { return name[strings.LastIndexByte(name, '_')+1:] }

// withdraw rules out the targets that an instance's plan would not keep, so that its change does not spread.
func (all *targets) withdraw(i *instance) {
	for _, t := range all.byObject[i] {
		if !i.outcome.valid() || resource.Text(i.outcome.planned, t.attribute) != resource.Text(i.Before, t.attribute) {
			all.changing[t] = true
		}
	}
}

// find returns the target that text names where it stands, and what follows its ARN in a pattern such as ARN/*.
func (all *targets) find(from *instance, at spot, text string) (t target, suffix string, ok bool) {
	if at.argument.name == "description" {
		return t, "", false
	}
	if all.issued[text] != nil || all.derived[text] != nil {
		t, ok = all.owner(text)
		return t, "", ok && (t.attribute == resource.ARN || !strings.EqualFold(at.name, resource.GivenName) || !at.free && at.argument.parent != nil)
	}
	if star := strings.IndexByte(text, '*'); star > 0 && resource.IsARN(text) {
		for end := star - 1; end > 0; end-- {
			if text[end] != '/' && text[end:] != ":*" {
				continue
			}
			if t, ok = all.owner(text[:end]); ok {
				return t, text[end:], true
			}
		}
	}
	if at.free {
		return t, "", false
	}
	t, ok = all.named(from, at.argument, text)
	return t, "", ok
}

// owner is the one object that an issued value names. A part that is managed apart shares
// the id of its whole, as aws_sns_topic_policy does that of aws_sns_topic, and does not count.
func (all *targets) owner(text string) (whole target, ok bool) {
	holders := all.issued[text]
	if holders == nil {
		holders = all.derived[text]
	}
	if holders == nil {
		return whole, false
	}
	whole = slices.MinFunc(holders, func(a, b target) int { return len(a.Addr.Type) - len(b.Addr.Type) })
	rival := func(t target) bool { return t != whole && !strings.HasPrefix(t.Addr.Type, whole.Addr.Type+"_") }
	return whole, all.usable(whole) && !slices.ContainsFunc(holders, rival)
}

// named finds the one object that has a plain name, and is of the kind that an argument's own name asks for.
func (all *targets) named(from *instance, a *argument, text string) (best target, ok bool) {
	kind := handleSuffix.ReplaceAllString(a.name, "")
	switch {
	case a.parent == nil && slices.Contains(nameAttributes(from.Addr.Type), a.name):
		return best, false
	case kind == "" && a.parent != nil: // as in launch_template { name = ... }
		kind = a.parent.name
	case slices.Contains(kin, kind) && distinctive(text):
		kind = from.Addr.Type
	}
	bestFit := 0
	for _, t := range all.plain[plainName{lastWord(kind), text}] {
		switch fit := all.fit(from, kind, t); {
		case fit > bestFit:
			best, bestFit, ok = t, fit, true
		case fit < bestFit || fit == 0:
		case t.instance != best.instance:
			ok = false
		case strings.Contains(a.name, resource.GivenName) || t.attribute == resource.GivenName && a.name == kind:
			best = t // the id, which came first, is the same text
		}
	}
	return best, ok && all.usable(best)
}

// fit says how well a target's type agrees with a kind, such as log_group, that ends in the same word. 0 rules it out.
func (all *targets) fit(from *instance, kind string, t target) int {
	here, there := resource.Text(from.Before, resource.Region), resource.Text(t.Before, resource.Region)
	if t.Provider != from.Provider || here != "" && there != "" && here != there {
		return 0 // a name means nothing in another account or region
	}
	wanted, words, own := strings.Split(kind, "_"), strings.Split(t.Addr.Type, "_"), strings.Split(from.Addr.Type, "_")
	shared := 1
	for shared < min(len(wanted), len(words)) && wanted[len(wanted)-1-shared] == words[len(words)-1-shared] {
		shared++
	}
	noun := lastWord(kind)
	switch {
	case len(own) < 2 || len(words) < 2 || shared == 1 && noun == "group" && len(wanted) > 1:
		return 0 // there are groups of everything
	case own[1] == words[1]:
		return 2*shared + 1
	case shared == 1 && (len(words) > 3 || all.hasType(from.Provider.Provider, own[0]+"_"+own[1]+"_"+noun)):
		return 0 // the cluster of an aws_eks_node_group is no aws_ecs_cluster
	}
	return 2 * shared
}

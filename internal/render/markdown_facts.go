package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/plan"
)

// weight orders the facts of a row. The weightiest is the least.
type weight uint8

const (
	// weightLeading says what the change is, such as the attribute that forces it.
	weightLeading weight = iota
	// weightWide sets a value that lets in everyone, or covers everything.
	weightWide
	// weightBesideWide is an edit beside a wide value that stays, or that value.
	weightBesideWide
	weightName
	weightValue
	// weightVague has no value to show.
	weightVague
	weightTag
)

// fact is one line of a row's "What changes", in Markdown. Rows can be joined if their facts differ only in value.
type fact struct {
	lead, value string
	weight      weight
}

func (f fact) isWide() bool { return f.weight == weightWide || f.weight == weightBesideWide }

// factFinder puts a diff in a few words.
type factFinder struct {
	facts []fact
	// replacing passes over what changes only because the object is a new one.
	replacing bool
}

// factsOf gives the facts that a row has room for, and then counts the rest.
func (c *stackComment) factsOf(change *plan.Change, o *objectDiff) []fact {
	switch o.action {
	case plan.Delete, plan.Forget:
		return identityFacts(o)
	case plan.NoOp:
		if change.Adopts() {
			return identityFacts(o)
		}
		return nil
	case plan.Read:
		return nil
	}
	f := factFinder{replacing: o.action.IsReplace()}
	firewall := o.body.ports() != "" && !onlyTags(&o.body)
	if firewall {
		f.facts = append(f.facts, fact{lead: prose(o.body.ports()), weight: weightLeading})
	}
	for i := range o.body.children {
		member := &o.body.children[i]
		written := c.written(change).Member(member.name) != nil
		isPort := member.name == resource.FromPort || member.name == resource.ToPort
		switch {
		case o.action == plan.Create && (!written || slices.Contains(resource.Distinguishing, member.name) || firewall && isPort):
		case !written && !member.forces && member.becomesUnknown():
		default:
			f.walk(member, member.name, false)
		}
	}
	if firewall {
		f.keptWide(&o.body, "")
	}
	if o.action == plan.Create {
		return firstFacts(slices.DeleteFunc(f.facts, func(one fact) bool { return one.weight >= weightVague }), 2, false)
	}
	if f.replacing {
		return firstFacts(withoutEchoes(f.facts), 1, true)
	}
	return firstFacts(withoutEchoes(f.facts), 3, true)
}

func outputFacts(n *node) []fact {
	var f factFinder
	f.walk(n, "value", false)
	if len(f.facts) == 0 {
		return nil
	}
	for i := range f.facts {
		f.facts[i].weight = max(f.facts[i].weight, weightValue)
	}
	return firstFacts(f.facts, 2, true)
}

// identityFacts say which real object it is. An id adds little to a key of for_each.
func identityFacts(o *objectDiff) []fact {
	names := []string{resource.GivenName}
	if _, keyed := o.addr.Key.AsString(); !keyed {
		names = append(names, resource.ID)
	}
	for _, name := range names {
		for i := range o.body.children {
			if member := o.body.children[i]; member.name == name && isShort(member) {
				return []fact{{lead: code(name), value: " is " + code(member.text), weight: weightName}}
			}
		}
	}
	return nil
}

// firstFacts keeps the usual number of facts, or more if they are weighty.
func firstFacts(facts []fact, usual int, countRest bool) []fact {
	const mostFacts = 6
	slices.SortStableFunc(facts, func(a, b fact) int { return cmp.Compare(a.weight, b.weight) })
	// Many forcing attributes must not push out a wide value.
	for i := 2; i < len(facts) && facts[i].weight == weightLeading; i++ {
		facts[i].weight = weightName
	}
	slices.SortStableFunc(facts, func(a, b fact) int { return cmp.Compare(a.weight, b.weight) })
	shown := min(usual, len(facts))
	for shown < min(mostFacts, len(facts)) && facts[shown].weight <= weightBesideWide {
		shown++
	}
	first := slices.Clone(facts[:shown])
	if rest := facts[shown:]; len(rest) > 0 && (countRest || rest[0].weight <= weightBesideWide) {
		first = append(first, fact{lead: "and " + strconv.Itoa(len(rest)) + " more", weight: weightTag})
	}
	return first
}

// withoutEchoes drops each change to a tag that another attribute, such as tags_all, repeats.
func withoutEchoes(facts []fact) []fact {
	seen := map[string]bool{}
	facts = withoutFalseRemovals(facts)
	return slices.DeleteFunc(facts, func(f fact) bool {
		_, key, keyed := strings.Cut(f.lead+f.value, ".")
		if f.weight != weightTag || !keyed {
			return false
		}
		echo := seen[key]
		seen[key] = true
		return echo
	})
}

const removedFact = " (removed)"

// withoutFalseRemovals drops the removal of a block's tag that the object keeps with another value.
// A provider reads a default tag as the block's own once the default has been edited.
func withoutFalseRemovals(facts []fact) []fact {
	stays := map[string]bool{}
	for _, f := range facts {
		if before, after, found := strings.Cut(f.lead, resource.AllTags+"."); found && f.value != removedFact {
			stays[before+resource.OwnTags+"."+after] = true
		}
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.value == removedFact && stays[f.lead] })
}

func (f *factFinder) walk(n *node, path string, forced bool) {
	forced = forced || n.forces
	switch {
	case n.edit == kept && !n.forces:
	case n.form == formWriteOnly && !n.forces:
	case n.edit == removed:
		if forced || !f.replacing && !n.isEmpty() {
			f.add(path, removedFact, weightValue, forced)
		}
	case n.form == formUnknown || n.becomesUnknown():
		if forced || !f.replacing {
			f.add(path, " "+unknownText, weightVague, forced)
		}
	case n.edit == added && n.isEmpty() && !n.forces:
	case n.form == formSwap && n.children[1].form >= formJSON:
		f.walk(&n.children[1], path, forced)
	case n.form >= formJSON && !n.equivalent && !n.holdsScalars():
		f.members(n, path, forced)
	default:
		value, weight := transition(n)
		f.add(path, value, weight, forced)
	}
}

func (f *factFinder) members(n *node, path string, forced bool) {
	before := len(f.facts)
	for i := range n.children {
		member, at := &n.children[i], path
		// An only element has no other to be told from.
		alone := len(n.children) == 1 && member.name == "" && member.title() == ""
		if n.form != formJSON && !alone {
			at = memberPath(path, member)
		}
		f.walk(member, at, forced)
	}
	switch {
	case len(f.facts) == before && n.forces:
		f.add(path, " changes", weightVague, forced)
	case len(f.facts) > before && n.paired:
		edits := len(f.facts)
		f.keptWide(n, path)
		if len(f.facts) > edits {
			f.facts[before].weight = min(f.facts[before].weight, weightBesideWide)
		}
	}
}

// keptWide shows the wide values that stay in a rule or a statement, since an edit beside one may let in more.
func (f *factFinder) keptWide(n *node, path string) {
	for _, member := range n.children {
		values := []node{member}
		if member.holdsScalars() {
			values = member.children
		}
		if i := slices.IndexFunc(values, isWide); i >= 0 && member.edit == kept {
			f.add(memberPath(path, &member), " still has "+literal(values[i]), weightBesideWide, false)
		}
	}
}

func (f *factFinder) add(path, value string, w weight, forced bool) {
	lead := code(path)
	root, _, _ := strings.Cut(strings.ReplaceAll(path, "[", "."), ".")
	if forced && strings.HasPrefix(value, " changes") {
		value = ", which" + value
	}
	switch {
	case forced && w != weightWide:
		lead, w = "forced by "+lead, weightLeading
	case forced:
		lead = "forced by " + lead
	case slices.Contains(resource.Tagging, root):
		w = weightTag
	case path == resource.GivenName:
		w = min(w, weightName)
	}
	f.facts = append(f.facts, fact{lead, value, w})
}

func memberPath(path string, member *node) string {
	if member.name == "" {
		if label := member.label(); label != "" {
			return path + "[" + label + "]"
		}
		return path
	}
	name := member.name
	if key, err := strconv.Unquote(name); err == nil {
		name = attributeName(key)
	}
	return strings.TrimPrefix(path+"."+name, ".")
}

// holdsScalars reports whether n is a list or set of values that have no parts.
func (n *node) holdsScalars() bool {
	return (n.form == formList || n.form == formSet) && !slices.ContainsFunc(n.children, func(element node) bool {
		return element.form >= formText || element.form == formSwap && element.children[1].form >= formText
	})
}

// transition gives the old and new values of n, as far as they are short.
func transition(n *node) (string, weight) {
	var gone, come []node
	parts := []node{*n}
	if n.holdsScalars() {
		parts = n.children
	}
	for _, part := range parts {
		switch {
		case part.form == formSwap:
			gone, come = append(gone, part.children[0]), append(come, part.children[1])
		case part.edit == added:
			come = append(come, part)
		case part.edit == removed:
			gone = append(gone, part)
		}
	}
	w := weightValue
	if slices.ContainsFunc(come, isWide) {
		w = weightWide
	}
	switch {
	case n.form == formSecret && n.equivalent:
		return " changes only in whether it is sensitive", weightVague
	case n.equivalent:
		return " changes only in form", weightVague
	case n.form == formSecret && n.edit == changed:
		return " changes (sensitive)", weightValue
	case w != weightWide && !slices.ContainsFunc(gone, isShort) && !slices.ContainsFunc(come, isShort):
		if n.edit == added {
			return " is set", weightVague
		}
		return " changes", weightVague
	case n.edit == added:
		return " = " + literals(come), w
	case len(gone) == 0:
		return " gains " + literals(come), w
	case len(come) == 0:
		return " loses " + literals(gone), w
	default:
		return ": " + literals(gone) + " → " + literals(come), w
	}
}

// longestValue is the most bytes of one value that a row shows.
const longestValue = 48

func isShort(n node) bool { return n.form == formScalar && len(n.text) <= longestValue }

// isWide reports whether n is a network of all addresses, or a wildcard for all actions or all of a service's.
func isWide(n node) bool {
	return isShort(n) && (n.text == `"0.0.0.0/0"` || n.text == `"::/0"` || n.text == `"*"` ||
		strings.HasSuffix(n.text, `:*"`) && strings.Count(n.text, ":") == 1)
}

// literals lists the first few values, with any that is wide among them.
func literals(values []node) string {
	const listed = 2
	if i := slices.IndexFunc(values, isWide); i >= listed {
		values[0], values[i] = values[i], values[0]
	}
	var words []string
	for _, value := range values[:min(listed, len(values))] {
		words = append(words, literal(value))
	}
	return strings.Join(words, ", ") + andMore(len(values)-len(words))
}

func literal(n node) string {
	switch {
	case isWide(n):
		return "**" + code(n.text) + "**"
	case isShort(n):
		return code(n.text)
	case n.form == formUnknown || n.form == formSecret:
		return n.brief()
	default:
		return "(a long value)"
	}
}

func andMore(n int) string {
	if n <= 0 {
		return ""
	}
	return " and " + strconv.Itoa(n) + " more"
}

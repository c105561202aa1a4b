package generate

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/value/valuejson"
)

// outcome is what a provider makes of one candidate configuration.
type outcome struct {
	errors, warnings hcl.Diagnostics
	// planned is cty.NilVal beside errors.
	planned cty.Value
	// differing counts, by column, the values that the plan would change.
	differing map[string]int
	// unknown lists the attributes that only become unknown, which mostly follows from another change.
	unknown []string
}

func (o outcome) valid() bool { return len(o.errors) == 0 }

func (o outcome) distance() int {
	sum := 0
	for _, count := range o.differing {
		sum += 2 * count
	}
	if sum == 0 && len(o.unknown) > 0 {
		return 1
	}
	return sum
}

func (o outcome) betterThan(other outcome) bool {
	return o.valid() && (!other.valid() || o.distance() < other.distance())
}

func (o outcome) asGoodAs(other outcome) bool { return o.valid() && !other.betterThan(o) }

// Message is a diagnostic as one text.
func Message(d *hcl.Diagnostic) string { return strings.TrimSuffix(d.Summary+": "+d.Detail, ": ") }

// compare notes where planned differs from prior.
func (o *outcome) compare(prior cty.Value) {
	o.differing = map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(prior.Type().AttributeTypes())) {
		was, now := prior.GetAttr(name), o.planned.GetAttr(name)
		if conform.Equal(was, now) {
			continue
		}
		changed := leavesOf(was, name).changesTo(leavesOf(now, name))
		switch {
		case len(changed) > 0:
			maps.Copy(o.differing, changed)
		case now.IsWhollyKnown(): // in order, or in type
			o.differing[name] = 1
		default:
			o.unknown = append(o.unknown, name)
		}
	}
}

// leaf is a value that holds no object, as JSON. It is known by its column
// alone, since the elements of two sets cannot be paired.
type leaf struct{ column, value string }

// unknownLeaf is the value of a leaf that is not known.
const unknownLeaf = ""

// leaves counts the leaves of a value, apart from nulls.
type leaves map[leaf]int

func leavesOf(v cty.Value, column string) leaves {
	all := leaves{}
	all.add(v, column)
	return all
}

func (all leaves) add(v cty.Value, column string) {
	switch t := v.Type(); {
	case v.IsNull():
	case v.IsKnown() && t.IsObjectType():
		for name := range t.AttributeTypes() {
			all.add(v.GetAttr(name), strings.TrimPrefix(column+"."+name, "."))
		}
	case v.IsKnown() && (t.IsTupleType() || t.IsCollectionType() && t.ElementType().IsObjectType()):
		for _, element := range v.Elements() {
			all.add(element, column)
		}
	case v.IsWhollyKnown():
		text, _ := valuejson.AppendPlain(nil, v) // it is known and has no marks
		all[leaf{column, string(text)}]++
	default:
		all[leaf{column, unknownLeaf}]++
	}
}

// holds reports whether an argument's value is among the leaves.
func (all leaves) holds(a *argument) bool {
	own := leavesOf(a.value, a.column)
	for l := range own {
		if all[l] == 0 {
			return false
		}
	}
	return len(own) > 0
}

// at picks the leaves in the columns of some arguments.
func (all leaves) at(arguments []*argument) leaves {
	columns := map[string]bool{}
	for _, a := range arguments {
		columns[a.column] = true
	}
	picked := maps.Clone(all)
	maps.DeleteFunc(picked, func(l leaf, _ int) bool { return !columns[l.column] })
	return picked
}

func (all leaves) unknownAt(column string) bool {
	for all[leaf{column, unknownLeaf}] == 0 {
		dot := strings.LastIndexByte(column, '.')
		if dot < 0 {
			return false
		}
		column = column[:dot]
	}
	return true
}

// changesTo counts the changed values in each column that stays known.
func (all leaves) changesTo(after leaves) map[string]int {
	lost, changed := map[string]int{}, map[string]int{}
	for l, count := range all {
		if count > after[l] && !after.unknownAt(l.column) {
			lost[l.column] += count - after[l]
		}
	}
	for l, count := range after {
		if count > all[l] && l.value != unknownLeaf {
			changed[l.column] += count - all[l]
		}
	}
	for column, count := range lost {
		changed[column] = max(changed[column], count)
	}
	return changed
}

// problem says what is left to put right in an instance's block, or is "". It quotes no value.
func (i *instance) problem() string {
	all := i.body.descendants()
	var unreadable []string
	for _, a := range all {
		if a.unreadable() && a.shown() {
			unreadable = append(unreadable, a.column)
		}
	}
	differing := slices.Collect(maps.Keys(i.outcome.differing))
	if differing == nil && unreadable == nil {
		differing = slices.Clone(i.outcome.unknown)
	}
	for n, column := range differing {
		// Inside a secret of no fixed type, even the names are secret.
		if secret := slices.IndexFunc(all, func(a *argument) bool { return a.secret && within(column, a.column) }); secret >= 0 {
			differing[n] = all[secret].column
		}
	}

	var parts []string
	if unreadable != nil {
		parts = append(parts, "the provider does not reveal "+listOf(unreadable)+", which you must set")
	}
	if !i.outcome.valid() {
		parts = append(parts, "the provider rejects it")
	} else if len(differing) > 0 {
		parts = append(parts, "it still differs in "+listOf(differing))
	}
	return strings.Join(parts, "; ")
}

func listOf(columns []string) string {
	slices.Sort(columns)
	return strings.Join(slices.Compact(columns), ", ")
}

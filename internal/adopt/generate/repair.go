package generate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/providers"
)

// repair adds and drops the arguments that a provider's errors point at, other than pinned,
// until it has none or nothing helps. It changes each argument at most once.
func (s *search) repair(try func() outcome, pinned *argument) outcome {
	changed := map[*argument]bool{pinned: true}
	hopeless := map[string]bool{}
	o := try()
	for s.failure == nil {
		next := slices.IndexFunc(o.errors, func(d *hcl.Diagnostic) bool { return !hopeless[complaint(d)] })
		if next < 0 {
			break
		}
		d := o.errors[next]
		hopeless[complaint(d)] = true
		for _, remedy := range s.remedies(d, changed) {
			toggle(remedy)
			if after := try(); cures(o, after, d, remedy[0].written) {
				o, hopeless[complaint(d)] = after, false
				for _, a := range remedy {
					changed[a] = true
					a.spare = conflict.MatchString(Message(d))
				}
				break
			}
			toggle(remedy)
		}
	}
	return o
}

// cures asks more of an addition, since one can swap an error for a conflict.
func cures(before, after outcome, d *hcl.Diagnostic, added bool) bool {
	same := func(other *hcl.Diagnostic) bool { return complaint(other) == complaint(d) }
	return !slices.ContainsFunc(after.errors, same) && (!added || len(after.errors) <= len(before.errors))
}

// complaint tells one error from another.
func complaint(d *hcl.Diagnostic) string { return blamed(d) + " " + Message(d) }

// blamed is the column at which a diagnostic points, or "".
func blamed(d *hcl.Diagnostic) string {
	detail, _ := hcl.DiagnosticExtra[providers.Detail](d)
	return columnOf(detail.Path)
}

func columnOf(path cty.Path) string {
	var names []string
	for _, step := range path {
		if step, ok := step.(cty.GetAttrStep); ok {
			names = append(names, step.Name)
		}
	}
	return strings.Join(names, ".")
}

var word = regexp.MustCompile(`\w+`)

// remedies lists the groups of arguments whose adding or dropping may cure an error, least harmful first.
func (s *search) remedies(d *hcl.Diagnostic, changed map[*argument]bool) [][]*argument {
	at, words := blamed(d), word.FindAllString(Message(d), -1)
	named := func(a *argument) bool { return a.column == at || slices.Contains(words, a.name) }
	// A path stops at a set, so the fault may be any member's.
	inside := func(a *argument) bool { return at == "" || within(a.column, at) }
	reachable := func(a *argument) bool { return a.parent == nil || a.parent.shown() }

	var all [][]*argument
	listed := map[*argument]bool{}
	for _, wanted := range []func(*argument) bool{
		func(a *argument) bool { return !a.written && reachable(a) && named(a) && !isText(a, "") },
		func(a *argument) bool { return a.shown() && a.nesting == "" && a.blank() && (named(a) || inside(a)) },
		// Dropping a block for the fault of one member comes last.
		func(a *argument) bool {
			return a.shown() && named(a) && (a.nesting == "" || conflict.MatchString(Message(d)) && !a.holdsRivals(named))
		},
		func(a *argument) bool { return !a.written && reachable(a) && named(a) },
		func(a *argument) bool { return a.shown() && a.nesting == "" && inside(a) },
		func(a *argument) bool { return a.shown() && a.nesting != "" && (inside(a) || within(at, a.column)) },
	} {
		groups := byColumn(s.pick(func(a *argument) bool { return !changed[a] && !listed[a] && wanted(a) }))
		slices.SortStableFunc(groups, func(a, b []*argument) int {
			// Of name and name_prefix, the plain one stays.
			return cmp.Or(a[0].standing-b[0].standing, len(b[0].column)-len(a[0].column))
		})
		for _, a := range slices.Concat(groups...) {
			listed[a] = true
		}
		all = append(all, groups...)
	}
	return all
}

// holdsRivals reports whether an error names two members of a block, and so names the block only as their path.
func (a *argument) holdsRivals(named func(*argument) bool) bool {
	return slices.ContainsFunc(a.elements, func(element *body) bool {
		rivals := slices.DeleteFunc(element.descendants(), func(m *argument) bool { return m.nesting != "" || !m.shown() || !named(m) })
		return len(rivals) > 1
	})
}

var conflict = regexp.MustCompile(`(?i)conflict|combination`)

func isText(a *argument, text string) bool { return a.value.RawEquals(cty.StringVal(text)) }

// byColumn groups arguments, so that a hundred rules cost no more calls than one.
func byColumn(arguments []*argument) [][]*argument {
	var groups [][]*argument
	index := map[string]int{}
	for _, a := range arguments {
		i, seen := index[a.column]
		if !seen {
			i, index[a.column], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], a)
	}
	return groups
}

package holds

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/plan"
)

// name is a value by which objects of one stack can be referred to. Several may share it, as a bucket and its policy do.
type name struct {
	text  string
	stack *stack
	// typeName is that of its first object.
	typeName string
	// deleted and staying are its objects.
	deleted, staying []*plan.Change
	// deferred means that a later round may yet delete one that stays.
	deferred bool
	// isID is false if it is only a name that a user gave.
	isID bool
	// output is one that has the value now, or "". With withdrawn, none is known to have it after the plan.
	output    string
	withdrawn bool
	// survives means that an object of a deleted one's type is created with it.
	survives bool
	holders  []*holder
}

// mayGo is false if the value still names an object that is certain to stay.
func (n *name) mayGo() bool {
	return n.deferred || len(n.deleted) > 0 && (len(n.staying) == 0 || n.withdrawn)
}

// isLost reports whether the value will name nothing once the plan is applied.
func (n *name) isLost() bool { return len(n.deleted) > 0 && len(n.staying) == 0 && !n.survives }

// names indexes the objects of all the stacks.
type names struct {
	all    []*name
	byText map[string][]*name
}

// indexNames takes, for each delete of an object that another stack creates, that create.
func indexNames(stacks []*stack, successors map[*plan.Change]*plan.Change) names {
	ns := names{byText: map[string][]*name{}}
	for _, s := range stacks {
		if s.plan == nil {
			continue
		}
		own := map[string]*name{}
		for _, c := range s.objects() {
			for text, isID := range namesOf(c) {
				if own[text] == nil {
					own[text] = &name{text: text, stack: s, typeName: c.Addr.Type}
					ns.all, ns.byText[text] = append(ns.all, own[text]), append(ns.byText[text], own[text])
				}
				own[text].add(c, isID)
			}
		}
		noteOutputs(s.plan, own)
		given := map[typedText]bool{}
		for _, c := range s.plan.Changes {
			noteGiven(c, given)
			if successors[c] != nil {
				noteGiven(successors[c], given)
			}
		}
		for _, n := range own {
			n.survives = slices.ContainsFunc(n.deleted, func(c *plan.Change) bool { return survives(n.text, c, given) })
		}
	}
	return ns
}

// namesOf gives each value that names an object once, and whether it is more than the name that its user gave.
func namesOf(c *plan.Change) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		seen := []string{""}
		for _, attribute := range resource.Referable {
			text := resource.UnmarkedText(c.Before, attribute)
			if !slices.Contains(seen, text) && !yield(text, attribute != resource.GivenName) {
				return
			}
			seen = append(seen, text)
		}
	}
}

func (n *name) add(c *plan.Change, isID bool) {
	n.isID = n.isID || isID
	n.deferred = n.deferred || change.NotesOf(c).Kept
	if c.Action.Deletes() {
		n.deleted = append(n.deleted, c)
	} else {
		n.staying = append(n.staying, c)
	}
}

func noteOutputs(p *plan.Plan, own map[string]*name) {
	for _, o := range p.Outputs {
		for text := range mentions(o.Before) {
			if n := own[text]; n != nil && n.output == "" {
				n.output, n.withdrawn = o.Name, true
			}
		}
	}
	for _, o := range p.Outputs {
		for text := range mentions(o.After) {
			if n := own[text]; n != nil {
				n.withdrawn = false
			}
		}
	}
}

// typedText is a string attribute's value, with the type of its object.
type typedText struct {
	typeName, text string
}

// noteGiven adds the values that will name a new object, as far as its plan knows them.
func noteGiven(c *plan.Change, given map[typedText]bool) {
	if !c.Action.Creates() {
		return
	}
	for _, attribute := range slices.Concat(resource.Referable, resource.Naming(c.Addr.Type, resource.UsualIDs)) {
		given[typedText{c.Addr.Type, resource.UnmarkedText(c.After, attribute)}] = true
	}
}

// survives also counts a value such as an ARN, which no plan knows in advance, if it ends in a name that is given again.
func survives(text string, c *plan.Change, given map[typedText]bool) bool {
	last := text[strings.LastIndexAny(text, ":/")+1:]
	return given[typedText{c.Addr.Type, text}] || last != "" && given[typedText{c.Addr.Type, last}]
}

// minDistinctive is the length of the shortest ids that clouds issue, such as i-1a2b3c4d.
const minDistinctive = 10

// isDistinctive reports whether a text looks issued by a machine, so that it is not met by chance.
func isDistinctive(text string) bool {
	return len(text) >= minDistinctive && strings.ContainsAny(text, "0123456789:/")
}

// mentions gives each known string in a value, and the distinctive words within it, such as an ARN in a policy or an id in an ARN.
func mentions(v cty.Value) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, text := range conform.Texts(marks.Strip(v)) {
			if !yield(text) {
				return
			}
			for _, word := range wordsOf(text) {
				if word != text && isDistinctive(word) && !yield(word) {
					return
				}
			}
		}
	}
}

func wordsOf(text string) []string {
	if len(text) <= minDistinctive {
		return nil
	}
	var words []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`,;=[]{}()<>\\", r) }) {
		words = append(words, strings.TrimRight(word, "/:*"))
		if strings.ContainsAny(word, "/:") {
			words = append(words, strings.FieldsFunc(word, func(r rune) bool { return r == '/' || r == ':' })...)
		}
	}
	return words
}

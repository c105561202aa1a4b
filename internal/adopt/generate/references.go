package generate

import (
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/plan"
)

// shortestID keeps a word such as "web" from passing for a reference.
const shortestID = 6

// target is an object's id or ARN.
type target struct {
	addr.Instance
	attribute string
	// unusable marks one that cannot be referred to, but still makes its value ambiguous.
	unusable bool
}

// targets holds the targets by their value.
type targets map[string][]*target

func indexTargets(p *plan.Plan) targets {
	all := targets{}
	for _, c := range p.Changes {
		if c.Addr.Mode != addr.Managed || c.Addr.Deposed != "" || c.Prior == nil {
			continue
		}
		unusable := c.Addr.Block().Module != "" || undeclared(c) || c.Prior.Tainted
		arn, id := resource.Text(c.Before, resource.ARN), resource.Text(c.Before, resource.ID)
		if distinctive(arn) {
			all[arn] = append(all[arn], &target{c.Addr.Instance, resource.ARN, unusable})
		}
		if distinctive(id) && id != arn {
			all[id] = append(all[id], &target{c.Addr.Instance, resource.ID, unusable})
		}
	}
	return all
}

func distinctive(id string) bool {
	return len(id) >= shortestID && id != "default" && strings.Trim(id, "0123456789") != ""
}

// withdraw rules out the targets that an instance's plan would not keep, so that its change does not spread.
func (all targets) withdraw(i *instance) {
	for _, name := range resource.Handles {
		text := resource.Text(i.Before, name)
		for _, t := range all[text] {
			if t.Instance == i.Addr.Instance && resource.Text(i.outcome.planned, name) != text {
				t.unusable = true
			}
		}
	}
}

// owner is the one object that a value names, or nil. A part that is managed apart shares the
// id of its whole, as aws_s3_bucket_policy does that of aws_s3_bucket, and does not count.
func (all targets) owner(text string) *target {
	holders := all[text]
	if holders == nil {
		return nil
	}
	whole := slices.MinFunc(holders, func(a, b *target) int { return len(a.Type) - len(b.Type) })
	if whole.unusable || slices.ContainsFunc(holders, func(t *target) bool { return t != whole && !strings.HasPrefix(t.Type, whole.Type+"_") }) {
		return nil
	}
	return whole
}

// find returns the target that text names, and what follows its ARN in a pattern such as ARN/*.
func (all targets) find(key, text string) (t *target, suffix string) {
	if t = all.owner(text); t != nil {
		// Unrelated objects are often given one name.
		if t.attribute == resource.ID && (strings.EqualFold(key, resource.GivenName) || key == "description") {
			return nil, ""
		}
		return t, ""
	}
	if star := strings.IndexByte(text, '*'); star > 0 && strings.HasPrefix(text, "arn:") {
		for end := star - 1; end > 0; end-- {
			if text[end] != '/' && text[end:] != ":*" {
				continue
			}
			if t = all.owner(text[:end]); t != nil && t.attribute == resource.ARN {
				return t, text[end:]
			}
		}
	}
	return nil, ""
}

// reference is a literal that could be replaced.
type reference struct {
	literal *expr
	code    string
	// The block at after would depend on the one at before.
	before, after graph.Node
	// weakness is greater for a reference that should sooner give way in a cycle.
	weakness int
}

// link gives every written value its expression, with all the references that make no cycle.
func link(drafts []*draft, known targets, program *eval.Program) {
	var wanted []reference
	for _, d := range drafts {
		for _, i := range d.instances {
			for _, a := range i.body.descendants() {
				if a.shown() && a.nesting == "" && !a.hidden() {
					a.source = literal(a.value, a.exact)
					wanted = append(wanted, references(a, d.Addr, known, program)...)
				}
			}
		}
	}
	everything := program.Order()
	for _, r := range wanted {
		everything.Edge(r.before, r.after)
	}
	tangled, accepted := everything.Tangled(), program.Order()
	slices.SortStableFunc(wanted, func(a, b reference) int { return a.weakness - b.weakness })
	for _, r := range wanted {
		if tangled.Has(r.before) && tangled.Has(r.after) && accepted.Path(r.after, r.before) != nil {
			continue
		}
		accepted.Edge(r.before, r.after)
		r.literal.code, r.literal.text = r.code, ""
	}
}

func references(a *argument, from addr.Block, known targets, program *eval.Program) (found []reference) {
	key := a.name
	if a.parent != nil {
		key = a.column // the name in a nested block is seldom the object's own
	}
	a.source.eachText(key, func(key string, e *expr) {
		t, suffix := known.find(key, e.text)
		if t == nil || t.Block() == from {
			return
		}
		r := reference{literal: e, code: addressOf(t.Instance) + "." + t.attribute, before: program.OrderNode(t.Block()), after: program.OrderNode(from)}
		if suffix != "" {
			r.code = `"${` + r.code + "}" + quote(suffix)[1:]
		}
		if a.computed {
			r.weakness = 2
		} else if !a.required {
			r.weakness = 1
		}
		found = append(found, r)
	})
	return found
}

func addressOf(i addr.Instance) string {
	if key, ok := i.Key.AsString(); ok {
		i.Key = addr.Key{}
		return i.String() + "[" + quote(key) + "]"
	}
	return i.String()
}

package joint

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

// Move is a way to keep an object that one stack deletes and another creates.
type Move struct {
	// From and To name the stacks.
	From, To string
	Old, New addr.Instance

	removed, imported string
}

// Removed is what to paste into the root module of From. It is "" if the block of an earlier Move covers this object too.
// Where no removed block can single the object out, it is a comment with the command that does.
func (m Move) Removed() string { return m.removed }

// Import is the block to paste into the root module of To.
func (m Move) Import() string { return m.imported }

// Transfers finds the objects that one stack deletes and another creates. Its indexes are those of Stacks.
func (p *Plan) Transfers() []review.Transfer {
	if p.Mode != plan.Normal || slices.ContainsFunc(p.Stacks, (*Stack).Failed) { // a better match may be missing
		return nil
	}
	plans := make([]*review.Plan, len(p.Stacks))
	for i, s := range p.Stacks {
		plans[i] = s.Plan.Review()
	}
	return review.Transfers(plans)
}

// Moves suggests how to keep the objects of Transfers. The blocks hold no secret.
func (p *Plan) Moves() []Move {
	transfers := p.Transfers()
	if len(transfers) == 0 {
		return nil
	}
	type stackBlock struct {
		stack int
		block addr.Block
	}
	// A removed block forgets every instance, so it will not do for a block with a delete that is meant.
	meant, given := map[stackBlock]int{}, map[stackBlock]bool{}
	for i, s := range p.Stacks {
		for _, c := range s.Plan.Changes {
			if c.Action.Deletes() {
				meant[stackBlock{i, c.Addr.Block()}]++
			}
		}
	}
	for _, t := range transfers {
		meant[stackBlock{t.From, t.Deleted.Addr.Block()}]--
	}
	moves := make([]Move, len(transfers))
	for i, t := range transfers {
		from, to := p.Stacks[t.From], p.Stacks[t.To]
		m := Move{From: from.Name, To: to.Name, Old: t.Deleted.Addr.Instance, New: t.Created.Addr.Instance}
		switch key := (stackBlock{t.From, m.Old.Block()}); {
		case meant[key] > 0 || from.Plan.Config.Tree.Resource(key.block) != nil:
			quoted := strings.ReplaceAll(from.Plan.Secrets().RedactQuoted(cmp.Or(t.Deleted.Stored, t.Deleted.Prior).Addr.String()), "'", `'\''`)
			m.removed = "# A removed block cannot name one instance. In this stack, run:\n#   plinth state rm '" + quoted + "'\n"
		case !given[key]:
			given[key] = true
			m.removed = "removed {\n  from = " + key.block.String() + "\n  lifecycle {\n    destroy = false\n  }\n}\n"
		}
		m.imported = importBlock(to.Plan.Secrets().RedactQuoted(m.New.String()), t.Deleted, from.Plan.Secrets(), to.Plan.Secrets())
		moves[i] = m
	}
	return moves
}

// importBlock names the object as it was once imported, or by its id. Where the id lacks a part of its identity, it is no import id.
func importBlock(to string, old *plan.Change, from, into *secrets.Set) string {
	id, identity := resource.UnmarkedText(old.Before, resource.ID), identityOf(old)
	parts := slices.Collect(maps.Values(identity))
	lacksPart := func(name string) bool {
		return !slices.Contains(resource.Placing, name) && !strings.Contains(id, identity[name])
	}
	if adopted := old.Prior.Adopted.From; adopted != "" && !json.Valid([]byte(adopted)) {
		id, identity = adopted, nil
	}
	secret := func(text string) bool { return from.In(text) || into.In(text) || secrets.Reveals(text, old.Before) }
	file := hclwrite.NewEmptyFile()
	switch {
	case slices.ContainsFunc(slices.Collect(maps.Keys(identity)), lacksPart) && !slices.ContainsFunc(parts, secret):
		members := map[string]cty.Value{}
		for name, text := range identity {
			members[name] = cty.StringVal(text)
		}
		file.Body().SetAttributeValue("identity", cty.ObjectVal(members))
	case id != "" && !secret(id):
		file.Body().SetAttributeValue("id", cty.StringVal(id))
	default:
		return "import {\n  to = " + to + "\n  id = \"...\" # its id is secret, or it has none\n}\n"
	}
	return string(hclwrite.Format([]byte("import {\nto = " + to + "\n" + string(file.Bytes()) + "}\n")))
}

// identityOf is nil unless the object has an identity that is made of strings.
func identityOf(c *plan.Change) map[string]string {
	var identity map[string]string
	if json.Unmarshal(c.Prior.Identity, &identity) != nil {
		return nil
	}
	maps.DeleteFunc(identity, func(_, text string) bool { return text == "" })
	return identity
}

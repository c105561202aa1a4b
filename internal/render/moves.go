package render

import (
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// paste is the blocks of one stack that would keep the objects that go from one stack to another.
type paste struct {
	stack, blocks string
}

// pastes has the blocks of all moves, by the stack that takes them, in the plan's order.
func pastes(p *joint.Plan, moves []joint.Move, hidden *secrets.Set) []paste {
	byStack := map[string][]string{}
	for _, m := range moves {
		if m.Removed() != "" {
			byStack[m.From] = append(byStack[m.From], m.Removed())
		}
		byStack[m.To] = append(byStack[m.To], m.Import())
	}
	var found []paste
	for _, s := range p.Stacks {
		if blocks := byStack[s.Name]; blocks != nil {
			found = append(found, paste{s.Name, Inert(hidden.RedactQuoted(strings.Join(blocks, "\n")))})
		}
	}
	return found
}

// moveSection prints its blocks at the margin, ready to paste.
func (p *printer) moveSection(shown *joint.Plan) {
	moves := shown.Moves()
	if len(moves) == 0 {
		return
	}
	p.note(cyan, "Some objects seem only to have moved to another stack")
	p.put("\n")
	for _, m := range moves {
		p.put("  ", p.address(joint.Address(m.From, m.Old.String())), " → ", p.address(joint.Address(m.To, m.New.String())), "\n")
	}
	p.paragraph("To keep them instead of destroying and creating them, add these blocks to the root modules.")
	for _, one := range pastes(shown, moves, p.Secrets) {
		p.put("\n", p.paint(bold, "# In stack "+inert(one.stack)+":"), "\n", one.blocks)
	}
}

// gatherMoves marks both ends of each likely move, and gathers the blocks that would prevent them.
func (c *comment) gatherMoves(entries []*entry) {
	if c.joint == nil {
		return
	}
	type end struct {
		stack string
		at    addr.Object
	}
	moves, alerts := c.joint.Moves(), map[end]string{}
	for _, m := range moves {
		alerts[end{m.From, addr.Object{Instance: m.Old}}] = "**likely a move** to " + code(m.To)
		alerts[end{m.To, addr.Object{Instance: m.New}}] = "likely a move from " + code(m.From)
	}
	for _, e := range entries {
		if alert := alerts[end{e.stack, e.addr}]; alert != "" {
			e.alerts = append(e.alerts, alert)
		}
	}
	for _, one := range pastes(c.joint, moves, c.options.Secrets) {
		// A block that is cut short would not do to paste, so it is shown whole or not at all.
		lead := "\nIn " + code(one.stack) + ":\n"
		c.moves.add(1, "\nIn "+code(one.stack)+": too long to show.\n", lead+fence("hcl", one.blocks))
	}
}

func (b *pageBuilder) addMoves(p *joint.Plan) {
	for _, one := range pastes(p, p.Moves(), b.Secrets) {
		b.put(one.blocks)
		b.Renames = append(b.Renames, pageRow{
			Kinds: []string{"move"}, Stack: inert(one.stack), Subject: "Objects that seem only to have moved between stacks", Lines: b.take(),
		})
	}
}

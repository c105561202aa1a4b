package holds

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/plan"
)

// takeTurns orders the stack's deletes, after those upstream have said which of them must go first.
func (s *stack) takeTurns(retaken map[*plan.Change]bool) (diags hcl.Diagnostics) {
	if s.ordered {
		return nil
	}
	s.ordered = true
	for _, upstream := range s.upstream {
		diags = append(diags, upstream.takeTurns(retaken)...)
	}
	if len(s.held) == 0 && len(s.first) == 0 {
		return diags
	}
	turns := s.plan.Turns(retaken)
	if len(s.first) > 0 {
		diags = append(diags, s.within(turns.GoFirst(s.first))...)
	}
	last := map[*plan.Change]*change.Turn{}
	for _, n := range s.held {
		diags = append(diags, n.checkLost()...)
		diags = append(diags, n.hurryHolders(turns)...)
		n.keepForHolders(last)
	}
	if len(last) > 0 {
		diags = append(diags, s.within(turns.GoLast(last))...)
	}
	return diags
}

// within says which stack a plan's own diagnostics are about.
func (s *stack) within(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		d.Detail = "In stack " + s.Name + ", " + s.plan.Secrets().RedactQuoted(d.Detail)
	}
	return diags
}

// keepForHolders asks for the name's objects to last until their holders have changed.
func (n *name) keepForHolders(last map[*plan.Change]*change.Turn) {
	// Even if the objects stay, what they depend on may go, and must outlive a holder that is deleted.
	i := slices.IndexFunc(n.holders, func(h *holder) bool { return h.Action.Deletes() })
	if i < 0 && n.mayGo() {
		i = slices.IndexFunc(n.holders, (*holder).changes)
	}
	if i < 0 {
		return
	}
	turn := &change.Turn{UserGoes: n.holders[i].Action.Deletes(), Why: n.holders[i].String() + " still uses it"}
	for _, c := range slices.Concat(n.deleted, n.staying) {
		if last[c] == nil || !last[c].UserGoes {
			last[c] = turn
		}
	}
}

// hurryHolders has the holders of an object that cannot wait deleted before it. One that is only updated is left to its own turn, as in one root module.
func (n *name) hurryHolders(turns change.Turns) (diags hcl.Diagnostics) {
	i := slices.IndexFunc(n.deleted, turns.CannotWait)
	if i < 0 || !n.mayGo() {
		return nil
	}
	c := n.deleted[i]
	object := n.stack.describe(c)
	const summary = "Cannot delete an object that another stack uses"
	for _, h := range n.holders {
		switch {
		case h.Action.Deletes() && turns.AwaitsVerdict(c):
			diags = append(diags, diag.Error(nil, summary,
				"%s must be deleted before %s. But a rule may yet refuse the replacement that this serves, and cannot be checked that early.\n\n"+
					"Give the replaced resource create_before_destroy, or waive the rule for it.", h, object)...)
		case h.Action.Deletes():
			h.stack.first[h.Change] = cmp.Or(h.stack.first[h.Change], "it uses "+object+", whose delete cannot wait")
		case change.NotesOf(h.Change).Kept && h.stack.awaitsProvider(h.Change):
			diags = append(diags, diag.Error(nil, summary,
				"%s is deleted before its successor exists, and %s uses it. That cannot be planned or deleted first, since the settings of its provider are not known yet.\n\n"+
					"Give the replaced resource create_before_destroy. Or first remove the other from its stack, and apply that.", object, h)...)
		case change.NotesOf(h.Change).Kept:
			diags = append(diags, diag.Warning(nil, "Object is replaced while a deferred one uses it",
				"%s is deleted before its successor exists. %s uses it, and is deferred until then. "+
					"If the old object must outlive what uses it, give it create_before_destroy.", object, h)...)
		case h.Action == plan.Update && c.CreateBeforeDestroy && h.keptIn == "":
			diags = append(diags, diag.Error(nil, summary,
				"%s is create_before_destroy, so it must last until %s has been updated. But it has to be deleted to make way for a new object in its own stack.\n\n"+
					"Make the two changes in separate runs.", object, h)...)
		}
	}
	return diags
}

// awaitsProvider reports whether an object is deferred because its provider cannot be configured yet.
func (s *stack) awaitsProvider(c *plan.Change) bool {
	if s.unreachable == nil {
		s.unreachable = map[addr.Object]bool{}
		for _, d := range s.plan.Review().Deferrals {
			for _, at := range d.Kept {
				s.unreachable[at] = d.Cause.Reason == eval.SettingsUnknown
			}
		}
	}
	return s.unreachable[c.Addr]
}

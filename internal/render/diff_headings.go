package render

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

// describe words the heading of a change. Tools match on these phrases.
func (o *objectDiff) describe(c *plan.Change, known *secrets.Set) {
	o.subject = inert(c.Addr.String())
	if c.Import != nil {
		o.notes = append(o.notes, inert(importNote(c, known)))
	}
	switch {
	case o.action == plan.NoOp && c.Adopts():
		o.outcome = "will be imported"
		return
	case o.action == plan.NoOp && c.Awaits:
		o.outcome, o.notes = "is still pending, and will be waited for", append(o.notes, pendingNotes(c)...)
		return
	case o.action == plan.NoOp && c.ChangesMode():
		o.outcome = "will be recorded with mode " + strconv.Quote(cmp.Or(c.Prior.Care.Mode, string(tree.Manage)))
		if c.Moved() {
			o.notes = append(o.notes, movedNote(c))
		}
		return
	case o.action == plan.NoOp:
		o.subject, o.outcome = inert(c.Stored.Addr.String()), "has moved to "+o.subject
		return
	}
	o.outcome = outcome(c)
	if c.Action == plan.ForgetThenCreate {
		o.notes = append(o.notes, "the old object will be removed from the state but will not be destroyed")
	}
	if why := reason(c); why != "" {
		o.notes = append(o.notes, inert(why))
	}
	if c.Moved() {
		o.notes = append(o.notes, movedNote(c))
	}
	if note := turnNote(c); note != "" {
		o.notes = append(o.notes, inert(note))
	} else if change.NotesOf(c).DeleteDeferred {
		o.notes = append(o.notes, deferredDeleteNote)
	}
	o.notes = append(o.notes, lifecycleNotes(c)...)
}

// turnNote is "" unless another stack decides when the object is deleted.
func turnNote(c *plan.Change) string {
	switch {
	case change.GoesFirst(c):
		return "deleted before the stacks upstream change, because " + change.NotesOf(c).Turn.Why
	case change.GoesLast(c):
		return "deleted after the stacks downstream are applied, because " + change.NotesOf(c).Turn.Why
	default:
		return ""
	}
}

func pendingNotes(c *plan.Change) []string {
	var notes []string
	for _, condition := range c.Prior.Care.Conditions {
		if !condition.Holds && condition.Message != "" {
			notes = append(notes, inert(condition.Message))
		}
	}
	if c.Moved() {
		notes = append(notes, movedNote(c))
	}
	return notes
}

// ImportIsHidden reports whether c's import id is to be hidden whole: it is a secret, or holds one that no search finds.
func ImportIsHidden(c *plan.Change, known *secrets.Set) bool {
	return c.ImportIsSecret() && (known.Is(c.Import.String()) || !known.In(c.Import.String()))
}

func importNote(c *plan.Change, known *secrets.Set) string {
	source := "identity " + c.Import.String()
	if ImportIsHidden(c, known) {
		source = secrets.Placeholder
	} else if c.Import.ID != "" {
		source = strconv.Quote(c.Import.ID)
	}
	switch {
	case c.Import.Reclaims:
		return adoptionNote(c) + ": made by an earlier create, outcome unknown until now"
	case !c.Adopts():
		return "nothing to adopt: " + source + " does not exist"
	case c.Action.Deletes():
		return adoptionNote(c) + ": imported from " + source + ", and then destroyed"
	default:
		return adoptionNote(c) + ": imported from " + source
	}
}

func movedNote(c *plan.Change) string { return "moved from " + inert(c.Stored.Addr.Instance.String()) }

func outcome(c *plan.Change) string {
	switch c.Action {
	case plan.Create:
		return "will be created"
	case plan.Read:
		return "will be read during apply"
	case plan.Update:
		return "will be updated in-place"
	case plan.Delete:
		return "will be destroyed"
	case plan.Forget:
		return "will be removed from the plinth state but will not be destroyed"
	}
	switch c.Reason {
	case plan.ReplaceTainted:
		return "is tainted, so it must be replaced"
	case plan.ReplaceRequested:
		return "will be replaced, as requested"
	case plan.ReplaceTriggered:
		return "will be replaced due to changes in replace_triggered_by"
	default:
		return "must be replaced"
	}
}

func reason(c *plan.Change) string {
	if c.Action == plan.Forget {
		return ""
	}
	if c.Addr.Deposed != "" {
		return "an old object that its replacement has not yet removed"
	}
	switch c.Reason {
	case plan.DeleteNoBlock:
		return "because " + c.Addr.Resource.String() + " is not in configuration"
	case plan.DeleteNoModule:
		return "because " + c.Addr.Module.String() + " is not in configuration"
	case plan.DeleteNoMoveTarget:
		if !c.Moved() {
			return "because " + c.Addr.String() + " is not in configuration"
		}
		return "because " + c.Stored.Addr.String() + " was moved to " + c.Addr.String() + ", which is not in configuration"
	case plan.DeleteWrongKeyKind:
		if c.Addr.Key.IsZero() {
			return "because the block now has count or for_each"
		}
		if _, isIndex := c.Addr.Key.AsInt(); isIndex {
			return "because the block has no count"
		}
		return "because the block has no for_each"
	case plan.DeleteCountIndex:
		return "because index " + c.Addr.Key.String() + " is out of range for count"
	case plan.DeleteEachKey:
		return "because key " + c.Addr.Key.String() + " is not among those of for_each"
	case plan.DeleteDisabled:
		return "because enabled is false"
	case plan.ReadConfigUnknown:
		return "config refers to values not yet known"
	case plan.ReadPending:
		return "something that it depends on will change first"
	case plan.ReadInCheck:
		return "its check block needs a fresh result"
	default:
		return ""
	}
}

// tagOrder lists the actions on tags, those that change first.
var tagOrder = []resource.TagAction{
	resource.Added, resource.Changed, resource.Restored, resource.Removed, resource.ForeignRemoved, resource.ForeignKept, resource.Kept,
}

const mostTakenAlong = 100

// lifecycleNotes says what the lifecycle settings add to a change.
func lifecycleNotes(c *plan.Change) []string {
	var notes []string
	if c.Prior != nil && c.Prior.Care.IsDeleting() {
		notes = append(notes, "its deletion is under way, so apply only waits for it to go")
	}
	if c.DeletedWith != (addr.Instance{}) {
		notes = append(notes, inert("deleted with "+c.DeletedWith.String()+", with no call of its own"))
	}
	for _, name := range c.TakesAlong[:min(len(c.TakesAlong), mostTakenAlong)] {
		notes = append(notes, inert("takes along "+name))
	}
	if more := len(c.TakesAlong) - mostTakenAlong; more > 0 {
		notes = append(notes, "takes along "+strconv.Itoa(more)+" more, which the plan's JSON lists")
	}
	for _, label := range slices.Sorted(maps.Keys(c.Tags)) {
		keys := map[resource.TagAction][]string{}
		for _, key := range slices.Sorted(maps.Keys(c.Tags[label])) {
			action := resource.TagAction(c.Tags[label][key])
			keys[action] = append(keys[action], strconv.Quote(key))
		}
		for _, action := range tagOrder {
			if len(keys[action]) > 0 {
				notes = append(notes, inert(label+" "+string(action)+": "+strings.Join(keys[action], ", ")))
			}
		}
	}
	return notes
}

// adoptionNote says what becomes of an adopted object; "" if the change adopts none.
func adoptionNote(c *plan.Change) string {
	switch {
	case !c.Adopts():
		return ""
	case c.Action == plan.NoOp:
		return "adopts unchanged"
	case c.Action == plan.Update:
		return "adopts and changes"
	case c.Action == plan.Delete:
		return "adopts and destroys"
	case c.Action == plan.Forget:
		return "adopts and forgets"
	default:
		return "adopts and replaces"
	}
}

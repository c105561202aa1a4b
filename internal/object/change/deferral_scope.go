package change

import (
	"regexp"
	"slices"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// KeptIn gives the changes of the objects that d keeps. changes is a plan's, and so is in address order.
func (d *Deferral) KeptIn(changes []*Change) []*Change {
	var kept []*Change
	for _, at := range d.Kept {
		if i, found := slices.BinarySearchFunc(changes, at, func(c *Change, at addr.Object) int { return c.Addr.Compare(at) }); found {
			kept = append(kept, changes[i])
		}
	}
	return kept
}

// Outlook tells what later rounds may do under the deferrals of one configuration.
type Outlook struct {
	tree     *tree.Tree
	imported map[addr.Block]bool
}

// NewOutlook indexes the configuration's import blocks.
func NewOutlook(t *tree.Tree) Outlook {
	o := Outlook{t, map[addr.Block]bool{}}
	for _, m := range t.Modules() {
		for _, block := range m.Imports {
			o.imported[block.To] = true
		}
	}
	return o
}

// MayImport reports whether a deferral's change may turn out to be an import.
func (o Outlook) MayImport(c *Change) bool { return c.Action == Create && o.imported[c.Addr.Block()] }

// Possible gives a change of each kind that d may lead to, with its address and no values. One replacement stands for both orders.
func (o Outlook) Possible(d *Deferral) []*Change {
	at, own := d.Change.Addr, d.Change.Action
	replace, remove := DeleteThenCreate, Delete
	if block := o.tree.Resource(at.Block()); block != nil && block.Lifecycle.SkipDestroy {
		replace, remove = ForgetThenCreate, Forget
	}
	possible := []*Change{{Addr: at, Action: own}}
	imports := o.MayImport(d.Change)
	if imports {
		possible = append(possible, &Change{Addr: at, Action: NoOp, Import: &Import{}})
	}
	switch {
	case own == Update:
		possible = append(possible, &Change{Addr: at, Action: replace})
	case own == Create && len(d.Kept) > 0:
		possible = append(possible, &Change{Addr: at, Action: Update}, &Change{Addr: at, Action: replace}, &Change{Addr: at, Action: remove})
	case imports: // the object that is found may differ
		possible = append(possible, &Change{Addr: at, Action: Update}, &Change{Addr: at, Action: replace})
	}
	return possible
}

// Concerns reports whether the target covers an instance that d stands for, or may. The target may have addr.AnyKey.
func (d *Deferral) Concerns(target addr.Target) bool {
	at := d.Change.Addr.Instance
	overlap := func(a, b addr.Key) bool { return a == b || a == addr.AnyKey() || b == addr.AnyKey() }
	named, own := target.Module.Steps(), at.Module.Steps()
	if !target.IsModule() {
		named = append(named, addr.Step{Name: target.Resource.String(), Key: target.Key})
		own = append(own, addr.Step{Name: at.Resource.String(), Key: at.Key})
	}
	for i, step := range named {
		whole := i == len(named)-1 && step.Key.IsZero()
		if i >= len(own) || step.Name != own[i].Name || !whole && !overlap(step.Key, own[i].Key) {
			return false
		}
	}
	return true
}

// stringOrAnyKey matches strings too, so that a [*] within one is left alone.
var stringOrAnyKey = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\[\*\]`)

// ParseDeferred is addr.ParseTarget for an address that may have [*], as a plan shows a deferred block.
func ParseDeferred(text string) (addr.Target, error) {
	standIn := addr.StringKey("\x00*")
	target, err := addr.ParseTarget(stringOrAnyKey.ReplaceAllStringFunc(text, func(match string) string {
		if match == addr.AnyKey().String() {
			return standIn.String()
		}
		return match
	}))
	if err != nil {
		return addr.ParseTarget(text) // for an error that quotes what was written
	}
	restored := func(key addr.Key) addr.Key {
		if key == standIn {
			return addr.AnyKey()
		}
		return key
	}
	var module addr.ModuleInstance
	for _, step := range target.Module.Steps() {
		module = module.Child(step.Name, restored(step.Key))
	}
	target.Module, target.Key = module, restored(target.Key)
	return target, nil
}

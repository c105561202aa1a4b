package change

import (
	"regexp"
	"slices"

	"github.com/plinth-iac/plinth/config/addr"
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

// MayDo lists the actions that a later round may take under d. One replacement stands for all kinds.
func (d *Deferral) MayDo() []Action {
	switch {
	case d.Change.Action == Update:
		return []Action{Update, DeleteThenCreate}
	case d.Change.Action == Create && len(d.Kept) > 0:
		return []Action{Create, Update, DeleteThenCreate, Delete}
	}
	return []Action{d.Change.Action}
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

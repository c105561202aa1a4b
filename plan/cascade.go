package plan

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/lifecycle"
	"github.com/plinth-iac/plinth/internal/storage/depset"
)

// followParent gives status its deleted_with parent's address after this plan's moves.
func (pl *planner) followParent(status lifecycle.Status) lifecycle.Status {
	if parent, moved := pl.movedTo[status.DeletedWith]; moved {
		status.DeletedWith = parent
	}
	return status
}

// parentReplaced reports whether an instance's deleted_with parent is about to take it along, and notes that as a cause.
// A parent that the block no longer names does not count, as it may not have been planned yet.
func (pl *planner) parentReplaced(i *eval.Instance, c *Change) bool {
	named, _ := i.Parent() // recordSettings has reported any error
	if c.Prior == nil || named == (addr.Instance{}) || named != c.Prior.Care.DeletedWith {
		return false
	}
	parent := pl.change(named.Current())
	if parent == nil || !asPlanned(parent).Action.Deletes() {
		return false
	}
	change.NotesOf(c).ParentReplaced = true
	return true
}

// cascadeDeletes finds the deletions that a parent's deletion makes needless.
func (pl *planner) cascadeDeletes() hcl.Diagnostics {
	cascade(pl.plan.Changes)
	return nil
}

func cascade(changes []*Change) {
	deleted := map[addr.Instance]*Change{}
	for _, c := range changes {
		if change.DeletesNow(c) && c.Addr.Deposed == "" {
			deleted[c.Addr.Instance] = c
		}
	}
	obstructed := obstacles(changes, deleters(deleted, goesWith))
	deleter := deleters(deleted, func(child, parent *Change) bool { return goesWith(child, parent) && !obstructed(child, parent) })
	for _, c := range changes {
		c.DeletedWith = (addr.Instance{})
		if change.DeletesNow(c) && deleter(c) != c {
			c.DeletedWith = deleter(c).Addr.Instance
		}
	}
}

// deleters makes a function that finds the change whose delete call removes an object: its own, or an ancestor's.
func deleters(deleted map[addr.Instance]*Change, allowed func(child, parent *Change) bool) func(*Change) *Change {
	known := map[*Change]*Change{}
	var deleter func(*Change) *Change
	deleter = func(c *Change) *Change {
		parent := deleted[c.Prior.Care.DeletedWith]
		if parent == nil || c.Addr.Deposed != "" || c.Prior.Care.IsDeleting() {
			return c
		}
		if found, begun := known[c]; begun {
			return found // nil only on the way round old records that name each other
		}
		known[c] = nil
		if top := deleter(parent); top != nil && allowed(c, top) {
			known[c] = top
		} else {
			known[c] = c
		}
		return known[c]
	}
	return deleter
}

// goesWith reports whether a child's deletion can be left to its parent's. A
// replacement that deletes first cannot wait for one that deletes last, nor the reverse.
func goesWith(child, parent *Change) bool {
	if change.GoesFirst(child) != change.GoesFirst(parent) {
		return false
	}
	return !child.Action.IsReplace() || child.CreateBeforeDestroy == parent.CreateBeforeDestroy
}

// obstacles makes a function that reports whether a child uses something that is deleted
// before its parent is. Left to the parent, it would still be using that when it goes.
func obstacles(changes []*Change, deleter func(*Change) *Change) func(child, parent *Change) bool {
	calls := map[addr.Block][]*Change{}
	for _, c := range changes {
		if !change.DeletesNow(c) {
			continue
		}
		for _, block := range blocksOf(c) {
			calls[block] = append(calls[block], deleter(c))
		}
	}
	searches := map[addr.Block]search{}
	return func(child, parent *Change) bool {
		obstacle, ok := searches[parent.Addr.Block()]
		if !ok {
			names := blocksOf(parent)
			usesParent := newSearch(func(block addr.Block, _ addr.ModuleInstance) bool { return slices.Contains(names, block) })
			early := map[addr.Block]bool{}
			obstacle = newSearch(func(block addr.Block, _ addr.ModuleInstance) bool {
				if _, known := early[block]; !known {
					early[block] = slices.ContainsFunc(calls[block], func(c *Change) bool { return usesParent.find(c.Prior.Dependencies, addr.ModuleInstance{}) })
				}
				return early[block]
			})
			searches[parent.Addr.Block()] = obstacle
		}
		return obstacle.find(child.Prior.Dependencies, addr.ModuleInstance{})
	}
}

// blocksOf lists the names by which dependents may know an object's block.
func blocksOf(c *Change) []addr.Block {
	if c.Moved() {
		return []addr.Block{c.Addr.Block(), c.Stored.Addr.Block()}
	}
	return []addr.Block{c.Addr.Block()}
}

// linkParents orders the objects that leave with a parent. A child's own delete
// node only passes it on, so what must follow the child's end follows the parent's.
func (s schedule) linkParents() {
	parents, children := map[addr.Instance]*step{}, map[*step][]*step{}
	for _, step := range s.steps {
		if step.delete != 0 && step.Addr.Deposed == "" {
			parents[step.Addr.Instance] = step
		}
	}
	for _, child := range s.steps {
		if parent := parents[child.DeletedWith]; parent != nil {
			s.walk.Graph.Edge(child.delete, parent.delete)
			if child.Action == DeleteThenCreate {
				s.walk.Graph.Edge(parent.delete, child.write)
			}
			children[parent] = append(children[parent], child)
		}
	}
	if len(children) == 0 {
		return
	}
	sole := s.soleDeleters(parents)
	for parent, all := range children {
		// Blocks that go wholly with the parent are left out, since they would only make cycles to untangle.
		var used []addr.Block
		collect := newSearch(func(block addr.Block, _ addr.ModuleInstance) bool {
			if sole[scopedBlock{block, parent.Addr.Module.Within(block.Module)}] != parent {
				used = append(used, block)
			}
			return false
		})
		for _, child := range all {
			collect.find(child.Prior.Dependencies, addr.ModuleInstance{})
		}
		parent.configured = depset.New(parent.Addr.Module.Module(), used, []*depset.Set{parent.configured})
	}
}

// soleDeleters maps each block to the step whose one call deletes all that it loses, or to nil if there are several.
func (s schedule) soleDeleters(parents map[addr.Instance]*step) map[scopedBlock]*step {
	sole := map[scopedBlock]*step{}
	for _, step := range s.steps {
		if step.delete == 0 {
			continue
		}
		deleter := cmp.Or(parents[step.DeletedWith], step)
		for key := (scopedBlock{step.Addr.Block(), step.Addr.Module}); ; key.within, _ = key.within.Parent() {
			if earlier, seen := sole[key]; !seen {
				sole[key] = deleter
			} else if earlier != deleter {
				sole[key] = nil
			}
			if key.within.IsRoot() {
				break
			}
		}
	}
	return sole
}

// Package readdress moves objects within a state, or to another, as `state mv` does.
package readdress

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/storage/depset"
	"github.com/plinth-iac/plinth/state"
)

// Move is the change of address of one instance, resource or module instance.
type Move struct{ From, To addr.Target }

// Plan works out the batch that readdresses everything at from, deposed objects and intents
// included, and keeps dependents pointing at it. It lists one Move for each
// module instance that holds objects, or else just the one asked for.
func Plan(s *state.Snapshot, from, to addr.Target) ([]Move, state.Batch, error) {
	moves, destinations, err := choose(s, s, from, to)
	if err != nil {
		return nil, state.Batch{}, err
	}
	return moves, readdress(s, destinations), nil
}

// Across is Plan for a move to another state. The batch take is for the source, and put for the destination.
func Across(source, into *state.Snapshot, from, to addr.Target) (moves []Move, take, put state.Batch, err error) {
	moves, destinations, err := choose(source, into, from, to)
	if err != nil {
		return nil, take, put, err
	}
	follow := follower(source, destinations)
	for _, o := range source.Objects {
		if _, leaves := destinations[o]; leaves {
			take.Delete = append(take.Delete, o.Addr)
			put.Put = append(put.Put, follow(o))
		}
	}
	for _, i := range source.Intents {
		if _, leaves := destinations[i.Object]; leaves {
			next := *i
			next.Object = follow(i.Object)
			take.DeleteIntents = append(take.DeleteIntents, i.Object.Addr)
			put.PutIntents = append(put.PutIntents, &next)
		}
	}
	return moves, take, put, nil
}

// choose gives each object of s that moves its address in into.
func choose(s, into *state.Snapshot, from, to addr.Target) ([]Move, map[*state.Object]addr.Instance, error) {
	var moving []*state.Object
	for _, o := range s.WithIntents() {
		// A module without a key means that one instance, or keys could not be added.
		if from.Covers(o.Addr.Instance) && from.Module.Contains(o.Addr.Module) {
			moving = append(moving, o)
		}
	}
	slices.SortStableFunc(moving, func(a, b *state.Object) int { return a.Addr.Compare(b.Addr) })
	if err := checkMove(s, from, to, moving); err != nil {
		return nil, nil, err
	}
	// unit is what has to be free at the destination.
	unit := func(i addr.Instance) addr.Target { return addr.Target(i) }
	whole := isWholeResource(from, moving)
	switch {
	case from.IsModule():
		unit = func(i addr.Instance) addr.Target { return addr.Target{Module: i.Module} }
	case whole:
		unit = func(i addr.Instance) addr.Target { return addr.Target(i.Whole()) }
	}
	occupied := map[addr.Target]bool{}
	for _, o := range into.WithIntents() {
		occupied[unit(o.Addr.Instance)] = true
	}
	var moves []Move
	destinations := make(map[*state.Object]addr.Instance, len(moving))
	depth := from.Module.Depth()
	for _, o := range moving {
		at := addr.Instance(to)
		if from.IsModule() {
			at.Resource, at.Key = o.Addr.Resource, o.Addr.Key
			for _, step := range o.Addr.Module.Steps()[depth:] {
				at.Module = at.Module.Child(step.Name, step.Key)
			}
		} else if whole {
			at.Key = o.Addr.Key
		}
		if occupied[unit(at)] {
			return nil, nil, fmt.Errorf("state already holds %s", unit(at))
		}
		destinations[o], moves = at, append(moves, Move{unit(o.Addr.Instance), unit(at)})
	}
	return slices.Compact(moves), destinations, nil
}

// isWholeResource tells TYPE.NAME as all the instances from TYPE.NAME as the only one.
func isWholeResource(from addr.Target, moving []*state.Object) bool {
	return !from.IsModule() && slices.ContainsFunc(moving, func(o *state.Object) bool { return o.Addr.Key != from.Key })
}

func checkMove(s *state.Snapshot, from, to addr.Target, moving []*state.Object) error {
	switch {
	case len(moving) == 0:
		if slices.ContainsFunc(s.Objects, func(o *state.Object) bool { return from.Covers(o.Addr.Instance) }) {
			return fmt.Errorf("%s has keys, so move its instances one at a time, or write a moved block", from)
		}
		return fmt.Errorf("state holds nothing at %s", from)
	case from.IsModule() != to.IsModule():
		return errors.New("a module can move only to a module's address, and a resource to a resource's")
	case from.Mode != to.Mode:
		return fmt.Errorf("its mode would change from %s to %s", from.Mode, to.Mode)
	case from.Type != to.Type:
		return errors.New("the resource types differ; a moved block can change the type, if the provider allows it")
	case isWholeResource(from, moving) && !to.Key.IsZero():
		return errors.New("the source is a whole resource, so the destination takes no key")
	}
	return nil
}

// follower returns a function that gives an object of s as it is after the move.
func follower(s *state.Snapshot, destinations map[*state.Object]addr.Instance) func(*state.Object) *state.Object {
	// A name that is left behind would bind to whatever takes it next.
	forwarder := depset.Forwarder{Vacated: map[addr.Block]bool{}}
	movedTo := map[addr.Instance]addr.Instance{}
	for o, at := range destinations {
		movedTo[o.Addr.Instance] = at
		forwarder.Moved(o.Addr.Instance, at)
		forwarder.Vacated[o.Addr.Block()] = true
	}
	for _, o := range s.WithIntents() {
		at, moves := destinations[o]
		if !moves {
			at = o.Addr.Instance
		}
		delete(forwarder.Vacated, at.Block())
	}
	return func(o *state.Object) *state.Object {
		next := *o
		next.Dependencies = forwarder.Forward(o.Dependencies)
		if parent, moves := movedTo[o.Care.DeletedWith]; moves {
			next.Care.DeletedWith = parent
		}
		if at, moves := destinations[o]; moves {
			next.Addr.Instance = at
			if at.Module != o.Addr.Module { // what it uses may have stayed in the old module instance
				next.Dependencies = depset.New("", nil, []*depset.Set{next.Dependencies})
			}
		}
		return &next
	}
}

func readdress(s *state.Snapshot, destinations map[*state.Object]addr.Instance) state.Batch {
	follow := follower(s, destinations)
	var b state.Batch
	for _, o := range s.Objects {
		next := follow(o)
		if next.Addr != o.Addr {
			b.Delete = append(b.Delete, o.Addr)
		}
		if !next.Equal(o) {
			b.Put = append(b.Put, next)
		}
	}
	for _, i := range s.Intents {
		next := *i
		if next.Object = follow(i.Object); !next.Equal(i) {
			b.DeleteIntents, b.PutIntents = append(b.DeleteIntents, i.Object.Addr), append(b.PutIntents, &next)
		}
	}
	return b
}

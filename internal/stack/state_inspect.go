package stack

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/storage/share"
	"github.com/plinth-iac/plinth/internal/value/valuejson"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// List gives the instances in state that the targets cover, or all. If id is not "", it keeps only those that have it.
func (s *Stack) List(targets []addr.Target, id string) ([]addr.Instance, error) {
	objects, err := readStore(s, share.Reader.List)
	if err != nil {
		return nil, err
	}
	if path := s.opts.StateFiles.State; path != "" && len(objects) == 0 && s.followed.Local && !s.exists(path) {
		return nil, s.fail("No state file", "There is no %s.%s", path, SuggestFile(s.env, path))
	}
	if len(targets) > 0 {
		known := AddressesCovering(objects)
		if unknown := known.Lacking(targets); len(unknown) > 0 {
			return nil, s.fail("Unknown address", "%s", known.Explain(nothingInState, unknown))
		}
	}
	if id != "" {
		if objects, err = s.objectsWithID(id); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(objects, func(a, b addr.Object) int { return a.Module.Depth() - b.Module.Depth() })
	given := indexTargets(targets)
	var instances []addr.Instance
	for _, o := range slices.CompactFunc(objects, func(a, b addr.Object) bool { return a.Instance == b.Instance }) {
		if len(targets) == 0 || given.First(o.Instance) >= 0 {
			instances = append(instances, o.Instance)
		}
	}
	return instances, nil
}

// objectsWithID needs no schema, and so no plugin.
func (s *Stack) objectsWithID(id string) ([]addr.Object, error) {
	snapshot, err := s.ReadState()
	if err != nil {
		return nil, err
	}
	var found []addr.Object
	for _, o := range snapshot.Objects {
		if storedID(o) == id && o.Addr.Deposed == "" {
			found = append(found, o.Addr)
		}
	}
	return found, nil
}

func storedID(o *state.Object) string { return valuejson.Texts(o.Attributes, o.Flat)["id"] }

// ReadInstance gives an instance's record and its schema.
func (s *Stack) ReadInstance(at addr.Instance) (*state.Object, *providers.Schema, error) {
	snapshot, err := s.ReadState()
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(snapshot.Objects, func(o *state.Object) bool { return o.Addr.Instance == at })
	if i < 0 {
		return nil, nil, s.fail("No instance found for the given address", "%s", noInstance(at, addressesOf(snapshot.Objects)))
	}
	o := snapshot.Objects[i] // the current one, if there is one
	schemas, err := s.Schemas([]*state.Object{o})
	if err != nil {
		return nil, nil, err
	}
	// Any other object's secret may have been copied into this one.
	sources := append(withSecrets(snapshot), o)
	found, _ := s.findPlugins(sources) // another object's missing provider is no reason to refuse this one
	s.opts.Secrets.Add(storedSecrets(sources, snapshot.Outputs, found.Pool))
	return o, schemas.Resource(o.Provider.Provider, at.Resource), nil
}

const nothingInState = "State holds nothing at %s."

func noInstance(at addr.Instance, stored []addr.Object) string {
	return fmt.Sprintf("State holds no instance %s.%s", at,
		cmp.Or(exactAddresses(stored).Suggest(addr.Target(at)), " `plinth state list` gives each address, with its key."))
}

func addressesOf(objects []*state.Object) []addr.Object {
	addresses := make([]addr.Object, len(objects))
	for i, o := range objects {
		addresses[i] = o.Addr
	}
	return addresses
}

// BackUpStore copies the state, with its history, to a new store.
func (s *Stack) BackUpStore(path string) error {
	version, err := readPast(s, func(st share.State, ctx context.Context) (state.Version, error) { return st.Backup(ctx, path) })
	if err == nil {
		s.say("Copied the state at serial %d to %s.", version.Serial, path)
	}
	return err
}

// CheckStore verifies the first of paths or, if there is none, the state.
func (s *Stack) CheckStore(paths []string) error {
	st, err := s.locateCurrentState()
	if err != nil {
		return err
	}
	if len(paths) > 0 {
		st.Path, st.Slot = paths[0], nil
	}
	place := st.Path
	if st.Remote() {
		place, err = st.Slot.Place(), st.Check(s.ctx)
	} else if _, absent := s.env.Stat(st.Path); absent != nil {
		return s.fail("No store to check", "%s.", absent)
	} else {
		err = st.File().Check()
	}
	if err != nil {
		return s.report(stateError(err))
	}
	s.say("%s is sound.", place)
	return nil
}

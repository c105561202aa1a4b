package stack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/storage/share"
	"github.com/plinth-iac/plinth/state"
)

// remoteStates implements builtin.StateReader.
type remoteStates struct{ stack *Stack }

func (r remoteStates) Check(at native.RemoteState) error {
	if at.Config == nil {
		return backend.CheckKind(at.Backend)
	}
	b, err := backend.New(at.Backend, at.Config, r.stack.env)
	if err != nil {
		return err
	}
	if err := b.Close(); err != nil {
		return err
	}
	// This comes before every read, and is also reached by a plan that leaves the read to the apply.
	// The base is never applied, and may read a stack that the branch no longer follows.
	if member := r.stack.opts.Member; member != nil && at.Known && !r.stack.feed.OnBase.Load() {
		return member.CheckRead(r.place(at))
	}
	return nil
}

// place is "" for a state that no stack can have, such as that of a pg backend with all its defaults.
func (r remoteStates) place(at native.RemoteState) string {
	place, err := PlaceOf(r.stack.env, at.Backend, at.Config, at.Workspace)
	if err != nil {
		return ""
	}
	return place
}

func (r remoteStates) Outputs(ctx context.Context, at native.RemoteState) (map[string]cty.Value, error) {
	settings, err := r.stack.encryption() // loaded already, to read this stack's own state
	if err != nil {
		return nil, err
	}
	b, err := backend.New(at.Backend, at.Config, r.stack.env)
	if err != nil {
		return nil, err
	}
	defer func() { _ = b.Close() }() // nothing was written
	slot, err := b.Slot(cmp.Or(at.Workspace, defaultWorkspace))
	if err != nil {
		return nil, err
	}
	feed := cmp.Or(upstream.From(ctx), r.stack.feed)
	if feed != nil {
		if planned := feed.Planned[r.place(at)]; planned != nil {
			r.noteRead(feed, at, planned)
			return planned.Values(), nil
		}
	}
	outputs, err := r.stack.readOutputs(ctx, share.State{Env: r.stack.env, Slot: slot, Method: settings.RemoteState(at.Source), Local: at.Backend == localBackend})
	if errors.Is(err, share.ErrNoSnapshot) {
		return nil, fmt.Errorf("%w in %s", native.ErrNoState, slot.Place())
	}
	if feed != nil {
		r.noteRead(feed, at, upstream.Stored("", outputs))
	}
	values := make(map[string]cty.Value, len(outputs))
	for name, output := range outputs {
		values[name] = output.Value
	}
	return values, err
}

// readAgain is only for what noteRead learns. A state that cannot be read has nothing to tell.
func (r remoteStates) readAgain(ctx context.Context, by addr.Instance, stored cty.Value) {
	if !stored.GetAttr("backend").IsNull() {
		_, _ = r.Outputs(ctx, remoteStateOf(by, stored))
	}
}

// remoteStateOf gives the arguments of a terraform_remote_state that has been read.
func remoteStateOf(source addr.Instance, read cty.Value) native.RemoteState {
	at := native.RemoteState{Source: source, Backend: read.GetAttr("backend").AsString(), Config: members(read.GetAttr("config")), Known: true}
	if workspace := read.GetAttr("workspace"); !workspace.IsNull() {
		at.Workspace = workspace.AsString()
	}
	return at
}

// members is never nil.
func members(mapping cty.Value) map[string]cty.Value {
	all := map[string]cty.Value{}
	if t := mapping.Type(); !mapping.IsNull() && (t.IsObjectType() || t.IsMapType()) {
		maps.Copy(all, mapping.AsValueMap())
	}
	return all
}

// noteRead hides the secrets of another stack from now on, and tells the plan of them.
func (r remoteStates) noteRead(feed *upstream.Feed, at native.RemoteState, from *upstream.Stack) {
	feed.NoteRead(at.Source, from)
	hidden := upstream.Secrets{}
	hidden.AddStack("", from)
	r.stack.opts.Secrets.Add(hidden.Set())
}

// readOutputs also takes a local path to a store, and one to a terraform.tfstate that has a store beside it or in its place.
func (s *Stack) readOutputs(ctx context.Context, st share.State) (map[string]state.Output, error) {
	path := st.Slot.Place()
	if info, err := s.env.Stat(path); st.Local && err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	switch store := storeInPlaceOf(path); {
	case st.Local && s.isBinary(path):
		st.Path, st.Slot = path, nil
	case st.Local && filepath.Base(path) == tfstateName && s.exists(store):
		st.Path = store
		if filepath.Base(filepath.Dir(filepath.Dir(path))) == storesDir && !s.exists(path) {
			st.Slot = nil // workspace_dir names the stores themselves
		}
	default:
		return st.ReadSharedOutputs(ctx)
	}
	reader, err := st.Reader(ctx)
	if _, conflict := errors.AsType[*share.ConflictError](err); conflict {
		return nil, fmt.Errorf("%w\n\nRun `plinth state sync` in that project, which says how to settle it", err)
	} else if err != nil {
		return nil, err
	}
	return reader.ReadOutputs()
}

// storeInPlaceOf is where plinth keeps the state that OpenTofu keeps in path.
func storeInPlaceOf(path string) string {
	dir := filepath.Dir(path)
	if parent := filepath.Dir(dir); filepath.Base(parent) == tfstatesDir {
		dir = filepath.Join(filepath.Dir(parent), storesDir, filepath.Base(dir))
	}
	return filepath.Join(dir, storeName)
}

// isBinary looks for the zero bytes that begin a bbolt file. Text has none, or in UTF-16 no two in a row there.
func (s *Stack) isBinary(path string) bool {
	file, err := s.env.Open(path)
	if err != nil {
		return false // reading it will say why
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, 4))
	return bytes.Equal(head, make([]byte, 4))
}

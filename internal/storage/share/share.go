// Package share keeps a store in step with the tfstate snapshot that a team, or another tool, also uses.
//
// Beside a file on this machine the store lasts, and the snapshot follows it. With a remote backend, the
// backend is the truth: no create starts before it knows of the intent, and the store is a working copy,
// which is removed once a run ends in step.
//
// A store notes the last snapshot on which the two agreed, so a run can tell which has changed. If both
// have, it stops with a ConflictError. An upload replaces only a snapshot that this run has seen.
package share

import (
	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/storage/encryption"
	"github.com/plinth-iac/plinth/internal/storage/history"
	"github.com/plinth-iac/plinth/internal/storage/tfstate"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/state"
)

// State is one workspace's state.
type State struct {
	// Path is the store's. It may start at Env's folder.
	Path string
	// Own begins the names of what else this machine keeps of a remote state. It is "" for any other.
	Own string
	Env *sys.Env
	// Slot is nil if nothing is shared.
	Slot backend.Slot
	// Local says that Slot is a file here: its lock dies with its process, and a crash can tear a write.
	Local bool
	// Transient says that the store of a local state is removed once a run ends in step.
	Transient bool
	// Detachable says that Slot is a file that has gone, and that the store could go on without it.
	Detachable bool
	// Deletable says that anyone may delete this workspace, and make another of its name.
	Deletable bool
	// Replacing says that the caller brings a whole state, so that a remote one that has gone is not missed.
	Replacing bool
	// Method is nil without encryption.
	Method *encryption.Method
	// Build is plinth's version, for locks.
	Build string
	// Notice, if set, is given sentences for the user, from any goroutine.
	Notice func(string)
}

// Remote reports whether the backend is the truth, and the store only a working copy.
func (s State) Remote() bool { return s.Slot != nil && s.Own != "" }

// File is the store.
func (s State) File() state.File {
	if s.Method == nil {
		return state.File{Path: s.Path, Env: s.Env}
	}
	return state.File{Path: s.Path, Env: s.Env, Cipher: s.Method}
}

// Encode gives a snapshot as the text of a state file, encrypted if this state is.
func (s State) Encode(snapshot *state.Snapshot) ([]byte, error) {
	text, err := tfstate.Encode(snapshot)
	if err != nil {
		return nil, err
	}
	return s.Method.EncodeState(text, snapshot.Version)
}

// annex is nil if the backend has none.
func (s State) annex() backend.Annex {
	if annexed, ok := s.Slot.(backend.Annexed); ok {
		return annexed.Annex()
	}
	return nil
}

// log is a remote state's history. lineage is that of its snapshot, if it has one.
func (s State) log(lineage string) *history.Log {
	return history.New(history.Options{Annex: s.annex(), Env: s.Env, Dir: s.Own + ".history", Method: s.Method, Lineage: lineage, Notice: s.Notice})
}

func (s State) notify(text string) {
	if s.Notice != nil {
		s.Notice(text)
	}
}

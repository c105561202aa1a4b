package stack

import (
	"errors"
	"sync"
	"time"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/storage/share"
	"github.com/plinth-iac/plinth/state"
)

// Locking is how a command waits for state to hold still.
type Locking struct {
	// Lock, if false, lets a plan go ahead while another run writes. A writer always locks.
	Lock bool
	Wait time.Duration
}

// state is the current workspace's, unless options name files.
func (s *Stack) state() (share.State, error) {
	if !s.opts.StateFiles.Given() {
		return s.workspaceState()
	}
	if s.followed == nil {
		st, err := s.followFiles()
		if err != nil {
			return st, err
		}
		s.followed = &st
	}
	return *s.followed, nil
}

func (s *Stack) workspaceState() (share.State, error) {
	b, err := s.currentBackend()
	if err != nil {
		return share.State{}, err
	}
	return s.stateIn(b, s.workspace)
}

// ReadState takes no lock, so it works during an apply.
func (s *Stack) ReadState() (*state.Snapshot, error) { return readStore(s, share.Reader.Read) }

// ReadOutputs is quicker than ReadState.
func (s *Stack) ReadOutputs() (map[string]state.Output, error) {
	return readStore(s, share.Reader.ReadOutputs)
}

func readStore[T any](s *Stack, read func(share.Reader) (T, error)) (found T, err error) {
	if s.session != nil {
		found, err = read(s.session.Reader())
		return found, s.report(stateError(err))
	}
	st, err := s.state()
	if err != nil {
		return found, err
	}
	return readShared(s, st, read)
}

func (s *Stack) readFrom(st share.State) (*state.Snapshot, error) {
	return readShared(s, st, share.Reader.Read)
}

func readShared[T any](s *Stack, st share.State, read func(share.Reader) (T, error)) (found T, err error) {
	reader, err := st.Reader(s.ctx)
	if err == nil {
		found, err = read(reader)
	}
	return found, s.report(stateError(err))
}

// readIdleState is for a plan, which is worthless if it is made in the middle of an apply.
func (s *Stack) readIdleState(f Locking) (*state.Snapshot, error) {
	if !f.Lock {
		return s.ReadState()
	}
	st, err := s.state()
	if err != nil {
		return nil, err
	}
	snapshot, err := st.ReadIdle(s.ctx, f.Wait)
	return snapshot, s.report(stateError(err))
}

func (s *Stack) open(st share.State, opts share.Options) (*share.Session, error) {
	s.keepOutOfGit(st)
	s.warnIfUnshared(st)
	return st.Open(s.ctx, opts)
}

// lockState makes this run the only writer until unlockState, or its end.
func (s *Stack) lockState(operation string, f Locking) error {
	st, err := s.state()
	if err != nil {
		return err
	}
	return s.beginSession(st, share.Options{Operation: operation, Wait: f.Wait})
}

func (s *Stack) beginSession(st share.State, opts share.Options) error {
	if s.session != nil {
		return s.report(diag.Bug(errors.New("a stack that has locked its state was used again")))
	}
	opts.Trouble = func(err error) {
		if errors.Is(err, share.ErrTakenOver) {
			s.ui.Notice("Another run has taken the state over. Starting nothing more, and waiting for the calls in flight.")
			s.stop()
			return
		}
		if st.Remote() {
			s.ui.Notice("The backend cannot be written to. Trying again, and starting nothing more until it can.")
			return
		}
		s.ui.Notice("The backend cannot be written to. Going on, and keeping the results in " + st.Path + " until it can.")
	}
	opts.Waiting = func() {
		s.ui.Notice("An upload of the state got no answer. Waiting up to a minute to see whether it arrives.")
	}
	session, err := s.open(st, opts)
	if err != nil {
		return s.report(stateError(err))
	}
	s.session = session
	s.unlockState = sync.OnceValue(func() error { return s.report(stateError(session.Close())) })
	s.cleanups.add(func() { _ = s.unlockState() })
	return nil
}

// lockAndRead is lockState, with the state that the lock protects.
func (s *Stack) lockAndRead(operation string, f Locking) (*state.Snapshot, error) {
	if err := s.lockState(operation, f); err != nil {
		return nil, err
	}
	snapshot, err := s.session.Snapshot()
	return snapshot, s.report(stateError(err))
}

// ForceUnlock removes the backend's lock, if it has the id. Unless force is set, it asks first.
func (s *Stack) ForceUnlock(id string, force bool) error {
	const failed = "Failed to unlock state"
	st, err := s.state()
	if err != nil {
		return err
	}
	if st.Local {
		return s.fail(failed, "A lock on local state cannot be taken away, and ends with the process that holds it.")
	}
	if !force {
		approved, err := s.confirm(true, "Do you really want to force-unlock "+st.Slot.Place()+"?\n"+
			"  If the run that holds the lock is still going, two runs may then change the same objects.", "To go ahead without being asked, pass -force.")
		if err != nil {
			return err
		}
		if !approved {
			return s.fail("force-unlock cancelled", "The lock was left alone.")
		}
	}
	err = st.Slot.Unlock(s.ctx, id)
	if _, anothers := errors.AsType[*backend.LockedError](err); anothers {
		return s.fail(failed, "The lock was left alone: %s.", err)
	} else if err != nil {
		return s.fail(failed, "%s.", err)
	}
	s.say("The state has been unlocked.")
	return nil
}

package share

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/plinth-iac/plinth/internal/storage/delta"
	"github.com/plinth-iac/plinth/internal/storage/tfstate"
	"github.com/plinth-iac/plinth/state"
)

// Options are the inputs of Open.
type Options struct {
	Operation string
	// Wait is how long to wait for another run's lock.
	Wait time.Duration
	// Keep, if set, wins a conflict, once Discard has taken the other side as the text of a state file.
	Keep    Side
	Discard func(text []byte) error
	// Anew says that the workspace is being created, so whatever is known of an earlier one of its name is past.
	// Discard takes any results that never left this machine.
	Anew bool
	// Trouble, if set, is told from another goroutine when uploads begin to fail.
	// If the error is ErrTakenOver, the run must start nothing more.
	Trouble func(error)
	// Waiting, if set, is told once when the run begins to wait for an upload that got no answer.
	Waiting func()
}

// Session is the one writer of a state: it holds the store's lock and the backend's.
type Session struct {
	*state.Store
	state State
	// hold is nil while the backend's lock is not held.
	hold *hold
	// uploader is nil if nothing is shared, and recorder unless the state is remote.
	uploader *uploader
	recorder *recorder
	// journalled says that opening may have found an unfinished journal, and seal is the entry with which it ended that.
	journalled bool
	seal       string
	// Took and Sent say what has to be done to bring the two in step.
	Took, Sent bool

	closed   sync.Once
	closeErr error
}

// Open locks the state, brings the store and the snapshot in step, and from then on uploads what is committed.
func (s State) Open(ctx context.Context, opts Options) (*Session, error) {
	if err := s.prepareKeys(&opts); err != nil {
		return nil, err
	}
	if err := s.Env.MkdirAll(filepath.Dir(s.Path), 0o755); err != nil {
		return nil, err
	}
	start := time.Now()
	store, err := s.File().Open(opts.Operation, opts.Wait)
	if err != nil {
		return nil, s.explainOldKey(ctx, err)
	}
	session := &Session{Store: store, state: s}
	if s.Slot == nil {
		return session, nil
	}
	opts.Wait -= time.Since(start)
	if err := session.join(ctx, opts); err != nil {
		return nil, errors.Join(err, session.release(store.Close))
	}
	go session.uploader.run(opts.Trouble)
	return session, nil
}

func (s *Session) join(ctx context.Context, opts Options) (err error) {
	s.hold, err = s.state.acquire(ctx, opts.Operation, opts.Wait)
	if err != nil {
		return err
	}
	stored, err := s.Store.Snapshot()
	if err != nil {
		return err
	}
	found, err := s.state.settle(ctx, stored, opts)
	if err != nil {
		return err
	}
	s.journalled, s.seal = found.incomplete, found.seal
	s.startUploader(stored, found, opts)
	if err := s.takeOver(stored, found); err != nil {
		return err
	}
	s.Sent = s.uploader.isDue()
	if !s.state.Remote() || !found.canWaitToWrite() {
		err = s.uploader.flush()
	}
	if err == nil && s.state.Remote() {
		s.startRecorder(found, opts.Operation)
	}
	return err
}

// canWaitToWrite is true if a remote backend has it all, since a new serial would make a saved plan stale.
// But a store that was left goes into the history at once, and the history must never be ahead of the snapshot.
func (f finding) canWaitToWrite() bool {
	hasItAll := f.incoming != nil && f.incoming.Version == f.agreed.Version
	return hasItAll && (f.head.Lineage == "" || !f.incomplete)
}

func (s *Session) startUploader(stored *state.Snapshot, found finding, opts Options) {
	u := newUploader(s.state, s.Store, s.hold, stored, found)
	s.uploader = u
	if opts.Waiting != nil {
		u.waiting = sync.OnceFunc(opts.Waiting)
	}
	if u.gate != nil {
		s.Spare(func(err error) {
			u.gate.loseStore()
			s.state.notify("Going on without the working store, and sending the results straight to the backend: " + err.Error() + ".")
		})
	}
}

// startRecorder follows the first upload, since history beside no snapshot says that the snapshot has gone.
func (s *Session) startRecorder(found finding, operation string) {
	u := s.uploader
	s.recorder = s.state.newRecorder(operation, found, u.replica.snapshot(), u.storedDigest)
	u.beginning = func() {
		// A record that the history has, and another tool's snapshot lacks, passes for one that the tool has removed.
		if !found.incomplete || u.storedDigest != "" {
			s.recorder.begin()
		}
	}
	if found.head.Lineage != "" {
		s.recorder.importStore()
	}
}

// takeOver makes the store what was found to be the truth.
func (s *Session) takeOver(stored *state.Snapshot, found finding) error {
	var batch state.Batch
	if found.incoming != nil {
		batch = delta.Between(stored, found.incoming)
		s.Took = batch.Len() > 0 && (stored.Lineage != "" || !s.state.Remote())
	}
	agreed := state.Shared{Agreed: found.agreed}
	if agreed != found.head.Shared && cmp.Or(found.incoming, stored).Lineage != "" {
		batch.Shared = &agreed
	}
	return s.Write(batch)
}

// Gate is nil unless the state is remote.
func (s *Session) Gate() *Gate {
	if s.uploader == nil {
		return nil
	}
	return s.uploader.gate
}

// Describe names the plan that later commits carry out, for the history.
func (s *Session) Describe(planDigest string) {
	s.Store.Describe(planDigest)
	if s.recorder != nil {
		s.recorder.run.PlanDigest = planDigest
	}
}

// Snapshot returns what is durable once every earlier commit has finished. If state is shared, it also works after Close.
func (s *Session) Snapshot() (*state.Snapshot, error) {
	if s.uploader == nil {
		return s.Store.Snapshot()
	}
	_ = s.Write(state.Batch{}) // what was saved before a failure is still worth reading
	return s.uploader.replica.snapshot(), nil
}

// Reader reads the session's state, also after Close.
func (s *Session) Reader() Reader {
	if s.uploader == nil {
		return s.state.File()
	}
	return inMemory{s.uploader.replica.snapshot()}
}

// Replace makes the state that of file, under a serial later than its present one.
func (s *Session) Replace(file *tfstate.File) error {
	ours, err := s.Snapshot()
	if err != nil {
		return err
	}
	batch := delta.Between(ours, WithFacts(file, ours))
	switch {
	case batch.Version.Lineage == "":
		batch.Version = state.Version{Lineage: cmp.Or(ours.Lineage, uuid.NewString()), Serial: ours.Serial + 1}
	case ours.Lineage != "" && (batch.Len() > 0 || batch.Version != ours.Version):
		batch.Version.Serial = max(batch.Version.Serial, ours.Serial+1)
	}
	return s.Write(batch)
}

// Publish makes sure that there is a snapshot once the session ends, which is what makes a workspace exist.
func (s *Session) Publish() error {
	if s.uploader == nil || s.Version().Lineage != "" {
		return nil
	}
	return s.Write(state.Batch{Version: state.Version{Lineage: uuid.NewString()}})
}

// Remove deletes the snapshot and all that is kept beside it, and closes the session.
func (s *Session) Remove(ctx context.Context) (err error) {
	s.closed.Do(func() {
		if s.uploader != nil {
			s.uploader.stop()
			err = s.state.Slot.Delete(ctx)
		}
		if err != nil {
			err = errors.Join(err, s.release(s.Store.Close))
			return
		}
		if s.recorder != nil {
			err = s.recorder.forget(ctx)
		}
		err = errors.Join(err, s.release(s.Discard))
	})
	return err
}

// Close uploads what is left, and releases the locks. It may be called again.
// If the upload fails, the error is an *UnsharedError; if an earlier one may still land, a *LateUploadError.
func (s *Session) Close() error {
	s.closed.Do(func() {
		closeStore := s.Store.Close
		if s.uploader != nil {
			s.closeErr = s.finish()
		}
		if s.closeErr == nil && (s.state.Transient || s.recorder != nil && !s.recorder.stranded) {
			closeStore = s.Discard
		}
		s.closeErr = errors.Join(s.closeErr, s.release(closeStore))
	})
	return s.closeErr
}

func (s *Session) finish() error {
	u := s.uploader
	_ = s.Write(state.Batch{}) // closing the store reports a failure that nobody has heard of
	u.stop()
	err := u.finish()
	if s.recorder == nil {
		return err
	}
	if unshared, ok := errors.AsType[*UnsharedError](err); ok {
		u.rescue(unshared)
	}
	after := u.replica.snapshot()
	if err != nil || after.Lineage == "" {
		return err
	}
	s.state.writeNote(after)
	_ = s.state.Env.Remove(s.state.markPath()) // there is seldom one
	if u.storedDigest == "" {
		s.recorder.begin() // the facts must be kept before another tool drops them
		s.recorder.takeInheritance(after, s.recorder.digest)
		return nil
	}
	// Until the history has the run, only its journal could restore the facts.
	recorded := s.recorder.end(after, u.storedDigest)
	if recorded && u.journal != nil && (u.journal.ID != "" || s.journalled) {
		s.state.tidy(u.journal.Journal, after.Serial, s.seal)
	}
	return nil
}

func (s *Session) release(closeStore func() error) (err error) {
	if s.hold != nil {
		err = s.hold.release()
	}
	return errors.Join(err, closeStore())
}

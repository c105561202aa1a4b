package share

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/storage/tfstate"
	"github.com/plinth-iac/plinth/state"
)

const (
	// An upload may take uploadTimeout, and a second more for each slowestRate bytes.
	uploadTimeout = 30 * time.Second
	slowestRate   = 100_000
	// An upload is tried up to uploadAttempts times while something waits for it, and not again after retryWindow.
	uploadAttempts = 4
	retryWindow    = 45 * time.Second
	// A snapshot up to cheapToRead bytes is read before each write. A lock alone is trusted with a larger one for lockTrust.
	cheapToRead = 256 << 10
	lockTrust   = time.Minute
	// A remote snapshot is taken for another run's only if it looks so this many times, lookPause apart.
	looks     = 3
	lookPause = 200 * time.Millisecond
)

// ErrTakenOver is what an upload's error wraps when another has locked, written or removed the state.
var ErrTakenOver = errors.New("another run has taken the state over")

func transferContext(size int) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), uploadTimeout+time.Duration(size/slowestRate)*time.Second)
}

// uploader sends a store's commits on, without the store ever waiting for it.
type uploader struct {
	State
	store   *state.Store
	hold    *hold
	replica *replica
	// gate is nil unless the state is remote.
	gate *Gate
	// waiting is called while a late upload is waited for, and beginning before each write.
	waiting, beginning func()

	wake, stopping, stopped chan struct{}
	// flushes brings run the requests of Session.Flush, each with where its answer goes.
	flushes chan chan error

	// The slot, and what follows, belong to run while it goes on, and otherwise to the session.
	shared  state.Shared
	encoder tfstate.Encoder
	// journal is nil if the annex cannot be used.
	journal *journal
	// told is what the backend is known to hold, its journal included, and sent the latest version that was sent at all.
	told *state.Snapshot
	sent state.Version
	// storedDigest and size describe the snapshot as the backend has it.
	storedDigest string
	size         int
	// outdated means that the snapshot must be written again, under the current key.
	// untidy means that it must be because it names a journal, or creates that have not started.
	outdated, untidy bool
	// tried is when the last write ended, written the last of the snapshot, and seen its last reading.
	tried, written, seen time.Time
	// failure is the last write's, and failures counts those in a row.
	failure  error
	failures int
	// unconfirmed are the uploads that reported failure, and have not been seen in the slot since.
	unconfirmed []unconfirmedUpload
	// earlier has the digests of those that are earlier runs', and may be on their way until earlierUntil.
	earlier      map[string]bool
	earlierUntil time.Time
}

// newUploader starts from a store that holds stored, and has yet to take over what was found.
func newUploader(s State, store *state.Store, hold *hold, stored *state.Snapshot, found finding) *uploader {
	now := cmp.Or(found.incoming, stored)
	u := &uploader{
		State: s, store: store, hold: hold, replica: &replica{last: stored, version: stored.Version}, waiting: func() {}, beginning: func() {},
		wake: make(chan struct{}, 1), stopping: make(chan struct{}), stopped: make(chan struct{}), flushes: make(chan chan error),
		shared: state.Shared{Agreed: found.agreed}, encoder: tfstate.Continuing(found.text),
		told: now, sent: found.agreed.Version, size: len(found.stored), outdated: found.outdated, untidy: found.incomplete,
		tried: time.Now(), seen: time.Now(),
	}
	u.encoder.Compact = s.Remote()
	u.inherit(found.head)
	if s.Remote() {
		u.gate = newGate(hold, u.replica, u.signal)
		u.untidy = u.untidy || found.incoming == nil && found.file != nil && found.file.Becoming(now).Len() > 0
	}
	if annex := s.annex(); annex != nil && s.Remote() {
		u.journal = &journal{annex: annex, method: s.Method}
	}
	store.Follow(func(batches []state.Batch, version state.Version) {
		u.replica.follow(batches, version)
		if u.gate != nil {
			u.gate.follow(batches)
		}
		u.signal()
	})
	return u
}

// isDue reports whether the snapshot is anything but the store's state.
func (u *uploader) isDue() bool {
	version := u.replica.latest()
	return version.Lineage != "" && (u.outdated || u.untidy || version != u.shared.Agreed.Version)
}

// flush makes the snapshot hold all that has been committed, and nothing else.
func (u *uploader) flush() (err error) {
	start := time.Now()
	for range uploadAttempts {
		err = u.attempt(u.uploadWhole)
		if !u.isWorthRepeating(err) || time.Since(start) > retryWindow {
			break
		}
	}
	return u.unshared(err)
}

func (u *uploader) isWorthRepeating(err error) bool {
	return err != nil && !u.Local && !errors.Is(err, ErrTakenOver) || errors.Is(err, backend.ErrLockLost)
}

// attempt makes one try at a write, and tells the gate of a failure.
func (u *uploader) attempt(write func() error) error {
	if errors.Is(u.failure, ErrTakenOver) {
		return u.failure
	}
	u.failure = write()
	u.tried = time.Now()
	if u.failure == nil {
		u.failures = 0
		return nil
	}
	u.failures++
	if u.gate != nil {
		u.gate.failed(u.failure)
	}
	return u.failure
}

// advance tells the backend of what has happened since the last write, and of what is about to.
func (u *uploader) advance() error {
	if u.gate == nil {
		return u.uploadWhole()
	}
	if u.journal != nil {
		err := u.extendJournal()
		if !errors.Is(err, backend.ErrNoAnnex) {
			return err
		}
		u.journal = nil
	}
	if err := u.prepare(); err != nil {
		return err
	}
	u.takeSerial()
	view, names := u.gate.view(u.reach())
	return u.upload(view, tfstate.Journal{}, names)
}

// extendJournal adds an entry. The snapshot is written after the first, so that it names the journal, and then now and again.
func (u *uploader) extendJournal() error {
	j := u.journal
	u.beginning()
	if err := u.awaitHold(); err != nil {
		return err
	}
	if j.pending == nil {
		u.takeSerial()
		view, _ := u.gate.view(u.reach())
		u.sent, u.untidy = view.Version, true
		if err := j.prepare(u.told, view); err != nil {
			return err
		}
	}
	if err := j.add(); err != nil {
		return err
	}
	if j.folded.ID != "" {
		u.acknowledge(j.last, state.Shared{Agreed: state.Copy{Version: j.last.Version, Digest: u.shared.Agreed.Digest}, Sending: u.shared.Sending})
		if time.Since(j.foldedAt) < foldPause {
			return nil
		}
	}
	return u.fold()
}

// fold writes nothing that the journal lacks, so it does no harm if it lands late.
func (u *uploader) fold() error {
	j := u.journal
	if err := u.prepare(); err != nil {
		return err
	}
	if err := u.upload(j.last, j.Journal, true); err != nil {
		return err
	}
	j.folded, j.foldedAt = j.Journal, time.Now()
	return nil
}

func (u *uploader) uploadWhole() error {
	if !u.isDue() {
		return nil
	}
	if err := u.prepare(); err != nil || !u.isDue() { // an earlier attempt may have landed after all
		return err
	}
	u.takeSerial()
	return u.upload(u.replica.snapshot(), tfstate.Journal{}, false)
}

// takeSerial makes sure that the next write has a serial that no other has had. GitLab refuses one twice.
func (u *uploader) takeSerial() {
	if version := u.replica.latest(); u.Remote() && (version == u.sent || isLater(u.sent, version)) {
		_ = u.store.Write(state.Batch{Advance: true}) // a spare store fails only for a batch that it cannot encode
	}
}

func (u *uploader) awaitHold() error {
	ctx, cancel := transferContext(0)
	defer cancel()
	return u.hold.await(ctx)
}

// prepare comes before each write of the snapshot.
func (u *uploader) prepare() error {
	u.beginning()
	if u.Remote() {
		time.Sleep(time.Until(u.written.Add(keyPause)))
	}
	if err := u.awaitHold(); err != nil {
		return err
	}
	if u.mayWriteUnseen() {
		return nil
	}
	return u.confirm()
}

// mayWriteUnseen spares a large snapshot from being read before each write, where something else keeps others from writing it.
func (u *uploader) mayWriteUnseen() bool {
	if u.size <= cheapToRead || u.failure != nil || len(u.unconfirmed) > 0 {
		return false
	}
	if slot, ok := u.Slot.(backend.Guarded); ok && slot.Guards() {
		return true
	}
	slot, ok := u.Slot.(backend.Unguarded)
	return ok && slot.HoldsLock() && time.Since(u.seen) < lockTrust && !u.isStopping()
}

func (u *uploader) upload(view *state.Snapshot, journal tfstate.Journal, untidy bool) error {
	u.encoder.Journal = journal
	text, err := u.encoder.Encode(view)
	if err != nil {
		return err
	}
	stored, err := u.Method.EncodeState(text, view.Version)
	if err != nil {
		return err
	}
	sending := sentUpload{state.Copy{Version: view.Version, Digest: digestOf(text)}, digestOf(stored), untidy}
	u.sent, u.untidy = view.Version, u.untidy || untidy
	if err := u.send(sending, stored); err != nil {
		return err
	}
	u.outdated, u.untidy, u.storedDigest, u.size = false, untidy, sending.storedDigest, len(stored)
	u.acknowledge(view, state.Shared{Agreed: sending.Copy})
	return nil
}

func (u *uploader) send(sending sentUpload, stored []byte) error {
	u.note(state.Shared{Agreed: u.shared.Agreed, Sending: sending.Copy})
	u.mark(sending.Copy)
	defer u.mark()
	ctx, cancel := transferContext(len(stored))
	defer cancel()
	err := u.Slot.Put(ctx, stored)
	u.written = time.Now()
	if err != nil {
		u.noteUnconfirmed(sending, err)
	}
	return err
}

// acknowledge says that the backend holds view.
func (u *uploader) acknowledge(view *state.Snapshot, shared state.Shared) {
	u.told = view
	if u.gate != nil {
		u.gate.acknowledged(view.Serial)
	}
	u.note(shared)
	if u.gate != nil && u.gate.hasLostStore() {
		_ = u.Env.Remove(u.Path) // it is behind the backend, and would look as if it had diverged
	}
}

// confirm makes sure that an upload would overwrite only what this run has seen.
// Locks can be broken, and many backends are set up without any.
func (u *uploader) confirm() error {
	ctx, cancel := transferContext(u.size)
	defer cancel()
	if u.failure != nil {
		if err := u.hold.reaffirm(ctx); err != nil {
			return err
		}
	}
	err := u.look(ctx)
	for n := 1; n < looks && errors.Is(err, ErrTakenOver) && !u.Local; n++ {
		time.Sleep(lookPause)
		err = u.look(ctx)
	}
	return err
}

func (u *uploader) look(ctx context.Context) error {
	f, err := u.fetch(ctx)
	if err == nil && f.digest == "" && u.shared.Agreed.Digest != "" && !u.Local { // or a stray 404 would let it overwrite anything
		f, err = u.fetch(ctx)
	}
	switch {
	case err != nil:
		return err
	case f.digest == u.shared.Agreed.Digest, u.recognise(f):
		u.outdated, u.seen = f.outdated, time.Now()
	case f.digest == "" && u.Local: // the folder may now be another branch's
		return fmt.Errorf("%w: %s has gone since this run last saw it", ErrTakenOver, u.Slot.Place())
	case f.digest != "" && !u.isOwnTornWrite(f, u.shared.Sending):
		return fmt.Errorf("%w: %s has been written since this run last saw it", ErrTakenOver, u.Slot.Place())
	}
	return nil
}

// note lets a later run tell this store's uploads from another's. A store that
// cannot be written has said so elsewhere, and its results are all the more worth sending.
func (u *uploader) note(shared state.Shared) {
	u.shared = shared
	_ = u.store.Write(state.Batch{Shared: &shared})
}

package share

import (
	"errors"
	"time"
)

const (
	// filePause is the least time between two writes of a file on this machine.
	filePause = 750 * time.Millisecond
	// keyPause is the least time between two writes of a remote snapshot. Some services allow no more.
	keyPause = time.Second
	// Results that no call waits for go into a journal this often, and the journal into the snapshot.
	entryPause = 100 * time.Millisecond
	foldPause  = 20 * time.Second
	// Without a journal they go into snapshots, no faster than snapshotRate bytes a second, within these limits.
	snapshotRate                = 500_000
	shortestPause, longestPause = 2 * time.Second, 10 * time.Second

	// These bound the creates that are named before they start.
	mostInJournal, mostInSnapshot = 64, 256
	// firstInSnapshot spares a small apply a second's wait for each step of a chain.
	firstInSnapshot = 16
)

// resultPause is how long results may wait for company.
func (u *uploader) resultPause() time.Duration {
	switch {
	case u.gate == nil:
		return filePause
	case u.journal != nil && u.journal.folded.ID != "":
		return entryPause
	}
	return min(max(time.Duration(u.size)*time.Second/snapshotRate, shortestPause), longestPause)
}

func (u *uploader) reach() reach {
	if u.journal != nil {
		return reach{lead: entryPause + 2*u.journal.latency, most: mostInJournal}
	}
	return reach{lead: u.resultPause(), first: firstInSnapshot, most: mostInSnapshot}
}

// nextWrite is when the backend should be written to, as things stand; zero for never.
func (u *uploader) nextWrite() time.Time {
	due, allowed := u.nextNeed(), u.written.Add(keyPause)
	if u.gate != nil && u.journal == nil && !due.IsZero() && due.Before(allowed) {
		return allowed
	}
	return due
}

func (u *uploader) nextNeed() (due time.Time) {
	atLatest := func(t time.Time) {
		if due.IsZero() || !t.IsZero() && t.Before(due) {
			due = t
		}
	}
	var urgent bool
	if u.gate != nil {
		urgent, due = u.gate.demand(u.reach())
	}
	switch {
	case u.failure != nil && (urgent || u.gate == nil):
		return u.tried.Add(keyPause)
	case u.failure != nil:
		return u.tried.Add(min(time.Duration(u.failures)*keyPause, longestPause))
	case urgent:
		return u.tried
	case u.replica.latest() != u.told.Version:
		atLatest(u.tried.Add(u.resultPause()))
	}
	if u.journal != nil && u.journal.folded != u.journal.Journal {
		atLatest(u.journal.foldedAt.Add(foldPause))
	}
	return due
}

// run writes in the background until stop, or until another run has taken the state over.
func (u *uploader) run(trouble func(error)) {
	defer close(u.stopped)
	for failing := false; u.awaitTurn(); {
		err := u.attempt(u.advance)
		lost := errors.Is(err, ErrTakenOver)
		if trouble != nil && (lost || err != nil && !failing) {
			trouble(err)
		}
		if lost {
			return
		}
		failing = err != nil
	}
}

// awaitTurn reports false once the uploader is to stop.
func (u *uploader) awaitTurn() bool {
	for {
		var due <-chan time.Time
		at := u.nextWrite()
		if !at.IsZero() {
			due = time.After(time.Until(at))
		}
		select {
		case <-u.stopping:
			return false
		case <-due:
			return !u.isStopping()
		case reply := <-u.flushes:
			reply <- u.catchUp()
		case <-u.wake:
		}
	}
}

func (u *uploader) isStopping() bool {
	select {
	case <-u.stopping:
		return true
	default:
		return false
	}
}

func (u *uploader) signal() {
	select {
	case u.wake <- struct{}{}:
	default:
	}
}

// stop lets an upload in flight finish: cut short, its outcome would be unknown.
func (u *uploader) stop() {
	close(u.stopping)
	<-u.stopped
}

package share

import (
	"errors"
	"time"

	"github.com/plinth-iac/plinth/state"
)

// Flush returns once the snapshot holds all that has been committed, so that any reader finds it there. The session goes on.
func (s *Session) Flush() error {
	err := s.Write(state.Batch{})
	if err != nil || s.uploader == nil {
		return err
	}
	reply := make(chan error, 1)
	select {
	case s.uploader.flushes <- reply:
		return <-reply
	case <-s.uploader.stopped:
		return errors.New("uploads have ended")
	}
}

// catchUp is flush for a run that goes on, so its snapshot must still name any journal.
func (u *uploader) catchUp() (err error) {
	start, wanted := time.Now(), u.replica.latest()
	if wanted.Lineage == "" {
		return nil
	}
	for range uploadAttempts {
		err = u.attempt(func() error { return u.reachSerial(wanted.Serial) })
		if !u.isWorthRepeating(err) || time.Since(start) > retryWindow {
			break
		}
	}
	return err
}

func (u *uploader) reachSerial(serial uint64) error {
	if u.gate == nil {
		return u.uploadWhole()
	}
	for u.told.Serial < serial { // the first write may only repeat an entry that got no answer
		if err := u.advance(); err != nil {
			return err
		}
	}
	if j := u.journal; j != nil && j.last != nil && j.folded != j.Journal {
		return u.fold()
	}
	return nil
}

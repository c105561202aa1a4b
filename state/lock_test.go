package state

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func wantLocked(t *testing.T, err error, pid int) {
	t.Helper()
	locked, ok := errors.AsType[*LockedError](err)
	if !ok {
		t.Fatalf("got %v, want a LockedError", err)
	}
	if h := locked.Holder; h.Operation != "apply" || h.PID != pid || h.Who == "" || h.Host == "" || h.Since.IsZero() {
		t.Errorf("the holder is %+v", h)
	}
	wantError(t, err, locked.Path, "apply", locked.Holder.Who)
}

func TestAWriterExcludesWritersAndPlansButNotReaders(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	noError(t, s.Write(put(numbered(0))))
	for _, wait := range []time.Duration{0, 10 * time.Millisecond} {
		_, err := At(path).Open("destroy", wait)
		wantLocked(t, err, os.Getpid())
		err = At(path).AwaitIdle(wait)
		wantLocked(t, err, os.Getpid())
	}
	same(t, read(t, path).Objects, many(1))

	go func() { _ = s.Close() }()
	noError(t, At(path).AwaitIdle(time.Minute))
	snapshot, err := At(path).Read()
	noError(t, err)
	same(t, snapshot.Objects, many(1))
}

func TestALinkSharesItsTargetsLock(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("making a link needs a privilege")
	}
	path, link := storeOf(t, put(numbered(0))), newPath(t)
	noError(t, os.Symlink(path, link))
	s := open(t, path)
	_, err := At(link).Open("apply", 0)
	wantLocked(t, err, os.Getpid())

	noError(t, errors.Join(s.Close(), os.Remove(path)))
	_, err = At(link).Read()
	wantError(t, err, link)
}

func TestWritersNeverOverlapAsTheLockFileComesAndGoes(t *testing.T) {
	path := newPath(t)
	var holders atomic.Int32
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 300 {
				s, err := At(path).Open("apply", 0)
				if _, locked := errors.AsType[*LockedError](err); locked {
					continue
				} else if err != nil {
					t.Error(err)
					return
				}
				if holders.Add(1) > 1 {
					t.Error("two writers hold the store")
				}
				time.Sleep(100 * time.Microsecond)
				holders.Add(-1)
				if err := s.Close(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
}

func TestAPlanDoesNotTurnAWriterAway(t *testing.T) {
	path := storeOf(t, put(numbered(0)))
	noError(t, os.WriteFile(path+".lock", nil, 0o600))
	probe := existingLock(path + ".lock")
	noError(t, probe.RLock())
	err := At(path).AwaitIdle(0)
	noError(t, err)
	time.AfterFunc(10*time.Millisecond, func() { _ = probe.Unlock() })
	noError(t, open(t, path).Write(put(numbered(1))))
}

func TestReadersAndABusyWriterBothMakeProgress(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	// Each commit queues the next, so the writer is never idle.
	var stop atomic.Bool
	var next func(error)
	written := 0
	next = func(err error) {
		if err != nil {
			t.Error(err)
			stop.Store(true)
		}
		if !stop.Load() {
			written++
			s.Commit(put(numbered(written)), next)
		}
	}
	next(nil)
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for seen, last := 0, uint64(0); seen < 10 && !stop.Load(); {
				snapshot, err := At(path).Read()
				if err != nil || uint64(len(snapshot.Objects)) != snapshot.Serial {
					t.Errorf("read %+v, %v", snapshot, err)
					return
				}
				if snapshot.Serial > last {
					seen, last = seen+1, snapshot.Serial
				}
			}
		})
	}
	readers.Wait()
	stop.Store(true)
	noError(t, s.Close())
}

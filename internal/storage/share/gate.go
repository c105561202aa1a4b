package share

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/plinth-iac/plinth/internal/storage/delta"
	"github.com/plinth-iac/plinth/state"
)

// Gate holds each create back until the backend knows of it, and every call while the backend is failing.
// It implements apply.Gate.
type Gate struct {
	hold    *hold
	replica *replica
	// wake tells the uploader that a write may be due.
	wake func()

	mu     sync.Mutex
	window window
	// told is the serial of the last write that the backend has acknowledged in this run.
	told    uint64
	waiting int
	// changed is the serial of the last commit that did more than take a serial for an upload.
	changed uint64
	// approved is a serial that has this run's approval, without which no other runner could take the run up.
	approved uint64
	// failure is the last write's, and failures counts all that have failed.
	failure  error
	failures int
	// refusal, once set, turns every call away.
	refusal error
	// storeLost means that the store may look sound after a crash, and yet lack the latest intents.
	storeLost bool
	// news is closed, and replaced, when a write ends.
	news chan struct{}
}

func newGate(hold *hold, replica *replica, wake func()) *Gate {
	return &Gate{hold: hold, replica: replica, wake: wake, changed: replica.latest().Serial, window: newWindow(nil), news: make(chan struct{})}
}

// Unchanged reports whether the state still holds what it held at a version. Uploads take serials of their own, also between two rounds.
func (g *Gate) Unchanged(since state.Version) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.replica.latest()
	return since.Lineage == now.Lineage && g.changed <= since.Serial && since.Serial <= now.Serial
}

// Expect is given a round's creates, in the order in which they are likely to start.
func (g *Gate) Expect(coming []*state.Intent) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.window = newWindow(coming)
}

// Admit follows the commit of an intent, and returns nil once its call may be made.
func (g *Gate) Admit(ctx context.Context, intent *state.Intent) error {
	if err := g.await(ctx, intent); err != nil {
		return err
	}
	return g.hold.await(ctx)
}

func (g *Gate) await(ctx context.Context, intent *state.Intent) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	needed, patience := max(g.needs(intent), g.approved), g.failures+uploadAttempts
	defer g.wake()
	for g.refusal == nil && (g.told < needed || g.failure != nil) {
		if g.failure != nil && g.failures >= patience {
			g.refusal = g.failure
			g.announce()
		} else if err := g.awaitNews(ctx); err != nil {
			return err
		}
	}
	if g.refusal == nil && intent.Operation == state.Create {
		g.window.start(intent.Object.Addr, g.waiting)
	}
	return g.refusal
}

// needs gives the serial that the backend must have before a call.
func (g *Gate) needs(intent *state.Intent) uint64 {
	at, present := intent.Object.Addr, g.replica.latest().Serial
	if intent.Operation != state.Create {
		// An object that is to be made again is not deleted until the backend has shown that it can be written.
		if _, replaced := g.window.position[at]; replaced && g.told == 0 {
			return present
		}
		return 0
	}
	if name, named := g.window.arrive(at); named && !g.storeLost {
		return name.serial
	}
	return present
}

// awaitNews releases mu while it waits.
func (g *Gate) awaitNews(ctx context.Context) error {
	news := g.news
	g.waiting++
	g.mu.Unlock()
	g.wake()
	select {
	case <-news:
	case <-ctx.Done():
	}
	g.mu.Lock()
	if news == g.news {
		g.waiting--
	}
	return ctx.Err()
}

// announce releases those who wait. Each that must wait on counts itself again.
func (g *Gate) announce() {
	close(g.news)
	g.news, g.waiting = make(chan struct{}), 0
}

// acknowledged says that the backend has all up to serial.
func (g *Gate) acknowledged(serial uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.window.workers = max(g.window.workers, g.waiting)
	g.told, g.failure = serial, nil
	g.announce()
}

func (g *Gate) failed(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failure = err
	g.failures++
	if errors.Is(err, ErrTakenOver) {
		g.refusal = err
	}
	g.announce()
}

// follow notices changes, the creates that have ended, and an approval.
func (g *Gate) follow(batches []state.Batch) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, batch := range batches {
		if batch.Len() > 0 || batch.Version.Lineage != "" {
			g.changed = g.replica.latest().Serial
		}
		if a := batch.Approval; a != nil && len(a.Changes) > 0 {
			g.approved = g.replica.latest().Serial
		}
		for _, at := range batch.DeleteIntents {
			g.window.finish(at)
		}
	}
}

func (g *Gate) loseStore() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.storeLost = true
}

func (g *Gate) hasLostStore() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.storeLost
}

// demand says whether calls wait for a write, or soon will; and when one is due to take back names, if ever.
func (g *Gate) demand(r reach) (urgent bool, lapse time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.window.named) > 0 {
		lapse = g.window.lapse(r)
	}
	return g.waiting > 0 || g.failure == nil && g.window.isLow(r), lapse
}

// view is the state with the window's creates named in it, and whether there are any.
// The lock keeps a create from leaving the window before the state has its own intent.
func (g *Gate) view(r reach) (view *state.Snapshot, names bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	view = g.replica.snapshot()
	intents := g.window.slide(r, view.Serial)
	return delta.Apply(view, state.Batch{PutIntents: intents}), len(intents) > 0
}

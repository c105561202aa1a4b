package crashtest

import (
	"sync/atomic"
	"time"
)

// moment is when a run is killed.
type moment struct {
	// calls is how many of the step's calls have taken effect by then.
	calls int
	// message, unless it is 0, counts on from there: among the writes to the backend and their answers, that one never arrives.
	message int
}

// choose reports false if the step is to be left to finish.
func (l *lab) choose(s step, done, attempt int) (moment, bool) {
	left := s.calls - done
	atCall := moment{calls: done + 1 + l.random.IntN(max(1, min(left, s.calls*2/3)))}
	if l.remote == nil {
		return atCall, left > 0
	}
	// Even a short test kills each step.
	if s.calls == 0 || attempt >= min(5, (l.Kills+3)/4) {
		return moment{}, false
	}
	messages := 4 // a snapshot and the lock, each with its answer
	if l.remote.annex {
		messages = 12
	}
	switch draw := l.random.IntN(10); {
	case draw < 2 || left <= 0: // as the run opens the state, takes it over, and names its first creates
		return moment{done, 1 + l.random.IntN(messages*3/2)}, true
	case draw < 4: // as it closes
		return moment{s.calls, 1 + l.random.IntN(messages)}, true
	case draw < 7:
		return moment{atCall.calls, 1 + l.random.IntN(messages/2)}, true
	}
	return atCall, true
}

// kill reports false if the run finished first.
func (l *lab) kill(args []string, at moment, lag time.Duration, done func() int) bool {
	delay := time.Duration(l.random.IntN(int(lag.Microseconds()))) * time.Microsecond
	p := l.command(args...)
	where := "in a call"
	var err error
	if at.message == 0 {
		err = l.killInCall(p, at, done, delay)
	} else {
		where, err = l.killInWrite(p, at, done)
	}
	if l.remote != nil {
		l.remote.relay.settle()
	}
	if killed := p.ProcessState.ExitCode() == -1; killed {
		l.tally["kills "+where]++
		return true
	}
	if err != nil {
		l.failf("%s", p)
	}
	return false
}

func (l *lab) killInCall(p *process, at moment, done func() int, delay time.Duration) error {
	l.check(p.Start())
	ended := make(chan error, 1)
	go func() { ended <- p.Wait() }()
	pause := 300 * time.Microsecond
	if l.remote != nil {
		pause = 2 * time.Millisecond // these runs mostly wait, and many go side by side
	}
	for len(ended) == 0 && done() < at.calls {
		time.Sleep(pause)
	}
	time.Sleep(delay)
	_ = p.Process.Kill() // it may have finished
	return <-ended
}

func (l *lab) killInWrite(p *process, at moment, done func() int) (where string, err error) {
	var seen atomic.Int64
	started, struck := make(chan struct{}), make(chan string, 1)
	l.remote.relay.intercept(func(message string) bool {
		<-started
		if done() < at.calls || seen.Add(1) != int64(at.message) {
			return false
		}
		struck <- message
		_ = p.Process.Kill() // it may have finished
		return true
	})
	defer l.remote.relay.intercept(nil)
	l.check(p.Start())
	close(started)
	err = p.Wait()
	if len(struck) == 0 {
		if p.ProcessState.ExitCode() == -1 {
			l.failf("something else ended %s", p)
		}
		return "", err
	}
	return <-struck, err
}

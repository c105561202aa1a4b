package crashtest

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/plinth-iac/plinth/state"
)

// Backend is where the state of runners lives.
type Backend struct {
	// Block is a terraform block with the backend. It, or Env, names each server as 127.0.0.1:PORT.
	Block string
	Env   []string
	// Annex says that plinth can keep a journal there.
	Annex bool
}

// remote is what a lab knows of its backend.
type remote struct {
	relay relay
	annex bool
	// bound is how many creates a kill may leave named that made nothing, and idle is how many each did.
	bound int
	idle  []int
}

// OnRunners throws the machine away after each kill, so that only the backend knows what happened.
func OnRunners(t *testing.T, opts Options, backend Backend) {
	l := newLab(t, opts)
	l.remote = &remote{relay: relay{proxies: map[string]string{}}, annex: backend.Annex, bound: 256 + parallelism}
	if backend.Annex {
		l.remote.bound = 64 + parallelism
	}
	block := l.remote.relay.reroute(t, backend.Block)
	for _, variable := range backend.Env {
		l.env = append(l.env, l.remote.relay.reroute(t, variable))
	}
	if len(l.remote.relay.proxies) == 0 {
		t.Fatal("the backend names no server on 127.0.0.1")
	}
	l.check(os.Mkdir(l.path("many"), 0o755))
	for cycle := 0; l.kills < l.Kills; cycle++ {
		w := mixed
		switch {
		case opts.Deferring:
			w = deferred
		case cycle%3 == 0:
			w = wide
		}
		l.config = block + w.config
		l.checkOut()
		l.cycle(w)
	}
	l.report()
	sum := 0
	for _, n := range l.remote.idle {
		sum += n
	}
	t.Logf("creates named that made nothing: mean %.1f, maximum %d, bound %d", float64(sum)/float64(l.kills), slices.Max(l.remote.idle), l.remote.bound)
	if l.kills >= 50 && l.tally["objects found named as unknown"] == 0 {
		t.Error("no kill came between a create and the saving of its result")
	}
}

// checkBound counts the creates that were never started, and with them the few that the kill cut short.
func (l *lab) checkBound(snapshot *state.Snapshot) {
	made, idle := l.unrecorded(snapshot), 0
	for _, intent := range snapshot.Intents {
		if intent.Operation == state.Create && made[intent.Object.Addr.String()] == "" {
			idle++
		}
	}
	l.remote.idle = append(l.remote.idle, idle)
	if idle > l.remote.bound {
		l.failf("%d creates are named that made nothing, and the bound is %d", idle, l.remote.bound)
	}
}

var lockID = regexp.MustCompile(`lock\s+ID\s+"([^"]+)"`)

// unlock learns the lock's ID from a plan that it stops.
func (l *lab) unlock(variable string) {
	p := l.command("plan", "-refresh=false", variable)
	if p.Run() == nil {
		return
	}
	if !strings.Contains(p.stderr.String(), "locked") {
		l.failf("%s", p)
	}
	id := lockID.FindSubmatch(p.stderr.Bytes())
	if id == nil { // Azure's lock has none until its holder has signed it, and then ends by itself
		l.run(0, "plan", "-refresh=false", "-lock-timeout=2m", variable)
		l.tally["locks waited for"]++
		return
	}
	l.run(0, "force-unlock", "-force", string(id[1]))
	l.tally["locks removed by hand"]++
}

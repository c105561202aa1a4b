//go:build linux

package main

import (
	"flag"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/plinth-iac/plinth/internal/testing/backendtest"
	"github.com/plinth-iac/plinth/internal/testing/crashtest"
)

var (
	killCount = flag.Int("kills", 25, "how many runs TestKills kills")
	killSeed  = flag.Uint64("kill-seed", 1, "the seed of TestKills and TestLostRunners")
)

func TestKills(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs plinth over a hundred times")
	}
	t.Parallel()
	crashtest.OnOneMachine(t, crashtest.Options{Binary: "plinth", Kills: *killCount, Seed: *killSeed})
}

// TestLostRunners has a twin in internal/testing/e2e, for the backends that need a real server.
func TestLostRunners(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the backend many times")
	}
	t.Parallel()
	crashtest.OnRunners(t, crashtest.Options{Binary: "plinth", Kills: 6, Seed: *killSeed}, httpBackend(t))
}

func TestKillsInRounds(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs plinth dozens of times")
	}
	t.Parallel()
	opts := crashtest.Options{Binary: "plinth", Kills: max(2, *killCount/5), Seed: *killSeed, Deferring: true}
	t.Run("local", func(t *testing.T) { crashtest.OnOneMachine(t, opts) })
	opts.Kills = max(2, *killCount/10)
	t.Run("http", func(t *testing.T) { crashtest.OnRunners(t, opts, httpBackend(t)) })
}

func httpBackend(t *testing.T) crashtest.Backend {
	server := httptest.NewServer(&backendtest.Server{})
	t.Cleanup(server.Close)
	block := fmt.Sprintf("terraform {\nbackend \"http\" {\naddress = %[1]q\nlock_address = %[1]q\nunlock_address = %[1]q\n}\n}\n", server.URL)
	return crashtest.Backend{Block: block}
}

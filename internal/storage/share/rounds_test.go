package share

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/plinth-iac/plinth/state"
)

func TestOneSessionServesManyRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slot := newBesideSlot()
		r := startRunner(t, slot)
		r.Describe("first")
		r.Gate().Expect([]*state.Intent{intentOf("a")})
		r.create("a", time.Second)
		planned, err := r.Snapshot()
		if err != nil {
			t.Fatal(err)
		}

		time.Sleep(time.Minute) // at a prompt, during which the journal is folded
		wantSeen(t, slot, "a")
		if r.Version() == planned.Version {
			t.Fatal("no upload has taken a serial, so this test shows nothing")
		}
		if !r.Gate().Unchanged(planned.Version) {
			t.Error("the uploads have made the next round's plan stale")
		}

		r.Gate().Expect([]*state.Intent{intentOf("b")})
		if err := r.begin("b"); err != nil {
			t.Fatal(err)
		}
		wantSeen(t, slot, "a b?")
		r.create("b", time.Second)
		if r.Gate().Unchanged(planned.Version) {
			t.Error("a plan from before a create passes for a fresh one")
		}
		if err := r.Close(); err != nil {
			t.Fatal(err)
		}
		wantSeen(t, slot, "a b")
		runs, err := remoteIn(t.TempDir(), slot).Runs(t.Context())
		if err != nil || len(runs) != 1 || runs[0].PlanDigest != "first" || runs[0].Added != 2 {
			t.Errorf("the history is %+v, %v; want one run, under the first digest, that added 2", runs, err)
		}
	})
}

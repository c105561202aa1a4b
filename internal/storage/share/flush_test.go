package share

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/state"
)

func TestFlushShowsOutputsAndLosesNothingAfterwards(t *testing.T) {
	for _, slot := range []besideSlot{newBesideSlot(), newBesideSlot().narrow()} {
		synctest.Test(t, func(t *testing.T) {
			r := startRunner(t, slot)
			for _, id := range []string{"before any call", "after one"} {
				if err := r.Write(state.Batch{PutOutputs: map[string]state.Output{"id": {Value: cty.StringVal(id)}}}); err != nil {
					t.Fatal(err)
				}
				if err := r.Flush(); err != nil {
					t.Fatal(err)
				}
				outputs, err := remoteIn(t.TempDir(), slot).ReadSharedOutputs(t.Context())
				if err != nil || !outputs["id"].Value.RawEquals(cty.StringVal(id)) {
					t.Errorf("another stack reads %#v, %v; want %q", outputs, err, id)
				}
				r.create(id[:1], time.Second)
			}
			if err := r.begin("c"); err != nil {
				t.Fatal(err)
			}
			wantSeen(t, slot, "a b c?")
		})
	}
}

package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/plinth-iac/plinth/config/addr"
)

func TestIndexedTargetsAgreeWithEachTarget(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	keys := []addr.Key{{}, addr.IntKey(0), addr.StringKey("k")}
	instance := func(leastDepth int) addr.Instance {
		at := addr.Instance{Resource: addr.Resource{Type: "t", Name: fmt.Sprint("r", r.IntN(2))}, Key: keys[r.IntN(3)]}
		for range leastDepth + r.IntN(3-leastDepth) {
			at.Module = at.Module.Child(fmt.Sprint("m", r.IntN(2)), keys[r.IntN(3)])
		}
		return at
	}
	for range 2000 {
		given, at := []addr.Target{addr.Target(instance(0)), {Module: instance(1).Module}}, instance(0)
		covered := slices.ContainsFunc(given, func(t addr.Target) bool { return t.Covers(at) })
		touched := addr.Instance(given[0]).Block() == at.Block() || given[1].Module.Module().Contains(at.Block().Module)
		if ts := indexTargets(given); ts.cover(at) != covered || ts.touch(at.Block()) != touched {
			t.Fatalf("%v and %s: covered %t and touched %t, want %t and %t", given, at, ts.cover(at), ts.touch(at.Block()), covered, touched)
		}
	}
}

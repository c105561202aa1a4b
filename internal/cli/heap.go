package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapBudget is the size towards which a large heap is collected more often.
const heapBudget = 1280 << 20

// tuneHeap leaves the collector to a user who has set it. Otherwise it returns a ballast which,
// while it is kept alive, spares a short run the collections of a heap that starts small.
// It is never touched, so takes no memory itself.
func tuneHeap() (ballast []byte) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	paceCollector()
	return make([]byte, 32<<20)
}

// paceCollector runs again after each collection. A fixed memory limit would
// not do: a run that needs more than that would hardly stop collecting.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(int64(live[0].Value.Uint64())))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// growthPercent is how far the heap may grow before the next collection.
func growthPercent(live int64) int {
	return int(min(100, max(33, 100*(heapBudget-live)/max(live, 1))))
}

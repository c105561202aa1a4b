package cli

import "testing"

func TestLargeHeapsGrowLess(t *testing.T) {
	for mebibytes, want := range map[int64]int{0: 100, 640: 100, 800: 60, 1024: 33, 8192: 33} {
		if got := growthPercent(mebibytes << 20); got != want {
			t.Errorf("%d MiB may grow by %d%%, want %d%%", mebibytes, got, want)
		}
	}
}

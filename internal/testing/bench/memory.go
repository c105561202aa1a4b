//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const samplingInterval = 50 * time.Millisecond

// footprint is the memory of many processes together, in MiB. proportional counts a page that they share once, and resident once for each.
type footprint struct{ proportional, resident int }

var memoryLine = regexp.MustCompile(`(?m)^(Pss|Rss): +(\d+) kB`)

// peakFootprint samples all that this process has started while do runs. It needs Linux, and slows them.
func peakFootprint(do func() error) (peak footprint, err error) {
	done := make(chan error, 1)
	go func() { done <- do() }()
	for {
		select {
		case err := <-done:
			return peak, err
		case <-time.After(samplingInterval):
		}
		kibibytes := map[string]int{}
		for _, pid := range descendants(strconv.Itoa(os.Getpid())) {
			rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup") // it may have ended
			for _, match := range memoryLine.FindAllStringSubmatch(string(rollup), -1) {
				size, _ := strconv.Atoi(match[2])
				kibibytes[match[1]] += size
			}
		}
		peak = footprint{max(peak.proportional, kibibytes["Pss"]>>10), max(peak.resident, kibibytes["Rss"]>>10)}
	}
}

func descendants(pid string) (all []string) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%s/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			all = append(append(all, child), descendants(child)...)
		}
	}
	return all
}

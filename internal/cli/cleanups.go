package cli

import (
	"slices"
	"sync"
)

// cleanups holds what must happen before the process ends.
type cleanups struct {
	mu   sync.Mutex
	list []func()
}

func (c *cleanups) add(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.list = append(c.list, do)
}

// run does each once, latest first. A second caller waits for the first.
func (c *cleanups) run() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, do := range slices.Backward(c.list) {
		do()
	}
	c.list = nil
}

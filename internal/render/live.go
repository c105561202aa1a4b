package render

import (
	"strconv"
	"strings"
	"time"
)

// areaTasks is how many running operations the live area names.
const areaTasks = 5

// area is the text at the bottom of a terminal. No line of it wraps, or erase would miss some.
func (p *Progress) area(now time.Time) string {
	running := p.running.Len()
	if running+p.done+p.failed == 0 {
		return ""
	}
	limit := p.style.width() - 1
	status := strconv.Itoa(p.done)
	if p.total > 0 {
		status += " of " + strconv.Itoa(p.total)
	}
	status += " done" + unlessZero(p.failed, " failed") + unlessZero(running, " running")
	var b strings.Builder
	b.WriteString(p.style.paint(bold+cyan, shorten(status, limit)) + "\n")
	element := p.running.Front()
	for range min(running, areaTasks) {
		t := element.Value.(*task)
		rest := ": " + t.doing + " " + now.Sub(t.started).Truncate(time.Second).String()
		b.WriteString(p.style.paint(grey, shorten("  "+strings.ReplaceAll(t.name, "\t", " ")+rest, limit)) + "\n")
		element = element.Next()
	}
	return b.String()
}

// erase moves the cursor up over an area that was drawn, and clears from there down.
func erase(area string) []byte {
	if area == "" {
		return nil
	}
	return []byte("\r\x1b[" + strconv.Itoa(strings.Count(area, "\n")) + "A\x1b[J")
}

package render

import (
	"container/list"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
)

const (
	flushEvery  = 50 * time.Millisecond
	redrawEvery = 100 * time.Millisecond
	remindEvery = 10 * time.Second
)

// wording is how an operation is reported. An empty phrase prints no line.
type wording struct{ started, doing, finished string }

var wordings = map[plan.Operation]wording{
	plan.Refreshing: {"Refreshing state...", "refreshing", ""},
	plan.Reading:    {"Reading...", "reading", "Read complete"},
	plan.Creating:   {"Creating...", "creating", "Creation complete"},
	plan.Updating:   {"Modifying...", "modifying", "Modifications complete"},
	plan.Deleting:   {"Destroying...", "destroying", "Destruction complete"},
	plan.Forgetting: {"", "forgetting", ""},
	plan.Importing:  {"Preparing import...", "importing", ""},
	plan.Adopting:   {"", "importing", "Import complete"},
	plan.Waiting:    {"Waiting...", "waiting", "Wait complete"},
	plan.Opening:    {"Opening...", "opening", "Open complete"},
	plan.Renewing:   {"Renewing...", "renewing", "Renew complete"},
	plan.Closing:    {"Closing...", "closing", "Close complete"},
}

type taskKey struct {
	object    addr.Object
	operation plan.Operation
}

// task is an operation that is running.
type task struct {
	name, doing, id string
	started         time.Time
	reminders       int
}

// Progress reports operations as they happen. Its methods may be called from
// many goroutines. It ignores write errors, so that a closed pipe never stops an apply.
type Progress struct {
	style Style
	live  bool
	total int

	mu      sync.Mutex
	pending []byte
	// running holds each *task, oldest first, and tasks finds them there.
	running      list.List
	tasks        map[taskKey]*list.Element
	done, failed int
	counts       Counts
	closed       bool

	// writing is taken before mu and held while writing, so a slow reader never holds up Observe.
	writing sync.Mutex
	w       io.Writer
	drawn   string

	stop, stopped chan struct{}
}

// NewProgress starts reporting to w; call Close to end. With live, w is a terminal, and an area
// at its bottom shows what is running. Total is how many objects will be created, updated,
// deleted, forgotten and read, or 0 if that is unknown. A concise style shows only what
// Print is given.
func NewProgress(w io.Writer, s Style, live bool, total int) *Progress {
	p := &Progress{
		style: s, live: live && !s.Concise, total: total, w: w,
		tasks: map[taskKey]*list.Element{}, stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	go p.run()
	return p
}

func (p *Progress) run() {
	defer close(p.stopped)
	interval := flushEvery
	if p.live {
		interval = redrawEvery
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			p.flush(p.live)
		case <-p.stop:
			return
		}
	}
}

// Observe is a plan.Observer. The event's id and line must be fit to show.
func (p *Progress) Observe(e plan.Event) {
	name := p.style.address(e.Addr.String())
	p.mu.Lock()
	switch {
	case e.Stage == plan.Printed && p.style.Concise:
	case e.Stage == plan.Printed && e.Operation == plan.Waiting:
		p.line(name, "Waiting: "+inert(e.Line), "")
	case e.Stage == plan.Printed:
		for _, line := range inertLines(strings.TrimSuffix(e.Line, "\n")) {
			p.pending = append(p.pending, p.style.paint(bold, name+" (local-exec):")+" "+line+"\n"...)
		}
	case e.Operation == plan.Provisioning:
		if e.Stage == plan.Started {
			p.line(name, "Provisioning with 'local-exec'...", "")
		}
	case e.Stage == plan.Started:
		p.start(name, e)
	default:
		p.end(name, e)
	}
	closed := p.closed
	p.mu.Unlock()
	if closed {
		p.flush(false)
	}
}

func (p *Progress) wording(operation plan.Operation) wording {
	words := wordings[operation]
	if p.style.AmongStacks && (operation == plan.Refreshing || operation == plan.Reading) {
		return wording{doing: words.doing}
	}
	return words
}

func (p *Progress) start(name string, e plan.Event) {
	key, words := taskKey{e.Addr, e.Operation}, p.wording(e.Operation)
	t := &task{name: name, doing: words.doing, id: idText(e), started: time.Now()}
	if p.tasks[key] == nil {
		p.tasks[key] = p.running.PushBack(t)
	}
	if words.started != "" {
		p.line(name, words.started, t.id)
	}
}

func (p *Progress) end(name string, e plan.Event) {
	key := taskKey{e.Addr, e.Operation}
	var took time.Duration
	if element := p.tasks[key]; element != nil {
		took = time.Since(element.Value.(*task).started)
		p.running.Remove(element)
		delete(p.tasks, key)
	}
	if e.Stage == plan.Failed {
		if e.Operation != plan.Waiting { // its object is pending, or its deletion reports the failure
			p.failed++
		}
		return
	}
	p.count(e.Operation)
	id := idText(e)
	if e.Operation == plan.Deleting {
		id = ""
	}
	if finished := p.wording(e.Operation).finished; finished != "" {
		p.line(name, finished+" after "+took.Round(time.Second).String(), id)
	}
}

func (p *Progress) count(operation plan.Operation) {
	if p.counts.Record(operation) || operation == plan.Reading || operation == plan.Importing || p.total == 0 {
		p.done++
	}
}

func idText(e plan.Event) string {
	if e.IDKey == "" || e.ID == "" {
		return ""
	}
	return inert(e.IDKey + "=" + e.ID)
}

func (p *Progress) line(name, text, aside string) {
	if p.style.Concise {
		return
	}
	if aside != "" {
		text += " [" + aside + "]"
	}
	p.pending = append(append(p.pending, p.style.paint(bold, name+": "+text)...), '\n')
}

func (p *Progress) remind(now time.Time) {
	for element := p.running.Front(); element != nil; element = element.Next() {
		t := element.Value.(*task)
		due := int(now.Sub(t.started) / remindEvery)
		if due == 0 {
			return // the rest are younger
		}
		if due > t.reminders {
			t.reminders = due
			aside := (time.Duration(due) * remindEvery).String() + " elapsed"
			if t.id != "" {
				aside = t.id + ", " + aside
			}
			p.line(t.name, "Still "+t.doing+"...", aside)
		}
	}
}

// flush writes the pending lines in place of the live area, and then draws that anew if asked.
func (p *Progress) flush(draw bool) {
	p.writing.Lock()
	defer p.writing.Unlock()
	p.mu.Lock()
	now, area := time.Now(), ""
	p.remind(now)
	if draw {
		area = p.area(now)
	}
	lines := p.pending
	p.pending = nil
	p.mu.Unlock()

	if len(lines) == 0 && area == p.drawn {
		return
	}
	_, _ = p.w.Write(append(append(erase(p.drawn), lines...), below(area)...))
	p.drawn = area
}

// Counts is what has finished so far.
func (p *Progress) Counts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts
}

// Print writes text as it is, at once, above the live area, and ends its last line.
func (p *Progress) Print(text string) {
	p.mu.Lock()
	p.pending = append(p.pending, strings.TrimSuffix(text, "\n")+"\n"...)
	p.mu.Unlock()
	p.flush(false)
}

// Close writes what is pending and removes the live area. It may be called again.
func (p *Progress) Close() {
	p.mu.Lock()
	if !p.closed {
		p.closed = true
		close(p.stop)
	}
	p.mu.Unlock()
	<-p.stopped
	p.flush(false)
}

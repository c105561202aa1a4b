package cli

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/term"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/render/jsonout"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/state"
)

// ui is the terminal as the run, or one of its stacks, sees it.
type ui struct {
	*terminal
	// stack is "" unless this is one of several stacks.
	stack string
	// mu guards files and reported while stacks run, since two may read the outputs of a third at once.
	mu sync.Mutex
	// files holds the source that diagnostics may quote. Variable files are left out, as they hold secrets.
	files map[string]*hcl.File
	// reported is every diagnostic shown so far, for a document to repeat.
	reported hcl.Diagnostics
	// outputs are those of one of several stacks, once it is applied. The closing summary shows them.
	outputs map[string]state.Output
}

// terminal is a real one, or whatever stands in for it.
type terminal struct {
	out, err *os.File
	in       *bufio.Reader

	diagnosticFlags
	noColor, concise bool
	// streaming selects the view that stream makes, on first use.
	streaming bool
	stream    func() *jsonout.Events
	// secrets are kept out of all that is printed for people. Data that programs act on is written to out whole.
	secrets *secrets.Redactor
	// live is the progress display that currently owns the foot of the terminal.
	live atomic.Pointer[render.Progress]
	// asking is set while a prompt waits for its answer.
	asking atomic.Bool
	// turn is held by the stack that is printing or asking.
	turn sync.Mutex

	stacksMu sync.Mutex
	stacks   map[string]*ui
}

func newUI() *ui {
	t := &terminal{out: os.Stdout, err: os.Stderr, in: bufio.NewReader(os.Stdin), secrets: &secrets.Redactor{}, stacks: map[string]*ui{}}
	t.stream = sync.OnceValue(func() *jsonout.Events { return jsonout.NewEvents(t.out, version(), t.secrets) })
	return &ui{terminal: t, files: map[string]*hcl.File{}}
}

// of gives a stack its own ui, since every stack has a main.tf. Those of different stacks may be used at the same time.
func (t *terminal) of(stack string) *ui {
	t.stacksMu.Lock()
	defer t.stacksMu.Unlock()
	if t.stacks[stack] == nil {
		t.stacks[stack] = &ui{terminal: t, stack: stack, files: map[string]*hcl.File{}}
	}
	return t.stacks[stack]
}

// stackFiles has the source of each stack. Call it when none is running.
func (t *terminal) stackFiles() map[string]map[string]*hcl.File {
	files := map[string]map[string]*hcl.File{}
	for name, u := range t.stacks {
		files[name] = u.files
	}
	return files
}

func (u *ui) view() view {
	switch {
	case u.streaming:
		return redactedView{streamView{u.stream().Of(u.stack)}, u.secrets}
	case u.stack != "":
		return redactedView{stackView{textView{u}}, u.secrets}
	default:
		return redactedView{textView{u}, u.secrets}
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

func (u *ui) style(f *os.File) render.Style {
	style := render.Style{Concise: u.concise, FoldWarnings: u.foldWarnings, FoldErrors: u.foldErrors, Secrets: u.secrets.Set()}
	style.AmongStacks = u.stack != ""
	if isTerminal(f) {
		style.Color = !u.noColor && os.Getenv("NO_COLOR") == ""
		style.Width, _, _ = term.GetSize(int(f.Fd())) // zero picks the default
	}
	return style
}

func (u *ui) say(format string, args ...any) { u.view().Say(fmt.Sprintf(format, args...)) }

// notice prints a message from any goroutine.
func (u *ui) notice(text string) { u.view().Notice(text) }

func (u *ui) quote(files map[string]*hcl.File) {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.Copy(u.files, files)
}

// report prints diagnostics, and returns exitFailure if they hold an error.
func (u *ui) report(diags hcl.Diagnostics) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if shown := u.wanted(diags); len(shown) > 0 {
		u.reported = append(u.reported, shown...)
		u.view().Diagnose(shown, u.files)
	}
	if diags.HasErrors() {
		return exitFailure
	}
	return nil
}

func (u *ui) fail(summary, detail string, args ...any) error {
	return u.report(diag.Error(nil, summary, detail, args...))
}

package render

import (
	"bufio"
	"io"
	"strconv"

	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// Style is how output should look.
type Style struct {
	Color bool
	// Width is where prose wraps; 0 means 78.
	Width int
	// Concise leaves out progress.
	Concise bool
	// AmongStacks is for one of several stacks. Its reads show only if they are slow, and its diffs hide all of Secrets.
	AmongStacks bool
	// OmitDigest is for the plan of a later round or of one among several stacks, which no approval can name.
	OmitDigest bool
	// FoldWarnings and FoldErrors say which diagnostics are shown as one.
	FoldWarnings, FoldErrors Folding
	// Secrets are the run's. A plan's diff goes by the plan's own, as its digest does.
	Secrets *secrets.Set

	// gutter puts the symbol of each line of a diff in its first column.
	gutter bool
}

// Folding says which diagnostics are alike.
type Folding uint8

// The foldings. The usual one joins warnings by summary, and the same error in a block's instances.
const (
	FoldAsUsual Folding = iota
	FoldNothing
	FoldBySummary
)

const defaultWidth = 78

func (s Style) width() int {
	if s.Width <= 0 {
		return defaultWidth
	}
	return s.Width
}

// ink is a terminal's escape sequence for a colour or weight.
type ink string

const (
	bold      ink = "\x1b[1m"
	underline ink = "\x1b[4m"
	red       ink = "\x1b[31m"
	green     ink = "\x1b[32m"
	yellow    ink = "\x1b[33m"
	cyan      ink = "\x1b[36m"
	grey      ink = "\x1b[90m"
	resetInk      = "\x1b[0m"
)

func (s Style) paint(i ink, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return string(i) + text + resetInk
}

// address makes text that names objects, whose keys may be secrets, fit to show.
func (s Style) address(text string) string { return inert(s.Secrets.RedactQuoted(text)) }

// printer buffers text. The first write error is kept, and Flush returns it.
type printer struct {
	Style
	out *bufio.Writer
}

func newPrinter(w io.Writer, s Style) *printer {
	return &printer{s, bufio.NewWriterSize(w, 32<<10)}
}

func (p *printer) put(parts ...string) {
	for _, part := range parts {
		_, _ = p.out.WriteString(part)
	}
}

func (p *printer) pad(n int) {
	const spaces = "                                "
	for ; n > 0; n -= len(spaces) {
		p.put(spaces[:min(n, len(spaces))])
	}
}

// note begins a section that is no part of the actions.
func (p *printer) note(colour ink, title string) {
	p.put("\n", p.paint(bold+colour, "Note:"), p.paint(bold, " "+title), "\n")
}

// paragraph writes wrapped prose after a blank line.
func (p *printer) paragraph(text string) { p.put("\n", wrap(text, p.width()), "\n") }

// counted is "1 noun" or "n nouns".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

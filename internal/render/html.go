package render

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/plan"
)

//go:embed page
var pageFiles embed.FS

// HTML writes p, which may be nil, and the diagnostics of making it, as one self-contained page.
//
// The markup is the same for every plan. What differs is one JSON document,
// which the page's script puts into text nodes.
func HTML(w io.Writer, p *plan.Plan, o DocumentOptions) error {
	return writePage(w, newDocument(p, o))
}

// JointHTML is HTML for several stacks.
func JointHTML(w io.Writer, p *joint.Plan, o DocumentOptions) error {
	return writePage(w, newJointDocument(p, o))
}

func writePage(w io.Writer, d *document) error {
	data, err := newPageData(d)
	if err != nil {
		return err
	}
	// Marshal escapes "<", so no text can end the element or open a comment in it.
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	style, script := pageSource("page.css"), pageSource("dom.js", "rows.js", "graph.js", "main.js")
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; require-trusted-types-for 'script'; " +
		"style-src " + sourceHash(style) + "; script-src " + sourceHash(script)
	_, err = strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script, "{{data}}", string(encoded)).
		WriteString(w, pageSource("page.html"))
	return err
}

func pageSource(names ...string) string {
	var b strings.Builder
	for _, name := range names {
		content, _ := pageFiles.ReadFile("page/" + name)
		b.Write(content)
	}
	// A checkout may have CRLF, which browsers turn into LF before they check a hash.
	return strings.ReplaceAll(b.String(), "\r\n", "\n")
}

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// linePrinter lays a diff out as the terminal has it, and hands it over line by line.
type linePrinter struct {
	*printer
	printed bytes.Buffer
}

func newLinePrinter() *linePrinter {
	p := &linePrinter{}
	p.printer = newPrinter(&p.printed, Style{Color: true})
	return p
}

// take returns what was printed since the last call, with a tone before each line.
func (p *linePrinter) take() []string {
	_ = p.out.Flush() // a buffer takes any write
	var lines []string
	for line := range strings.Lines(p.printed.String()) {
		lines = append(lines, toneOf(line)+withoutInk.Replace(strings.TrimSuffix(line, "\n")))
	}
	p.printed.Reset()
	return lines
}

var withoutInk = strings.NewReplacer(string(bold), "", string(underline), "", string(red), "", string(green), "",
	string(yellow), "", string(cyan), "", string(grey), "", resetInk, "")

// toneOf goes by ink, which a value cannot hold, and not by symbols, with which a line of a value may begin.
func toneOf(line string) string {
	line = strings.TrimLeft(line, " ")
	switch {
	case strings.Contains(line, string(red)+"#"):
		return "!" // forces replacement
	case strings.Contains(line, resetInk+"/"):
		return "~" // the two symbols of a replacement
	case strings.HasPrefix(line, string(green)):
		return "+"
	case strings.HasPrefix(line, string(red)):
		return "-"
	case strings.HasPrefix(line, string(yellow)):
		return "~"
	case strings.HasPrefix(line, string(grey)+"#"):
		return "#"
	default:
		return " "
	}
}

package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// stackView is the text of one stack among several. Each line names the stack, and each message is written whole.
type stackView struct{ textView }

// label begins each of a stack's lines.
func (u *ui) label() string {
	if u.stack == "" {
		return ""
	}
	return "[" + render.InertLine(u.stack) + "] "
}

// labelled writes to a file in its stack's turn. Each write must be whole lines.
type labelled struct {
	ui   *ui
	file *os.File
}

func (l labelled) Write(lines []byte) (int, error) {
	l.ui.turn.Lock()
	defer l.ui.turn.Unlock()
	_, err := io.WriteString(l.file, l.ui.withLabels(string(lines)))
	return len(lines), err
}

func (u *ui) withLabels(lines string) string {
	var text strings.Builder
	for line := range strings.Lines(lines) {
		if strings.TrimSpace(line) != "" {
			text.WriteString(u.label())
		}
		text.WriteString(line)
	}
	return text.String()
}

// whole keeps other stacks' lines out of what write renders.
func (v stackView) whole(file *os.File, write func(io.Writer, render.Style) error) error {
	const narrowest = 40
	style := v.ui.style(file)
	if style.Width > 0 {
		style.Width = max(style.Width-len(v.ui.label()), narrowest)
	}
	var text bytes.Buffer
	if err := write(&text, style); err != nil {
		return err
	}
	_, err := labelled{v.ui, file}.Write(text.Bytes())
	return err
}

func (v stackView) Say(text string) { _, _ = fmt.Fprintln(labelled{v.ui, v.ui.out}, text) }

// Notice takes no turn: a stack that has lost its lock must not wait for another's question to be answered.
func (v stackView) Notice(text string) { _, _ = fmt.Fprintln(v.ui.err, v.ui.withLabels(text)) }

func (v stackView) Diagnose(diags hcl.Diagnostics, files map[string]*hcl.File) {
	v.diagnoseTo(v.ui.err, diags, files)
}

func (v stackView) diagnoseTo(file *os.File, diags hcl.Diagnostics, files map[string]*hcl.File) {
	_ = v.whole(file, func(w io.Writer, s render.Style) error {
		return render.Diagnostics(w, diags, files, s, v.ui.compactWarnings)
	})
}

func (v stackView) Progress(total int) stack.Progress {
	return render.NewProgress(labelled{v.ui, v.ui.out}, v.ui.style(v.ui.out), false, total)
}

// Planned leaves out the digest, since only that of all the stacks can be approved.
func (v stackView) Planned(made *plan.Plan) error {
	return v.whole(v.ui.out, func(w io.Writer, s render.Style) error {
		s.OmitDigest = true
		return render.Plan(w, made, s)
	})
}

func (v stackView) Round(made *plan.Plan) error {
	return v.whole(v.ui.out, func(w io.Writer, s render.Style) error { return render.Round(w, made, s) })
}

// Applied and Outputs print nothing: one summary ends the apply of all the stacks.
func (v stackView) Applied(plan.Mode, render.Counts) {}

func (v stackView) Outputs(outputs map[string]state.Output) error {
	v.ui.outputs = outputs
	return nil
}

package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Ask prints a question and reads one line. It gives up when ctx ends.
func (f frontEnd) Ask(ctx context.Context, question string, secret bool) (string, error) {
	// Other stacks print and ask nothing until this one has its answer.
	f.ui.turn.Lock()
	defer f.ui.turn.Unlock()
	if ctx.Err() != nil {
		return "", errors.New("interrupted")
	}
	f.ui.asking.Store(true)
	defer f.ui.asking.Store(false)
	if _, err := fmt.Fprintf(f.ui.out, "%s%s\n\n", f.ui.label(), question); err != nil {
		return "", err
	}
	defer func() { _, _ = fmt.Fprintln(f.ui.out) }()
	read := func() (string, error) { return f.ui.in.ReadString('\n') }
	if fd := int(os.Stdin.Fd()); secret && term.IsTerminal(fd) {
		// Echo goes off before the prompt appears, so that a quick answer is hidden too.
		before, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, before) }()
		read = func() (string, error) {
			return term.NewTerminal(bufio.NewReadWriter(f.ui.in, bufio.NewWriter(io.Discard)), "").ReadPassword("")
		}
		defer func() { _, _ = fmt.Fprintln(f.ui.out, "\r") }()
	}
	if _, err := fmt.Fprint(f.ui.out, "  Enter a value: "); err != nil {
		return "", err
	}
	type answer struct {
		line string
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		line, err := read()
		answered <- answer{line, err}
	}()
	select {
	case <-ctx.Done():
		return "", errors.New("interrupted")
	case got := <-answered:
		if got.line == "" && got.err != nil {
			return "", errors.New("there is no more input")
		}
		return strings.TrimRight(got.line, "\r\n"), nil
	}
}

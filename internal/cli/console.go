package cli

import (
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/term"

	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/funcs"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
)

const consoleHelp = `Type an expression of the root module to see its value, such as local.tags or type(var.zones).
Resources have the values in state; what is not there is unknown.
An expression goes on to the next line while a bracket or heredoc is open, or after a backslash.
Leave with exit, Ctrl-C or Ctrl-D.`

func (a *app) consoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "console",
		Short:   "Evaluate expressions against the configuration and state",
		Long:    "Evaluate expressions against the configuration and state. Nothing is changed.\n\n" + consoleHelp,
		Example: "  plinth console\n  echo 'cidrsubnet(var.network, 8, 1)' | plinth console",
		Args:    a.arguments(0, 0),
	}
	a.ui.registerDiagnosticFlags(cmd)
	a.registerStateFile(cmd)
	return a.onStack(cmd, a.converse)
}

// converse answers expressions until the input ends. Piped input stops at its first error.
func (a *app) converse(s *stack.Stack, _ []string) error {
	inspection, err := s.Console()
	if err != nil {
		return err
	}
	interactive := term.IsTerminal(int(os.Stdin.Fd()))
	read := a.pipedLines()
	if interactive && isTerminal(a.ui.out) {
		read = a.editedLines(s)
	}
	a.ui.asking.Store(true) // an interrupt has no calls to wait for
	for {
		text, err := a.readExpression(read)
		if errors.Is(err, io.EOF) && (interactive || text == "") {
			return nil
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		switch strings.TrimSpace(text) {
		case "exit":
			return nil
		case "help":
			a.ui.say("%s", consoleHelp)
		case "":
			if !interactive {
				a.ui.say("")
			}
		default:
			if err := a.answer(s, inspection, text); err != nil && !interactive {
				return err
			}
		}
	}
}

func (a *app) answer(s *stack.Stack, inspection *eval.Inspection, text string) error {
	value, err := s.Evaluate(inspection, text)
	if err != nil {
		return err
	}
	shown, isType := funcs.TypeText(value)
	if !isType {
		if holdsType(value) {
			return a.ui.fail("Invalid use of type function", "A call of type must be the whole expression.")
		}
		shown = render.Value(value)
	}
	_, err = a.ui.out.WriteString(shown + "\n")
	return err
}

func holdsType(value cty.Value) bool {
	for _, part := range cty.DeepValues(value) {
		if _, is := funcs.TypeText(part); is {
			return true
		}
	}
	return false
}

package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// UI is a front end: where a Stack's output goes, and where its answers come from.
type UI interface {
	Say(text string)
	// Notice may be called from any goroutine.
	Notice(text string)
	Diagnostics(diags hcl.Diagnostics)
	// Quote adds to the source files that diagnostics may quote.
	Quote(files map[string]*hcl.File)

	// Progress starts showing operations, of which total are expected. Close it before showing anything else.
	Progress(total int) Progress
	Planned(made *plan.Plan) error
	// Resuming announces a saved plan that is about to be applied.
	Resuming(made *plan.Plan)
	// Round shows the plan of a later round.
	Round(made *plan.Plan) error
	Applied(mode plan.Mode, done render.Counts)
	Outputs(outputs map[string]state.Output) error

	// Ask returns a line in answer, and gives up when ctx ends. A secret one is not echoed.
	Ask(ctx context.Context, question string, secret bool) (string, error)
}

// Progress shows the operations of one plan or apply as they happen.
type Progress interface {
	Observe(plan.Event)
	Counts() render.Counts
	Close()
}

// ErrReported is a failure that the UI has been told of.
var ErrReported = errors.New("the command failed")

func (s *Stack) say(format string, args ...any) { s.ui.Say(fmt.Sprintf(format, args...)) }

// report shows diagnostics, and returns ErrReported if they hold an error.
func (s *Stack) report(diags hcl.Diagnostics) error {
	if len(diags) > 0 {
		s.ui.Diagnostics(diags)
		s.reported.Add(diags)
	}
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			s.firstError = cmp.Or(s.firstError, d)
			return ErrReported
		}
	}
	return nil
}

func (s *Stack) fail(summary, detail string, args ...any) error {
	return s.report(diag.Error(nil, summary, detail, args...))
}

func (s *Stack) askVariable(v *tree.Variable) (string, bool) {
	question := "var." + v.Name
	if v.Description != "" {
		question += "\n  " + render.Inert(v.Description)
	}
	text, err := s.ui.Ask(s.ctx, question, v.Sensitive || v.Ephemeral)
	return text, err == nil
}

// confirm reports whether the answer is "yes". Getting no answer is an error, which ends with the advice in otherwise.
func (s *Stack) confirm(mayAsk bool, question, otherwise string) (bool, error) {
	if !mayAsk {
		return false, s.fail("Approval needed", "Prompts are turned off, so nothing was changed. %s", otherwise)
	}
	approved, err := s.askYes(question)
	if err != nil && s.ctx.Err() == nil {
		return false, s.fail("Approval needed", "No answer came (%s), so nothing was changed. %s", err, otherwise)
	}
	return approved, nil
}

func (s *Stack) askYes(question string) (bool, error) {
	answer, err := s.ui.Ask(s.ctx, question+"\n  Only 'yes' will be accepted to approve.", false)
	return answer == "yes", err
}

var deprecations = []string{"Deprecated variable", "Deprecated output", "Deprecated attribute", "Deprecated block", "Deprecated resource type"}

// WithoutDeprecations leaves out the warnings that -deprecation=module:none hides.
func WithoutDeprecations(diags hcl.Diagnostics) hcl.Diagnostics {
	return slices.DeleteFunc(slices.Clone(diags), func(d *hcl.Diagnostic) bool {
		return d.Severity == hcl.DiagWarning && slices.Contains(deprecations, d.Summary)
	})
}

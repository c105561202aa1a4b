package cli

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// view presents a run: textView to people, and streamView to programs.
type view interface {
	Say(text string)
	Notice(text string)
	Diagnose(diags hcl.Diagnostics, files map[string]*hcl.File)
	Progress(total int) stack.Progress
	Planned(made *plan.Plan) error
	Resuming(made *plan.Plan)
	Round(made *plan.Plan) error
	Applied(mode plan.Mode, done render.Counts)
	Outputs(outputs map[string]state.Output) error
	PlannedAll(made *joint.Plan) error
	AppliedAll(mode plan.Mode, results []render.StackResult)
}

// textView ignores most write errors: a reader that has gone away is no reason to stop.
type textView struct{ ui *ui }

func (v textView) Say(text string) { _, _ = fmt.Fprintln(v.ui.out, text) }

func (v textView) Notice(text string) {
	if live := v.ui.live.Load(); live != nil {
		live.Print(text)
		return
	}
	_, _ = fmt.Fprintln(v.ui.err, "\n"+text)
}

func (v textView) Diagnose(diags hcl.Diagnostics, files map[string]*hcl.File) {
	_ = render.Diagnostics(v.ui.err, diags, files, v.ui.style(v.ui.err), v.ui.compactWarnings)
}

func (v textView) Progress(total int) stack.Progress {
	out := v.ui.out
	shown := render.NewProgress(out, v.ui.style(out), isTerminal(out), total)
	if isTerminal(out) {
		v.ui.live.Store(shown)
	}
	return textProgress{shown, v.ui}
}

type textProgress struct {
	*render.Progress
	ui *ui
}

func (p textProgress) Close() {
	p.ui.live.Store(nil)
	p.Progress.Close()
}

func (v textView) Planned(made *plan.Plan) error {
	return render.Plan(v.ui.out, made, v.ui.style(v.ui.out))
}

func (v textView) Round(made *plan.Plan) error {
	return render.Round(v.ui.out, made, v.ui.style(v.ui.out))
}

// Resuming prints nothing: the plan was shown when it was made.
func (v textView) Resuming(*plan.Plan) {}

func (v textView) Applied(mode plan.Mode, done render.Counts) {
	_ = render.ApplySummary(v.ui.out, mode, done, v.ui.style(v.ui.out))
}

func (v textView) Outputs(outputs map[string]state.Output) error {
	if len(outputs) == 0 {
		return nil
	}
	v.Say("\nOutputs:\n")
	return render.Outputs(v.ui.out, outputs, v.ui.secrets.Set())
}

func (v textView) PlannedAll(made *joint.Plan) error {
	return render.JointPlan(v.ui.out, made, v.ui.style(v.ui.out))
}

func (v textView) AppliedAll(mode plan.Mode, results []render.StackResult) {
	_ = render.JointApplySummary(v.ui.out, mode, results, v.ui.style(v.ui.out))
}

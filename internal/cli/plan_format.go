package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// formatFlags choose how a plan is shown.
type formatFlags struct {
	name    string
	maxSize int
}

func (f *formatFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "format", "text", "print the plan as `FORMAT`: text, markdown or html")
	cmd.Flags().IntVar(&f.maxSize, "max-size", render.DefaultMaxSize, "fit Markdown within `BYTES`, leaving out the least risky detail")
}

func (f *formatFlags) isDocument() bool { return f.name != "text" }

func (f *formatFlags) check(cmd *cobra.Command, asJSON bool) error {
	switch {
	case f.name != "text" && f.name != "markdown" && f.name != "html":
		return fmt.Errorf("-format is text, markdown or html, not %q", f.name)
	case asJSON && cmd.Flags().Changed("format"):
		return errors.New("give only one of -json and -format")
	case cmd.Flags().Changed("max-size") && f.name != "markdown":
		return errors.New("-max-size needs -format=markdown")
	case f.maxSize <= 0:
		return errors.New("-max-size must be above 0")
	}
	return nil
}

// writeDocument shows made, which is nil if the run failed before there was a plan.
func (a *app) writeDocument(w io.Writer, f formatFlags, made *plan.Plan, diags hcl.Diagnostics) error {
	write := render.Markdown
	if f.name == "html" {
		write = render.HTML
	}
	return a.reportShowing(write(w, made, a.documentOptions(f, diags)))
}

// writeJointDocument is writeDocument for several stacks. diags are those that concern no one of them.
func (a *app) writeJointDocument(w io.Writer, f formatFlags, made *joint.Plan, diags hcl.Diagnostics) error {
	write := render.JointMarkdown
	if f.name == "html" {
		write = render.JointHTML
	}
	return a.reportShowing(write(w, made, a.documentOptions(f, diags)))
}

func (a *app) documentOptions(f formatFlags, diags hcl.Diagnostics) render.DocumentOptions {
	return render.DocumentOptions{MaxSize: f.maxSize, Diagnostics: diags, Files: a.ui.files, StackFiles: a.ui.stackFiles(), Secrets: a.ui.secrets.Set()}
}

func (a *app) reportShowing(err error) error {
	if err != nil {
		return a.ui.fail("Cannot show the plan", "%s.", err)
	}
	return nil
}

// reportPlanning makes an error a diagnostic, so that a document can repeat it.
func (a *app) reportPlanning(err error) error {
	if _, reported := exitCodeOf(err); !reported {
		return a.ui.fail("Planning failed", "%s.", err)
	}
	return err
}

// reserveOutput returns stdout. A document has it to itself, even if planning fails.
func (u *ui) reserveOutput(format formatFlags) io.Writer {
	stdout := u.out
	if format.isDocument() {
		u.out = u.err
	}
	return stdout
}

// planAs plans, and shows the outcome in format.
func (a *app) planAs(format formatFlags, f stack.PlanOptions, out, generated string) (*plan.Plan, error) {
	stdout := a.ui.reserveOutput(format)
	f.Unshown = format.isDocument()
	var made *plan.Plan
	s, err := a.open()
	if err == nil {
		made, err = s.Plan(f, out, generated)
	}
	if !format.isDocument() || a.ctx.Err() != nil {
		return made, err
	}
	err = a.reportPlanning(err)
	return made, cmp.Or(a.writeDocument(stdout, format, made, a.ui.reported), err)
}

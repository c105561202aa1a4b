package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/render/jsonout"
	"github.com/plinth-iac/plinth/plan"
)

// showFlags choose what show prints.
type showFlags struct {
	format         formatFlags
	asJSON, redact bool
	stack          string
}

func (a *app) showCommand() *cobra.Command {
	var f showFlags
	var latestState, showSensitive bool
	var planFile string
	cmd := &cobra.Command{
		Use:     "show [PLAN]",
		Short:   "Print state, or a saved plan",
		Example: "  plinth show\n  plinth show -json -redact next.plan\n  plinth show -format=markdown next.plan",
		Args:    a.arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("plan") {
				args = append(args, planFile)
			}
			if err := f.format.check(cmd, f.asJSON); err != nil {
				return a.usageError(cmd, err)
			}
			switch {
			case len(args) > 1 || len(args) == 1 && latestState:
				return a.usageError(cmd, errors.New("give only one of -state, -plan and a plan's file"))
			case showSensitive && !f.asJSON:
				return a.ui.fail("Unsupported flag -show-sensitive", "%s.", keepsSecrets)
			case f.redact && (!f.asJSON || showSensitive):
				return a.usageError(cmd, errors.New("-redact needs -json, without -show-sensitive; the other formats always hide secrets"))
			case cmd.Flags().Changed("stack") && (f.stack == "" || !f.asJSON):
				return a.usageError(cmd, errors.New("-stack needs a name, and -json"))
			case len(args) == 1 && joint.IsFile(a.env, args[0]):
				return a.showJointPlan(args[0], f)
			case f.stack != "":
				return a.usageError(cmd, errors.New("-stack chooses from a plan that was saved by `plinth plan -all`"))
			case len(args) == 1:
				return a.showPlan(args[0], f)
			case f.format.isDocument():
				return a.usageError(cmd, errors.New("-format="+f.format.name+" needs a saved plan; state is shown as text or JSON"))
			default:
				return a.showState(f.asJSON, f.redact)
			}
		},
	}
	a.registerVariables(cmd)
	f.format.register(cmd)
	cmd.Flags().BoolVar(&f.redact, "redact", false, "with -json, put a placeholder for each secret")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print OpenTofu's JSON format, which includes sensitive values")
	cmd.Flags().StringVar(&f.stack, "stack", "", "with -json and a plan of several stacks, print only that of the stack `NAME`")
	cmd.Flags().BoolVar(&latestState, "state", false, "print state, which is the default")
	cmd.Flags().StringVar(&planFile, "plan", "", "print the plan saved in `FILE`")
	cmd.Flags().BoolVar(&showSensitive, "show-sensitive", false, "accepted only with -json, which implies it")
	const inPlans = "plinth prints configuration only as part of `plinth show -json PLAN`"
	refuseSwitch(cmd, inPlans, "config")
	refuseFlags(cmd, inPlans, "module")
	return cmd
}

func (a *app) writePlanJSON(made *plan.Plan, redact bool) error {
	if redact {
		return jsonout.RedactedPlan(a.ui.out, made, a.ui.secrets.Set())
	}
	return jsonout.Plan(a.ui.out, made)
}

func (a *app) showPlan(path string, f showFlags) error {
	saved, err := a.readPlan(path)
	switch {
	case err != nil:
		return err
	case f.asJSON:
		return a.writePlanJSON(saved.Plan, f.redact)
	case f.format.isDocument():
		return a.writeDocument(a.ui.out, f.format, saved.Plan, saved.Plan.Diagnostics)
	}
	style := a.ui.style(a.ui.out)
	if err := render.Plan(a.ui.out, saved.Plan, style); err != nil || !saved.Plan.Errored {
		return err
	}
	return render.Diagnostics(a.ui.out, saved.Plan.Diagnostics, a.ui.files, style, false)
}

func (a *app) showState(asJSON, redact bool) error {
	s, err := a.open()
	if err != nil {
		return err
	}
	snapshot, err := s.ReadState()
	if err != nil {
		return err
	}
	schemas, err := s.Schemas(snapshot.Objects)
	switch {
	case err != nil:
		return err
	case redact:
		return jsonout.RedactedState(a.ui.out, snapshot, schemas, a.ui.secrets.Set())
	case asJSON:
		return jsonout.State(a.ui.out, snapshot, schemas)
	default:
		return render.State(a.ui.out, snapshot, schemas, a.ui.style(a.ui.out))
	}
}

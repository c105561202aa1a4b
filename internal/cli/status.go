package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
)

type statusFlags struct {
	refresh, asJSON, detailed bool
	parallelism               int
}

func (a *app) statusCommand() *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "List each object's conditions, problems first",
		Long:    "List each object's conditions, problems first, and whether the stack is available\nand degraded. It never writes, and works during an apply.",
		Example: "  plinth status\n  plinth status -refresh -detailed-exitcode",
		Args:    a.arguments(0, 0),
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.refresh, "refresh", false, "read each object, instead of trusting state")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	flags.BoolVar(&f.detailed, "detailed-exitcode", false, "exit with 2 if any object has a problem")
	registerParallelism(cmd, &f.parallelism)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if err := checkParallelism(f.parallelism); err != nil {
			return a.usageError(cmd, err)
		}
		return nil
	}
	a.onStack(cmd, func(s *stack.Stack, _ []string) error {
		report, err := s.Status(f.refresh, f.parallelism)
		report.Redact(a.ui.secrets.Set())
		switch {
		case err != nil:
			return err
		case f.asJSON:
			err = json.NewEncoder(a.ui.out).Encode(report)
		default:
			err = render.Status(a.ui.out, report, a.ui.style(a.ui.out))
		}
		if err == nil && f.detailed && !report.Healthy() {
			return exitChanges
		}
		return err
	})
	return a.orOnAll(cmd, func(e *estate.Estate, sel *estate.Selection) error { return a.statusAll(e, sel, f) })
}

package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/render/jsonout"
	"github.com/plinth-iac/plinth/internal/stack"
)

func (a *app) validateCommand() *cobra.Command {
	var asJSON, query bool
	cmd := &cobra.Command{
		Use:     "validate",
		Short:   "Check the configuration, without state or credentials",
		Example: "  plinth validate\n  plinth validate -json",
		Args:    a.arguments(0, 0),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.Flags().BoolVar(&query, "query", false, "check the .tfquery.hcl files too")
	cmd.Flags().Bool("no-tests", true, "skip test files, as plinth always does")
	refuseFlags(cmd, "plinth does not read test files", "test-directory")
	a.registerRuleFiles(cmd)
	a.ui.registerDiagnosticFlags(cmd)
	a.onStack(cmd, func(s *stack.Stack, _ []string) error {
		if query {
			s.ReadQueries()
		}
		return a.validate(s, asJSON)
	})
	return a.orOnAll(cmd, func(e *estate.Estate, sel *estate.Selection) error {
		if query {
			return a.usageError(cmd, errors.New("-query checks one stack, so it cannot go with -all"))
		}
		return a.validateAll(e, sel, asJSON)
	})
}

func (a *app) validate(s *stack.Stack, asJSON bool) error {
	diags := a.ui.wanted(diag.WithoutForewarnings(s.Validate()))
	if asJSON {
		if err := jsonout.Validation(a.ui.out, diags, a.ui.files, a.ui.secrets.Set()); err != nil || !diags.HasErrors() {
			return err
		}
		return exitFailure
	}
	if err := a.ui.report(diags); err != nil {
		return err
	}
	s.NoteIfEmpty()
	if len(diags) > 0 {
		a.ui.say("Success! The configuration is valid, but there were some validation warnings as shown above.")
	} else {
		a.ui.say("Success! The configuration is valid.")
	}
	return nil
}

package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/review/rules"
)

func (a *app) registerRuleFiles(cmd *cobra.Command) {
	cmd.Flags().Func("rules", "also check the rules in `FILE`; may be repeated", func(path string) error {
		// An empty variable in a script must not turn the rules off.
		if path == "" {
			return errors.New("it must name a file")
		}
		a.ruleFiles = append(a.ruleFiles, path)
		return nil
	})
}

// registerRules is for a command that changes objects, or plans to.
func (a *app) registerRules(cmd *cobra.Command) {
	a.registerRuleFiles(cmd)
	cmd.Flags().Func("waive", "exempt one instance from one rule, as `RULE:ADDRESS`, or with -all as RULE:[STACK] ADDRESS; may be repeated", func(text string) error {
		name, waiver, err := estate.ParseWaiver(text)
		if name == "" {
			a.waivers = append(a.waivers, waiver)
			return err
		}
		if a.stackWaivers == nil {
			a.stackWaivers = map[string][]rules.Waiver{}
		}
		a.stackWaivers[name] = append(a.stackWaivers[name], waiver)
		return err
	})
}

package stack

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
)

// ErrRuleFailed means that a rule refused the plan, and nothing was changed. The UI has been told.
var ErrRuleFailed = fmt.Errorf("a rule failed: %w", ErrReported)

// readRuleFiles reads each file once, since it may be a pipe.
func (s *Stack) readRuleFiles() error {
	for _, path := range s.opts.RuleFiles {
		text, err := textfile.Given.ReadIn(s.env, path)
		if err != nil {
			return s.fail("Cannot read the rules", "The file %q cannot be read: %s.%s", path, errors.Unwrap(err), SuggestFile(s.env, path))
		}
		s.ruleFiles = append(s.ruleFiles, config.RuleFile{Name: path, Text: text})
	}
	return nil
}

// enforceRules follows a plan that has listed its results. A document has them too, so gets no error to repeat them.
func (s *Stack) enforceRules(made *plan.Plan, unshown bool) error {
	if !made.Rules.Failed() {
		return nil
	}
	refusal := made.Rules.RefusalIn(s.memberName(), false)
	switch {
	case unshown && s.opts.Member != nil: // an error would count as a failure to plan
		s.say("%s. %s", refusal[0].Summary, refusal[0].Detail)
	case unshown:
		s.say("%s.", refusal[0].Summary)
	default:
		_ = s.report(refusal) // always a failure
	}
	return ErrRuleFailed
}

// enforceOnSaved holds a saved plan to its own rules, and to those that are given beside it.
func (s *Stack) enforceOnSaved(made *plan.Plan, pool *providers.Pool) (*plan.Plan, error) {
	s.opts.Secrets.AddFunc(made.Secrets)
	for _, w := range s.opts.Waivers {
		if !slices.Contains(made.Rules.Waivers, w) && !slices.Contains(made.Rules.Unused, w) {
			return nil, s.fail("Waiver is not in the saved plan", "A waiver is reviewed with its plan. Make a new plan with -waive=%s.", rules.WaiveOption(w, s.memberName()))
		}
	}
	if len(s.ruleFiles) > 0 {
		held, diags := made.WithRules(s.ruleFiles, pool)
		s.ui.Quote(secrets.Quotable(held.Config.Files, held.Config.Tree.Modules()))
		if err := s.report(diags); err != nil {
			return nil, err
		}
		made = held
	}
	if made.Rules.Failed() {
		_ = s.report(made.Rules.RefusalIn(s.memberName(), true)) // always a failure
		return nil, ErrRuleFailed
	}
	return made, nil
}

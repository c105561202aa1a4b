package render

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/plan"
)

func (c *stackComment) gatherProblems() {
	o := c.options
	for _, pr := range fold(c.diagnostics, Style{Secrets: o.Secrets}) {
		if pr.Summary == joint.RemovedSummary {
			c.addRemoved(pr)
			continue
		}
		s, label := c.errors, "**Error"
		if pr.isWarning() {
			s, label = c.warnings, "**Warning"
		}
		line := label + "**" + c.in() + c.at(pr.subject().Filename, pr.subject().Start.Line) + ": " + prose(pr.Summary) + "\n"
		text := printed(func(p *printer) {
			p.Secrets = o.Secrets
			p.problem(pr, c.files)
		})
		text = strings.TrimPrefix(text, "\n")
		s.add(1, "\n"+line, "\n"+line+fence("text", clip(text)), "\n"+line+fence("text", text))
	}
}

var ruleVerdicts = map[rules.Outcome]string{
	rules.Failed:      " fails**",
	rules.Waived:      " is waived**",
	rules.Warned:      " warns**",
	rules.NotYetKnown: " is not yet known**",
}

// gatherRules gives each rule a line for each of its outcomes. The table says of which changes.
func (c *comment) gatherRules() {
	type verdict struct {
		rule, position string
		outcome        rules.Outcome
	}
	var order []verdict
	results, stacks := map[verdict][]rules.Result{}, map[verdict][]*stackComment{}
	for _, s := range c.stacks {
		part := &stackComment{c, s}
		for _, result := range s.plan.Rules.Results {
			key := verdict{result.Rule, part.rulePosition(result), result.Outcome()}
			if results[key] == nil {
				order = append(order, key)
			}
			results[key] = append(results[key], result)
			stacks[key] = slices.Compact(append(stacks[key], part))
		}
	}
	slices.SortStableFunc(order, func(a, b verdict) int { return cmp.Compare(a.outcome, b.outcome) })
	for _, key := range order {
		first, n := stacks[key][0], len(results[key])
		line := "- **" + code(key.rule) + ruleVerdicts[key.outcome] + " for " + counted(n, "change") + first.in()
		if others := len(stacks[key]) - 1; others > 0 {
			line += " and " + counted(others, "other stack")
		}
		if key.outcome == rules.NotYetKnown {
			line += ", and will be checked again"
		}
		whole := line + ": " + first.ruleMessages(results[key]) + " (" + key.position + ")\n"
		c.rules.add(n, line+"\n", whole, whole)
	}
}

func (c *stackComment) rulePosition(result rules.Result) string {
	if result.Outside {
		// The folder of a file from outside is one runner's, and means nothing to a reader.
		return unlinked(filepath.Base(result.File), result.Line)
	}
	return c.position(result.File, result.Line)
}

// ruleMessages gives the first few that differ. A message may quote its change's values.
func (c *stackComment) ruleMessages(results []rules.Result) string {
	var messages []string
	seen := map[string]bool{}
	for _, result := range results {
		if !seen[result.Message] && len(messages) < listedNames {
			messages = append(messages, prose(c.secrets.Redact(result.Message)))
		}
		seen[result.Message] = true
	}
	return strings.Join(messages, " · ") + andMore(len(seen)-len(messages))
}

func (c *stackComment) gatherChecks() {
	for address, at := range failedChecks(c.plan.Checks) {
		c.counts[c.checks.noun]++
		line := "- **" + c.located(address) + " fails**"
		if at.Status == plan.CheckError {
			line = "- **" + c.located(address) + " could not be evaluated**"
		}
		var messages []string
		for _, message := range slices.Sorted(slices.Values(at.Problems)) {
			messages = append(messages, prose(c.secrets.Redact(message)))
		}
		full := strings.TrimSuffix(line+": "+strings.Join(messages, " · "), ": ")
		c.checks.add(1, line+"\n", full+"\n", full+"\n")
	}
}

func (c *stackComment) gatherUnbound() {
	for _, unbound := range c.plan.Unbound() {
		var names []string
		for _, name := range unbound.Attributes {
			names = append(names, code(name))
		}
		line := strings.TrimSuffix("- "+c.located(unbound.Address)+": "+strings.Join(names, ", "), ": ")
		c.unbound.add(max(len(names), 1), line+"\n")
	}
}

package render

import "github.com/plinth-iac/plinth/internal/review/rules"

var outcomeKinds = [...]string{rules.Failed: "fail", rules.Waived: "waived", rules.Warned: "warning", rules.NotYetKnown: "unknown"}

func (b *pageBuilder) addRules(report rules.Report) {
	for _, r := range report.Results {
		b.add(&b.Rules, pageRow{
			Kinds: []string{outcomeKinds[r.Outcome()]}, Subject: b.address(r.Addr.String()), Outcome: inert(r.Rule) + ": " + r.Outcome().String(),
			Module: string(r.Addr.Module.Module()), Notes: []string{Inert(r.Message), "The rule is at " + rulePlace(r) + ", and checks this " + r.Action + "."},
		})
	}
}

func (b *pageBuilder) addRuleFacts(report rules.Report) {
	if report.Failed() {
		b.Facts = append(b.Facts, "A rule has failed, so this plan cannot be applied")
	}
	if tally := ruleTally(report); tally != "" {
		b.Facts = append(b.Facts, "Rules: "+tally)
	}
}

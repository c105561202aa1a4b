package rules

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// Pending holds the rules of one change that only its provider's answer can decide.
type Pending []match

// BeforeCall checks a change again, with the value that is about to be sent. That takes in the
// rules that passed, since a function may be too sure of a value that is only partly known.
func (k *Checker) BeforeCall(c *change.Change, self cty.Value) (Pending, hcl.Diagnostics) {
	var pending Pending
	var diags hcl.Diagnostics
	for _, m := range k.matches[c] {
		// A warning that failed in the plan has been given.
		if k.isWaived(m.rule.Name, c.Addr.Instance) || m.rule.Warning && k.planned(m).status == Fail {
			continue
		}
		v := k.evaluate(m, self)
		if v.status == Unknown {
			v = k.withoutAnswer(m, self, func(string) bool { return true })
			if v.status == Pass {
				pending = append(pending, m)
			}
		}
		diags = append(diags, k.late(m, v, self, "The change was not made.")...)
	}
	return pending, diags
}

// AfterCall decides the pending rules, with the object that the provider returned.
func (k *Checker) AfterCall(pending Pending, self cty.Value) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, m := range pending {
		const consequence = "Only the provider's answer showed this, so the change has been made, and state records it. " +
			"What depends on it was not applied. The next plan checks this object only if it changes again."
		diags = append(diags, k.late(m, k.evaluate(m, self), self, consequence)...)
	}
	return diags
}

// late reports a verdict that is found during an apply.
func (k *Checker) late(m match, v verdict, self cty.Value, consequence string) hcl.Diagnostics {
	if v.status == Pass {
		return nil
	}
	at, summary := m.change.Addr, "Rule "+m.rule.Name+" failed"
	message := k.plan.Secrets().Redact(secrets.Of(self).Redact(v.message))
	if m.rule.Warning {
		return diag.For(at, diag.Warning(&m.rule.Range, summary, "%s: %s", at, message))
	}
	return diag.For(at, diag.Error(&m.rule.Range, summary, "%s: %s\n\n%s", at, message, consequence))
}

package plan

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// Waiver exempts the objects of one instance, Addr, from the rules that have the name Rule.
type Waiver = rules.Waiver

// checkRules reports no error for a rule that fails: the plan is whole, and is there to be reviewed.
func (pl *planner) checkRules() hcl.Diagnostics {
	p := pl.plan
	diags := p.lintRules(pl.Pool)
	if diags.HasErrors() {
		return diags
	}
	p.judge(pl.Waivers)
	if pl.previous != nil { // a waiver may have served in an earlier round
		return diags
	}
	return append(diags, rules.WarnOfUnused(withoutApproved(p.Rules.Unused, pl.State.Approval), p.Config.Tree.Rules)...)
}

// withoutApproved drops the waivers of an unfinished apply, which may have served already.
func withoutApproved(waivers []Waiver, last state.Approval) []Waiver {
	if len(waivers) == 0 || len(last.Changes) == 0 {
		return waivers
	}
	approved, err := review.ReadApproved(last)
	if err != nil {
		return waivers // an apply that needs the record reports it
	}
	return slices.DeleteFunc(slices.Clone(waivers), func(w Waiver) bool { return approved.HasWaiver(w.String()) })
}

func (p *Plan) lintRules(pool *providers.Pool) hcl.Diagnostics {
	diags, faults := rules.Lint(p.Config.Tree, p.Changes, pool)
	return append(diags, diag.AsWarnings(faults)...)
}

// judge fills in Rules. They follow from the rest of the plan, so a plan file keeps only the waivers.
func (p *Plan) judge(waivers []Waiver) {
	p.Rules = rules.NewChecker(rules.Plan{
		Rules: p.Config.Tree.Rules, Changes: p.Changes, Waivers: waivers, Timestamp: p.Timestamp, Secrets: sync.OnceValue(p.Secrets),
		Deferrals: p.deferrals, Tree: p.Config.Tree,
	}).Check(p.cannotPreview)
}

// WithRules returns a copy of the plan that is held to the rules in files as well as to its own.
func (p *Plan) WithRules(files []config.RuleFile, pool *providers.Pool) (*Plan, hcl.Diagnostics) {
	held := *p
	var diags hcl.Diagnostics
	held.Config, diags = p.loadConfig(p.Config.Tree.Env, p.Config.Snapshot(), files)
	if !diags.HasErrors() {
		diags = held.lintRules(pool)
	}
	if !diags.HasErrors() {
		held.judge(p.Rules.Waivers)
	}
	held.Errored = p.Errored || diags.HasErrors()
	return held.finished(), diags
}

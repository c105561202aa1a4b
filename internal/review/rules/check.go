package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// Plan is what rules need of a plan.
type Plan struct {
	Rules   []*tree.Rule
	Changes []*change.Change
	// Deferrals are only for Check, and Tree is only for them.
	Deferrals []*change.Deferral
	Tree      *tree.Tree
	Waivers   []Waiver
	Timestamp time.Time
	// Secrets is called only once there is a message.
	Secrets func() *secrets.Set
}

// Checker holds the changes of one plan to its rules. It may be used from many goroutines.
type Checker struct {
	plan    Plan
	base    *hcl.EvalContext
	matches map[*change.Change][]match
	waived  map[Waiver]bool
	outlook func() change.Outlook
	// wide lists the waivers that have [*].
	wide []Waiver
}

// match is a rule that concerns a change, for one of its actions.
type match struct {
	rule   *tree.Rule
	change *change.Change
	action string
}

// NewChecker finds the rules of each change.
func NewChecker(p Plan) *Checker {
	k := &Checker{plan: p, matches: map[*change.Change][]match{}, waived: map[Waiver]bool{}}
	for _, w := range p.Waivers {
		k.waived[w] = true
		if w.isWide() {
			k.wide = append(k.wide, w)
		}
	}
	if len(p.Rules) == 0 {
		return k
	}
	k.base = baseContext(p.Timestamp)
	k.outlook = sync.OnceValue(func() change.Outlook { return change.NewOutlook(p.Tree) })
	// An object keeps the rules of its old address, or a moved block would take it out of their reach.
	covering := map[[2]addr.Block][]*tree.Rule{}
	replaced := replacedEarlier(p.Changes)
	for _, c := range p.Changes {
		if c.Action == change.NoOp && !c.Adopts() || c.Addr.Deposed != "" && replaced[c.Addr.Instance] {
			continue
		}
		blocks := blocksOf(c)
		if _, known := covering[blocks]; !known {
			covering[blocks] = slices.DeleteFunc(slices.Clone(p.Rules), func(r *tree.Rule) bool { return !slices.ContainsFunc(blocks[:], r.Covers) })
		}
		for _, rule := range covering[blocks] {
			if m, concerned := matchOf(rule, c); concerned {
				k.matches[c] = append(k.matches[c], m)
			}
		}
	}
	return k
}

// matchOf goes by the change's action alone.
func matchOf(rule *tree.Rule, c *change.Change) (match, bool) {
	i := slices.IndexFunc(rule.Actions, func(word string) bool { return hasAction(c, word) })
	if i < 0 {
		return match{}, false
	}
	return match{rule, c, rule.Actions[i]}, true
}

// blocksOf gives an object's block, and the one that it had before any move.
func blocksOf(c *change.Change) [2]addr.Block {
	if c.Moved() {
		return [2]addr.Block{c.Addr.Block(), c.Stored.Addr.Block()}
	}
	return [2]addr.Block{c.Addr.Block(), c.Addr.Block()}
}

// hasAction does not take the recovery of plinth's own create for an import.
func hasAction(c *change.Change, word string) bool {
	return change.Kinds[word](c) && (word != "import" || !c.Import.Reclaims)
}

// Check gives the verdicts on the plan. cannotWait is told of the replacements whose deletes should wait
// for a verdict, and picks those for which that is impossible. It is not called if there are none.
func (k *Checker) Check(cannotWait func(map[addr.Object]bool) map[addr.Object]bool) Report {
	var report Report
	waiting := map[addr.Object]bool{}
	for _, c := range k.plan.Changes {
		for _, m := range k.matches[c] {
			result := k.result(m, k.planned(m))
			if result.Status == Pass {
				report.Passed++
				continue
			}
			if result.Outcome() == NotYetKnown && k.mustPrecedeDelete(m) {
				result.BeforeDelete, waiting[c.Addr] = true, true
			}
			report.Results = append(report.Results, result)
		}
	}
	if len(waiting) > 0 {
		refuseStuck(report.Results, cannotWait(waiting))
	}
	for _, d := range k.plan.Deferrals {
		k.checkDeferred(d, &report)
	}
	slices.SortStableFunc(report.Results, func(a, b Result) int {
		return cmp.Or(cmp.Compare(a.Outcome(), b.Outcome()), strings.Compare(a.Rule, b.Rule))
	})
	report.Waivers, report.Unused = k.sortWaivers(report.Results)
	return report
}

// planned is the verdict on a planned value. It fails a rule now that is sure to fail before the call.
func (k *Checker) planned(m match) verdict {
	self := m.change.After
	v := k.evaluate(m, self)
	if v.status != Unknown {
		return v
	}
	awaited := change.NotesOf(m.change).UnknownArguments
	// Once its other arguments are known, a provider may yet plan any attribute but one that follows a single argument.
	final := func(name string) bool {
		source := resource.Source(name)
		return len(awaited) == 0 || source != name && !slices.Contains(awaited, source)
	}
	if early := k.withoutAnswer(m, self, final); early.status == Fail {
		return early
	}
	return v
}

// mustPrecedeDelete reports whether an unknown verdict has to be in before the old object goes.
// One that waits only for what the configuration leaves unset, and holds without that, will not refuse the create.
func (k *Checker) mustPrecedeDelete(m match) bool {
	if m.rule.Warning || m.change.Action != change.DeleteThenCreate {
		return false
	}
	awaited := change.NotesOf(m.change).UnknownArguments
	unset := func(name string) bool {
		return !slices.Contains(awaited, name) && !slices.Contains(awaited, resource.Source(name))
	}
	return k.withoutAnswer(m, m.change.After, unset).status != Pass
}

// refuseStuck fails the results that must be in before a delete, and cannot.
func refuseStuck(results []Result, stuck map[addr.Object]bool) {
	for i := range results {
		if r := &results[i]; r.BeforeDelete && stuck[r.Addr] {
			r.Status, r.BeforeDelete = Fail, false
			r.Message += " The old object would be deleted before that, so a failure would come too late. Set create_before_destroy, or waive the rule."
		}
	}
}

func (k *Checker) result(m match, v verdict) Result {
	r := Result{
		Rule: m.rule.Name, File: m.rule.Range.Filename, Line: m.rule.Range.Start.Line, Outside: m.rule.Outside, Warning: m.rule.Warning,
		Addr: m.change.Addr, Action: m.action, Status: v.status,
	}
	if v.status != Pass {
		r.Waived = k.isWaived(r.Rule, r.Addr.Instance)
		r.Message = k.plan.Secrets().Redact(v.message)
	}
	return r
}

func (k *Checker) isWaived(rule string, at addr.Instance) bool {
	return k.waived[Waiver{rule, at}] || slices.ContainsFunc(k.wide, func(w Waiver) bool { return w.covers(rule, at) })
}

func (k *Checker) sortWaivers(results []Result) (used, unused []Waiver) {
	waives := map[Waiver]bool{}
	for _, r := range results {
		waives[Waiver{r.Rule, r.Addr.Instance}] = true
	}
	for _, w := range slices.SortedFunc(maps.Keys(k.waived), func(a, b Waiver) int { return strings.Compare(a.String(), b.String()) }) {
		covered := func(r Result) bool { return w.covers(r.Rule, r.Addr.Instance) }
		if waives[w] || w.isWide() && slices.ContainsFunc(results, covered) || k.awaitsRound(w) {
			used = append(used, w)
		} else {
			unused = append(unused, w)
		}
	}
	return used, unused
}

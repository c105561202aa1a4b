package eval

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
)

// The kinds of thing that have conditions, as plan JSON spells them.
const (
	ResourceCheck = "resource"
	OutputCheck   = "output_value"
	BlockCheck    = "check"
	VariableCheck = "var"
)

// CheckAddr names one instance of something that has conditions.
type CheckAddr struct {
	Kind     string
	Module   addr.ModuleInstance
	Resource addr.Resource
	Key      addr.Key
	Name     string
}

// CheckResult counts how an instance's conditions came out. The rest are unknown.
type CheckResult struct {
	Passed, Failed, Errored int
	Problems                []string
}

func (w *Walk) record(at CheckAddr, result CheckResult) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if earlier := w.checks[at]; earlier != nil {
		result = CheckResult{earlier.Passed + result.Passed, earlier.Failed + result.Failed,
			earlier.Errored + result.Errored, append(earlier.Problems, result.Problems...)}
	}
	w.checks[at] = &result
}

// FailCheck turns the errors of a check block's data source into a failure of that check, which only warns.
func (i *Instance) FailCheck(diags hcl.Diagnostics) hcl.Diagnostics {
	result := CheckResult{Failed: 1}
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			result.Problems = append(result.Problems, cmp.Or(d.Detail, d.Summary))
		}
	}
	i.walk().record(CheckAddr{Kind: BlockCheck, Module: i.Addr.Module, Name: i.Of.Config.Check.Name}, result)
	return diag.AsWarnings(diags)
}

// Checked is a block that has conditions, with their results by instance.
type Checked struct {
	// Block has no keys.
	Block      CheckAddr
	Conditions int
	// Expanded is false if the walk never learned which instances the block has.
	Expanded bool
	// Deferred means that a later round may find more instances.
	Deferred  bool
	Instances []CheckAddr
	Results   []CheckResult
}

// Checks lists every block that has conditions, once the walk has run.
func (w *Walk) Checks() []*Checked {
	var all []*Checked
	byItem := map[*item]*Checked{}
	for _, it := range w.program.items {
		if at, n := it.conditions(); n > 0 {
			at.Module = it.module.config.Path.Instance()
			byItem[it] = &Checked{Block: at, Conditions: n, Expanded: w.opts.Selection.has(it) && !w.Failed() && w.opts.Conditions != Skip}
			all = append(all, byItem[it])
		}
	}
	if len(all) > 0 && w.opts.Conditions != Skip {
		w.root.visit(func(in *moduleInstance) {
			for _, it := range in.module.items {
				if checked := byItem[it]; checked != nil && w.opts.Selection.has(it) {
					in.addResults(it, checked)
				}
			}
		})
	}
	return all
}

func (in *moduleInstance) addResults(it *item, checked *Checked) {
	keys := []addr.Key{{}}
	if r := in.slot(it).resource; r != nil {
		keys = r.keys
	}
	if in.tentative != nil || slices.Contains(keys, addr.AnyKey()) {
		checked.Deferred = true
		return
	}
	for _, key := range keys {
		at, result := checked.Block, CheckResult{}
		at.Module, at.Key = in.addr, key
		if recorded := in.walk.checks[at]; recorded != nil {
			result = *recorded
		}
		checked.Expanded = true
		checked.Instances, checked.Results = append(checked.Instances, at), append(checked.Results, result)
	}
}

func (it *item) conditions() (CheckAddr, int) {
	switch it.kind {
	case validationItem:
		return CheckAddr{Kind: VariableCheck, Name: it.variable.Name}, len(it.variable.Validations)
	case outputItem:
		return CheckAddr{Kind: OutputCheck, Name: it.output.Name}, len(it.output.Preconditions)
	case checkItem:
		return CheckAddr{Kind: BlockCheck, Name: it.check.Name}, len(it.check.Asserts)
	case resourceItem:
		lifecycle := it.resource.Lifecycle
		return CheckAddr{Kind: ResourceCheck, Resource: it.resource.Addr.Resource}, len(lifecycle.Preconditions) + len(lifecycle.Postconditions)
	default:
		return CheckAddr{}, 0
	}
}

package plan

import (
	"cmp"
	"slices"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/eval"
)

// CheckStatus is the outcome of an object's conditions, as plan JSON spells it.
type CheckStatus string

// The outcomes.
const (
	CheckPass    CheckStatus = "pass"
	CheckFail    CheckStatus = "fail"
	CheckError   CheckStatus = "error"
	CheckUnknown CheckStatus = "unknown"
)

// Check is the outcome of the conditions in one block of configuration.
type Check struct {
	// Kind is "resource", "output_value", "check" or "var".
	Kind   string
	Module addr.Module
	// Resource is set for a resource, and Name for the other kinds.
	Resource  addr.Resource
	Name      string
	Status    CheckStatus
	Instances []CheckInstance
}

// CheckInstance is the outcome for one instance of the block.
type CheckInstance struct {
	Module addr.ModuleInstance
	Key    addr.Key
	Status CheckStatus
	// Problems holds the messages of the conditions that failed.
	Problems []string
}

func checksOf(w *eval.Walk) []*Check {
	var checks []*Check
	for _, found := range w.Checks() {
		block := found.Block
		check := &Check{Kind: block.Kind, Module: block.Module.Module(), Resource: block.Resource, Name: block.Name, Status: CheckPass}
		if !found.Expanded || found.Deferred {
			check.Status = CheckUnknown
		}
		for i, at := range found.Instances {
			result := found.Results[i]
			status := statusOf(result, found.Conditions)
			check.Instances = append(check.Instances, CheckInstance{at.Module, at.Key, status, result.Problems})
			if severity[status] > severity[check.Status] {
				check.Status = status
			}
		}
		checks = append(checks, check)
	}
	slices.SortFunc(checks, func(a, b *Check) int {
		return cmp.Or(cmp.Compare(a.Module, b.Module), cmp.Compare(a.Kind, b.Kind), a.Resource.Compare(b.Resource), cmp.Compare(a.Name, b.Name))
	})
	return checks
}

var severity = map[CheckStatus]int{CheckPass: 0, CheckUnknown: 1, CheckFail: 2, CheckError: 3}

func statusOf(result eval.CheckResult, conditions int) CheckStatus {
	switch {
	case result.Errored > 0:
		return CheckError
	case result.Failed > 0:
		return CheckFail
	case result.Passed < conditions:
		return CheckUnknown
	default:
		return CheckPass
	}
}

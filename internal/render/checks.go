package render

import (
	"iter"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
)

// CheckName is the address, within its module, of the block that holds a check's conditions.
func CheckName(check *plan.Check) string {
	if check.Resource != (addr.Resource{}) {
		return check.Resource.String()
	}
	return strings.TrimSuffix(check.Kind, "_value") + "." + check.Name
}

// failedChecks yields, with its address, each instance whose conditions failed or could not be evaluated.
func failedChecks(checks []*plan.Check) iter.Seq2[string, plan.CheckInstance] {
	return func(yield func(string, plan.CheckInstance) bool) {
		for _, check := range checks {
			for _, at := range check.Instances {
				if at.Status != plan.CheckFail && at.Status != plan.CheckError {
					continue
				}
				if !yield(strings.TrimPrefix(at.Module.String()+"."+CheckName(check)+at.Key.String(), "."), at) {
					return
				}
			}
		}
	}
}

package jsonout

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/plan"
)

// checkResult is the outcome for a block or for one of its instances.
type checkResult struct {
	Address   checkAddress     `json:"address"`
	Status    plan.CheckStatus `json:"status"`
	Instances []checkResult    `json:"instances,omitempty"`
	Problems  []checkProblem   `json:"problems,omitempty"`
}

type checkAddress struct {
	InstanceKey json.RawMessage `json:"instance_key,omitempty"`
	Kind        string          `json:"kind,omitempty"`
	Mode        string          `json:"mode,omitempty"`
	Module      string          `json:"module,omitempty"`
	Name        string          `json:"name,omitempty"`
	Display     string          `json:"to_display"`
	Type        string          `json:"type,omitempty"`
}

type checkProblem struct {
	Message string `json:"message"`
}

func describeChecks(checks []*plan.Check) []checkResult {
	results := make([]checkResult, len(checks))
	for i, check := range checks {
		address := checkAddress{Kind: check.Kind, Module: string(check.Module), Name: check.Name}
		if check.Resource != (addr.Resource{}) {
			address.Mode, address.Type, address.Name = check.Resource.Mode.String(), check.Resource.Type, check.Resource.Name
		}
		local := render.CheckName(check)
		address.Display = within(address.Module, ".", local)
		results[i] = checkResult{Address: address, Status: check.Status, Instances: describeInstances(check.Instances, local)}
	}
	return byDisplay(results)
}

func describeInstances(instances []plan.CheckInstance, local string) []checkResult {
	results := make([]checkResult, len(instances))
	for i, instance := range instances {
		module := instance.Module.String()
		result := checkResult{
			Address: checkAddress{Module: module, Display: within(module, ".", local+instance.Key.String())},
			Status:  instance.Status,
		}
		if !instance.Key.IsZero() {
			result.Address.InstanceKey = appendInstanceKey(nil, instance.Key)
		}
		for _, message := range slices.Sorted(slices.Values(instance.Problems)) {
			result.Problems = append(result.Problems, checkProblem{message})
		}
		results[i] = result
	}
	return byDisplay(results)
}

func byDisplay(results []checkResult) []checkResult {
	slices.SortFunc(results, func(a, b checkResult) int { return strings.Compare(a.Address.Display, b.Address.Display) })
	return results
}

// within prefixes name with its module, unless that is the root.
func within(module, separator, name string) string {
	if module == "" {
		return name
	}
	return module + separator + name
}

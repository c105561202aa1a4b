package stack

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// unmatched warns of the addresses in flags that name nothing. A mistyped -exclude protects nothing.
func (f PlanOptions) unmatched(made *plan.Plan, snapshot *state.Snapshot) hcl.Diagnostics {
	if made.Errored || len(f.Targets)+len(f.Excludes)+len(f.Replace) == 0 {
		return nil
	}
	instances := slices.Concat(addressesOf(snapshot.WithIntents()), PlannedAddresses(made))
	known := AddressesCovering(instances)
	maps.Copy(known, declared(made.Config))
	// An instance that is excluded and not yet created is in neither state nor the plan.
	excludes := slices.DeleteFunc(known.Lacking(f.Excludes), func(t addr.Target) bool { return made.Mode == plan.Normal && known[keyless(t)] })
	detail := strings.TrimSpace(strings.Join([]string{
		known.Explain("-target=%s matches nothing.", withoutDeferred(known.Lacking(f.Targets), made)),
		known.Explain("-exclude=%s matches nothing, so it holds nothing back.", excludes),
		exactAddresses(instances).Explain("-replace=%s replaces nothing.", f.unreplaced(made)),
	}, "\n"))
	if detail == "" {
		return nil
	}
	return diag.Warning(nil, "Address has no effect", "%s", detail)
}

// withoutDeferred drops the addresses that may turn out to name something in a later round.
func withoutDeferred(targets []addr.Target, made *plan.Plan) []addr.Target {
	deferred := Addresses{}
	for _, d := range made.Review().Deferrals {
		deferred.Cover(addr.Instance(keyless(addr.Target(d.Change.Addr.Instance))))
	}
	return slices.DeleteFunc(targets, func(t addr.Target) bool { return deferred[keyless(t)] })
}

// unreplaced lists the -replace options that neither the plan nor a later round carries out.
func (f PlanOptions) unreplaced(made *plan.Plan) []addr.Target {
	if len(f.Replace) == 0 {
		return nil
	}
	created := map[addr.Instance]bool{}
	for _, c := range made.Changes {
		if c.Action.Creates() || owesReplacement(c) {
			created[c.Addr.Instance] = true
		}
	}
	var idle []addr.Target
	for _, at := range f.Replace {
		if !created[at] {
			idle = append(idle, addr.Target(at))
		}
	}
	return idle
}

// declared is every address that covers a resource block, without keys.
func declared(c *config.Config) Addresses {
	known := Addresses{}
	for _, m := range c.Tree.Modules() {
		for _, r := range m.Resources {
			known.Cover(addr.Instance{Module: r.Addr.Module.Instance(), Resource: r.Addr.Resource})
		}
	}
	return known
}

func keyless(t addr.Target) addr.Target {
	return addr.Target{Module: t.Module.Module().Instance(), Resource: t.Resource}
}

// PlannedAddresses lists the objects that a plan has a change for, even one that does nothing.
func PlannedAddresses(made *plan.Plan) []addr.Object {
	addresses := make([]addr.Object, len(made.Changes))
	for i, c := range made.Changes {
		addresses[i] = c.Addr
	}
	return addresses
}

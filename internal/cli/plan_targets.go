package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// unmatched warns of the addresses in flags that name nothing. A mistyped -exclude protects nothing.
func (f *planFlags) unmatched(made *plan.Plan, snapshot *state.Snapshot) hcl.Diagnostics {
	if made.Errored || len(f.targets)+len(f.excludes)+len(f.replace) == 0 {
		return nil
	}
	instances := slices.Concat(addressesOf(snapshot.WithIntents()), plannedAddresses(made))
	known := covering(instances)
	maps.Copy(known, declared(made.Config))
	// An instance that is excluded and not yet created is in neither state nor the plan.
	excludes := slices.DeleteFunc(known.lacking(f.excludes), func(t addr.Target) bool { return made.Mode == plan.Normal && known[keyless(t)] })
	detail := strings.TrimSpace(strings.Join([]string{
		known.explain("-target=%s matches nothing.", known.lacking(f.targets)),
		known.explain("-exclude=%s matches nothing, so it holds nothing back.", excludes),
		exactly(instances).explain("-replace=%s replaces nothing.", f.unreplaced(made)),
	}, "\n"))
	if detail == "" {
		return nil
	}
	return diag.Warning(nil, "Address has no effect", "%s", detail)
}

// unreplaced lists the -replace options that the plan does not carry out.
func (f *planFlags) unreplaced(made *plan.Plan) []addr.Target {
	if len(f.replace) == 0 {
		return nil
	}
	created := map[addr.Instance]bool{}
	for _, c := range made.Changes {
		if c.Action.Creates() {
			created[c.Addr.Instance] = true
		}
	}
	var idle []addr.Target
	for _, at := range f.replace {
		if !created[at] {
			idle = append(idle, addr.Target(at))
		}
	}
	return idle
}

func plannedAddresses(made *plan.Plan) []addr.Object {
	addresses := make([]addr.Object, len(made.Changes))
	for i, c := range made.Changes {
		addresses[i] = c.Addr
	}
	return addresses
}

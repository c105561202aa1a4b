package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/resource"
)

// deferForProvider defers an instance that failed to plan, and that its provider would defer. It keeps
// the errors for checkProgress, since a provider cannot tell a kind that is yet to come from a misspelt one.
func (pl *planner) deferForProvider(i *eval.Instance, failure hcl.Diagnostics) hcl.Diagnostics {
	provider, _ := i.Provider() // it has just been called
	pl.mu.Lock()
	pl.putOff[provider.Block()] = append(pl.putOff[provider.Block()], failure...)
	pl.mu.Unlock()
	return pl.deferInstance(i, &eval.Deferral{
		Reason: eval.PrerequisiteAbsent, Source: i.Of.Config.Range,
		Why: "provider " + provider.Provider.Type + " needs something for it that does not exist yet",
	})
}

// errorsPutOff lists what deferForProvider kept.
func (pl *planner) errorsPutOff() (diags hcl.Diagnostics) {
	byName := func(a, b addr.ProviderConfig) int { return strings.Compare(a.String(), b.String()) }
	for _, block := range slices.SortedFunc(maps.Keys(pl.putOff), byName) {
		diags = append(diags, pl.putOff[block]...)
	}
	return diags
}

// restartStale ends the processes that deferred something in a later round, so that the next attempt has new ones.
// They may not have seen what the last round made: the kubernetes provider lists a cluster's kinds only once.
func (pl *planner) restartStale() (restarted bool) {
	for block := range pl.putOff {
		if pl.previous == nil || pl.restarted[block] {
			continue
		}
		pl.Pool.Suspend(block)
		pl.Pool.SuspendAny(block.Provider)
		pl.restarted[block] = true
		restarted = true
	}
	return restarted
}

// unread reports whether an object is planned from its record alone, because its provider's settings are unknown and it cannot be deferred.
func (pl *planner) unread(client resource.Client) bool {
	return client.Provider.Unknown && pl.walk.ProviderDeferral(client.Provider.Addr) != nil
}

func warnOfUnread(client resource.Client) hcl.Diagnostics {
	return diag.Warning(nil, "Objects were not refreshed",
		"A setting of %s is not known yet, so it might look in the wrong place. Its objects are planned as state holds them.", client.Provider.Addr)
}

// refuseUnread is for what cannot be left to a provider that might look in the wrong place.
func refuseUnread(client resource.Client, verb string) hcl.Diagnostics {
	return diag.For(client.Addr, diag.Error(&client.Block.Range, "Provider configuration is not known",
		"A setting of %s is not known yet, so plinth cannot %s %s. First apply what the provider needs, using -target, or let a plan defer this.",
		client.Provider.Addr, verb, client.Addr))
}

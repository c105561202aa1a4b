package apply

import (
	"context"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/lifecycle"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// Gate holds a provider call back until a backend, which outlasts the store, knows enough of it.
type Gate interface {
	// Expect is given the intents of the plan's creates, in the order in which they are likely to start.
	Expect(coming []*state.Intent)
	// Admit follows the commit of a call's intent. If it fails, the call is not made. It must be safe for concurrent use.
	Admit(ctx context.Context, intent *state.Intent) error
}

// onlyUploaded reports whether the serials since a version were all taken by the uploads behind a gate, which change nothing.
func onlyUploaded(gate Gate, since state.Version) bool {
	uploading, ok := gate.(interface{ Unchanged(state.Version) bool })
	return ok && uploading.Unchanged(since)
}

// admit reports whether a call may be made. A refusal stops no call that is in flight.
func (a *applier) admit(intent *state.Intent) (bool, hcl.Diagnostics) {
	if a.Gate == nil || a.isOnlyState(intent.Object.Addr, intent.Object.Provider) {
		return a.running.Err() == nil, nil
	}
	err := a.Gate.Admit(a.running, a.hosts.Batch(state.Batch{PutIntents: []*state.Intent{intent}}).PutIntents[0])
	switch {
	case a.running.Err() != nil:
		return false, nil
	case err != nil:
		return false, diag.Error(nil, "No more changes were started", "The backend could not be told of them: %s.", err)
	}
	return true, nil
}

// isOnlyState is for an object that leaves nothing behind if state forgets it.
func (a *applier) isOnlyState(at addr.Object, provider addr.ProviderConfig) bool {
	if provider.Provider != addr.Builtin("terraform") {
		return false
	}
	block := a.plan.Config.Tree.Resource(at.Block())
	return block == nil || len(block.Provisioners) == 0
}

// announceCreates tells the gate what is coming, so that it can name creates to the backend before they have to wait for it.
func (a *applier) announceCreates() {
	if a.Gate == nil {
		return
	}
	now := time.Now().UTC().Truncate(time.Second)
	byNode := map[graph.Node]*state.Intent{}
	for _, c := range a.plan.Changes {
		if !c.Action.Creates() || a.isOnlyState(c.Addr, c.Provider) {
			continue
		}
		block := a.walk.Resource(c.Addr.Instance)
		if block == nil {
			continue
		}
		intent := a.plannedIntent(a.objects[c.Addr], block)
		intent.Since = now
		byNode[a.walk.DeclareInstance(c.Addr.Instance)] = intent
	}
	var coming []*state.Intent
	order, _ := a.walk.Graph.Sorted() // scheduling has found no cycle
	for _, node := range order {
		if intent := byNode[node]; intent != nil {
			coming = append(coming, intent)
		}
	}
	a.Gate.Expect(a.hosts.Batch(state.Batch{PutIntents: coming}).PutIntents)
}

// plannedIntent is a create's intent as far as the plan tells. The call's own may know better where to find the object.
func (a *applier) plannedIntent(o *object, block *eval.Resource) *state.Intent {
	client := resource.Client{
		Addr: o.Addr, Provider: &eval.Connection{Addr: o.Provider},
		Schema: a.plan.Schemas.Resource(o.Provider.Provider, o.Addr.Resource),
	}
	base := recordBase(block, o, false, provisionsOnCreate(block))
	base.Care = lifecycle.Status{}.WithSettings(a.plan.Config.Tree, o.Addr.Block())
	planned := providers.Object{Value: o.After, Identity: change.NotesOf(o.Change).Identity}
	return o.createIntent(client, base, resource.Diff{Planned: planned, ImportID: change.NotesOf(o.Change).ImportID})
}

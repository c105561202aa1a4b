package apply

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// removal is the task that deletes or forgets a change's prior object.
func (a *applier) removal(c *plan.Change) graph.Task {
	o := a.objects[c.Addr]
	if o.removed { // by the first pass
		return graph.Done
	}
	if c.Action == plan.Forget {
		return func() graph.Result { return a.drop(o, nil, a.Observer.Begin(o.Addr, plan.Forgetting, o.Before), nil) }
	}
	return func() graph.Result { return a.delete(o) }
}

func (a *applier) delete(o *object) graph.Result {
	// A child's record goes with its parent's, and its provisioners run before the parent's one delete call.
	switch parent := a.objects[o.DeletedWith.Current()]; {
	case parent == nil:
	case parent.Prior.Care.IsDeleting():
		return graph.Done()
	default:
		return a.walk.Outcome(a.runDestroyProvisioners(o))
	}
	client := resource.Client{Addr: o.record.Addr, Schema: a.plan.Schemas.Resource(o.Provider.Provider, o.Addr.Resource)}
	var diags hcl.Diagnostics
	if client.Provider, diags = a.walk.Connect(o.Provider, o.Addr.Instance); diags.HasErrors() {
		return a.walk.Outcome(diags)
	}
	prior, diags := client.WithValue(a.walk.Calls, o.record, o.Before)
	if diags.HasErrors() {
		return a.walk.Outcome(diags)
	}
	if o.record.Care.IsDeleting() {
		return a.awaitGone(o, nil, client, prior, a.Observer.Begin(client.Addr, plan.Deleting, o.Before))
	}
	if diags = a.checkOwner(o, client, prior); diags.HasErrors() {
		return a.walk.Outcome(diags)
	}
	ended := a.Observer.Begin(client.Addr, plan.Deleting, o.Before)
	diags = a.runDestroyProvisioners(o)
	if diags.HasErrors() || !client.Tracks() || o.deletionLimit(client) <= 0 {
		return a.sendDelete(o, client, prior, o.DeletePrivate, ended, diags)
	}
	w := a.newWatch(client, prior, o.record)
	return w.track(o.deletionLimit(client), func(unlisted hcl.Diagnostics) graph.Result {
		tracked := *o.record
		tracked.Private = w.object.Private
		if !tracked.Equal(o.record) {
			o.record = &tracked
			a.saveRecord(o.record) // durable before the intent is
		}
		return a.sendDelete(o, client, w.object, tracked.Private, ended, append(diags, unlisted...))
	})
}

// sendDelete makes the call, unless what led up to it has failed with diags.
func (a *applier) sendDelete(o *object, client resource.Client, prior providers.Object, private []byte, ended func(cty.Value, hcl.Diagnostics), diags hcl.Diagnostics) graph.Result {
	var sent *call
	if !diags.HasErrors() {
		var found hcl.Diagnostics
		sent, found = a.intend(client.Intent(state.Delete, *o.record, cty.DynamicVal))
		diags = append(diags, found...)
	}
	if sent == nil {
		ended(cty.DynamicVal, append(diag.Error(nil, "Not deleted", ""), diags...))
		a.walk.Report(diags)
		return graph.Failed()
	}
	left, found := client.Delete(a.walk.Calls, providers.Object{Value: o.Before, Private: private, Identity: prior.Identity})
	diags = append(diags, found...)
	switch {
	case diags.HasErrors():
		ended(left.Value, diags)
		record, unfit := remains(client, o, left)
		return a.walk.Outcome(slices.Concat(diags, unfit, a.failed(sent, record, diags)))
	case o.deletionLimit(client) > 0:
		a.walk.Report(diags)
		return a.awaitGone(o, sent, client, prior, ended)
	default:
		return a.drop(o, sent, ended, diags)
	}
}

// remains is the record of what a failed delete left. If the provider returned nothing it is nil, and the old one stands.
func remains(client resource.Client, o *object, left providers.Object) (*state.Object, hcl.Diagnostics) {
	if left.Value.IsNull() {
		return nil, nil
	}
	if left.Private == nil {
		left.Private = o.record.Private
	}
	return client.Record(*o.record, left)
}

// drop takes an object out of state, with the children that its deletion took along.
func (a *applier) drop(o *object, sent *call, ended func(cty.Value, hcl.Diagnostics), diags hcl.Diagnostics) graph.Result {
	batch := a.noting(state.Batch{Delete: []addr.Object{o.record.Addr}}, review.Removed, o.record.Addr)
	for _, child := range o.children {
		batch.Delete = append(batch.Delete, child.record.Addr)
		batch = a.noting(batch, review.Removed, child.record.Addr)
	}
	batch.DeleteIntents = batch.Delete // an earlier intent goes with its record too
	return a.commit(outcome{o.record.Addr, o.Before, sent}, batch, func(unsaved hcl.Diagnostics) graph.Result {
		o.removed = unsaved == nil
		ended(cty.DynamicVal, unsaved)
		for _, child := range o.children {
			child.removed = o.removed
			a.Observer.Begin(child.record.Addr, plan.Deleting, child.Before)(cty.DynamicVal, unsaved)
		}
		return a.walk.Outcome(append(diags, unsaved...))
	})
}

// runDestroyProvisioners skips a tainted object, which was never fully
// provisioned, and a deposed one, where they would act on its replacement. The plan has warned of both.
func (a *applier) runDestroyProvisioners(o *object) hcl.Diagnostics {
	if o.record.Tainted || o.record.Addr.Deposed != "" {
		return nil
	}
	module, list := a.plan.Config.Tree.DestroyProvisioners(o.Addr.Block())
	return a.provision(o.Addr, list, true, func(refs []tree.Ref) *hcl.EvalContext {
		return a.walk.DestroyContext(module, refs, o.Addr.Key, o.Before)
	})
}

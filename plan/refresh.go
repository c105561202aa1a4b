package plan

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/storage/depset"
	"github.com/plinth-iac/plinth/internal/storage/hosts"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// refresh starts an object's change, as a NoOp, from what state and its provider say of it.
func (pl *planner) refresh(client resource.Client) (*Change, providers.Object, hcl.Diagnostics) {
	c := absent(client.Addr, client.Provider.Addr, client.Schema)
	if c.Stored = pl.stored[client.Addr]; c.Stored == nil {
		return c, client.Null(), nil
	}
	if diags := client.Reachable(); diags != nil && pl.Mode != Normal {
		return c, client.Null(), diags
	}
	object, diags := client.Load(pl.walk.Calls, hosts.AsRead(pl.Config.Tree, c.Stored))
	if diags.HasErrors() {
		return c, object, diags
	}
	u := pl.interrupted[c.Addr]
	c.Recorded = object.Value
	if !pl.SkipRefresh && pl.unread(client) {
		diags = append(diags, warnOfUnread(client)...)
	} else if !pl.SkipRefresh {
		var found hcl.Diagnostics
		ended := pl.Observer.Begin(c.Addr, Refreshing, object.Value)
		object, found = client.Refresh(pl.walk.Calls, object)
		ended(object.Value, found)
		if u != nil && !isCreate(u) && !found.HasErrors() {
			u.Fate = change.Reread
		}
		if diags = append(diags, found...); diags.HasErrors() || object.Value.IsNull() {
			return c, client.Null(), diags
		}
		change.NotesOf(c).Refreshed = true
	}
	base := *c.Stored
	if u != nil {
		object.Value = afterUnknownUpdate(&base, object.Value, u.Intent)
	}
	base.Dependencies = merged(c.Stored, pl.program.Dependencies(c.Addr.Block(), c.Provider))
	base.Care = pl.followParent(base.Care).WithSettings(pl.Config.Tree, c.Addr.Block())
	prior, found := client.Record(base, object)
	c.Prior, c.Before, c.After = shared(c.Stored, prior), object.Value, object.Value
	c.CreateBeforeDestroy = c.Stored.CreateBeforeDestroy || pl.program.CreatesBeforeDestroying(c.Addr.Block())
	return c, object, append(diags, found...)
}

// keepStored records that the plan leaves an object just as state holds it.
func (pl *planner) keepStored(at addr.Object) (*Change, hcl.Diagnostics) {
	c, diags := pl.recall(at, pl.stored[at])
	if c != nil {
		pl.add(c)
	}
	return c, diags
}

// recall is the change that leaves a record as it is, at the given address.
func (pl *planner) recall(at addr.Object, stored *state.Object) (*Change, hcl.Diagnostics) {
	value, schema, diags := resource.Recall(pl.walk.Calls, pl.Pool, stored, at)
	if diags.HasErrors() {
		return nil, diags
	}
	c := absent(at, stored.Provider, schema)
	c.Unplanned, c.Stored = true, stored
	if !value.IsKnown() {
		return c, nil // a result of another schema is useless, and is read again anyway
	}
	prior := *stored
	prior.Addr, prior.Care = at, pl.followParent(prior.Care)
	c.Prior, c.Recorded, c.Before, c.After = shared(stored, &prior), value, value, value
	return c, diags
}

func absent(at addr.Object, provider addr.ProviderConfig, schema *providers.Schema) *Change {
	null := cty.NullVal(schema.Block.ImpliedType())
	return &Change{Addr: at, Provider: provider, Action: NoOp, Recorded: null, Before: null, After: null}
}

// merged adds what the configuration says to an object's stored dependencies.
func merged(stored *state.Object, configured *depset.Set) *depset.Set {
	return depset.New(stored.Addr.Module.Module(), nil, []*depset.Set{stored.Dependencies, configured})
}

// shared returns stored itself if record says the same, so that it is held and saved once.
func shared(stored, record *state.Object) *state.Object {
	if stored.Equal(record) {
		return stored
	}
	return record
}

func sameValue(a, b cty.Value) bool { return conform.Equal(marks.Strip(a), marks.Strip(b)) }

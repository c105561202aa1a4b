package plan

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/internal/value/valuejson"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// reclaimOrRefresh starts an object's change from what an interrupted create made, or else from state. request may be nil.
func (pl *planner) reclaimOrRefresh(client resource.Client, request *eval.Import) (*Change, providers.Object, hcl.Diagnostics) {
	c, object, diags := pl.reclaim(client, request)
	if c != nil {
		return c, object, diags
	}
	c, object, found := pl.refresh(client)
	return c, object, append(diags, found...)
}

// reclaim looks for the object of an interrupted create, and returns the change that adopts it, or nil.
func (pl *planner) reclaim(client resource.Client, request *eval.Import) (*Change, providers.Object, hcl.Diagnostics) {
	u := pl.interrupted[client.Addr]
	if !isCreate(u) || pl.Mode == RefreshOnly || pl.unread(client) {
		return nil, client.Null(), nil
	}
	record := intendedRecord(u)
	var diags hcl.Diagnostics
	if lookup, known := client.LookupOf(pl.walk.Calls, u.Intent.At(u.Addr)); known && pl.Mode != Adopt {
		lookup.Reclaiming = true
		if request != nil {
			lookup.MissingWhen = request.Block.MissingWhen
		}
		c, object, found := pl.lookFor(client, lookup, *record)
		diags = found
		switch {
		case c != nil:
			return c, object, diags
		// Another provider configuration may look in another account.
		case len(diags) == 0 && client.Provider.Addr == record.Provider:
			u.Fate = change.Absent
		}
	}
	// An import at a vacant address is an ordinary one. Here it names the successor of the object that is there.
	if request == nil || pl.stored[client.Addr] == nil || u.Fate == change.Absent {
		return nil, client.Null(), diags
	}
	lookup, invalid := requestedLookup(client, request)
	if invalid != nil {
		return nil, client.Null(), append(diags, invalid...)
	}
	record.Tainted = false // as with any import
	c, object, found := pl.lookFor(client, lookup, *record)
	return c, object, append(diags, found...)
}

// lookFor returns no change and no diagnostic only if there is certainly no object.
func (pl *planner) lookFor(client resource.Client, lookup resource.Lookup, base state.Object) (*Change, providers.Object, hcl.Diagnostics) {
	c := absent(client.Addr, client.Provider.Addr, client.Schema)
	c.Import = &Import{ID: lookup.ID, Identity: lookup.Identity, Reclaims: true}
	ended := pl.Observer.Begin(c.Addr, Importing, cty.DynamicVal) // the id may be secret
	found, diags := client.Find(pl.walk.Calls, lookup)
	if found.Value.IsNull() {
		ended(found.Value, diags)
		return nil, found, inconclusive(c, diags)
	}
	found.Value = marks.Apply(found.Value, marks.Sensitive, base.Sensitive)
	ended(found.Value, nil)
	base.Dependencies = merged(&base, pl.program.Dependencies(c.Addr.Block(), c.Provider))
	base.Care = pl.followParent(base.Care).WithSettings(pl.Config.Tree, c.Addr.Block())
	base.Adopted = adoption(c.Import, found.Value)
	record, unfit := client.Record(base, found)
	if diags = slices.Concat(diags, unfit, client.CheckOwner("import", found.Value, base.Care.Tags)); diags.HasErrors() {
		return nil, found, inconclusive(c, diags)
	}
	c.Prior, c.Before, c.After = record, found.Value, found.Value
	c.CreateBeforeDestroy = base.CreateBeforeDestroy || pl.program.CreatesBeforeDestroying(c.Addr.Block())
	if rival := pl.recordedHolders().rivalOf(c); rival != nil {
		return nil, found, inconclusive(c, diag.Error(nil, "What was found is not new", "State already holds that object, as %s.", rival.Addr))
	}
	pl.interrupted[c.Addr].Fate = change.Found
	return c, found, diags
}

// inconclusive turns the errors of a search into warnings, since the rest of the plan can go on.
func inconclusive(c *Change, diags hcl.Diagnostics) hcl.Diagnostics {
	if c.Import != nil { // providers quote the id, and nothing says yet whether it is secret
		given := c.Import.Identity
		if c.Import.ID != "" {
			given = cty.StringVal(c.Import.ID)
		}
		diags = secrets.FromProvider(diags, given.Mark(marks.Sensitive))
	}
	var warnings hcl.Diagnostics
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			warnings = append(warnings, diag.Warning(nil, "Cannot tell whether "+c.Addr.String()+" was created", "%s\n\n%s", d.Summary, d.Detail)...)
		}
	}
	return warnings
}

// indexHolders lists by their names the records that an interrupted create's object could be mistaken for.
func (pl *planner) indexHolders() holders {
	types := map[string]bool{}
	for at := range pl.interrupted {
		types[at.Type] = true
	}
	holders := pl.newHolders()
	for _, record := range pl.State.Objects {
		if record.Addr.Mode == addr.Managed && types[record.Addr.Type] {
			texts := map[string]cty.Value{} // under whatever schema wrote them
			for name, text := range valuejson.Texts(record.Attributes, record.Flat) {
				texts[name] = cty.StringVal(text)
			}
			holders.add(&Change{Addr: record.Addr, Provider: record.Provider, Prior: record, Before: cty.ObjectVal(texts)})
		}
	}
	return holders
}

// planPossible handles an interrupted create that has neither a record nor an instance. It returns nil unless it finds the object.
func (pl *planner) planPossible(at addr.Object) (*Change, hcl.Diagnostics) {
	if intent := pl.interrupted[at].Intent; pl.Mode == RefreshOnly || intent.ImportID == "" && intent.Object.Identity == nil {
		return nil, nil
	}
	client, diags := pl.clientOf(at, nil)
	if diags.HasErrors() {
		return nil, inconclusive(&Change{Addr: at}, diags)
	}
	c, _, diags := pl.reclaim(client, nil)
	return c, diags
}

// deposeDisplaced gives deposed keys to the objects whose successors were found, and returns their new addresses.
func (pl *planner) deposeDisplaced() (deposed []addr.Object) {
	for _, u := range pl.plan.Unknowns {
		if u.Fate != change.Found || pl.stored[u.Addr] == nil || pl.changes[u.Addr] == nil || pl.changes[u.Addr].Stored != nil {
			continue
		}
		at := u.Addr
		for n := uint32(u.Intent.Since.Unix()); pl.stored[at] != nil; n++ { //nolint:gosec // any number will do
			at.Deposed = fmt.Sprintf("%08x", n)
		}
		pl.stored[at] = pl.stored[u.Addr]
		delete(pl.stored, u.Addr)
		deposed = append(deposed, at)
	}
	return deposed
}

// afterUnknownUpdate adds to a record and its value what an update that may have been made would have noted.
func afterUnknownUpdate(record *state.Object, value cty.Value, intent *state.Intent) cty.Value {
	if intent.Operation != state.Update {
		return value
	}
	record.Care.Tags, record.Care.Pending = intent.Object.Care.Tags, record.Care.Pending || intent.Object.Care.Pending
	return marks.Apply(value, marks.Sensitive, intent.Object.Sensitive)
}

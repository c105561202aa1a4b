package plan

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

func (pl *planner) planData(i *eval.Instance) hcl.Diagnostics {
	inCheck := i.Of.Config.Check != nil
	if pl.Mode == Destroy && (pl.SkipRefresh || inCheck || len(pl.stored) == 0) {
		return pl.useStored(i)
	}
	client, in, diags := resource.Prepare(pl.walk.Calls, i)
	if diags.HasErrors() {
		return diags
	}
	if pl.Mode == Destroy && client.Provider.Unknown {
		return pl.useStored(i)
	}
	c := absent(client.Addr, client.Provider.Addr, client.Schema)
	c.Stored = pl.stored[c.Addr]
	pl.noteArguments(c, client, in)
	if i.Of.Blocked() {
		c.Action, c.After = Read, client.PostponedData(in)
		pl.hold(c, HoldBlocked)
		pl.add(c)
		i.SetUnknown()
		return diags
	}
	switch {
	case !in.Known():
		c.Reason = ReadConfigUnknown
	case i.Of.AwaitsChanges() || pl.unread(client):
		c.Reason = ReadPending
	default:
		found := pl.readData(client, in, c)
		if found.HasErrors() && inCheck {
			found, c.Reason = i.FailCheck(found), ReadInCheck
		}
		if diags = append(diags, found...); diags.HasErrors() {
			return diags
		}
	}
	switch {
	case c.Reason != "" && pl.Mode != Normal:
		return append(diags, pl.useStored(i)...)
	case c.Reason != "":
		c.Action, c.After = Read, client.PostponedData(in)
	case inCheck && pl.Mode == Normal:
		// A check looks at the world again once the changes are made.
		c.Action, c.Reason = Read, ReadInCheck
	default:
		c.Unplanned = true
	}
	pl.add(c)
	i.Set(c.After)
	return append(diags, i.Postconditions()...)
}

func (pl *planner) readData(client resource.Client, in resource.Input, c *Change) hcl.Diagnostics {
	ended := pl.Observer.Begin(c.Addr, Reading, c.Before)
	value, diags := client.ReadData(pl.walk.Calls, in)
	ended(value, diags)
	if diags.HasErrors() {
		return diags
	}
	if !ctyfast.WhollyKnown(value) {
		c.After, change.NotesOf(c).Reread = value, true
		return diags
	}
	record, found := client.Record(state.Object{}, providers.Object{Value: value})
	c.Prior, c.Before, c.After = shared(c.Stored, record), value, value
	return append(diags, found...)
}

package plan

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/providers"
)

// KeysUnknown implements eval.Handler. A plan that creates nothing needs no keys.
func (pl *planner) KeysUnknown(diags hcl.Diagnostics) hcl.Diagnostics {
	if pl.Mode == Normal {
		return diags
	}
	return nil
}

// Expanded implements eval.Handler. Objects that the block no longer has are
// planned after the walk, but data sources must know of them now.
func (pl *planner) Expanded(r *eval.Resource) hcl.Diagnostics {
	leaving := func(at addr.Object) bool { return (at.Deposed != "" || !r.Has(at.Key)) && pl.targeting.includes(at) }
	if pl.Mode == Normal && r.Addr.Mode == addr.Managed && r.KeysKnown() && slices.ContainsFunc(pl.byBlock[r.Addr], leaving) {
		r.MarkChanged()
	}
	return nil
}

// Instance implements eval.Handler.
func (pl *planner) Instance(i *eval.Instance) graph.Result {
	return pl.walk.Outcome(pl.planInstance(i))
}

func (pl *planner) planInstance(i *eval.Instance) hcl.Diagnostics {
	at := i.Addr.Current()
	if !pl.targeting.mayInclude(at) && (at.Mode == addr.Managed || pl.Mode != Destroy) {
		return pl.useStored(i)
	}
	if earlier := pl.settledBy(at); earlier != nil {
		return pl.useSettled(i, earlier)
	}
	if why := pl.deferralOf(i); why != nil {
		return pl.deferInstance(i, why)
	}
	switch {
	case at.Mode == addr.Data && pl.trial.recalls(i):
		return nil
	case at.Mode == addr.Data:
		return pl.orDefer(i, pl.planData)
	case pl.Mode == Adopt:
		return pl.adoptOnly(i)
	case i.Of.Config.Draft:
		return diag.Error(diag.At(i.Of.Config.Range), "Import target is not declared", "There is no resource block for %s.", i.Addr)
	case pl.Mode == Normal:
		return pl.orDefer(i, pl.planManaged)
	default:
		return pl.refreshOnly(i)
	}
}

// useStored gives an instance the value that state holds.
func (pl *planner) useStored(i *eval.Instance) hcl.Diagnostics {
	i.SetUnknown()
	if pl.stored[i.Addr.Current()] == nil || i.Tentative() {
		return nil
	}
	c, diags := pl.keepStored(i.Addr.Current())
	if !diags.HasErrors() && c.Prior != nil {
		i.Set(c.Before)
	}
	return diags
}

func (pl *planner) refreshOnly(i *eval.Instance) hcl.Diagnostics {
	i.SetUnknown()
	diags := i.Preconditions()
	// Options.Survey reports an observed object that state lacks as missing.
	sought := pl.Mode == Destroy && isCreate(pl.interrupted[i.Addr.Current()])
	if pl.stored[i.Addr.Current()] == nil && !sought && (!pl.Survey || i.Of.Config.Lifecycle.Mode != tree.Observe) {
		return diags
	}
	client, found := resource.For(i)
	if diags = append(diags, found...); diags.HasErrors() {
		return diags
	}
	c, prior, found := pl.reclaimOrRefresh(client, nil)
	if diags = append(diags, found...); diags.HasErrors() {
		return diags
	}
	if diags = append(diags, pl.recordSettings(i, c)...); pl.Survey && c.Prior != nil && !diags.HasErrors() {
		diags = append(diags, pl.assessConditions(i, c, prior)...)
	}
	c.Unplanned = true
	pl.add(c)
	if c.Prior != nil {
		i.Set(c.Before)
	}
	return append(diags, i.Postconditions()...)
}

func (pl *planner) planManaged(i *eval.Instance) hcl.Diagnostics {
	client, in, diags := resource.Prepare(pl.walk.Calls, i)
	if diags.HasErrors() {
		return diags
	}
	c, prior, found := pl.reclaimOrRefresh(client, i.Import())
	if diags = append(diags, found...); diags.HasErrors() {
		return diags
	}
	if diags = append(diags, pl.recordSettings(i, c)...); diags.HasErrors() {
		return diags
	}
	prior, found = pl.adopt(i, client, c, prior)
	if diags = append(diags, found...); diags.HasErrors() {
		return diags
	}
	c.CreateBeforeDestroy = i.Of.CreateBeforeDestroy()
	if diags = append(diags, pl.decide(i, client, c, prior, in)...); diags.HasErrors() {
		return diags
	}
	diags = slices.Concat(diags, pl.holdBack(i, c), pl.checkAdoption(i, c))
	if c.Action != NoOp || c.Awaits || c.Stored == nil && pl.stored[c.Addr] != nil { // the last displaces an object
		i.Of.MarkChanged()
	}
	pl.add(c)
	switch {
	case c.After.IsNull() && c.Held != nil && len(pl.interrupted) > 0:
		i.Set(c.Held.After) // so that keys which were known before the crash still are
	case c.After.IsNull():
		i.SetUnknown()
	case c.Awaits || c.Action == Update && c.Prior.Care.Pending:
		i.Set(i.WhilePending(c.After))
	default:
		i.Set(c.After)
	}
	if c.Action.Deletes() && pl.trial == nil {
		prevented, found := i.Of.PreventsDestroy()
		diags = slices.Concat(diags, pl.refuseDestroy(c, prevented, found), client.CheckOwner("delete", c.Before, c.Prior.Care.Tags))
	}
	return append(diags, i.Postconditions()...)
}

// decide fills in the action of a change that has been refreshed.
func (pl *planner) decide(i *eval.Instance, client resource.Client, c *Change, prior providers.Object, in resource.Input) hcl.Diagnostics {
	trigger, diags := pl.firedTrigger(i)
	if diags.HasErrors() {
		return diags
	}
	change.NotesOf(c).Trigger = trigger
	// An object that is only observed is taken as it is.
	unusable := c.Prior != nil && (c.Prior.Tainted || c.Prior.Care.IsDeleting()) && i.Of.Config.Lifecycle.Mode != tree.Observe
	if unusable {
		prior = client.Null()
	} else if c.Prior != nil {
		client.Owned = c.Prior.Care.Tags
	}
	d, found := client.Diff(pl.walk.Calls, prior, in, pl.parentReplaced(i, c) || trigger != nil || pl.replace[i.Addr] || owedBy(c) != "")
	if diags = append(diags, found...); diags.HasErrors() {
		return diags
	}
	c.After, change.NotesOf(c).Identity, c.ReplacePaths = d.Planned.Value, d.Planned.Identity, d.ReplacePaths
	if (d.Verdict == resource.Create || d.Verdict == resource.Replace) && pl.unread(client) {
		c.After = client.WithoutGuesses(c.After, in, pl.walk.Settings(client.Provider.Addr))
	}
	change.NotesOf(c).ImportID = d.ImportID
	if d.Verdict != resource.Same {
		change.NotesOf(c).UnknownArguments = client.UnknownArguments(in)
	}
	pl.noteArguments(c, client, in)
	c.Tags = tagActions(d)
	if !i.Of.FollowsChanges() { // which may answer them
		change.NotesOf(c).Objections = d.Objections
	}
	switch {
	case len(d.ReplacePaths) > 0 && pl.unread(client) && !i.Of.Blocked():
		return append(diags, refuseUnread(client, "tell whether to replace")...)
	case unusable || d.Verdict == resource.Replace:
		pl.planReplacement(i, c)
	case d.Verdict == resource.Same:
		c.After = c.Before
		pl.keepUnchanged(i, c, d)
	case d.Verdict == resource.Remark && c.Adopts():
		// State knew nothing of the object, so learning what is sensitive changes nothing.
		prior.Value, c.Before = c.After, c.After
		if c.Prior, found = client.Record(*c.Prior, prior); !found.HasErrors() {
			pl.keepUnchanged(i, c, d)
		}
		diags = append(diags, found...)
	case d.Verdict == resource.Create:
		c.Action = Create
	default:
		c.Action = Update
	}
	return diags
}

func tagActions(d resource.Diff) map[string]map[string]string {
	if len(d.Tags) == 0 {
		return nil
	}
	all := map[string]map[string]string{}
	for label, diff := range d.Tags {
		all[label] = map[string]string{}
		for key, action := range diff.Actions {
			all[label][key] = string(action)
		}
	}
	return all
}

func (pl *planner) planReplacement(i *eval.Instance, c *Change) {
	deleting := c.Prior.Care.IsDeleting()
	switch {
	case deleting:
		c.CreateBeforeDestroy = false // its delete has come first already
	case c.Prior.Tainted:
		c.Reason = ReplaceTainted
	case change.NotesOf(c).Trigger != nil:
		c.Reason = ReplaceTriggered
	case pl.replace[i.Addr]:
		c.Reason = ReplaceRequested
	case owedBy(c) != "":
		c.Reason = owedBy(c)
	case len(c.ReplacePaths) > 0:
		c.Reason = ReplaceCannotUpdate
	}
	c.DeletePrivate = c.Prior.Private
	switch {
	case i.Of.Config.Lifecycle.SkipDestroy && !deleting:
		c.Action = ForgetThenCreate
	case c.CreateBeforeDestroy:
		c.Action = CreateThenDelete
	default:
		c.Action = DeleteThenCreate
	}
}

func (pl *planner) refuseDestroy(c *Change, prevented bool, diags hcl.Diagnostics) hcl.Diagnostics {
	if diags.HasErrors() || !prevented {
		return diags
	}
	return diag.For(c.Addr, diag.Error(&pl.Config.Tree.Resource(c.Addr.Block()).Range, "Instance cannot be destroyed",
		"%s has lifecycle.prevent_destroy set, but this plan would destroy it. Turn prevent_destroy off, "+
			"or leave the instance out of the plan with -target or -exclude.", c.Addr))
}

package plan

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// planOrphans plans the objects that the walk did not meet, or all of them for a
// destroy. No expression reads the result, so they need no order.
func (pl *planner) planOrphans() hcl.Diagnostics {
	var left []addr.Object
	for at := range withPossible(pl.stored, pl.plan.Unknowns) {
		if pl.changes[at] == nil || pl.Mode == Destroy && at.Mode == addr.Managed {
			left = append(left, at)
		}
	}
	slices.SortFunc(left, addr.Object.Compare)
	pl.planEachOrphan(left)
	pl.planEachOrphan(pl.deposeDisplaced())
	return nil
}

func (pl *planner) planEachOrphan(all []addr.Object) {
	g := graph.New()
	for _, at := range all {
		g.Add(func() graph.Result { return pl.walk.Outcome(pl.planOrphan(at)) })
	}
	pl.walk.Run(pl.ctx, g, pl.Parallelism)
}

func (pl *planner) planOrphan(at addr.Object) hcl.Diagnostics {
	if waits, diags := pl.deferOrphan(at); waits {
		return diags
	}
	stored, c := pl.stored[at], pl.change(at)
	switch {
	case !pl.targeting.includes(at) && c != nil, stored == nil && (!pl.targeting.includes(at) || pl.Mode == Adopt):
		return nil
	case stored == nil && c == nil:
		var diags hcl.Diagnostics
		if c, diags = pl.planPossible(at); !pl.walk.Report(diags) || c == nil {
			return nil
		}
	case !pl.targeting.includes(at) || pl.Mode == Adopt:
		c, diags := pl.keepStored(at)
		if c != nil && pl.Mode == Adopt {
			c.Reason = pl.deleteReason(c)
		}
		return diags
	case at.Mode == addr.Data:
		null := cty.NullVal(cty.DynamicPseudoType)
		pl.add(&Change{Addr: at, Provider: stored.Provider, Action: NoOp, Unplanned: true, Stored: stored, Recorded: null, Before: null, After: null})
		return nil
	}
	client, diags := pl.clientOf(at, c)
	if diags.HasErrors() {
		return diags
	}
	if c == nil {
		var found hcl.Diagnostics
		c, _, found = pl.reclaimOrRefresh(client, nil)
		if diags = append(diags, found...); diags.HasErrors() {
			return diags
		}
	}
	if c.Unplanned = pl.Mode == RefreshOnly || pl.Mode == Destroy && c.Prior == nil; !c.Unplanned && c.Prior != nil {
		diags = append(diags, pl.planRemoval(client, c)...)
	}
	pl.add(c)
	return diags
}

func (pl *planner) clientOf(at addr.Object, refreshed *Change) (resource.Client, hcl.Diagnostics) {
	client := resource.Client{Addr: at, Block: pl.Config.Tree.Resource(at.Block())}
	provider := pl.providerOfOrphan(at)
	if refreshed != nil {
		provider = refreshed.Provider
	}
	var diags, found hcl.Diagnostics
	if client.Provider, diags = pl.walk.Connect(provider, at.Instance); diags.HasErrors() {
		return client, diags
	}
	client.Schema, found = pl.Pool.Schema(provider.Provider, providers.TypeName{Mode: at.Mode, Name: at.Type}, nil)
	return client, append(diags, found...)
}

func (pl *planner) providerOfOrphan(at addr.Object) addr.ProviderConfig {
	record := pl.stored[at]
	if record == nil {
		record = intendedRecord(pl.interrupted[at])
	}
	return providerOf(pl.program, pl.Config.Tree.Resource(at.Block()), record)
}

func (pl *planner) planRemoval(client resource.Client, c *Change) hcl.Diagnostics {
	c.After = client.Null().Value
	if c.Addr.Deposed != "" {
		c.CreateBeforeDestroy = true
	} else if pl.Mode == Normal {
		c.Reason = pl.deleteReason(c)
	}
	c.Action = Delete
	_, removed := pl.Config.Tree.Removal(c.Addr.Block())
	switch mode := tree.Mode(c.Prior.Care.Mode); {
	case pl.undecided(c.Addr):
		pl.hold(c, HoldUnknown)
		return nil
	case mode == tree.Paused && (client.Block != nil || removed == nil):
		pl.hold(c, HoldPaused)
		return nil
	case mode == tree.Observe || pl.forgets(client.Block, c.Prior) || c.Displaced() && pl.interrupted[c.Addr.Current()].Intent.Object.SkipDestroy:
		c.Action = Forget
		return nil
	case c.Prior.Care.IsDeleting():
		return nil // the call has been made, and apply only waits
	}
	prior, diags := client.WithValue(pl.walk.Calls, c.Prior, c.Before)
	if diags.HasErrors() {
		return diags
	}
	c.DeletePrivate, diags = client.PlanDelete(pl.walk.Calls, prior)
	diags = append(diags, client.CheckOwner("delete", c.Before, c.Prior.Care.Tags)...)
	if c.Addr.Deposed == "" {
		prevented, found := pl.walk.PreventsDestroy(c.Addr.Instance)
		diags = append(diags, pl.refuseDestroy(c, prevented, found)...)
	}
	return diags
}

func (pl *planner) forgets(block *tree.Resource, record *state.Object) bool {
	if block != nil {
		return block.Lifecycle.SkipDestroy
	}
	if _, removed := pl.Config.Tree.Removal(record.Addr.Block()); removed != nil {
		return !removed.Destroy
	}
	return record.SkipDestroy
}

// providerOf picks the provider that removes an object: the one that made it,
// since another might look in the wrong account and find it already gone.
func providerOf(program *eval.Program, block *tree.Resource, stored *state.Object) addr.ProviderConfig {
	if block == nil || program.DeclaresProvider(stored.Provider) && stored.Provider.Provider == block.Provider.Config.Provider {
		return stored.Provider
	}
	at := block.Provider.Config
	if block.Provider.Key != nil {
		at.Key = stored.Provider.Key
	}
	return at
}

func (pl *planner) deleteReason(c *Change) Reason {
	block := pl.Config.Tree.Resource(c.Addr.Block())
	_, hasIndex := c.Addr.Key.AsInt()
	_, hasKey := c.Addr.Key.AsString()
	switch {
	case block == nil && c.Moved():
		return DeleteNoMoveTarget
	case block == nil:
		return DeleteNoBlock
	case !pl.walk.HasModule(c.Addr.Module):
		return DeleteNoModule
	case hasIndex && block.Count != nil:
		return DeleteCountIndex
	case hasKey && block.ForEach != nil:
		return DeleteEachKey
	case c.Addr.Key.IsZero() && block.Enabled != nil:
		return DeleteDisabled
	default:
		return DeleteWrongKeyKind
	}
}

package plan

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/eval"
)

// trial is a plan of the same configuration as if it had more moved blocks. It refreshes nothing.
type trial struct {
	moves map[addr.Instance]addr.Instance
	// original holds the changes of the plan that it serves.
	original map[addr.Object]*Change
}

// recalls gives a data source the result that the original plan read, if this is a trial and there is one.
func (t *trial) recalls(i *eval.Instance) bool {
	if t == nil {
		return false
	}
	c := t.original[i.Addr.Current()]
	if c == nil || c.Prior == nil {
		return false
	}
	i.Set(c.Before)
	return true
}

// tryRenames has review find the renames, and plans them: only a provider knows what a moved object would still need.
func (pl *planner) tryRenames() hcl.Diagnostics {
	if pl.plan.showsEveryRival() {
		pl.plan.renamesTried = pl.plan.Review().TryRenames(pl.planMoved)
	}
	return nil
}

// planMoved returns nil if planning fails. The user meets those errors only on making the moves.
func (pl *planner) planMoved(moves map[addr.Instance]addr.Instance) map[addr.Object]*Change {
	moved, diags := newPlanner(pl.ctx, Options{
		Config: pl.Config, Variables: pl.Variables, State: refreshed(pl.State, pl.plan.Changes), SkipRefresh: true,
		Pool: pl.Pool, Workspace: pl.Workspace, Replace: pl.Replace, Parallelism: pl.Parallelism, Defer: pl.Defer,
	}, attempt{now: pl.now, trial: &trial{moves, pl.changes}})
	if diags.HasErrors() || moved.run(nil).HasErrors() {
		return nil
	}
	return moved.changes
}

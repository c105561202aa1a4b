package plan

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
)

// stages lists the work of a plan, in order, and keeps what this plan's mode needs.
func (pl *planner) stages() []stage {
	if pl.trial != nil {
		return []stage{{pl.planConfigured, always, true}}
	}
	isBase, adopts := pl.base != nil, pl.Mode == Adopt
	isFirst := pl.previous == nil
	imports := pl.Mode == Normal || adopts
	return slices.DeleteFunc([]stage{
		// Give each object its action.
		{pl.planConfigured, always, true},
		{pl.checkImportTargets, despiteErrors, imports},
		{pl.checkMovedFrom, withoutErrors, imports},
		{pl.keepDeferredOfFailed, despiteErrors, pl.defers()},
		{pl.planOrphans, withoutErrors, !adopts},
		{pl.planOrphans, despiteErrors, adopts}, // so that one run reports on every import
		{pl.validateUnused, withoutErrors, !adopts && isFirst},
		{pl.listChanges, always, true},
		{pl.listDeferrals, always, true},

		// Adjust the actions to each other.
		{pl.holdDependencies, withoutErrors, true},
		{pl.deferDeletes, withPrevious, true},
		{pl.keepTurns, withPrevious, !isFirst},
		{pl.cascadeDeletes, withPrevious, true},
		{pl.refuseUnsupported, withPrevious, !isBase},

		// Add what even a failed plan shows.
		{pl.listResults, always, true},
		{pl.gatherSchemas, always, true},
		{pl.noteUpstream, always, !isBase},
		{pl.advise, always, isFirst},
		{pl.checkClaims, always, true},
		{pl.findRelations, always, true},

		// Make sure that it can be applied.
		{pl.deferNamesakes, withoutErrors, true},
		{pl.checkProgress, withoutErrors, !isBase},
		{pl.orderDeletes, withoutErrors, true},
		{pl.warnOfSkippedProvisioners, withPrevious, true},
		{pl.checkRelated, withoutErrors, !isBase},
		{pl.findDescendants, withoutErrors, !isBase},
		{pl.checkRules, withoutErrors, !isBase && !pl.Survey},

		{pl.explain, despiteErrors, !isBase},
		{pl.noteDrift, always, pl.Survey},
		{pl.tryRenames, withoutErrors, !isBase && isFirst},
	}, func(s stage) bool { return !s.needed })
}

// stage is one step of planning. It reads what earlier ones left in the planner and its plan.
type stage struct {
	run    func() hcl.Diagnostics
	when   gate
	needed bool
}

// gate says whether a stage still runs once planning has failed, or has been interrupted.
type gate uint8

const (
	always        gate = iota
	despiteErrors      // but not after an interrupt
	withoutErrors
	withPrevious // if the stage before it ran, whatever that reported
)

// run takes the plan through its stages, and returns all that they reported, with the earlier warnings.
func (pl *planner) run(warnings hcl.Diagnostics) hcl.Diagnostics {
	pl.walk = pl.newWalk()
	pl.walk.Report(warnings)
	runs := true
	for _, s := range pl.stages() {
		if s.when != withPrevious {
			runs = s.when == always || pl.ctx.Err() == nil && (s.when == despiteErrors || !pl.walk.Failed())
		}
		if runs {
			pl.walk.Report(s.run())
		}
	}
	if pl.ctx.Err() != nil {
		pl.walk.Report(diag.Error(nil, "Operation cancelled", "Planning was interrupted. Nothing was changed."))
	}
	diags := pl.walk.Close()
	pl.plan.Errored = diags.HasErrors()
	return diags
}

// planConfigured walks the configuration, which calls Instance for each instance of a resource.
func (pl *planner) planConfigured() hcl.Diagnostics {
	pl.walk.Run(pl.ctx, pl.walk.Graph, pl.Parallelism)
	return nil
}

func (pl *planner) listChanges() hcl.Diagnostics {
	pl.plan.Changes = slices.SortedFunc(maps.Values(pl.changes), func(a, b *Change) int { return a.Addr.Compare(b.Addr) })
	return nil
}

func (pl *planner) listResults() hcl.Diagnostics {
	p := pl.plan
	p.modules, p.Outputs, p.Checks = pl.walk.Modules(), pl.outputChanges(), checksOf(pl.walk)
	p.Relevant = relevant(p, pl.walk)
	return nil
}

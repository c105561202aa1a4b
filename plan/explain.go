package plan

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/state"
)

// Base is the configuration that the one being planned branched from. With it, each change gets an Origin.
type Base struct {
	Config    *config.Config
	Variables map[string]cty.Value
	// Locate turns the path of a file that a function reads into that of the base's copy.
	Locate func(path string) string
	// Failed is given the errors of a base that cannot be planned, and returns what to report for them.
	Failed func(hcl.Diagnostics) hcl.Diagnostics
}

// explain has review fill in each change's Causes and, if there is a base, its Origin.
func (pl *planner) explain() (diags hcl.Diagnostics) {
	var base *review.Base
	if pl.Base != nil && pl.Mode == Normal && !pl.walk.Failed() && pl.plan.HasChanges() {
		base, diags = pl.planBase()
	}
	pl.plan.Review().Explain(pl.walk, base, upstream.From(pl.ctx))
	return diags
}

// planBase returns nil, and what to report, if the base cannot be planned.
func (pl *planner) planBase() (*review.Base, hcl.Diagnostics) {
	ctx, feed := pl.ctx, upstream.From(pl.ctx)
	if feed != nil {
		ctx = upstream.With(ctx, feed.Base)
		feed.OnBase.Store(true)
		defer feed.OnBase.Store(false)
	}
	base, diags := newPlanner(ctx, Options{
		Config: pl.Base.Config, Variables: pl.Base.Variables, State: refreshed(pl.State, pl.plan.Changes), SkipRefresh: true,
		Pool: pl.Pool, Workspace: pl.Workspace, Targets: pl.Targets, Excludes: pl.Excludes, Parallelism: pl.Parallelism, Defer: pl.Defer,
	}, attempt{now: pl.now, base: pl.Base, mustDefer: map[addr.Object]*eval.Deferral{}})
	if !diags.HasErrors() {
		diags = base.run(diags)
	}
	if feed != nil && !diags.HasErrors() {
		feed.BaseOutputs = map[string]cty.Value{}
		for _, o := range base.plan.Outputs {
			feed.BaseOutputs[o.Name] = o.After
		}
	}
	switch {
	case !diags.HasErrors():
		return review.NewBase(base.walk, base.plan.Changes), nil
	case pl.Base.Failed != nil:
		return nil, pl.Base.Failed(diags)
	}
	return nil, diags
}

// refreshed is state with what refreshing found, and with nothing that the branch's configuration added to its records.
func refreshed(stored *state.Snapshot, changes []*Change) *state.Snapshot {
	found := make(map[*state.Object]*state.Object, len(changes))
	for _, c := range changes {
		if c.Addr.Mode == addr.Managed && c.Stored != nil && c.Stored.Addr.Type == c.Addr.Type {
			found[c.Stored] = c.Prior
			if c.Adopts() {
				found[c.Stored] = nil
			}
		}
	}
	snapshot := &state.Snapshot{Version: stored.Version, Outputs: stored.Outputs}
	for _, o := range stored.Objects {
		record := *o
		if now, read := found[o]; now != nil {
			record.SchemaVersion, record.Attributes, record.Flat, record.Sensitive = now.SchemaVersion, now.Attributes, now.Flat, now.Sensitive
			record.Private, record.Identity, record.IdentityVersion = now.Private, now.Identity, now.IdentityVersion
		} else if read {
			continue
		}
		snapshot.Objects = append(snapshot.Objects, &record)
	}
	return snapshot
}

// relevant finds the resource attributes that a plan's changes draw on, so that
// the drift which may explain them can be told from the rest.
func relevant(p *Plan, w *eval.Walk) []Attribute {
	var resources []addr.Instance
	for _, c := range p.Changes {
		changes := c.Action != NoOp || p.Mode == Destroy && c.Prior != nil
		if changes && (len(resources) == 0 || resources[len(resources)-1] != c.Addr.Whole()) {
			resources = append(resources, c.Addr.Whole())
		}
	}
	var outputs []string
	for _, c := range p.Outputs {
		if c.Action != NoOp {
			outputs = append(outputs, c.Name)
		}
	}
	var found []Attribute
	for at, path := range w.Sources(resources, outputs) {
		found = append(found, Attribute{at, path})
	}
	return found
}

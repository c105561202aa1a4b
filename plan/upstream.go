package plan

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/storage/wire"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
)

// noteUpstream keeps in the plan what it must know of other stacks wherever it is shown or applied.
func (pl *planner) noteUpstream() hcl.Diagnostics {
	p, feed := pl.plan, upstream.From(pl.ctx)
	if feed == nil {
		return nil
	}
	p.inputs = slices.Sorted(maps.Keys(feed.Inputs))
	p.upstreamSecrets = upstream.Secrets{}
	if pl.previous != nil {
		maps.Copy(p.upstreamSecrets, pl.previous.upstreamSecrets)
	}
	maps.Copy(p.upstreamSecrets, feed.Secrets())
	for at, from := range feed.Reads() {
		pl.noteLastRead(pl.changes[at.Current()], from)
	}
	return nil
}

// noteLastRead takes for secret what a remote state last read of an output that is sensitive. The stack upstream may have replaced it since.
func (pl *planner) noteLastRead(c *Change, from *upstream.Stack) {
	if c == nil || c.Stored == nil {
		return
	}
	last, err := c.Stored.Value(pl.plan.Schemas.Resource(c.Provider.Provider, c.Addr.Resource))
	if err != nil {
		return // so it cannot be shown either
	}
	for name, o := range from.Outputs {
		if o.BeforeSensitive || o.AfterSensitive {
			pl.plan.upstreamSecrets["~~~"+c.Addr.String()+".outputs."+name] = eval.Part{"outputs", name}.Of(last)
		}
	}
}

// awaitsUpstream reports whether applying another stack's plan will make known something that this plan reads.
func (p *Plan) awaitsUpstream() bool {
	return slices.ContainsFunc(p.Changes, func(c *Change) bool { return change.NotesOf(c).Reread }) ||
		slices.ContainsFunc(p.inputs, func(name string) bool { return !ctyfast.WhollyKnown(p.Variables[name]) })
}

func (w fileWriter) upstream(p *Plan) {
	for _, c := range p.Changes {
		w.Flags(change.NotesOf(c).Reread)
	}
	wire.WriteList(w.Writer, p.inputs, w.Text)
	wire.WriteMap(w.Writer, p.upstreamSecrets, w.Value)
}

func (r fileReader) upstream(p *Plan) {
	for _, c := range p.Changes {
		r.Flags(&change.NotesOf(c).Reread)
	}
	p.inputs = wire.ReadList(r.Reader, r.Text)
	p.upstreamSecrets = wire.ReadMap(r.Reader, r.Value)
}

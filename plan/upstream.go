package plan

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/storage/wire"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/providers"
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
	} else if feed.ReadAgain != nil {
		pl.readForSecrets(feed)
	}
	maps.Copy(p.upstreamSecrets, feed.Secrets())
	for at, from := range feed.Reads() {
		if c := pl.changes[at.Current()]; c != nil {
			pl.hideOutputs(c, from)
		}
	}
	return pl.checkPassedOn()
}

// checkPassedOn warns of an output that gives away another stack's secret. State will not say that it is one, so a run without this stack shows it.
func (pl *planner) checkPassedOn() (diags hcl.Diagnostics) {
	if pl.previous != nil || len(pl.plan.upstreamSecrets) == 0 {
		return nil
	}
	hidden := pl.plan.upstreamSecrets.Set()
	for _, o := range pl.plan.Outputs {
		if !o.AfterSensitive && o.After != cty.NilVal && hidden.Taints(o.After) {
			diags = append(diags, diag.Warning(nil, "Output passes on a secret",
				"The output %q holds a sensitive output of another stack. A stack that reads it will show that text whenever this stack is not in the run. "+
					"Give the output sensitive = true.", o.Name)...)
		}
	}
	return diags
}

// readForSecrets repeats the last read of each remote state that the plan has not read, such as one that is removed or
// left to the apply. Objects may still hold what it gave, and only its source tells which outputs are sensitive.
func (pl *planner) readForSecrets(feed *upstream.Feed) {
	read := feed.Reads()
	for _, c := range pl.plan.Changes {
		if c.Addr.Mode != addr.Data || c.Provider.Provider != addr.Builtin("terraform") || c.Stored == nil || read[c.Addr.Instance] != nil {
			continue
		}
		if last := pl.lastRead(c); !last.IsNull() {
			feed.ReadAgain(pl.ctx, c.Addr.Instance, marks.Strip(last))
		}
	}
}

// lastRead is what state holds of a data source, or null.
func (pl *planner) lastRead(c *Change) cty.Value {
	schema, _ := pl.Pool.Schema(c.Provider.Provider, providers.TypeName{Mode: c.Addr.Mode, Name: c.Addr.Type}, nil) // without one, Value fails
	if c.Stored != nil {
		if value, err := c.Stored.Value(schema); err == nil {
			return value
		}
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// hideOutputs hides the sensitive outputs where a remote state itself is shown, however short they are.
// What it last read is secret too, since the stack upstream may have replaced that since.
func (pl *planner) hideOutputs(c *Change, from *upstream.Stack) {
	last := pl.lastRead(c)
	var paths []cty.Path
	for name, o := range from.Outputs {
		if o.BeforeSensitive || o.AfterSensitive {
			pl.plan.upstreamSecrets["~~~"+upstream.Origin(c.Addr.String(), name)] = eval.Part{"outputs", name}.Of(last)
			paths = append(paths, cty.GetAttrPath("outputs").GetAttr(name))
		}
	}
	// An apply takes nothing from the values of a read, so these marks spread no further.
	if c.Action == Read {
		c.Before, c.After = marks.Apply(c.Before, marks.Sensitive, paths), marks.Apply(c.After, marks.Sensitive, paths)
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

package plan

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/storage/wire"
)

// deferrals writes what the plan leaves to later rounds, and the options that they need.
func (w fileWriter) deferrals(p *Plan) {
	for _, c := range p.Changes {
		w.roundNotes(c)
	}
	// Many deferrals may share one cause, which may await many resources.
	var causes []*eval.Deferral
	numbers := map[*eval.Deferral]uint64{}
	changes := make([]*Change, len(p.deferrals))
	for i, d := range p.deferrals {
		changes[i] = d.Change
		if _, listed := numbers[d.Cause]; !listed {
			numbers[d.Cause] = uint64(len(causes))
			causes = append(causes, d.Cause)
		}
	}
	wire.WriteList(w.Writer, causes, func(cause *eval.Deferral) {
		w.Text(string(cause.Reason))
		w.Text(cause.Why)
		w.source(cause.Source)
		wire.WriteList(w.Writer, cause.Awaited, w.Instance)
	})
	w.changes(changes)
	for _, d := range p.deferrals {
		w.Uint(numbers[d.Cause])
		w.roundNotes(d.Change)
		wire.WriteList(w.Writer, d.Kept, w.Object)
		wire.WriteList(w.Writer, change.NotesOf(d.Change).UnknownArguments, w.Text)
	}
	wire.WriteList(w.Writer, p.deferredOutputs, w.Text)
	w.Flags(p.skipRefresh, p.retryUnknown)
	wire.WriteList(w.Writer, p.replace, w.Instance)
}

func (w fileWriter) roundNotes(c *Change) {
	notes := change.NotesOf(c)
	w.Flags(notes.Kept, notes.DeleteDeferred, notes.Arguments != cty.NilVal, notes.Turn != nil)
	if notes.Turn != nil {
		w.Flags(notes.Turn.First, notes.Turn.UserGoes)
		w.Text(notes.Turn.Why)
	}
	if notes.Arguments != cty.NilVal {
		w.Value(notes.Arguments)
		w.Blame(c.Addr.String)
	}
}

func (r fileReader) roundNotes(c *Change) {
	notes := change.NotesOf(c)
	var hasArguments, hasTurn bool
	r.Flags(&notes.Kept, &notes.DeleteDeferred, &hasArguments, &hasTurn)
	if hasTurn {
		notes.Turn = &change.Turn{}
		r.Flags(&notes.Turn.First, &notes.Turn.UserGoes)
		notes.Turn.Why = r.Text()
	}
	if hasArguments {
		notes.Arguments = r.Value()
	}
}

func (r fileReader) deferrals(p *Plan) {
	for _, c := range p.Changes {
		r.roundNotes(c)
	}
	causes := wire.ReadList(r.Reader, func() *eval.Deferral {
		return &eval.Deferral{Reason: eval.DeferReason(r.Text()), Why: r.Text(), Source: r.source(), Awaited: wire.ReadList(r.Reader, r.Instance)}
	})
	for _, c := range r.changes() {
		number := r.Below(len(causes), "reference to the cause of a deferral")
		if r.Err() != nil {
			return
		}
		r.roundNotes(c)
		p.deferrals = append(p.deferrals, &change.Deferral{Change: c, Cause: causes[number], Kept: wire.ReadList(r.Reader, r.Object)})
		change.NotesOf(c).UnknownArguments = wire.ReadList(r.Reader, r.Text)
	}
	p.deferredOutputs = wire.ReadList(r.Reader, r.Text)
	r.Flags(&p.skipRefresh, &p.retryUnknown)
	p.replace = wire.ReadList(r.Reader, r.Instance)
}

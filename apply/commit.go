package apply

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/storage/depset"
	"github.com/plinth-iac/plinth/internal/storage/hosts"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// commit saves the result of work on an object, without holding a worker, and
// goes on with then, which is told of any failure to save.
func (a *applier) commit(what outcome, batch state.Batch, then func(hcl.Diagnostics) graph.Result) graph.Result {
	return graph.Park(func(resume func(graph.Task)) {
		a.Store.Commit(a.hosts.Batch(batch), func(err error) {
			if err != nil {
				a.stop()
				a.unsaved.add(what)
			}
			resume(func() graph.Result { return then(saveError(err)) })
		})
	})
}

// saveRecord is for a record that no other work depends on.
func (a *applier) saveRecord(record *state.Object) {
	a.commitInBackground(state.Batch{Put: []*state.Object{record}})
}

// commitInBackground commits a batch that no node waits for.
func (a *applier) commitInBackground(batch state.Batch) {
	a.unawaited.Add(1)
	a.Store.Commit(a.hosts.Batch(batch), func(err error) {
		defer a.unawaited.Done()
		if !a.walk.Report(saveError(err)) {
			a.stop()
		}
	})
}

func (a *applier) write(batch state.Batch) hcl.Diagnostics {
	return saveError(a.Store.Write(a.hosts.Batch(batch)))
}

// hostsOf has the rule for the state that a plan was made against.
func hostsOf(p *plan.Plan) hosts.Hosts {
	var stored []*state.Object
	for _, c := range p.Changes {
		if c.Stored != nil {
			stored = append(stored, c.Stored)
		}
	}
	return hosts.For(p.Config.Tree, stored)
}

func saveError(err error) hcl.Diagnostics {
	if err == nil {
		return nil
	}
	return diag.Error(nil, "Failed to save state", "%s.", err)
}

// newForwarder follows a plan's moves. They are saved before anything else, so a
// dependent that apply then fails to reach would otherwise lose track of what it uses.
func newForwarder(changes []*plan.Change) *depset.Forwarder {
	var f depset.Forwarder
	for _, c := range changes {
		if c.Moved() {
			f.Moved(c.Stored.Addr.Instance, c.Addr.Instance)
		}
	}
	return &f
}

// refreshed is an object's record as planning found it. Its dependencies stay
// as stored until apply reaches it: until then, it still uses the old ones.
func refreshed(c *plan.Change, moves *depset.Forwarder) *state.Object {
	if c.Prior == nil || c.Stored == nil {
		return c.Prior
	}
	dependencies := moves.Forward(c.Stored.Dependencies)
	if c.Prior == c.Stored && dependencies.Equal(c.Stored.Dependencies) {
		return c.Prior
	}
	record := *c.Prior
	record.Dependencies, record.CreateBeforeDestroy = dependencies, c.Stored.CreateBeforeDestroy
	return &record
}

// refreshedState saves what planning learned: moves, drift, data sources and unknown outcomes.
func (a *applier) refreshedState() state.Batch {
	var batch state.Batch
	for _, c := range a.plan.Changes {
		record := a.objects[c.Addr].record
		if c.Stored != nil && (record == nil || c.Stored.Addr != c.Addr) {
			batch.Delete = append(batch.Delete, c.Stored.Addr)
		}
		if record != nil && !a.hosts.Record(record).Equal(c.Stored) {
			batch.Put = append(batch.Put, record)
		}
	}
	return a.beginning(a.resolveIntents(batch))
}

// finalState writes the outputs that were reached and, after a whole destroy, drops the data sources.
func (a *applier) finalState() state.Batch {
	batch := a.outputs(a.walk.Outputs())
	if a.plan.Mode == plan.Destroy && !a.walk.Failed() && len(a.plan.Targets) == 0 && len(a.plan.Excludes) == 0 {
		for _, c := range a.plan.Changes {
			if c.Addr.Mode == addr.Data && c.Prior != nil {
				batch.Delete = append(batch.Delete, c.Addr)
			}
		}
	}
	if a.walk.Failed() || !a.plan.Complete() {
		return batch
	}
	return a.finishing(batch)
}

func (a *applier) outputs(values map[string]cty.Value) state.Batch {
	batch := state.Batch{PutOutputs: map[string]state.Output{}}
	for _, name := range a.plan.Review().DeferredOutputs {
		delete(values, name) // even a known value waits for its depends_on and its preconditions
	}
	for _, c := range a.plan.Outputs {
		value, reached := values[c.Name]
		switch {
		case c.Action == plan.Delete || reached && value.IsNull() && !c.Before.IsNull():
			batch.DeleteOutputs = append(batch.DeleteOutputs, c.Name)
		case !reached || value.IsNull() || !value.IsWhollyKnown():
		case c.Action != plan.NoOp || !marks.Strip(value).RawEquals(c.Before):
			output := state.Output{Value: marks.Strip(value), Sensitive: c.AfterSensitive}
			if block := a.plan.Config.Tree.Root.Outputs[c.Name]; block != nil {
				output.Deprecated = block.Deprecated
			}
			batch.PutOutputs[c.Name] = output
		}
	}
	return batch
}

// outcome is what work on an object came to.
type outcome struct {
	at    addr.Object
	value cty.Value
	// call is nil where only the record changes.
	call *call
}

// unsaved gathers the outcomes that state could not take, to report them all in one place.
type unsaved struct {
	mu   sync.Mutex
	list []outcome
}

func (u *unsaved) add(o outcome) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.list = append(u.list, o)
}

// report is for when every commit has ended.
func (u *unsaved) report() hcl.Diagnostics {
	if len(u.list) == 0 {
		return nil
	}
	slices.SortFunc(u.list, func(a, b outcome) int { return a.at.Compare(b.at) })
	var lines, imports strings.Builder
	for _, o := range u.list {
		lines.WriteString("\n  " + o.at.String())
		key, id := resource.Name(o.value)
		if id != "" {
			lines.WriteString(" [" + key + "=" + id + "]")
		}
		if o.call == nil {
			lines.WriteString(" has a record that is out of date")
			continue
		}
		lines.WriteString(" was " + string(o.call.Operation) + "d")
		if o.call.Operation == state.Create {
			quoted := `"..." # its id is secret, or it has none`
			if key == resource.ID {
				quoted = string(hclwrite.TokensForValue(cty.StringVal(id)).Bytes())
			}
			imports.WriteString("\n  import {\n    to = " + o.at.String() + "\n    id = " + quoted + "\n  }")
		}
	}
	advice := "\n\nState has each call among these as \"outcome unknown\". Make state writable again, and plan."
	if imports.Len() > 0 {
		advice += " To adopt what was created, first add this to the root module (a few types have an import id other than their id):" + imports.String()
	}
	return diag.Error(nil, "Results could not be saved", "Nothing more was started once state could not be written. It lacks these results:%s%s", lines.String(), advice)
}

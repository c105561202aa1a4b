package jsonout

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/storage/hosts"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// Plan writes `show -json PLAN`.
func Plan(w io.Writer, p *plan.Plan) error {
	configuration, err := describeConfig(p.Config, p.Schemas)
	if err != nil {
		return err
	}
	pw := &planWriter{stream: stream{w: w}, plan: p}
	pw.open("", '{')
	pw.text("format_version", "1.2")
	pw.text("terraform_version", LanguageVersion)
	pw.variables()
	pw.plannedValues()
	pw.resourceChanges()
	pw.deferredChanges()
	pw.outputChanges()
	pw.priorState()
	pw.marshal("configuration", configuration)
	pw.relevantAttributes()
	if len(p.Checks) > 0 {
		pw.marshal("checks", describeChecks(p.Checks))
	}
	pw.text("timestamp", p.Timestamp.UTC().Format(time.RFC3339))
	pw.flag("applyable", applyable(p))
	pw.flag("complete", complete(p))
	pw.flag("errored", p.Errored)
	pw.extension()
	pw.close('}')
	return pw.finish()
}

type planWriter struct {
	stream
	plan          *plan.Plan
	before, after trees
}

func (w *planWriter) provider(c *plan.Change) addr.Provider {
	provider := c.Provider.Provider
	if c.Stored != nil && c.Stored.Provider.Provider == provider {
		provider = hosts.Stored(c.Stored)
	}
	source, _ := w.plan.Config.Tree.SourceOf(c.Addr.Block(), provider)
	return source.Provider
}

// variables shows only the default of an ephemeral variable, never what was given.
func (w *planWriter) variables() {
	type variable struct {
		Value json.RawMessage `json:"value"`
	}
	variables := map[string]variable{}
	for name, declared := range w.plan.Config.Tree.Root.Variables {
		value, given := w.plan.Variables[name]
		if !given || declared.Ephemeral {
			value = declared.Default
		}
		if value == cty.NilVal || !value.IsWhollyKnown() { // an input from another stack's plan
			continue
		}
		encoded, err := plain(value)
		if err != nil {
			w.fail(fmt.Errorf("variable %q: %w", name, err))
		}
		variables[name] = variable{encoded}
	}
	if len(variables) > 0 {
		w.marshal("variables", variables)
	}
}

func (w *planWriter) plannedValues() {
	type resource struct {
		address string
		*plan.Change
	}
	resources := moduleTree[resource]{}
	for _, c := range w.plan.Changes {
		kept := change.NotesOf(c).Kept && c.Addr.Mode == addr.Managed // which this plan does not take away
		if (!c.Unplanned || kept) && c.Action != plan.Delete && c.Action != plan.Forget && c.Addr.Deposed == "" {
			resources.add(c.Addr.Module, resource{c.Addr.String(), c})
		}
	}
	w.open("planned_values", '{')
	w.plannedOutputs()
	resources.write(&w.stream, func(resources []resource) {
		slices.SortFunc(resources, func(a, b resource) int { return strings.Compare(a.address, b.address) })
		for _, r := range resources {
			schema, err := resourceSchema(w.plan.Schemas, r.Provider.Provider, r.Addr.Resource)
			if err != nil {
				w.fail(err)
				return
			}
			w.fail(w.after.encode(r.After))
			w.open("", '{')
			w.text("address", r.address)
			w.names(r.Addr.Instance, w.provider(r.Change))
			w.number("schema_version", schema.Version)
			w.values(&w.after)
			w.close('}')
		}
	})
	w.close('}')
}

func (w *planWriter) plannedOutputs() {
	outputs := slices.DeleteFunc(slices.Clone(w.plan.Outputs), func(o *plan.OutputChange) bool { return o.Action == plan.Delete || o.Unplanned })
	if len(outputs) == 0 {
		return
	}
	w.open("outputs", '{')
	for _, o := range outputs {
		w.fail(w.after.encode(o.After))
		w.open(o.Name, '{')
		w.flag("sensitive", o.BeforeSensitive || o.AfterSensitive)
		if !w.after.partial {
			ty := o.After.Type()
			if o.Action == plan.NoOp && o.After.IsNull() {
				ty = cty.DynamicPseudoType // it was absent and stays so
			}
			w.marshal("type", ty)
			w.raw("value", w.after.value)
		}
		w.close('}')
	}
	w.close('}')
}

func (w *planWriter) priorState() {
	objects := moduleTree[stateObject]{}
	for _, c := range w.plan.Changes {
		if c.Prior != nil && !deferredRead(c) {
			objects.add(c.Addr.Module, stateObject{c.Prior, w.provider(c), c.Before})
		}
	}
	if outputs := w.priorOutputs(); len(objects)+len(outputs) > 0 {
		w.state("prior_state", objects, outputs)
	}
}

// deferredRead reports whether a data source's last result is of no use to this plan.
func deferredRead(c *plan.Change) bool { return c.Action == plan.Read && c.Reason != plan.ReadInCheck }

// priorOutputs gives the outputs as refreshed: prior_state has an output's new
// value wherever that is already known, and only output_changes has the old one.
func (w *planWriter) priorOutputs() map[string]state.Output {
	outputs := make(map[string]state.Output, len(w.plan.Outputs))
	for _, o := range w.plan.Outputs {
		output := state.Output{Value: o.Before, Sensitive: o.BeforeSensitive}
		if o.Action != plan.Delete && o.After.IsWhollyKnown() {
			output = state.Output{Value: o.After, Sensitive: o.AfterSensitive}
		}
		if declared := w.plan.Config.Tree.Root.Outputs[o.Name]; declared != nil {
			output.Deprecated = declared.Deprecated
		}
		if !output.Value.IsNull() {
			outputs[o.Name] = output
		}
	}
	return outputs
}

func (w *planWriter) relevantAttributes() {
	type attribute struct {
		Resource string          `json:"resource"`
		Path     json.RawMessage `json:"attribute"`
	}
	if len(w.plan.Relevant) == 0 {
		return
	}
	attributes := make([]attribute, len(w.plan.Relevant))
	for i, a := range w.plan.Relevant {
		path, err := pathJSON(a.Path)
		w.fail(err)
		attributes[i] = attribute{a.Resource.String(), path}
	}
	slices.SortFunc(attributes, func(a, b attribute) int {
		return cmp.Or(strings.Compare(a.Resource, b.Resource), bytes.Compare(a.Path, b.Path))
	})
	w.marshal("relevant_attributes", attributes)
}

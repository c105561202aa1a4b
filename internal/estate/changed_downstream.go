package estate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/estate/holds"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// decision is whether one of a Selection's stacks is planned, and what those downstream need to know of it.
type decision struct {
	// why is "" for a stack that is left out. Its outputs are then those in its state.
	why     string
	outputs map[string]cty.Value
	// losing names a stack upstream that deletes something which it exports.
	losing string
}

// needed reports whether a selected stack must be planned, now that those upstream have been, and tells the user why.
func (p *planning) needed(s *layout.Stack) bool {
	sel := p.selection
	if sel.reached == nil {
		return true
	}
	d := &decision{why: sel.reached[s]}
	var edges []layout.Edge
	for _, edge := range s.Upstream {
		if upstream := sel.decision(edge.From); upstream != nil {
			edges = append(edges, edge)
			d.follow(edge, upstream, p.planOf(edge.From))
		}
	}
	if d.why == "" {
		d.why = p.behind(s, d, edges)
	}
	if d.why != "" {
		p.opts.StackUI(s).Notice("Selected because " + d.why + ".")
	}
	sel.mu.Lock()
	defer sel.mu.Unlock()
	sel.decided[s] = d
	return d.why != ""
}

func (p *planning) planOf(s *layout.Stack) *plan.Plan {
	if part := p.results[s].part; part != nil {
		return part.Plan
	}
	return nil
}

func (sel *Selection) decision(s *layout.Stack) *decision {
	sel.mu.Lock()
	defer sel.mu.Unlock()
	return sel.decided[s]
}

// follow takes in what a stack upstream will do. made is nil if it was left out.
func (d *decision) follow(edge layout.Edge, upstream *decision, made *plan.Plan) {
	if upstream.losing != "" {
		d.losing = upstream.losing
	}
	if made != nil && holds.ExportsDeleted(made) {
		d.losing = edge.From.Name
	}
	if d.why != "" {
		return
	}
	if made != nil {
		for _, o := range made.Outputs {
			if changes := o.Action != plan.NoOp || !o.After.IsWhollyKnown(); changes && (edge.AnyOutput || slices.Contains(edge.Outputs, o.Name)) {
				d.why = fmt.Sprintf("the output %s of %s changes", o.Name, edge.From.Name)
				return
			}
		}
	}
	if d.losing != "" {
		d.why = d.losing + " deletes an object that it exports"
	}
}

// behind says why a stack has yet to catch up with those upstream, as after a run that applied only them. If it has, it gives "".
func (p *planning) behind(s *layout.Stack, d *decision, edges []layout.Edge) string {
	last, err := p.lastRun(s)
	switch {
	case err != nil:
		return "its state cannot be read" // planning says why
	case last.Unfinished:
		return "its last apply did not finish"
	}
	d.outputs = last.Outputs
	for _, edge := range edges {
		if !edge.AnyOutput && len(edge.Outputs) == 0 {
			continue
		}
		outputs := p.outputsOf(edge.From)
		reads := last.Reads[edge.From.Place]
		switch {
		case last.Never:
			return "it has never been applied"
		case len(reads) == 0 || takesInput(s, edge.From): // state has no record of an input
			return fmt.Sprintf("its state does not say what it last read from %s", edge.From.Name)
		case slices.ContainsFunc(reads, func(read stack.RemoteRead) bool { return outdated(read, outputs, edge) }):
			return fmt.Sprintf("the outputs of %s have changed since it was applied", edge.From.Name)
		}
	}
	return ""
}

// outputsOf gives those of a stack upstream, as it will leave them.
func (p *planning) outputsOf(s *layout.Stack) map[string]cty.Value {
	made := p.planOf(s)
	if made == nil {
		return p.selection.decision(s).outputs
	}
	outputs := map[string]cty.Value{}
	for _, o := range made.Outputs {
		if !o.After.IsNull() {
			outputs[o.Name] = o.After
		}
	}
	return outputs
}

// outdated reports whether reading these outputs again would give something else.
func outdated(read stack.RemoteRead, outputs map[string]cty.Value, edge layout.Edge) bool {
	then, now := map[string]cty.Value{}, map[string]cty.Value{}
	maps.Copy(then, read.Outputs)
	maps.Copy(now, read.Defaults)
	maps.Copy(now, outputs)
	unread := func(name string, _ cty.Value) bool { return !edge.AnyOutput && !slices.Contains(edge.Outputs, name) }
	maps.DeleteFunc(then, unread)
	maps.DeleteFunc(now, unread)
	return !maps.EqualFunc(then, now, cty.Value.RawEquals)
}

func (p *planning) lastRun(s *layout.Stack) (stack.LastRun, error) {
	if p.held != nil {
		return p.held[s].LastRun()
	}
	opts := p.stackOptions(s)
	opts.UI, opts.MayAsk = withoutDiagnostics{opts.UI}, false
	opened, err := stack.Open(p.ctx, opts)
	if err != nil {
		return stack.LastRun{}, err
	}
	defer func() { _ = opened.Close() }() // nothing was written
	return opened.LastRun()
}

type withoutDiagnostics struct{ stack.UI }

func (withoutDiagnostics) Diagnostics(hcl.Diagnostics) {}

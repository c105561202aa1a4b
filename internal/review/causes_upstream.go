package review

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
)

// exportChains leaves in the feed why each output changes, for the plans downstream.
func (e *explainer) exportChains() {
	e.feed.Chains = map[string][]upstream.Chain{}
	for _, o := range e.Outputs {
		if o.Action == change.NoOp {
			continue
		}
		for _, last := range e.whyOutput(o) {
			e.feed.Chains[o.Name] = append(e.feed.Chains[o.Name], e.export(last))
		}
	}
}

func (e *explainer) whyOutput(o *change.Output) []*eval.Link {
	if e.Config.Tree.Root.Outputs[o.Name] == nil {
		return e.root(o.SummaryAddress()+" was removed from the configuration", hcl.Range{})
	}
	part := eval.Narrowest(o.Before, o.After)
	known := ctyfast.WhollyKnown(part.Of(o.After))
	if e.sinceBase != nil {
		if links := e.sinceBase.Output(o.Name, part, known); len(links) > 0 {
			return links
		}
	}
	return e.tracer.Output(o.Name, part, known)
}

func (e *explainer) export(last *eval.Link) upstream.Chain {
	var links []upstream.Link
	for link := last; link != nil; link = link.Because {
		exported, isImported := e.imported[link]
		if !isImported {
			exported = e.feed.Export(link.Text, link.Source.Filename, link.Source.Start.Line)
		}
		links = append(links, exported)
	}
	slices.Reverse(links)
	return upstream.NewChain(links, e.drifts[last.Root])
}

// importChains gives the last links of the chains of another stack's output. It copies each once.
func (e *explainer) importChains(read upstream.Read) []*eval.Link {
	lasts, done := e.chains[read]
	if done {
		return lasts
	}
	for _, chain := range read.Stack.Outputs[read.Output].Chains {
		var last *eval.Link
		for _, link := range chain.Links {
			source := hcl.Range{Filename: e.feed.Local(link.File), Start: hcl.Pos{Line: link.Line}}
			if last == nil {
				last = e.roots.Get(link.Text, source)
				e.drifts[last] = chain.Drift
			} else {
				last = last.Then(link.Text, source)
			}
			e.imported[last] = link
		}
		lasts = append(lasts, last)
	}
	e.chains[read] = lasts
	return lasts
}

// readUpstream continues the chains of the outputs that a reading of a remote state takes. It gives none for any other reading.
func (e *explainer) readUpstream(c *change.Change, r eval.Reading) []*eval.Link {
	from := e.remoteStates[c.Addr.Instance]
	if from == nil || len(r.Part) > 0 && r.Part[0] != "outputs" {
		return nil
	}
	var names []string
	if len(r.Part) > 1 && eval.IsName(r.Part[1]) {
		names = r.Part[1:2]
	} else {
		names = slices.Sorted(maps.Keys(from.Outputs))
	}
	var links []*eval.Link
	for _, name := range names {
		found := eval.Finding{Links: e.importChains(upstream.Read{Stack: from, Output: name}), Source: e.source(c)}
		links = eval.Join(links, e.shared(found, c.Addr.String())...)
	}
	return links
}

// readInput continues the chains of the outputs that plinth.hcl gives a root variable.
func (e *explainer) readInput(variable string, known bool) []*eval.Link {
	input := e.feed.Inputs[variable]
	found := eval.Finding{Source: input.Source}
	found.Source.Filename = e.feed.Local(input.Source.Filename)
	for _, read := range input.Reads {
		if o := read.Stack.Outputs[read.Output]; eval.Differs(o.Before, o.After, known) {
			found.Links = eval.Join(found.Links, e.importChains(read)...)
		}
	}
	return e.shared(found, "the input "+variable)
}

package eval

import (
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/graph"
)

// A caller that knows the keys already, as apply does from the plan, declares
// them before the walk runs. It can then order its own nodes against them, and
// check the whole graph for cycles. A declared key that the configuration then
// fails to produce is an error.

// DeclareModule adds a module instance, after its parent, or keeps the walk from a call that has addr.AnyKey. It does nothing outside the selection.
func (w *Walk) DeclareModule(at addr.ModuleInstance) {
	parent, step := at.Parent()
	in := w.find(parent)
	if in == nil {
		return
	}
	switch c := in.callNamed(step.Name); {
	case c == nil:
	case step.Key == addr.AnyKey():
		c.expansion = expansion{unknown: true, deferral: declared}
		w.deferring.Store(true)
	default:
		c.instance(step.Key)
	}
}

// DeclareInstance adds a resource instance and returns its node; zero outside the selection.
func (w *Walk) DeclareInstance(at addr.Instance) graph.Node {
	if r := w.Resource(at); r != nil {
		return r.instance(at.Key).node
	}
	return 0
}

// Previewer is a Handler that can look at an instance before its turn.
type Previewer interface {
	// Preview must not call Set.
	Preview(*Instance) graph.Result
}

// DeclarePreview adds a node that gives a declared instance to the Previewer as soon as its inputs are known; zero outside the selection.
func (w *Walk) DeclarePreview(at addr.Instance) graph.Node {
	r := w.Resource(at)
	if r == nil {
		return 0
	}
	i := r.instance(at.Key)
	preview := w.Graph.Add(func() graph.Result {
		if previewer, ok := w.handler.(Previewer); ok {
			return previewer.Preview(i)
		}
		return graph.Done()
	})
	w.Graph.Edge(r.in.slot(r.item).start, preview)
	return preview
}

// Resource finds the block of an instance, or nil if the walk has none. It must
// not be called while the walk runs.
func (w *Walk) Resource(at addr.Instance) *Resource {
	if in := w.find(at.Module); in != nil {
		if it := in.module.resources[at.Resource]; it != nil {
			return in.slot(it).resource
		}
	}
	return nil
}

// HasModule reports whether a walk that has run found this module instance.
func (w *Walk) HasModule(at addr.ModuleInstance) bool { return w.find(at) != nil }

// ProviderNode is the node after which Connect may be called; zero if there is no provider block.
func (w *Walk) ProviderNode(at addr.ProviderConfig) graph.Node {
	if it := w.program.provider(at); it != nil {
		if in := w.find(at.Module.Instance()); in != nil {
			return in.slot(it).end
		}
	}
	return 0
}

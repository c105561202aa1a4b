package holds

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/plan"
)

// checkLost refuses to leave an object with the name of one that is gone.
func (n *name) checkLost() (diags hcl.Diagnostics) {
	if !n.isLost() {
		return nil
	}
	object, route := n.stack.describe(n.deleted[0]), ""
	if n.output != "" {
		route = ", which the output " + n.output + " gives"
	}
	for _, h := range n.holders {
		if h.keptIn == "" {
			continue
		}
		const summary = "Another stack would keep a reference to a deleted object"
		what := "The plan deletes " + object + route + ". After it, " + h.keptIn + " of " + h.String() + " would still name that object."
		switch {
		case h.isIgnored():
			diags = append(diags, diag.Warning(nil, summary, "%s Its ignore_changes covers that argument, so the plan leaves it.", what)...)
		case !isDistinctive(n.text) && (n.withdrawn || !n.isID):
			diags = append(diags, diag.Warning(nil, summary, "%s The name is a plain word, so it may be there by chance. If not, change that argument too.", what)...)
		default:
			diags = append(diags, diag.Error(nil, summary, "%s\n\nChange or remove that argument in the same run, or keep the object. "+
				"To stop managing it without deleting it, use a removed block with destroy = false.", what)...)
		}
	}
	return diags
}

func (h *holder) isIgnored() bool {
	block := h.stack.plan.Config.Tree.Resource(h.Addr.Block())
	return block != nil && (block.Lifecycle.IgnoreAll || slices.ContainsFunc(block.Lifecycle.IgnoreChanges, func(path hcl.Traversal) bool {
		switch step := path[0].(type) {
		case hcl.TraverseAttr:
			return step.Name == h.keptIn
		case hcl.TraverseRoot:
			return step.Name == h.keptIn
		}
		return false
	}))
}

// checkUnplanned refuses to delete what a stack outside the plan reads, since nothing tells what that holds.
// One within it whose planning failed has stopped the run already.
func (ns names) checkUnplanned(s *stack) (diags hcl.Diagnostics) {
	if s.part != nil {
		return nil
	}
	for i, edge := range s.Upstream {
		source := s.upstream[i]
		for _, o := range source.outputsRead(edge) {
			if n := ns.firstDeleted(source, o); n != nil && !isWithdrawn(o, edge) {
				diags = append(diags, diag.Error(diag.At(edge.Source), "Cannot tell whether a deleted object is in use",
					"The plan deletes %s. Stack %s reads it from the output %s of stack %s, and is not part of this plan.\n\nPlan both stacks together.",
					n.stack.describe(n.deleted[0]), s.Name, o.Name, source.Name)...)
			}
		}
	}
	return diags
}

// firstDeleted finds a deleted object that an output names. It may be of a stack further upstream.
func (ns names) firstDeleted(source *stack, o *plan.OutputChange) *name {
	for text := range mentions(o.Before) {
		for _, n := range ns.byText[text] {
			if len(n.deleted) > 0 && n.mayGo() && (n.stack == source || n.output != "" && source.follows(n.stack)) {
				return n
			}
		}
	}
	return nil
}

// checkWithdrawnOutputs refuses to remove an output that a stack outside the plan reads. One within it fails by itself.
func checkWithdrawnOutputs(stacks []*stack) (diags hcl.Diagnostics) {
	for _, s := range stacks {
		if s.part != nil {
			continue
		}
		for i, edge := range s.Upstream {
			for _, o := range s.upstream[i].outputsRead(edge) {
				if isWithdrawn(o, edge) {
					diags = append(diags, diag.Error(diag.At(edge.Source), "A removed output is still read",
						"Stack %s stops exporting %s. Stack %s reads that, and is not part of this plan.\n\nKeep the output, or remove its last use in the same run.",
						edge.From.Name, o.Name, s.Name)...)
				}
			}
		}
	}
	return diags
}

// outputsRead lists the stack's outputs that an edge from it may read.
func (s *stack) outputsRead(edge layout.Edge) []*plan.OutputChange {
	if s.plan == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.plan.Outputs), func(o *plan.OutputChange) bool {
		return !edge.AnyOutput && !slices.Contains(edge.Outputs, o.Name)
	})
}

// isWithdrawn reports whether an output that an edge names is removed.
func isWithdrawn(o *plan.OutputChange, edge layout.Edge) bool {
	return o.Action == plan.Delete && slices.Contains(edge.Outputs, o.Name)
}

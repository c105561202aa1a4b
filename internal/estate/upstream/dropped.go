package upstream

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// lookupErrors are the summaries of HCL's errors for a name that an object lacks.
var lookupErrors = []string{"Unsupported attribute", "Invalid index", "Invalid function argument", "Error in function call"}

// ExplainDropped rewords each error that comes of reading an output which a stack upstream stops exporting.
func (f *Feed) ExplainDropped(diags hcl.Diagnostics) {
	if f == nil || !diags.HasErrors() {
		return
	}
	stacks := slices.AppendSeq(slices.Clone(f.InputStacks), maps.Values(f.Reads()))
	slices.SortFunc(stacks, func(a, b *Stack) int { return strings.Compare(a.Name, b.Name) })
	for _, d := range diags {
		if !slices.Contains(lookupErrors, d.Summary) {
			continue
		}
		if read, found := droppedIn(d, stacks); found {
			d.Summary = "Output is no longer exported"
			d.Detail = fmt.Sprintf("Stack %s reads the output %q of stack %s, whose plan removes it or makes it null. "+
				"Keep the output until %[1]s no longer reads it, or change both stacks together.", f.Name, read.Output, read.Stack.Name)
		}
	}
}

func droppedIn(d *hcl.Diagnostic, stacks []*Stack) (Read, bool) {
	for _, s := range stacks {
		for _, name := range slices.Sorted(maps.Keys(s.Outputs)) {
			if o := s.Outputs[name]; o.After.IsNull() && !o.Before.IsNull() && asksFor(d, name) {
				return Read{s, name}, true
			}
		}
	}
	return Read{}, false
}

// asksFor reports whether an error is about a name. That of an index does not quote its key.
func asksFor(d *hcl.Diagnostic, name string) bool {
	if strings.Contains(d.Detail, strconv.Quote(name)) {
		return true
	}
	if d.Expression == nil || d.Subject == nil {
		return false
	}
	return slices.ContainsFunc(slices.Concat(d.Expression.Variables()...), func(step hcl.Traverser) bool {
		index, isIndex := step.(hcl.TraverseIndex)
		return isIndex && index.Key.RawEquals(cty.StringVal(name)) && index.SrcRange.Overlaps(*d.Subject)
	})
}

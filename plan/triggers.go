package plan

import (
	"fmt"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/providers"
)

// firedTrigger evaluates replace_triggered_by, and returns the first entry that fires, or nil.
func (pl *planner) firedTrigger(i *eval.Instance) (*change.Trigger, hcl.Diagnostics) {
	for _, trigger := range i.Of.Config.Lifecycle.ReplaceTriggeredBy {
		if fired, diags := pl.fires(i, trigger); fired != nil || diags.HasErrors() {
			return fired, diags
		}
	}
	return nil, nil
}

// fires evaluates one entry, and returns nil unless it fires.
func (pl *planner) fires(i *eval.Instance, trigger *tree.Trigger) (*change.Trigger, hcl.Diagnostics) {
	watched := addr.Instance{Module: i.Addr.Module, Resource: trigger.Resource}
	if trigger.Key == nil && len(trigger.Rest) == 0 {
		pl.mu.Lock()
		defer pl.mu.Unlock()
		if !pl.rewritten[watched] {
			return nil, nil
		}
		return &change.Trigger{Watched: watched, Whole: true, Source: trigger.Range}, nil
	}
	if trigger.Key != nil {
		var diags hcl.Diagnostics
		if watched.Key, diags = i.Key(trigger.Key); diags.HasErrors() {
			return nil, diags
		}
	}
	c := pl.change(watched.Current())
	if c == nil && pl.stored[watched.Current()] != nil {
		return nil, nil // it is being deleted, which triggers nothing
	}
	if c == nil {
		return nil, diag.Error(&trigger.Range, "Invalid replace_triggered_by", "There is no instance %s to watch.", watched)
	}
	c = asPlanned(c)
	part, diags := i.Watched(trigger)
	if diags.HasErrors() {
		return nil, diags
	}
	pl.walk.Report(checkWatched(c, trigger))
	if !changesAt(c, part) {
		return nil, nil
	}
	fired := &change.Trigger{Watched: watched, Source: trigger.Range}
	if len(part) > 0 {
		fired.Attribute = stepName(part[0])
	}
	return fired, nil
}

// changesAt reports whether an update or replacement alters the given part of the object.
func changesAt(c *Change, part hcl.Traversal) bool {
	if c.Action != Update && !c.Action.IsReplace() {
		return false
	}
	if len(part) == 0 {
		return true
	}
	before, missingBefore := part.TraverseRel(c.Before)
	after, missingAfter := part.TraverseRel(c.After)
	if missingBefore.HasErrors() || missingAfter.HasErrors() {
		return missingBefore.HasErrors() != missingAfter.HasErrors()
	}
	return !sameValue(before, after)
}

// checkTriggers warns of the entries of replace_triggered_by that the watched types' schemas show to be doubtful.
func checkTriggers(t *tree.Tree, pool *providers.Pool) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, m := range t.Modules() {
		for _, r := range m.Resources {
			for _, trigger := range r.Lifecycle.ReplaceTriggeredBy {
				watched := m.Resources[trigger.Resource]
				// The watched block reports a type that cannot be loaded.
				schema, _ := pool.Schema(watched.Provider.Config.Provider, providers.TypeName{Name: watched.Addr.Type}, nil)
				if schema != nil {
					diags = append(diags, checkTrigger(trigger, schema.Block.ImpliedType())...)
				}
			}
		}
	}
	return diags
}

// checkWatched is checkTriggers for an attribute of any type, whose parts only its value shows.
func checkWatched(c *Change, trigger *tree.Trigger) hcl.Diagnostics {
	if c.After.IsNull() || !c.Before.IsNull() && checkTrigger(trigger, c.Before.Type()) == nil {
		return nil
	}
	return checkTrigger(trigger, c.After.Type())
}

func checkTrigger(trigger *tree.Trigger, ty cty.Type) hcl.Diagnostics {
	const (
		missing   = "Trigger names a missing attribute"
		different = "Trigger differs in Terraform and OpenTofu"
		advice    = "plinth replaces the object when this changes, but Terraform and OpenTofu do not. To have all three replace it, write %s."
	)
	for i, step := range trigger.Rest {
		name, at := stepName(step), step.SourceRange().Ptr()
		_, dotted := step.(hcl.TraverseAttr)
		switch {
		case ty.IsObjectType() && trigger.RestKeys[i] != nil:
			return nil // which attribute it is depends on the instance
		case ty.IsObjectType() && !ty.HasAttribute(name):
			return diag.Warning(at, missing, "This part of %s does not exist, so it triggers no replacement.%s",
				trigger.Resource, diag.Suggest(name, maps.Keys(ty.AttributeTypes())))
		case ty.IsObjectType() && !dotted:
			return diag.Warning(at, different, "This is an attribute of an object, written as a key. "+advice, "."+name)
		case ty.IsMapType() && dotted:
			return diag.Warning(at, different, "This is a key of a map, written with a dot. "+advice, fmt.Sprintf("[%q]", name))
		}
		part, diags := step.TraversalStep(cty.UnknownVal(ty))
		if diags.HasErrors() {
			return diag.Warning(at, missing, "A %s has no such part, so this triggers no replacement.", ty.FriendlyName())
		}
		ty = part.Type()
	}
	return nil
}

func stepName(step hcl.Traverser) string {
	if key, _ := conform.StepKey(step); key.Type() == cty.String {
		return key.AsString()
	}
	return ""
}

package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/config/internal/syntax"
	"github.com/plinth-iac/plinth/internal/tree"
)

var lifecycleSchema = schema("enabled create_before_destroy prevent_destroy destroy ignore_changes replace_triggered_by "+controlArguments,
	"precondition", "postcondition", "action_trigger", "converge path", "wait")

func (d *decoder) lifecycle(r *tree.Resource, c content, instance place) {
	d.refuse(c.blocks["action_trigger"]...)
	after := instance
	after.self = true
	l := &r.Lifecycle
	l.Preconditions = d.conditions(c.blocks["precondition"], instance)
	l.Postconditions = d.conditions(c.blocks["postcondition"], after)

	if r.Addr.Mode != addr.Managed {
		for name, attr := range c.attrs {
			if name != "enabled" {
				d.fail(attr.NameRange, "Invalid lifecycle argument", "Only resource blocks can set %s; %s blocks cannot.", name, r.Addr.Mode)
			}
		}
		for _, b := range slices.Concat(c.blocks["converge"], c.blocks["wait"]) {
			d.fail(b.DefRange, "Invalid lifecycle block", "Only resource blocks can hold a %s block.", b.Type)
		}
		return
	}
	l.Controls = d.controls(c, instance, "")
	l.CreateBeforeDestroy = d.flag(c.attrs["create_before_destroy"], false)
	l.SkipDestroy = !d.flag(c.attrs["destroy"], true)
	// It also decides for instances that no longer have a count.index or an each.
	l.PreventDestroy = d.expr(c.attrs["prevent_destroy"], place{owner: r})
	d.ignoreChanges(l, c.attrs["ignore_changes"])
	for _, entry := range d.list(c.attrs["replace_triggered_by"]) {
		if trigger := d.trigger(entry, instance); trigger != nil {
			l.ReplaceTriggeredBy = append(l.ReplaceTriggeredBy, trigger)
		}
	}
}

// overridesLifecycle reports whether over takes the place of original, which may be nil.
// To honour what OpenTofu passes over would delete or replace objects that it leaves alone.
func (d *decoder) overridesLifecycle(original, over *hcl.Attribute) bool {
	switch over.Name {
	case "enabled", "replace_triggered_by":
	case "ignore_changes":
		entries, diags := hcl.ExprList(over.Expr)
		if original == nil || diags.HasErrors() || len(entries) > 0 && hcl.ExprAsKeyword(original.Expr) != "all" {
			return true
		}
	default:
		return true
	}
	d.warn(over.NameRange, "Override has no effect", "As in OpenTofu, the original block decides %s here. Change it there.", over.Name)
	return false
}

func (d *decoder) ignoreChanges(l *tree.Lifecycle, attr *hcl.Attribute) {
	if attr != nil && hcl.ExprAsKeyword(attr.Expr) == "all" {
		l.IgnoreAll = true
		return
	}
	for _, entry := range d.list(attr) {
		traversal, diags := hcl.RelTraversalForExpr(d.bare(entry))
		if diags.HasErrors() {
			d.fail(entry.Range(), "Invalid ignore_changes entry",
				`Each entry must be the path of an argument, such as tags or tags["Name"]. To ignore everything, write ignore_changes = all.`)
			continue
		}
		l.IgnoreChanges = append(l.IgnoreChanges, traversal)
	}
}

// splitIndex takes apart HEAD[KEY].REST, where KEY is computed; both it and REST may be absent.
func splitIndex(expr hcl.Expression) (head hcl.Traversal, key hcl.Expression, rest hcl.Traversal, ok bool) {
	if relative, ok := expr.(*hclsyntax.RelativeTraversalExpr); ok {
		expr, rest = relative.Source, relative.Traversal
	}
	if index, ok := expr.(*hclsyntax.IndexExpr); ok {
		expr, key = index.Collection, index.Key
	}
	scope, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	if !ok {
		return nil, nil, nil, false
	}
	return scope.Traversal, key, rest, true
}

// takeIndex turns the first step of a traversal, if it is an index, into an expression.
func takeIndex(steps hcl.Traversal) (key hcl.Expression, rest hcl.Traversal) {
	if len(steps) > 0 {
		if index, ok := steps[0].(hcl.TraverseIndex); ok {
			return &hclsyntax.LiteralValueExpr{Val: index.Key, SrcRange: index.SrcRange}, steps[1:]
		}
	}
	return nil, steps
}

func (d *decoder) trigger(entry hcl.Expression, instance place) *tree.Trigger {
	const summary = "Invalid replace_triggered_by entry"
	head, key, rest, ok := splitIndex(d.bare(entry))
	var name addr.Resource
	var steps int
	if ok {
		name, steps, ok = resourceAt(head)
		ok = ok && name.Mode == addr.Managed && !isScope(head.RootName()) && (key == nil || steps == len(head))
	}
	if !ok {
		d.fail(entry.Range(), summary, "Each entry must be a managed resource, one of its instances or an attribute, "+
			"with nothing computed but the instance's key. To follow any other value, give it to a terraform_data resource and name that.")
		return nil
	}
	computed := key != nil
	if !computed {
		key, rest = takeIndex(head[steps:])
	}
	t := &tree.Trigger{Resource: name, Rest: rest, Range: entry.Range()}
	if key != nil {
		t.Key = d.expression(key, instance)
	}
	d.later(func() {
		if len(d.linker.refs([]syntax.Use{{Traversal: head, Range: t.Range}}, instance)) == 0 || !computed {
			return
		}
		if r := d.m.Resources[name]; !r.Keyed() {
			d.linker.unexpectedKey(t.Range, r)
		}
		for _, ref := range t.Key.Refs {
			if ref.Kind != tree.RefCount && ref.Kind != tree.RefEach {
				d.fail(ref.Range, summary, "The instance's key can use only count and each.")
			}
		}
	})
	return t
}

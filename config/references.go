package config

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/config/internal/syntax"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// maxSuggestions keeps a module with thousands of bad references from costing their square.
const maxSuggestions = 50

// place says what an expression may refer to, beyond the things that all may.
type place struct {
	count, each, self bool
	// owner is the resource that holds the expression, and check the check block.
	owner *tree.Resource
	check *tree.Check
	// namesOwner allows a reference to the owner.
	namesOwner bool
	// lazy means that validation in the other tools never evaluates the expression.
	lazy bool
	// argument is a module's argument, where their validation allows any count or each.
	argument bool
	// repetition is a count, for_each or enabled, where it allows the owner's name.
	repetition bool
	// destroy allows only what is still known when the block is gone.
	destroy bool
}

// within adds the names that repetition gives to a block's instances.
func (p place) within(r tree.Repetition) place {
	p.count, p.each = r.Count != nil, r.ForEach != nil
	return p
}

// ParseExpr reads an expression as if it stood in one of the root module's locals.
func (c *Config) ParseExpr(src, filename string) (*tree.Expr, hcl.Diagnostics) {
	parsed, diags := textfile.ParseExpression([]byte(src), filename, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	uses, _ := syntax.Uses(parsed) // only JSON can fail
	l := linker{report: &report{diags}, m: c.Tree.Root}
	refs, _ := l.refs(uses, place{})
	if l.diags.HasErrors() {
		return nil, l.diags
	}
	return &tree.Expr{Syntax: parsed, Refs: refs}, l.diags
}

// linker turns uses into checked references.
type linker struct {
	*report
	m           *tree.Module
	suggestions int
}

// refs resolves uses. The faults are those errors that it reports as warnings.
func (l *linker) refs(uses []syntax.Use, at place) (refs []tree.Ref, faults hcl.Diagnostics) {
	for _, use := range uses {
		before := len(l.diags)
		ref := l.resolve(use, at)
		ref.Lazy = at.lazy || use.InDynamic
		ref.Index, ref.Then = use.Index, use.Then
		if !l.diags[before:].HasErrors() && at.destroy {
			l.checkDestroy(ref)
		}
		if !l.diags[before:].HasErrors() {
			refs = append(refs, ref)
		}
		switch {
		case use.Doubtful:
			l.diags = l.diags[:before]
		case at.tolerates(use, ref):
			faults = append(faults, l.postpone(before)...)
		case use.Function != "" && use.Guarded && !use.Caught:
			l.soften(before) // if its branch is taken, the call fails by itself
		}
	}
	return refs, faults
}

func (l *linker) suggest(given string, names iter.Seq[string]) string {
	if l.suggestions++; l.suggestions > maxSuggestions {
		return ""
	}
	return diag.Suggest(given, names)
}

// isScope reports whether a reference that starts with root names something other than a resource.
func isScope(root string) bool {
	switch root {
	case "self", "var", "local", "module", "count", "each", "path", "terraform", "tofu":
		return true
	}
	return false
}

func (l *linker) resolve(use syntax.Use, at place) tree.Ref {
	if use.Traversal == nil {
		return l.function(use)
	}
	ref := tree.Ref{Traversal: use.Traversal, Range: use.Range}
	root := use.Traversal.RootName()
	if !isScope(root) {
		return l.resource(use, at)
	}
	if root == "self" {
		ref.Kind, ref.Rest = tree.RefSelf, use.Traversal[1:]
		if !at.self {
			l.fail(ref.Range, "Invalid use of self", "Only provisioner, connection and postcondition blocks can use self.")
		}
		return ref
	}

	var named bool
	ref.Name, named = syntax.Name(use.Traversal, 1)
	if !named {
		l.fail(ref.Range, "Invalid reference", "%q cannot be used alone or with an index. Write %s.NAME.", root, root)
		return ref
	}
	ref.Rest = use.Traversal[2:]
	switch root {
	case "var":
		ref.Kind = tree.RefVariable
		declared(l, ref, "input variable", l.m.Variables)
	case "local":
		ref.Kind = tree.RefLocal
		declared(l, ref, "local value", l.m.Locals)
	case "module":
		ref.Kind = tree.RefModule
		if call := declared(l, ref, "module", l.m.Calls); call != nil {
			l.moduleOutput(&ref, call, use)
		}
	case "count":
		ref.Kind = tree.RefCount
		l.attribute(ref, "index")
		l.repeats(ref, at.count, "count")
	case "each":
		ref.Kind = tree.RefEach
		l.attribute(ref, "key", "value")
		l.repeats(ref, at.each, "for_each")
	case "path":
		ref.Kind = tree.RefPath
		l.attribute(ref, "module", "root", "cwd")
	default:
		ref.Kind = tree.RefTerraform
		l.attribute(ref, "workspace", "applying")
	}
	return ref
}

func declared[T tree.Variable | tree.Local | tree.Call](l *linker, ref tree.Ref, kind string, all map[string]*T) *T {
	found := all[ref.Name]
	if found == nil {
		l.fail(ref.Range, "Reference to undeclared "+kind,
			"This module declares no %s named %q.%s", kind, ref.Name, l.suggest(ref.Name, maps.Keys(all)))
	}
	return found
}

func (l *linker) attribute(ref tree.Ref, names ...string) {
	if root := ref.Traversal.RootName(); !slices.Contains(names, ref.Name) {
		l.fail(ref.Range, "Invalid "+root+" attribute", "There is no %s.%s; %q has only %s.%s",
			root, ref.Name, root, strings.Join(names, ", "), diag.Suggest(ref.Name, slices.Values(names)))
	}
}

func (l *linker) repeats(ref tree.Ref, allowed bool, argument string) {
	if root := ref.Traversal.RootName(); !allowed {
		l.fail(ref.Range, "Invalid use of "+root,
			"%q exists only in a block that sets %s, in the arguments that are evaluated for each instance.", root, argument)
	}
}

func (l *linker) checkDestroy(ref tree.Ref) {
	switch ref.Kind {
	case tree.RefSelf, tree.RefCount, tree.RefPath, tree.RefTerraform, tree.RefFunction:
	default:
		if ref.Kind != tree.RefEach || ref.Name != "key" {
			l.fail(ref.Range, "Invalid reference from destroy-time provisioner",
				"A provisioner with when = destroy can use only self, count.index, each.key, path and terraform, "+
					"since everything else may be gone when it runs. Keep the value in an argument of the resource, and read it from self.")
		}
	}
}

// literalKey reads the first step of rest, if it is an index.
func literalKey(rest hcl.Traversal) (key addr.Key, isIndex bool) {
	if len(rest) == 0 {
		return key, false
	}
	index, isIndex := rest[0].(hcl.TraverseIndex)
	if isIndex {
		key, _ = addr.KeyOf(index.Key)
	}
	return key, isIndex
}

// takeKey moves a leading index from Rest to Key. One of the wrong type stays, for evaluation to convert.
func takeKey(ref *tree.Ref, r tree.Repetition) bool {
	key, _ := literalKey(ref.Rest)
	_, isInt := key.AsInt()
	_, isString := key.AsString()
	if isInt && r.Count != nil || isString && r.ForEach != nil {
		ref.Key, ref.Rest = key, ref.Rest[1:]
		return true
	}
	return false
}

func (l *linker) moduleOutput(ref *tree.Ref, call *tree.Call, use syntax.Use) {
	child := call.Module
	if child == nil || child.Unreadable {
		return
	}
	if call.Keyed() && !takeKey(ref, call.Repetition) {
		if len(ref.Rest) == 0 {
			l.deprecatedOutput(ref.Range, call, child.Outputs[use.Then])
		}
		return
	}
	name, ok := syntax.Name(ref.Rest, 0)
	key, indexed := literalKey(ref.Rest)
	if !ok {
		name, ok = key.AsString()
	}
	switch output := child.Outputs[name]; {
	case output == nil && indexed && !call.Keyed() && !use.Guarded: // OpenTofu's validation passes over it
		l.warn(ref.Range, "Unexpected module instance key",
			"module.%s has neither count nor for_each, and this key names none of its outputs.%s", call.Name, untilEvaluated)
	case !ok:
	case output != nil:
		ref.Output, ref.Rest = name, ref.Rest[1:]
		l.deprecatedOutput(ref.Range, call, output)
	case !use.Guarded: // try(module.m.x, null) is how callers support several versions of a module
		l.fail(ref.Range, "Reference to undeclared output",
			"The module %q has no output named %q.%s", call.Name, name, l.suggest(name, maps.Keys(child.Outputs)))
	}
}

func (l *linker) deprecatedOutput(at hcl.Range, call *tree.Call, output *tree.Output) {
	if output != nil && output.Deprecated != "" && !l.m.IgnoresDeprecations {
		l.warn(at, "Deprecated output", "The output %q of the module %q is deprecated: %s", output.Name, call.Name, output.Deprecated)
	}
}

// resourceAt reads the resource address that starts a traversal, and says how many steps it takes.
func resourceAt(traversal hcl.Traversal) (r addr.Resource, steps int, ok bool) {
	switch traversal.RootName() {
	case "data":
		r.Mode, steps = addr.Data, 1
	case "ephemeral":
		r.Mode, steps = addr.Ephemeral, 1
	case "resource":
		steps = 1
	}
	r.Type, _ = syntax.Name(traversal, steps)
	r.Name, _ = syntax.Name(traversal, steps+1)
	return r, steps + 2, r.Type != "" && r.Name != ""
}

func (l *linker) resource(use syntax.Use, at place) tree.Ref {
	ref := tree.Ref{Kind: tree.RefResource, Traversal: use.Traversal, Range: use.Range}
	name, steps, ok := resourceAt(use.Traversal)
	if name.Type == "list" && steps == 2 && tree.IsQueryFile(use.Range.Filename) { // elsewhere, it may be a resource type
		name.Mode, name.Type, steps = tree.List, name.Name, 3
		name.Name, ok = syntax.Name(use.Traversal, 2)
	}
	if !ok {
		l.fail(ref.Range, "Invalid reference", "A resource is written TYPE.NAME, data.TYPE.NAME or ephemeral.TYPE.NAME. "+
			"If %q is meant as text, put it in quotes.", use.Traversal.RootName())
		return ref
	}
	ref.Resource, ref.Rest = name, use.Traversal[steps:]
	switch r := l.m.Resources[name]; {
	case r == nil:
		l.fail(ref.Range, "Reference to undeclared resource", "This module declares no resource %s.%s", name, l.suggestResource(name))
	case r == at.owner && !at.namesOwner && at.self:
		l.fail(ref.Range, "Self-referential block", "%s cannot refer to itself by name. Use self here.", name)
	case r == at.owner && !at.namesOwner:
		l.selfReference(ref)
	case r.Check != nil && r.Check != at.check:
		l.fail(ref.Range, "Reference to scoped data source",
			"%s belongs to the check %q, and can be used only inside it.", name, r.Check.Name)
	default:
		l.checkKey(ref, r)
		takeKey(&ref, r.Repetition)
	}
	return ref
}

func (l *linker) selfReference(ref tree.Ref) {
	l.fail(ref.Range, "Self-referential block", "%s cannot refer to itself.", ref.Resource)
}

func (l *linker) suggestResource(name addr.Resource) string {
	for _, mode := range []addr.Mode{addr.Managed, addr.Data, addr.Ephemeral} {
		if other := (addr.Resource{Mode: mode, Type: name.Type, Name: name.Name}); l.m.Resources[other] != nil {
			return fmt.Sprintf(" Did you mean %q?", other)
		}
	}
	return l.suggest(name.String(), func(yield func(string) bool) {
		for r := range l.m.Resources {
			if !yield(r.String()) {
				return
			}
		}
	})
}

func (l *linker) checkKey(ref tree.Ref, r *tree.Resource) {
	switch _, isIndex := literalKey(ref.Rest); {
	case isIndex && !r.Keyed():
		l.unexpectedKey(ref.Range, r)
	case !isIndex && len(ref.Rest) > 0 && r.Keyed():
		l.fail(ref.Range, "Missing resource instance key",
			"%s has count or for_each, so its attributes belong to its instances. Pick one with %[1]s[KEY].", ref.Resource)
	}
}

func (l *linker) unexpectedKey(at hcl.Range, r *tree.Resource) {
	l.fail(at, "Unexpected resource instance key", "%s has neither count nor for_each, so it takes no index.", r.Addr.Resource)
}

func (l *linker) function(use syntax.Use) tree.Ref {
	parts := strings.Split(use.Function, "::")
	ref := tree.Ref{Kind: tree.RefFunction, Name: parts[len(parts)-1], Function: use.Function, Caught: use.Caught, Range: use.Range}
	switch required := l.m.Requirements[parts[1]]; {
	case len(parts) != 3 && len(parts) != 4:
		l.fail(use.Range, "Invalid provider function", "Write provider::PROVIDER::FUNCTION, or provider::PROVIDER::ALIAS::FUNCTION.")
	case parts[1] == "kube" && providerNamed(l.m, "kube").IsBuiltin(): // no other tool has it, so none needs it listed
		ref.Provider = providerNamed(l.m, "kube")
	case required == nil || !required.Declared:
		l.fail(use.Range, "Unknown function provider",
			"To call a function of %q, list that provider in this module's required_providers.", parts[1])
	default:
		ref.Provider = required.Provider
	}
	return ref
}

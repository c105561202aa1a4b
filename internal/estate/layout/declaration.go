package layout

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/storage/backend"
)

// maxStacks is how many one file may declare.
const maxStacks = 10_000

var stackSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{
	{Name: "for_each"}, {Name: "dir"}, {Name: "workspace"}, {Name: "var_files"}, {Name: "backend_config"}, {Name: "env"}, {Name: "inputs"}, {Name: "after"},
}}

// declaration is one instance of a stack block.
type declaration struct {
	// name is label, followed by ":KEY" if the block has for_each.
	name, label, key string
	keyed            bool
	dir              string
	// env holds NAME=VALUE, and selects the workspace too.
	varFiles, backend, env []string
	inputs                 map[string]*input
	// inputsText is their source.
	inputsText       string
	references       []reference
	ctx              *hcl.EvalContext
	source, dirRange hcl.Range
}

// stacks gives the instances of a block, of which there may be room for no more.
func (d *decoder) stacks(block *hcl.Block, ctx *hcl.EvalContext, room int) []*declaration {
	content, diags := block.Body.Content(stackSchema)
	if !d.add(diags) {
		return nil
	}
	forEach := content.Attributes["for_each"]
	instances := map[string]cty.Value{"": cty.NilVal}
	if forEach != nil {
		instances = d.forEach(forEach, ctx)
	}
	if len(instances) > room {
		d.add(diag.Error(&block.DefRange, "Too many stacks", "%s may declare %d stacks.", FileName, maxStacks))
		return nil
	}
	var all []*declaration
	for _, key := range slices.Sorted(maps.Keys(instances)) {
		s := &declaration{name: block.Labels[0], label: block.Labels[0], key: key, keyed: forEach != nil, ctx: ctx, source: block.DefRange}
		if s.keyed {
			s.name += ":" + key
			s.ctx = with(ctx, "each", cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal(key), "value": instances[key]}))
		}
		before := len(d.diags)
		if d.stack(s, content.Attributes); len(d.diags) > before {
			return nil // the other instances would only repeat it
		}
		all = append(all, s)
	}
	return all
}

func (d *decoder) forEach(attr *hcl.Attribute, ctx *hcl.EvalContext) map[string]cty.Value {
	before := len(d.diags)
	value, ok := d.value(attr, ctx)
	switch {
	case len(d.diags) > before:
		return nil
	case !ok || !value.CanIterateElements():
		d.invalid(attr, "The value must be a map, or a list or set of strings.")
		return nil
	case isMapping(value):
		return value.AsValueMap()
	}
	instances := map[string]cty.Value{}
	for _, key := range d.list(attr, value) {
		instances[key] = cty.StringVal(key)
	}
	return instances
}

func isMapping(value cty.Value) bool { return value.Type().IsMapType() || value.Type().IsObjectType() }

func (d *decoder) stack(s *declaration, attrs hcl.Attributes) {
	if s.label == "" || s.keyed && s.key == "" || strings.ContainsFunc(s.name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		d.add(diag.Error(&s.source, "Invalid stack name", "%q cannot name a stack. A name and a key must not be empty, and must be printable.", s.name))
	}
	s.dir, s.dirRange = s.label, s.source
	if dir, ok := d.text(attrs["dir"], s.ctx); ok {
		s.dir, s.dirRange = dir, attrs["dir"].Expr.Range()
	}
	s.varFiles = d.texts(attrs["var_files"], s.ctx)
	if value, ok := d.value(attrs["backend_config"], s.ctx); ok && isMapping(value) {
		s.backend = assignments(value)
	} else if ok {
		s.backend = d.list(attrs["backend_config"], value)
	}
	s.env = d.environment(attrs["env"], s.ctx)
	if workspace, ok := d.text(attrs["workspace"], s.ctx); ok {
		if err := backend.CheckWorkspace(workspace); err != nil {
			d.invalid(attrs["workspace"], "%s.", err)
		}
		s.env = append(s.env, stack.WorkspaceVariable+"="+workspace)
	}
	d.inputs(s, attrs["inputs"])
	d.after(s, attrs["after"])
}

// assignments spells a map as the command line would: NAME=VALUE, with a collection in HCL.
func assignments(mapping cty.Value) (all []string) {
	for name, value := range mapping.Elements() {
		text, isText := textOf(value)
		if !isText {
			text = string(hclwrite.TokensForValue(value).Bytes())
		}
		if !value.IsNull() {
			all = append(all, name.AsString()+"="+text)
		}
	}
	return all
}

func (d *decoder) environment(attr *hcl.Attribute, ctx *hcl.EvalContext) []string {
	value, ok := d.value(attr, ctx)
	if ok {
		value, ok = d.strings(attr, value, cty.Map(cty.String))
	}
	if !ok {
		return nil
	}
	for name, text := range value.AsValueMap() {
		if name == stack.WorkspaceVariable {
			d.invalid(attr, "Choose the workspace with the workspace argument, and not with %s.", name)
		} else if name == "" || strings.Contains(name, "=") || strings.Contains(name+text.AsString(), "\x00") {
			d.invalid(attr, "A variable's name cannot be empty or hold an equals sign, and neither it nor its value can hold a zero byte.")
		}
	}
	return assignments(value)
}

func (d *decoder) inputs(s *declaration, attr *hcl.Attribute) {
	if attr == nil {
		return
	}
	object, ok := attr.Expr.(*hclsyntax.ObjectConsExpr)
	if !ok {
		d.invalid(attr, "Write inputs = { VARIABLE = VALUE }; the whole cannot be computed.")
		return
	}
	s.inputs, s.inputsText = map[string]*input{}, string(attr.Expr.Range().SliceBytes(d.source))
	for _, item := range object.Items {
		name, _ := d.text(&hcl.Attribute{Name: attr.Name, Expr: item.KeyExpr}, s.ctx)
		if s.inputs[name] != nil {
			d.add(diag.Error(item.KeyExpr.Range().Ptr(), "Duplicate input", "The variable %q is given a value already.", name))
		}
		s.inputs[name] = &input{Expression: item.ValueExpr, ctx: s.ctx}
		s.refer(item.ValueExpr, s.inputs[name])
	}
	_, diags := s.inputValues()
	d.add(diags)
}

// after takes names, or references to stacks.
func (d *decoder) after(s *declaration, attr *hcl.Attribute) {
	if attr == nil {
		return
	}
	if !refersToStacks(attr.Expr) {
		for _, name := range d.texts(attr, s.ctx) {
			s.references = append(s.references, reference{steps: []string{name}, source: attr.Expr.Range()})
		}
		return
	}
	list, ok := attr.Expr.(*hclsyntax.TupleConsExpr)
	if !ok {
		d.invalid(attr, `Write a list of stacks, such as [stack.network], or of their names, such as ["network"].`)
		return
	}
	for _, element := range list.Exprs {
		if refersToStacks(element) {
			s.refer(element, nil)
		} else if name, ok := d.text(&hcl.Attribute{Name: attr.Name, Expr: element}, s.ctx); ok {
			s.references = append(s.references, reference{steps: []string{name}, source: element.Range()})
		}
	}
}

// digest covers the locals and the each that the inputs use, and no others.
func (s *declaration) digest() string {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%q", [][]string{{s.name, s.dir, s.inputsText}, s.varFiles, s.backend, s.env}) // a hash takes all
	for _, r := range s.references {
		_, _ = fmt.Fprintf(sum, "%q", r.steps)
	}
	constants, _ := s.inputValues()
	for _, name := range slices.Sorted(maps.Keys(s.inputs)) {
		_, _ = fmt.Fprintf(sum, "%q %#v", name, constants[name])
		for _, traversal := range s.inputs[name].Expression.Variables() {
			value, _ := traversal.TraverseAbs(s.ctx) // unknown for a stack
			_, _ = fmt.Fprintf(sum, "%#v", value)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

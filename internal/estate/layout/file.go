package layout

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/funcs"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/review/forge"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
)

// FileName is that of the optional file which says what cannot be inferred.
const FileName = "plinth.hcl"

const fileVersion = 1

var fileSchema = &hcl.BodySchema{
	Attributes: []hcl.AttributeSchema{{Name: "version"}, {Name: "exclude"}},
	Blocks:     []hcl.BlockHeaderSchema{{Type: "locals"}, {Type: "stack", LabelNames: []string{"name"}}},
}

// file is plinth.hcl, evaluated.
type file struct {
	exclude []string
	stacks  []*declaration
}

// excludes reports whether a pattern matches a folder, or one that holds it.
func (f *file) excludes(dir string) bool {
	return slices.ContainsFunc(f.exclude, func(pattern string) bool { return doublestar.MatchUnvalidated(path.Join(pattern, "**"), dir) })
}

func (f *finder) readFile() *file {
	if _, err := f.env.Lstat(FileName); errors.Is(err, fs.ErrNotExist) {
		f.refuseFileAbove()
		return &file{}
	}
	parsed, diags := textfile.Found.ParseFile(f.env, FileName)
	if parsed != nil {
		f.Files[FileName] = parsed
	}
	if f.add(diags); diags.HasErrors() {
		return nil
	}
	decoded, diags := decodeFile(parsed, f.env)
	f.add(diags)
	return decoded
}

// refuseFileAbove keeps stacks from running without the variables and backends that a file higher in the repository gives them.
func (f *finder) refuseFileAbove() {
	up := ""
	for dir := forge.CheckoutOf(f.env).Folder; dir != "."; dir = path.Dir(dir) {
		up += "../"
		if _, err := f.env.Lstat(up + FileName); err == nil {
			f.add(diag.Error(nil, "The stacks are declared higher up",
				"%s%s may say how to run the stacks here. Run plinth in its folder, and choose stacks with -only. "+
					"If these stacks have nothing to do with that file, put an empty %[2]s here.", up, FileName))
			return
		}
	}
}

// decoder gathers the diagnostics of one file.
type decoder struct {
	source []byte
	diags  hcl.Diagnostics
}

func (d *decoder) add(diags hcl.Diagnostics) bool {
	d.diags = append(d.diags, diags...)
	return !diags.HasErrors()
}

func (d *decoder) invalid(attr *hcl.Attribute, detail string, args ...any) {
	d.add(diag.Error(attr.Expr.Range().Ptr(), "Invalid "+attr.Name+" argument", detail, args...))
}

func decodeFile(parsed *hcl.File, env *sys.Env) (*file, hcl.Diagnostics) {
	d, decoded := &decoder{source: parsed.Bytes}, &file{}
	content, diags := parsed.Body.Content(fileSchema)
	if attr := content.Attributes["version"]; attr != nil {
		if version, _ := attr.Expr.Value(nil); !version.RawEquals(cty.NumberIntVal(fileVersion)) {
			d.invalid(attr, "This plinth reads version %d of %s. A later version needs a later plinth.", fileVersion, FileName)
			return decoded, d.diags
		}
	}
	d.add(diags)
	ctx := &hcl.EvalContext{Functions: funcs.Table(funcs.Options{Env: env, Pure: true})}
	if d.locals(content.Blocks.OfType("locals"), ctx); d.diags.HasErrors() {
		return decoded, d.diags
	}
	for _, pattern := range d.texts(content.Attributes["exclude"], ctx) {
		if !doublestar.ValidatePattern(pattern) || !filepath.IsLocal(pattern) {
			d.invalid(content.Attributes["exclude"], `%q is not a pattern for folders below this one, such as "legacy" or "**/scratch".`, pattern)
		}
		decoded.exclude = append(decoded.exclude, pattern)
	}
	labels := map[string]*hcl.Block{}
	for _, block := range content.Blocks.OfType("stack") {
		if first := labels[block.Labels[0]]; first != nil {
			d.add(diag.Error(&block.DefRange, "Duplicate stack block", "There is another of this name%s.", diag.Place(first.DefRange)))
		}
		labels[block.Labels[0]] = block
		decoded.stacks = append(decoded.stacks, d.stacks(block, ctx, maxStacks-len(decoded.stacks))...)
	}
	return decoded, d.diags
}

// locals evaluates each after those that it refers to, and puts them in ctx.
func (d *decoder) locals(blocks hcl.Blocks, ctx *hcl.EvalContext) {
	written := hcl.Attributes{}
	for _, block := range blocks {
		attrs, diags := block.Body.JustAttributes()
		d.add(diags)
		for name, attr := range attrs {
			if first := written[name]; first != nil {
				d.add(diag.Error(&attr.NameRange, "Duplicate local value", "There is another of this name%s.", diag.Place(first.NameRange)))
			}
			written[name] = attr
		}
	}
	values, started := map[string]cty.Value{}, map[string]bool{}
	var evaluate func(name string) cty.Value
	evaluate = func(name string) cty.Value {
		if value, done := values[name]; done {
			return value
		}
		if started[name] {
			d.add(diag.Error(&written[name].NameRange, "Cycle in local values", "local.%s depends on itself.", name))
			return cty.DynamicVal
		}
		started[name] = true
		needed := map[string]cty.Value{}
		for _, traversal := range written[name].Expr.Variables() {
			if names := namesIn(traversal); len(names) > 1 && names[0] == "local" && written[names[1]] != nil {
				needed[names[1]] = evaluate(names[1])
			}
		}
		value, diags := written[name].Expr.Value(with(ctx, "local", cty.ObjectVal(needed)))
		d.add(diags)
		values[name] = value
		return value
	}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		evaluate(name)
	}
	ctx.Variables = map[string]cty.Value{"local": cty.ObjectVal(values)}
}

func with(ctx *hcl.EvalContext, name string, value cty.Value) *hcl.EvalContext {
	child := ctx.NewChild()
	child.Variables = map[string]cty.Value{name: value}
	return child
}

// value is false for an argument that is not written, is null or has been reported.
func (d *decoder) value(attr *hcl.Attribute, ctx *hcl.EvalContext) (cty.Value, bool) {
	if attr == nil {
		return cty.NilVal, false
	}
	if refersToStacks(attr.Expr) {
		d.invalid(attr, "Only inputs and after can refer to other stacks. The rest is needed before any stack runs.")
		return cty.NilVal, false
	}
	value, diags := attr.Expr.Value(ctx)
	switch {
	case !d.add(diag.Withhold(diags, attr.Expr, ctx)):
	case !value.IsWhollyKnown():
		d.invalid(attr, "The value must be the same in every run.")
	case value.ContainsMarked():
		d.invalid(attr, "The value cannot be sensitive. Give secrets to plinth in its environment.")
	default:
		return value, !value.IsNull()
	}
	return cty.NilVal, false
}

// strings gives a value of the wanted type, which is a string or a collection of them with no null.
func (d *decoder) strings(attr *hcl.Attribute, value cty.Value, want cty.Type) (cty.Value, bool) {
	value, err := ctyfast.Convert(value, want)
	if err != nil || want != cty.String && slices.ContainsFunc(value.AsValueSlice(), cty.Value.IsNull) {
		d.invalid(attr, "The value must be a %s.", want.FriendlyName())
		return cty.NilVal, false
	}
	return value, true
}

func (d *decoder) text(attr *hcl.Attribute, ctx *hcl.EvalContext) (string, bool) {
	value, ok := d.value(attr, ctx)
	if ok {
		value, ok = d.strings(attr, value, cty.String)
	}
	if !ok {
		return "", false
	}
	return value.AsString(), true
}

func (d *decoder) texts(attr *hcl.Attribute, ctx *hcl.EvalContext) []string {
	if value, ok := d.value(attr, ctx); ok {
		return d.list(attr, value)
	}
	return nil
}

func (d *decoder) list(attr *hcl.Attribute, value cty.Value) (texts []string) {
	if list, ok := d.strings(attr, value, cty.List(cty.String)); ok {
		for _, element := range list.AsValueSlice() {
			texts = append(texts, element.AsString())
		}
	}
	return texts
}

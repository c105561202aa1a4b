package reach

import (
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/lang/textfile"
)

// folder is the syntax of a module, shared by all its calls. It holds the files of both home tools, and overrides beside what they override.
type folder struct {
	// configured means that it has configuration files.
	configured bool
	blocks     []*hclsyntax.Block
	// named has the blocks by what refers to them, such as "var.x", "module.x" or "data.TYPE.x". Outputs are under "output.x".
	named  map[string][]*hclsyntax.Block
	locals map[string][]hclsyntax.Expression
	// automatic lists the variable files that a root module reads unasked, in the order in which it does.
	automatic []string
	// broken has the files that could not be read.
	broken []hcl.Range
}

func newFolder() *folder {
	return &folder{named: map[string][]*hclsyntax.Block{}, locals: map[string][]hclsyntax.Expression{}}
}

func (f *Finder) folder(dir string) *folder {
	once, _ := f.folders.LoadOrStore(dir, sync.OnceValue(func() *folder { return f.readFolder(dir) }))
	return once.(func() *folder)()
}

func (f *Finder) readFolder(dir string) *folder {
	d := newFolder()
	entries, _ := f.env.ReadDir(dir) // a folder that has gone reads nothing
	var later []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir():
		case isConfiguration(name):
			d.configured = true
			d.addFile(f, filepath.Join(dir, name))
		case isAutomatic(name) && strings.Contains(name, ".auto."):
			later = append(later, name)
		case isAutomatic(name):
			d.automatic = append(d.automatic, name)
		}
	}
	d.automatic = append(d.automatic, later...)
	return d
}

func (d *folder) addFile(f *Finder, path string) {
	file, diags := textfile.Found.ParseFile(f.env, path)
	if diags.HasErrors() {
		d.broken = append(d.broken, hcl.Range{Filename: path, Start: hcl.InitialPos})
		return
	}
	for _, block := range blocksOf(file) {
		d.blocks = append(d.blocks, block)
		name := strings.Join(block.Labels, ".")
		switch block.Type {
		case "locals":
			for name, attr := range block.Body.Attributes {
				d.locals[name] = append(d.locals[name], attr.Expr)
			}
		case "resource":
		case "variable":
			name = "var." + name
		default:
			name = block.Type + "." + name
		}
		d.named[name] = append(d.named[name], block)
	}
}

// labelCounts is how deep a JSON file nests each kind of block that has labels.
var labelCounts = map[string]int{"resource": 2, "data": 2, "ephemeral": 2, "variable": 1, "output": 1, "module": 1, "provider": 1, "check": 1}

// blocksOf gives a JSON file's blocks in native syntax, with their nested blocks as arguments.
func blocksOf(file *hcl.File) []*hclsyntax.Block {
	if body, native := file.Body.(*hclsyntax.Body); native {
		return body.Blocks
	}
	schema := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "locals"}, {Type: "terraform"}, {Type: "import"}}}
	for kind, count := range labelCounts {
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: kind, LabelNames: make([]string, count)})
	}
	content, _, _ := file.Body.PartialContent(schema) // planning reports what is malformed
	var blocks []*hclsyntax.Block
	for _, block := range content.Blocks {
		body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}
		attrs, _ := block.Body.JustAttributes()
		for name, attr := range attrs {
			body.Attributes[name] = &hclsyntax.Attribute{Name: name, Expr: native(attr.Expr)}
		}
		blocks = append(blocks, &hclsyntax.Block{Type: block.Type, Labels: block.Labels, Body: body, TypeRange: block.DefRange})
	}
	return blocks
}

// native gives a JSON expression in native syntax.
func native(expr hcl.Expression) hclsyntax.Expression {
	if items, diags := hcl.ExprList(expr); !diags.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, native(item))
		}
		return tuple
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: native(pair.Key), ValueExpr: native(pair.Value)})
		}
		return object
	}
	value, _ := expr.Value(nil) // without a context, a string is not taken for a template
	if at := expr.Range(); value.Type() == cty.String {
		if template, diags := textfile.ParseTemplate([]byte(value.AsString()), at.Filename, at.Start); !diags.HasErrors() {
			return template
		}
	}
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: expr.Range()}
}

package generate

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// writer gathers the generated file.
type writer struct {
	root              *tree.Module
	source            bytes.Buffer
	secrets           map[string]cty.Value
	locals, variables map[string]bool
}

func (g *generator) write() Result {
	w := &writer{root: g.Plan.Config.Tree.Root, secrets: map[string]cty.Value{}, locals: map[string]bool{}, variables: map[string]bool{}}
	w.importBlocks(g)
	for _, d := range g.drafts {
		w.resource(d)
	}
	source := bytes.TrimSuffix(w.source.Bytes(), []byte("\n"))
	return Result{Source: source, Secrets: w.secrets, Imports: len(g.Imports), Companions: len(g.companions)}
}

// block formats one block at a time, since the tokens of a whole file take many times its size.
func (w *writer) block(format string, args ...any) {
	w.source.Write(hclwrite.Format(fmt.Appendf(nil, format+"\n\n", args...)))
}

func (w *writer) resource(d *draft) {
	lifecycle := w.declareStandIns(d)
	bodies := make([]*body, len(d.instances))
	for n, i := range d.instances {
		w.declareSecrets(i)
		bodies[n] = i.body
	}
	content, meta := w.repeat(d, bodies)
	if provider := w.providerOf(d); provider != "" {
		meta = "provider = " + provider + "\n" + meta
	}
	for _, i := range d.instances {
		for _, n := range i.notes {
			fmt.Fprintf(&w.source, "# Check %s: %s\n", addressOf(i.Addr.Instance), strings.Join(strings.Fields(n.text), " "))
		}
	}
	w.block("resource %q %q {\n%s}", d.addr.Type, d.addr.Name, paragraphs(meta, content, lifecycle))
}

// repeat writes the bodies as one, and returns it with its count or for_each.
func (w *writer) repeat(d *draft, bodies []*body) (content, meta string) {
	first := d.instances[0].Addr.Key
	if _, counted := first.AsInt(); counted {
		name := unusedName(d.addr.String(), func(name string) bool { return w.locals[name] || w.root.Locals[name] != nil })
		t := newTable("local."+name+"[count.index]", len(bodies))
		if content = t.merge(bodies, ""); t.empty() {
			return content, fmt.Sprintf("count = %d\n", len(bodies))
		}
		w.locals[name] = true
		w.block("locals {\n%s = %s\n}", name, &expr{shape: listShape, items: t.rows})
		return content, "count = length(local." + name + ")\n"
	}
	t := newTable("each.value", len(bodies))
	if first.IsZero() {
		return t.merge(bodies, ""), ""
	}
	names := &expr{shape: listShape, call: "toset"}
	for _, i := range d.instances {
		key, _ := i.Addr.Key.AsString()
		t.keys = append(t.keys, key)
		names.add("", atom(quote(key)))
	}
	if content = t.merge(bodies, ""); t.empty() {
		return content, "for_each = " + names.String() + "\n"
	}
	return content, "for_each = " + (&expr{shape: objectShape, keys: t.keys, items: t.rows}).String() + "\n"
}

// providerOf is the block's provider argument, or "" where its type implies it.
func (w *writer) providerOf(d *draft) string {
	used := d.instances[0].Provider
	local := w.root.LocalName(used.Provider, d.addr.Type)
	if key, keyed := used.Key.AsString(); keyed {
		return local + "." + used.Alias + "[" + quote(key) + "]"
	}
	if implied, _, _ := strings.Cut(d.addr.Type, "_"); local == implied && used.Alias == "" {
		return ""
	}
	return strings.TrimSuffix(local+"."+used.Alias, ".")
}

// newVariable returns a name that no variable has, and takes it.
func (w *writer) newVariable(stem string) string {
	name := unusedName(stem, func(name string) bool { return w.variables[name] || w.root.Variables[name] != nil })
	w.variables[name] = true
	return name
}

// paragraphs puts a blank line between those parts that are not empty.
func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

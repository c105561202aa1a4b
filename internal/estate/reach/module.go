package reach

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// maxCalls bounds the module calls that are followed in one stack.
const maxCalls = 10_000

// pathArguments are those that name a local file wherever they are used.
var pathArguments = []string{"source_dir", "source_file", "chart"}

// module is one call of a folder.
type module struct {
	*reads
	*folder
	dir string
	// caller and call are nil for the root module.
	caller *module
	call   []*hclsyntax.Block
	// known remembers what references gave, and children what each call leads to.
	known    map[string]texts
	children map[string][]*module
}

func (r *reads) newModule(dir string, caller *module) *module {
	m := &module{reads: r, folder: r.finder.folder(dir), dir: dir, caller: caller, known: map[string]texts{}, children: map[string][]*module{}}
	for _, at := range m.broken {
		r.doubts = append(r.doubts, doubt{at, true})
	}
	return m
}

// walk notes all that the module and its children may read.
func (m *module) walk() {
	for _, block := range m.blocks {
		switch block.Type {
		case "locals", "variable", "output", "terraform": // a path here is read only where it is used
			m.scopeOf(block).body(block.Body, false)
		case "module":
			children := m.called("module." + strings.Join(block.Labels, "."))
			m.scopeOf(block).body(block.Body, len(children) == 0)
		default:
			m.scopeOf(block).body(block.Body, true)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.children)) {
		for _, child := range m.children[name] {
			child.walk()
		}
	}
}

// called gives the local modules that a call may lead to.
func (m *module) called(name string) []*module {
	if children, found := m.children[name]; found {
		return children
	}
	m.children[name] = nil
	call := m.named[name]
	sources, _ := m.argument(call, "source")
	for _, source := range sources {
		source = strings.ReplaceAll(source, `\`, "/")
		local := strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../") || filepath.IsAbs(source)
		m.calls++
		switch dir := from(m.dir, source); {
		case strings.HasPrefix(source, gap) || local && (strings.Contains(source, gap) || m.calls > maxCalls):
			m.doubts = append(m.doubts, doubt{call[0].TypeRange, true})
		case local && !m.within(resolved(m.finder.env, dir)):
			m.addModule(dir)
			m.addModule(resolved(m.finder.env, dir))
			child := m.newModule(resolved(m.finder.env, dir), m)
			child.call = call
			m.children[name] = append(m.children[name], child)
		}
	}
	return m.children[name]
}

func (m *module) within(dir string) bool { return m != nil && (m.dir == dir || m.caller.within(dir)) }

// argument gives what any of the blocks sets an argument to.
func (m *module) argument(blocks []*hclsyntax.Block, name string) (given texts, set bool) {
	for _, block := range blocks {
		if attr := block.Body.Attributes[name]; attr != nil {
			given, set = union(given, m.scopeOf(block).eval(attr.Expr)), true
		}
	}
	return given, set
}

// reference evaluates names such as var.x, or TYPE.NAME.ARGUMENT, once.
func (m *module) reference(names []string) texts {
	length := 3
	switch names[0] {
	case "var", "local", "path", "terraform":
		length = 2
	case "data", "ephemeral":
		length = 4
	}
	names = names[:min(length, len(names))]
	key := strings.Join(names, ".")
	if _, found := m.known[key]; !found {
		m.known[key] = unknown // which ends a cycle
		if len(names) == length || names[0] == "module" && len(names) == 2 {
			m.known[key] = m.resolve(key, names)
		}
	}
	return m.known[key]
}

func (m *module) resolve(key string, names []string) texts {
	last := names[len(names)-1]
	switch {
	case key == "path.module":
		return m.fromRoot(m.dir)
	case key == "path.root":
		return texts{"."}
	case key == "path.cwd":
		return union(texts{"."}, m.fromRoot(resolved(m.finder.env, m.stack.Env.Start())))
	case key == "terraform.workspace":
		return texts{m.stack.Workspace}
	case names[0] == "var":
		return m.variable(last)
	case names[0] == "local":
		return scope{module: m}.evalAll(m.locals[last]...)
	case names[0] == "module":
		return m.outputs(names)
	}
	if given, set := m.argument(m.named[strings.TrimSuffix(key, "."+last)], last); set {
		return given
	}
	return unknown
}

func (m *module) fromRoot(dir string) texts {
	if relative, err := filepath.Rel(m.root, dir); err == nil {
		dir = relative
	}
	if filepath.IsLocal(dir) && dir != "." {
		dir = "./" + dir // so that it looks like a path
	}
	return texts{filepath.ToSlash(dir)}
}

// variable keeps the default beside a call's argument, which may be null.
func (m *module) variable(name string) texts {
	given, set := m.given[name]
	if len(given) == 0 || m.caller != nil {
		given, set = m.argument(m.named["var."+name], "default")
	}
	if argument, passed := m.caller.argument(m.call, name); passed {
		given, set = union(given, argument), true
	}
	if !set {
		return unknown
	}
	return union(given, m.optionalDefaults(name))
}

// optionalDefaults gives the defaults in a variable's type.
func (m *module) optionalDefaults(name string) (all texts) {
	for _, block := range m.named["var."+name] {
		if attr := block.Body.Attributes["type"]; attr != nil {
			_ = hclsyntax.VisitAll(attr.Expr, func(node hclsyntax.Node) hcl.Diagnostics {
				if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && call.Name == "optional" && len(call.Args) == 2 {
					all = union(all, constant(call.Args[1]))
				}
				return nil
			})
		}
	}
	return all
}

// outputs gives one output of a call, or all.
func (m *module) outputs(names []string) texts {
	children := m.called("module." + names[1])
	if len(children) == 0 {
		return unknown
	}
	var all texts
	for _, child := range children {
		for name, blocks := range child.named {
			if output, ok := strings.CutPrefix(name, "output."); ok && (len(names) == 2 || output == names[2]) {
				value, _ := child.argument(blocks, "value")
				all = union(all, value)
			}
		}
	}
	if all == nil {
		return unknown
	}
	return all
}

package addr

import (
	"cmp"
	"strconv"
	"strings"
)

const modulePrefix = "module."

// Module is a path of module calls without keys, such as "module.a.module.b".
// The root module is "".
type Module string

// Child is the module that m calls by name.
func (m Module) Child(name string) Module { return Module(join(string(m), modulePrefix+name)) }

// Join is the module at a path relative to m.
func (m Module) Join(relative Module) Module {
	if relative == "" {
		return m
	}
	return Module(join(string(m), string(relative)))
}

// Names lists the calls from the root down.
func (m Module) Names() []string {
	if m == "" {
		return nil
	}
	parts := strings.Split(string(m), ".")
	names := make([]string, len(parts)/2)
	for i := range names {
		names[i] = parts[2*i+1]
	}
	return names
}

// Contains reports whether o is m or lies below it.
func (m Module) Contains(o Module) bool { return hasSteps(string(o), string(m)) }

// Instance is the path with no keys, the only instance of a module that never repeats.
func (m Module) Instance() ModuleInstance { return ModuleInstance{string(m)} }

// ModuleInstance is a path of module calls with their keys, such as
// module.a["x"].module.b. The zero value is the root module.
type ModuleInstance struct{ text string }

// Step is one call in a ModuleInstance.
type Step struct {
	Name string
	Key  Key
}

// IsRoot reports whether m is the root module.
func (m ModuleInstance) IsRoot() bool { return m.text == "" }

func (m ModuleInstance) String() string { return m.text }

// Child is the instance of call name with the given key.
func (m ModuleInstance) Child(name string, key Key) ModuleInstance {
	return ModuleInstance{join(m.text, modulePrefix+name+key.String())}
}

// Steps lists the calls from the root down.
func (m ModuleInstance) Steps() []Step {
	var steps []Step
	for rest := m.text; rest != ""; {
		var step Step
		step, rest = cutStep(rest)
		steps = append(steps, step)
	}
	return steps
}

// Depth counts the calls.
func (m ModuleInstance) Depth() int {
	depth := 0
	for rest := m.text; rest != ""; depth++ {
		_, rest = cutStep(rest)
	}
	return depth
}

// Parent returns the calling instance and the last step. The root is its own parent.
func (m ModuleInstance) Parent() (ModuleInstance, Step) {
	for rest := m.text; rest != ""; {
		step, next := cutStep(rest)
		if next == "" {
			return m.before(rest), step
		}
		rest = next
	}
	return m, Step{}
}

// Module drops the keys.
func (m ModuleInstance) Module() Module {
	if !strings.Contains(m.text, "[") {
		return Module(m.text)
	}
	var path Module
	for _, step := range m.Steps() {
		path = path.Child(step.Name)
	}
	return path
}

// Within is the longest leading part of m whose calls also lead to path.
func (m ModuleInstance) Within(path Module) ModuleInstance {
	rest, other := m.text, string(path)
	for rest != "" && other != "" {
		mine, next := cutStep(rest)
		theirs, otherNext := cutStep(other)
		if mine.Name != theirs.Name {
			break
		}
		rest, other = next, otherNext
	}
	return m.before(rest)
}

// Contains reports whether o is m or lies below it.
func (m ModuleInstance) Contains(o ModuleInstance) bool { return hasSteps(o.text, m.text) }

// Compare orders parents before children, and siblings by name and key.
func (m ModuleInstance) Compare(o ModuleInstance) int {
	a, b := m.text, o.text
	for a != b && a != "" && b != "" {
		var x, y Step
		x, a = cutStep(a)
		y, b = cutStep(b)
		if c := cmp.Or(strings.Compare(x.Name, y.Name), x.Key.Compare(y.Key)); c != 0 {
			return c
		}
	}
	return cmp.Compare(len(a), len(b))
}

// Equal lets go-cmp compare addresses.
func (m ModuleInstance) Equal(o ModuleInstance) bool { return m == o }

// before is the part of m that precedes its tail rest.
func (m ModuleInstance) before(rest string) ModuleInstance {
	return ModuleInstance{strings.TrimSuffix(m.text[:len(m.text)-len(rest)], ".")}
}

// cutStep splits the first step off text that this package wrote.
func cutStep(text string) (step Step, rest string) {
	text = text[len(modulePrefix):]
	end := strings.IndexAny(text, ".[")
	if end < 0 {
		return Step{Name: text}, ""
	}
	step.Name, rest = text[:end], text[end:]
	switch {
	case strings.HasPrefix(rest, `["`):
		end = 2
		for ; rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		step.Key, rest = StringKey(unquote(rest[1:end+1])), rest[end+2:]
	case strings.HasPrefix(rest, "[*]"):
		step.Key, rest = AnyKey(), rest[len("[*]"):]
	case rest[0] == '[':
		end = strings.IndexByte(rest, ']')
		n, _ := strconv.Atoi(rest[1:end])
		step.Key, rest = IntKey(n), rest[end+1:]
	}
	return step, strings.TrimPrefix(rest, ".")
}

func hasSteps(text, prefix string) bool {
	rest, ok := strings.CutPrefix(text, prefix)
	return ok && (prefix == "" || rest == "" || rest[0] == '.')
}

func join(prefix, rest string) string {
	if prefix == "" {
		return rest
	}
	return prefix + "." + rest
}

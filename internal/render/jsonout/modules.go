package jsonout

import (
	"slices"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/value/valuejson"
)

// moduleTree sorts resources into the module instances that hold them. A
// module appears only if there is a resource in it or below it.
type moduleTree[R any] map[addr.ModuleInstance]*moduleNode[R]

type moduleNode[R any] struct {
	address   string
	resources []R
	children  []*moduleNode[R]
}

func (t moduleTree[R]) add(module addr.ModuleInstance, resource R) {
	node := t.node(module)
	node.resources = append(node.resources, resource)
}

func (t moduleTree[R]) node(module addr.ModuleInstance) *moduleNode[R] {
	node := t[module]
	if node == nil {
		node = &moduleNode[R]{address: module.String()}
		t[module] = node
		if !module.IsRoot() {
			caller, _ := module.Parent()
			parent := t.node(caller)
			parent.children = append(parent.children, node)
		}
	}
	return node
}

// write writes root_module, calling resources for the elements of each module's list.
func (t moduleTree[R]) write(s *stream, resources func([]R)) {
	t.node(addr.ModuleInstance{}).write(s, "root_module", resources)
}

func (n *moduleNode[R]) write(s *stream, key string, resources func([]R)) {
	s.open(key, '{')
	if len(n.resources) > 0 {
		s.open("resources", '[')
		resources(n.resources)
		s.close(']')
	}
	s.text("address", n.address)
	if len(n.children) > 0 {
		slices.SortFunc(n.children, func(a, b *moduleNode[R]) int { return strings.Compare(a.address, b.address) })
		s.open("child_modules", '[')
		for _, child := range n.children {
			child.write(s, "", resources)
		}
		s.close(']')
	}
	s.close('}')
}

// names writes the members that identify a resource instance within its module.
func (s *stream) names(instance addr.Instance, provider addr.Provider) {
	s.text("mode", instance.Mode.String())
	s.text("type", instance.Type)
	s.text("name", instance.Name)
	if instance.Key == addr.AnyKey() {
		s.flag("index_unknown", true)
	} else if !instance.Key.IsZero() {
		s.item("index")
		s.buf = appendInstanceKey(s.buf, instance.Key)
	}
	s.text("provider_name", provider.String())
}

// values writes a resource's attributes, as state and planned_values hold them.
func (s *stream) values(t *trees) {
	if text := string(t.value); text != "null" && text != "{}" {
		s.raw("values", t.value)
	}
	s.raw("sensitive_values", t.sensitive)
}

func appendInstanceKey(buf []byte, key addr.Key) []byte {
	if n, ok := key.AsInt(); ok {
		return strconv.AppendInt(buf, int64(n), 10)
	}
	text, _ := key.AsString()
	return valuejson.AppendString(buf, text)
}

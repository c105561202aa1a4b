package addr

import (
	"cmp"
	"slices"
	"strings"
)

// Mode is the kind of block that declares a resource.
type Mode uint8

// The resource modes.
const (
	Managed Mode = iota
	Data
	Ephemeral
)

// String is the mode as state and plan JSON spell it.
func (m Mode) String() string { return [...]string{"managed", "data", "ephemeral", "list"}[m] }

// Resource names a resource block within its module.
type Resource struct {
	Mode Mode
	Type string
	Name string
}

func (r Resource) String() string {
	if r.Mode != Managed {
		return r.Mode.String() + "." + r.Type + "." + r.Name
	}
	switch r.Type {
	case "module", "data", "ephemeral", "resource": // these would read back as something else
		return "resource." + r.Type + "." + r.Name
	}
	return r.Type + "." + r.Name
}

// Compare orders by the mode's name, then type, then name.
func (r Resource) Compare(o Resource) int {
	return cmp.Or(strings.Compare(r.Mode.String(), o.Mode.String()),
		strings.Compare(r.Type, o.Type), strings.Compare(r.Name, o.Name))
}

// Block names a resource block in the whole configuration, without keys.
type Block struct {
	Module Module
	Resource
}

func (b Block) String() string { return join(string(b.Module), b.Resource.String()) }

// Compare orders by module, then resource.
func (b Block) Compare(o Block) int {
	return cmp.Or(b.Module.Instance().Compare(o.Module.Instance()), b.Resource.Compare(o.Resource))
}

// Instance names one instance of a resource.
type Instance struct {
	Module ModuleInstance
	Resource
	Key Key
}

func (i Instance) String() string { return join(i.Module.text, i.Resource.String()+i.Key.String()) }

// Block drops every key.
func (i Instance) Block() Block { return Block{i.Module.Module(), i.Resource} }

// Whole drops the resource's own key, naming all its instances in one module instance.
func (i Instance) Whole() Instance { return Instance{Module: i.Module, Resource: i.Resource} }

// Matches reports whether o is i, but for the steps at which i has AnyKey.
func (i Instance) Matches(o Instance) bool {
	fits := func(a, b Step) bool { return a.Name == b.Name && (a.Key == b.Key || a.Key == AnyKey()) }
	return i.Resource == o.Resource && fits(Step{Key: i.Key}, Step{Key: o.Key}) &&
		(i.Module == o.Module || slices.EqualFunc(i.Module.Steps(), o.Module.Steps(), fits))
}

// Current is the instance's object that expressions see.
func (i Instance) Current() Object { return Object{Instance: i} }

// Compare orders by module, resource and key.
func (i Instance) Compare(o Instance) int {
	if c := i.Module.Compare(o.Module); c != 0 {
		return c
	}
	if i.Resource != o.Resource {
		return i.Resource.Compare(o.Resource)
	}
	return i.Key.Compare(o.Key)
}

// Object names one real object. An instance has at most one current object,
// and may have deposed ones that create_before_destroy has yet to delete.
type Object struct {
	Instance
	// Deposed is eight hex digits, or "" for the current object.
	Deposed string
}

func (o Object) String() string {
	if o.Deposed == "" {
		return o.Instance.String()
	}
	return o.Instance.String() + " (deposed object " + o.Deposed + ")"
}

// Compare puts an instance's current object before its deposed ones.
func (o Object) Compare(p Object) int {
	return cmp.Or(o.Instance.Compare(p.Instance), strings.Compare(o.Deposed, p.Deposed))
}

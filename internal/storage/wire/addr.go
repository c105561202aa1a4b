package wire

import (
	"errors"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
)

// Addresses are stored in parts, because parsing their text through HCL is slow.

const (
	noKey = iota
	intKey
	stringKey
	anyKey
)

// Key writes an instance key.
func (w *Writer) Key(key addr.Key) {
	n, isInt := key.AsInt()
	s, isString := key.AsString()
	switch {
	case isInt:
		w.Uint(intKey)
		w.Int(int64(n))
	case isString:
		w.Uint(stringKey)
		w.Text(s)
	case key != addr.AnyKey():
		w.Uint(noKey)
	case w.AnyKeys:
		w.Uint(anyKey)
	default:
		w.Fail(errors.New("an instance key that is not known cannot be stored"))
	}
}

// Key reads an instance key.
func (r *Reader) Key() addr.Key {
	switch r.Below(anyKey+1, "instance key") {
	case intKey:
		return addr.IntKey(int(r.Int()))
	case stringKey:
		return addr.StringKey(r.Text())
	case anyKey:
		if r.AnyKeys {
			return addr.AnyKey()
		}
		r.Invalid("instance key")
	}
	return addr.Key{}
}

// Module writes a module's path.
func (w *Writer) Module(m addr.Module) { WriteList(w, m.Names(), w.Text) }

// Module reads a module's path.
func (r *Reader) Module() (m addr.Module) {
	for n := r.Count(); n > 0 && r.err == nil; n-- {
		m = m.Child(r.callName())
	}
	return m
}

// callName refuses the characters that addr relies on to split a path into steps.
func (r *Reader) callName() string {
	name := r.Text()
	if strings.ContainsAny(name, ".[") {
		r.Invalid("module name")
		return ""
	}
	return name
}

// ModuleInstance writes a module instance's address.
func (w *Writer) ModuleInstance(m addr.ModuleInstance) {
	WriteList(w, m.Steps(), func(step addr.Step) {
		w.Text(step.Name)
		w.Key(step.Key)
	})
}

// ModuleInstance reads a module instance's address.
func (r *Reader) ModuleInstance() (m addr.ModuleInstance) {
	for n := r.Count(); n > 0 && r.err == nil; n-- {
		m = m.Child(r.callName(), r.Key())
	}
	return m
}

// Mode writes a resource mode.
func (w *Writer) Mode(mode addr.Mode) { w.Uint(uint64(mode)) }

// Mode reads a resource mode.
func (r *Reader) Mode() addr.Mode { return addr.Mode(r.Below(int(addr.Ephemeral)+1, "resource mode")) }

// Resource writes a resource's address within its module.
func (w *Writer) Resource(resource addr.Resource) {
	w.Mode(resource.Mode)
	w.Text(resource.Type)
	w.Text(resource.Name)
}

// Resource reads a resource's address within its module.
func (r *Reader) Resource() addr.Resource {
	return addr.Resource{Mode: r.Mode(), Type: r.Text(), Name: r.Text()}
}

// Instance writes a resource instance's address.
func (w *Writer) Instance(i addr.Instance) {
	w.ModuleInstance(i.Module)
	w.Resource(i.Resource)
	w.Key(i.Key)
}

// Instance reads a resource instance's address.
func (r *Reader) Instance() addr.Instance {
	return addr.Instance{Module: r.ModuleInstance(), Resource: r.Resource(), Key: r.Key()}
}

// Object writes an object's address.
func (w *Writer) Object(o addr.Object) {
	w.Instance(o.Instance)
	w.Text(o.Deposed)
}

// Object reads an object's address.
func (r *Reader) Object() addr.Object { return addr.Object{Instance: r.Instance(), Deposed: r.Text()} }

// Provider writes a provider's source address.
func (w *Writer) Provider(p addr.Provider) {
	w.Text(p.Host)
	w.Text(p.Namespace)
	w.Text(p.Type)
}

// Provider reads a provider's source address.
func (r *Reader) Provider() addr.Provider {
	return addr.Provider{Host: r.Text(), Namespace: r.Text(), Type: r.Text()}
}

// ProviderConfig writes a provider configuration's address.
func (w *Writer) ProviderConfig(c addr.ProviderConfig) {
	w.Module(c.Module)
	w.Provider(c.Provider)
	w.Text(c.Alias)
	w.Key(c.Key)
}

// ProviderConfig reads a provider configuration's address.
func (r *Reader) ProviderConfig() addr.ProviderConfig {
	return addr.ProviderConfig{Module: r.Module(), Provider: r.Provider(), Alias: r.Text(), Key: r.Key()}
}

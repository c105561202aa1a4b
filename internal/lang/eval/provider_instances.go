package eval

import (
	"cmp"
	"slices"

	"github.com/plinth-iac/plinth/config/addr"
)

// ProviderInstance is one instance of a provider block, whether that is written or implied.
type ProviderInstance struct {
	Addr addr.ProviderConfig
	// Name is as a provider argument gives it, after the module's address if that is not the root.
	Name string
	// KeysUnknown means that the block's for_each is not known, so this stands for all its instances.
	KeysUnknown bool
}

// ProviderInstances lists those that were evaluated, in order of name and the root module's first, once the walk has run.
func (w *Walk) ProviderInstances() []ProviderInstance {
	var all []ProviderInstance
	for key, home := range w.providerModules.Range {
		it := key.(*item)
		block, found := it.provider, home.(*moduleInstance).slot(it).instances
		name := block.LocalName
		if block.Addr.Alias != "" {
			name += "." + block.Addr.Alias
		}
		if block.Addr.Module != "" {
			name = string(block.Addr.Module) + "." + name
		}
		if found.unknown {
			all = append(all, ProviderInstance{Addr: block.Addr, Name: name, KeysUnknown: true})
			continue
		}
		for _, key := range found.keys {
			at := block.Addr
			at.Key = key
			all = append(all, ProviderInstance{Addr: at, Name: name + key.String()})
		}
	}
	slices.SortFunc(all, func(a, b ProviderInstance) int {
		return cmp.Or(cmp.Compare(a.Addr.Module, b.Addr.Module), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// SettingsUnknown reports whether a provider would be configured with unknown values. It configures nothing,
// and leaves errors to Connect. Call it only after the provider's node.
func (w *Walk) SettingsUnknown(at addr.ProviderConfig) bool {
	it, in, index := w.providerInstance(at)
	if in == nil {
		return false
	}
	_, catalog, diags := w.opts.Pool.Any(at.Provider)
	if diags.HasErrors() {
		return false
	}
	settings, diags := decodeSettings(it.provider, catalog, in.providerContext(it, index))
	return !diags.HasErrors() && !settings.IsWhollyKnown()
}

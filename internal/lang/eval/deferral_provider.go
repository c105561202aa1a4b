package eval

import "github.com/plinth-iac/plinth/config/addr"

// unknownProviderKey is nil unless the instance picks one of a provider's instances by a key that a later round will know.
func (i *Instance) unknownProviderKey() *Deferral {
	binding := i.Of.Config.Provider
	if binding.Key == nil {
		return nil
	}
	if key, diags := i.providerKey(); diags.HasErrors() || key.IsKnown() {
		return nil
	}
	var o origin
	if binding.KeyCall == nil {
		o = reading{i.Of.in, i.Of.item, i.context(), i.Of.Config.ForEach, i.Addr.Key}.origin(binding.Key.Refs)
	} else {
		o = i.keyModule().argumentOrigin(binding.Key)
	}
	return unknownAt(SettingsUnknown, "the key of its provider", binding.Key.Syntax.Range(), o)
}

// providerKeysDeferral is nil unless a provider block's for_each is not known.
func (w *Walk) providerKeysDeferral(at addr.ProviderConfig) *Deferral {
	it := w.program.provider(at)
	home, evaluated := w.providerModules.Load(it)
	if !evaluated {
		return nil
	}
	d := home.(*moduleInstance).slot(it).instances.deferral
	if d == nil {
		return nil
	}
	return &Deferral{SettingsUnknown, d.Why, d.Source, d.Awaited}
}

// ProviderDeferral says why nothing may be read through a provider yet: given an unknown setting, most take it
// for unset, and look in the wrong place. It is nil if its settings are known, or if no round would make them so.
// It starts no provider, and works whether or not the walk defers. Call it only after the provider's node.
func (w *Walk) ProviderDeferral(at addr.ProviderConfig) *Deferral {
	return w.unsettled.get(at, func() *Deferral {
		if d := w.providerKeysDeferral(at); d != nil {
			return d
		}
		o := w.providerOrigin(at)
		it, in, index := w.providerInstance(at)
		if o.isZero() || in == nil {
			return nil
		}
		_, catalog, diags := w.opts.Pool.Any(at.Provider)
		if diags.HasErrors() {
			return nil // connecting reports it
		}
		settings, diags := decodeSettings(it.provider, catalog, in.providerContext(it, index))
		if diags.HasErrors() {
			return nil
		}
		o = o.of(settings)
		o.deferred = o.prerequisite()
		return unknownAt(SettingsUnknown, "a setting of "+shortName(at), it.provider.Range, o)
	})
}

// shortName is a provider configuration as a provider argument names it.
func shortName(at addr.ProviderConfig) string {
	name := "provider " + at.Provider.Type
	if at.Alias != "" {
		name += "." + at.Alias
	}
	return name + at.Key.String()
}

// ProviderDeferral is Walk.ProviderDeferral for the instance's own provider.
func (i *Instance) ProviderDeferral() *Deferral {
	at, diags := i.Provider()
	if diags.HasErrors() {
		return nil // connecting reports it
	}
	return i.walk().ProviderDeferral(at)
}

// providerOrigin is that of the settings of any instance of a provider block.
func (w *Walk) providerOrigin(at addr.ProviderConfig) origin {
	it := w.program.provider(at)
	home, evaluated := w.providerModules.Load(it)
	if !evaluated {
		return origin{}
	}
	in := home.(*moduleInstance)
	return w.origins.get(originKey{slot: in.slot(it)}, func() origin { return reading{in: in, reader: it}.origin(it.refs) })
}

package addr

// Target names a module or a resource, as -target, moved and the state
// commands do. Without a final key it covers every instance. Its Resource is
// zero when it names a module.
type Target Instance

// IsModule reports whether the target names a module.
func (t Target) IsModule() bool { return t.Resource == Resource{} }

func (t Target) String() string {
	if t.IsModule() {
		return t.Module.String()
	}
	return Instance(t).String()
}

// Covers reports whether the target includes i.
func (t Target) Covers(i Instance) bool {
	if t.IsModule() {
		return t.coversModule(i.Module)
	}
	return t.Module == i.Module && t.Resource == i.Resource && (t.Key.IsZero() || t.Key == i.Key)
}

func (t Target) coversModule(m ModuleInstance) bool {
	if t.Module.Contains(m) {
		return true
	}
	_, last := t.Module.Parent()
	n := len(t.Module.text)
	return last.Key.IsZero() && len(m.text) > n && m.text[:n] == t.Module.text && m.text[n] == '['
}

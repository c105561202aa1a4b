package backend

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/sys"
)

// settingError is a fault in a backend's configuration, in whole sentences. It quotes no value.
type settingError string

func (e settingError) Error() string { return string(e) }

// settings reads a backend's configuration, and keeps the first fault. The names that were
// asked for are the ones that exist, so a backend asks for all of its own, whatever it finds.
type settings struct {
	env    *sys.Env
	kind   string
	parent string // the setting that holds these, if they are nested
	values map[string]cty.Value
	asked  map[string]bool
	nested []*settings
	fault  error
	// placeOnly passes over the faults of settings that do not name the place.
	placeOnly bool
}

func newSettings(env *sys.Env, kind string, values map[string]cty.Value) *settings {
	return &settings{env: env, kind: kind, values: values, asked: map[string]bool{}}
}

func (s *settings) errorAt(name, problem string) error {
	if s.parent != "" {
		name = s.parent + "." + name
	}
	return settingError(fmt.Sprintf("The %s backend's setting %q %s", s.kind, name, problem))
}

// fail takes the rest of a sentence that starts with the setting's name.
func (s *settings) fail(name, problem string) {
	if s.fault == nil && (!s.placeOnly || NamesPlace(s.kind, name)) {
		s.fault = s.errorAt(name, problem+".")
	}
}

// finish reports a mistyped name first, since it may be the cause of another fault.
func (s *settings) finish() error {
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		// Another tool's record has a null for each nested setting that it knows.
		if !s.asked[name] && (s.parent == "" || !s.values[name].IsNull()) {
			return s.errorAt(name, "does not exist."+diag.Suggest(name, maps.Keys(s.asked)))
		}
	}
	for _, inner := range s.nested {
		if err := inner.finish(); err != nil {
			return err
		}
	}
	return s.fault
}

func (s *settings) has(name string) bool {
	s.asked[name] = true
	v, ok := s.values[name]
	return ok && !v.IsNull()
}

// filled tells whether a setting is neither unset nor empty.
func (s *settings) filled(name string) bool {
	if !s.has(name) {
		return false
	}
	v := s.values[name]
	return !v.RawEquals(cty.StringVal("")) && (!v.CanIterateElements() || v.LengthInt() > 0)
}

func (s *settings) exclusive(one, other string) {
	if first, second := s.filled(one), s.filled(other); first && second {
		s.fail(one, fmt.Sprintf("cannot be set together with %q", other))
	}
}

// text falls back on the first of the environment variables that is set.
func (s *settings) text(name string, variables ...string) string {
	if s.has(name) {
		if v, ok := s.as(name, s.values[name], cty.String); ok && v.AsString() != "" {
			return v.AsString()
		}
	}
	for _, variable := range variables {
		if text := s.env.Get(variable); text != "" {
			return text
		}
	}
	return ""
}

func (s *settings) required(name string, variables ...string) string {
	text := s.text(name, variables...)
	if text == "" {
		s.fail(name, "is required")
	}
	return text
}

func (s *settings) flag(name string, variables ...string) bool {
	text := s.text(name, variables...)
	on, err := strconv.ParseBool(text)
	if text != "" && err != nil {
		s.fail(name, "must be true or false")
	}
	return on
}

func (s *settings) count(name string, fallback int, variables ...string) int {
	text := s.text(name, variables...)
	if text == "" {
		return fallback
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 0 {
		s.fail(name, "must be a whole number, and not negative")
	}
	return int(n)
}

func (s *settings) list(name string) []string {
	return collection[[]string](s, name, cty.List(cty.String))
}

func (s *settings) mapping(name string) map[string]string {
	return collection[map[string]string](s, name, cty.Map(cty.String))
}

// collection is nil if it is empty, since the SDK would send an empty list.
func collection[T []string | map[string]string](s *settings, name string, want cty.Type) (texts T) {
	if !s.has(name) {
		return nil
	}
	v, ok := s.as(name, parseCollection(s.values[name]), want)
	if ok && v.LengthInt() > 0 && gocty.FromCtyValue(v, &texts) != nil {
		s.fail(name, "must not hold null")
		return nil
	}
	return texts
}

// object returns the settings nested in one, of which there are none if it is unset.
func (s *settings) object(name string) *settings {
	inner := newSettings(s.env, s.kind, nil)
	inner.parent = name
	if !s.has(name) {
		return inner
	}
	v := parseCollection(s.values[name])
	if t := v.Type(); !t.IsObjectType() && !t.IsMapType() {
		s.fail(name, "must be an object")
		return inner
	}
	inner.values = v.AsValueMap()
	s.nested = append(s.nested, inner)
	return inner
}

func (s *settings) as(name string, v cty.Value, want cty.Type) (cty.Value, bool) {
	v, err := convert.Convert(v, want)
	switch {
	case err == nil:
	case want == cty.String:
		s.fail(name, "must be a single value")
	default:
		s.fail(name, "must be a "+want.FriendlyName())
	}
	return v, err == nil
}

// parseCollection reads one that the command line gave as a string.
func parseCollection(v cty.Value) cty.Value {
	if v.Type() != cty.String {
		return v
	}
	expr, diags := textfile.ParseExpression([]byte(v.AsString()), "", hcl.InitialPos)
	if diags.HasErrors() {
		return v
	}
	result, diags := expr.Value(nil)
	if diags.HasErrors() || result.IsNull() {
		return v
	}
	return result
}

// webAddress checks the text of a setting. It returns nil for none, and for a bad one.
func (s *settings) webAddress(name, text string) *url.URL {
	if text == "" {
		return nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		s.fail(name, "must be an http or https URL")
		return nil
	}
	return u
}

// Package secrets recognises sensitive values where they have lost their marks,
// as they do when a provider copies one attribute into another.
//
// A secret of six bytes or more is found anywhere in a text, and one of four or
// five only where no letter or digit adjoins it. Shorter ones and bools recur by
// chance, so only their marks hide them. A secret is also found escaped for JSON
// or a URL, in base64, and by each long line that has no spaces, as a key has.
package secrets

import (
	"iter"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/ctyfast"
	"github.com/plinth-iac/plinth/internal/marks"
)

// Placeholder stands where a secret was.
const Placeholder = "(sensitive value)"

// Set is a set of secrets. A nil Set is empty. Once filled, it is safe for concurrent use.
type Set struct {
	known map[string]bool
	index index
}

// Of gathers the marked strings and numbers in values.
func Of(values ...cty.Value) *Set {
	s := &Set{known: map[string]bool{}}
	s.Add(values...)
	return s
}

// Union has the secrets of both sets, neither of which may be nil.
func Union(a, b *Set) *Set {
	both := Of()
	for _, s := range [...]*Set{a, b} {
		for secret := range s.known {
			both.add(secret)
		}
	}
	return both
}

// Add gathers the marked strings and numbers in values.
func (s *Set) Add(values ...cty.Value) {
	for _, v := range values {
		if v == cty.NilVal || !marks.Any(v) {
			continue
		}
		if v.IsMarked() {
			s.AddWhole(v)
			continue
		}
		for _, element := range ctyfast.Elements(v) {
			s.Add(element)
		}
	}
}

// AddWhole takes every string and number in v for a secret, marked or not.
func (s *Set) AddWhole(v cty.Value) {
	for text := range leaves(v) {
		s.add(text)
	}
}

func (s *Set) add(secret string) {
	if len(secret) < minWord || s.known[secret] {
		return
	}
	s.known[secret] = true
	for _, spelling := range spellings(secret) {
		s.index.add(spelling)
	}
}

// Empty reports whether there is nothing to look for.
func (s *Set) Empty() bool { return s == nil || len(s.known) == 0 }

// Taints reports whether any part of v is marked, or has a secret in a string, number or key.
func (s *Set) Taints(v cty.Value) bool {
	switch {
	case v == cty.NilVal:
		return false
	case v.IsMarked():
		return true
	case s.Empty():
		return marks.Any(v)
	case !hasElements(v):
		return s.In(leafText(v))
	}
	keyed := isKeyed(v)
	for key, element := range ctyfast.Elements(v) {
		if keyed && s.In(key.AsString()) || s.Taints(element) {
			return true
		}
	}
	return false
}

// In reports whether text holds a secret.
func (s *Set) In(text string) bool {
	if s.Empty() {
		return false
	}
	// JSON within JSON is escaped once for each level.
	const levels = 4
	for range levels {
		for range s.index.matches(text) {
			return true
		}
		if !strings.Contains(text, `\`) {
			break
		}
		text = unescape(text)
	}
	return false
}

// Redact puts Placeholder for each secret in text, or for all of it where escapes blur a secret's bounds.
func (s *Set) Redact(text string) string {
	if !s.In(text) {
		return text
	}
	var between []string
	done := 0
	for start, end := range s.index.matches(text) {
		if start > done || between == nil {
			between = append(between, text[done:start])
		}
		done = max(done, end)
	}
	between = append(between, text[done:])
	if s.In(strings.Join(between, "\x00")) {
		return Placeholder
	}
	return strings.Join(between, Placeholder)
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// RedactQuoted redacts only between double quotes. It suits addresses, whose
// keys are computed, but whose names are no secret even if one is spelled the same.
func (s *Set) RedactQuoted(text string) string {
	if !s.In(text) {
		return text
	}
	return quoted.ReplaceAllStringFunc(text, func(q string) string { return `"` + s.Redact(q[1:len(q)-1]) + `"` })
}

func hasElements(v cty.Value) bool { return v.IsKnown() && !v.IsNull() && v.CanIterateElements() }

func isKeyed(v cty.Value) bool { return v.Type().IsMapType() || v.Type().IsObjectType() }

// leafText is "" for anything but a string or number.
func leafText(v cty.Value) string {
	switch {
	case !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		return v.AsString()
	case v.Type() == cty.Number:
		return ctyfast.NumberText(v)
	}
	return ""
}

// leaves yields the text of each string and number in v.
func leaves(v cty.Value) iter.Seq[string] {
	return func(yield func(string) bool) {
		if v != cty.NilVal {
			eachLeaf(v, yield)
		}
	}
}

func eachLeaf(v cty.Value, yield func(string) bool) bool {
	if v, _ = v.Unmark(); !hasElements(v) {
		return yield(leafText(v))
	}
	for _, element := range ctyfast.Elements(v) {
		if !eachLeaf(element, yield) {
			return false
		}
	}
	return true
}

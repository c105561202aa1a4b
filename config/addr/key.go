// Package addr names modules, resources, objects and providers. Every address
// is a comparable value, so it can key a map, and prints as OpenTofu prints it.
package addr

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
)

type keyKind uint8

const (
	noKey keyKind = iota
	intKey
	stringKey
	anyKey
)

// Key tells the instances of a block apart. The zero Key belongs to a block
// with neither count nor for_each.
type Key struct {
	kind keyKind
	n    int
	s    string
}

// IntKey is the key of an instance made by count.
func IntKey(n int) Key { return Key{kind: intKey, n: n} }

// StringKey is the key of an instance made by for_each.
func StringKey(s string) Key { return Key{kind: stringKey, s: s} }

// AnyKey stands for all the keys of a block whose keys are not known yet. It prints as [*], and no object has it.
func AnyKey() Key { return Key{kind: anyKey} }

// KeyOf converts a known, unmarked string or whole number.
func KeyOf(v cty.Value) (Key, bool) {
	switch {
	case v.IsMarked() || !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		return StringKey(v.AsString()), true
	case v.Type() == cty.Number:
		if n, accuracy := v.AsBigFloat().Int64(); accuracy == 0 && n >= 0 {
			return IntKey(int(n)), true
		}
	}
	return Key{}, false
}

// IsZero reports whether this is the absence of a key.
func (k Key) IsZero() bool { return k.kind == noKey }

// AsInt returns the index of a count key.
func (k Key) AsInt() (int, bool) { return k.n, k.kind == intKey }

// AsString returns the text of a for_each key.
func (k Key) AsString() (string, bool) { return k.s, k.kind == stringKey }

// Value is the key as count.index or each.key sees it; null for the zero Key.
func (k Key) Value() cty.Value {
	switch k.kind {
	case intKey:
		return cty.NumberIntVal(int64(k.n))
	case stringKey:
		return cty.StringVal(k.s)
	default:
		return cty.NullVal(cty.DynamicPseudoType)
	}
}

// String gives the key with its brackets, or nothing for the zero Key.
func (k Key) String() string {
	switch k.kind {
	case intKey:
		return "[" + strconv.Itoa(k.n) + "]"
	case stringKey:
		return "[" + quote(k.s) + "]"
	case anyKey:
		return "[*]"
	default:
		return ""
	}
}

// Compare orders no key first, then numbers, then strings, then AnyKey.
func (k Key) Compare(o Key) int {
	return cmp.Or(cmp.Compare(k.kind, o.kind), cmp.Compare(k.n, o.n), strings.Compare(k.s, o.s))
}

// Equal lets go-cmp compare addresses.
func (k Key) Equal(o Key) bool { return k == o }

// quote writes s as an HCL string literal.
func quote(s string) string {
	var b strings.Builder
	b.WriteByte('"')
	for i, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case (r == '$' || r == '%') && strings.HasPrefix(s[i+1:], "{"):
			b.WriteRune(r)
			b.WriteRune(r)
		case unicode.IsPrint(r):
			b.WriteRune(r)
		case r < 0x10000:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	b.WriteByte('"')
	return b.String()
}

// unquote reverses quote.
func unquote(literal string) string {
	if !strings.ContainsAny(literal, `\{`) {
		return literal[1 : len(literal)-1]
	}
	s, _ := strconv.Unquote(literal) // quote's escapes are a subset of Go's
	return templateEscapes.Replace(s)
}

var templateEscapes = strings.NewReplacer("$${", "${", "%%{", "%{")

package generate

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/object/resource"
)

// longestName is in characters, and leaves out the suffix that tells two names apart.
const longestName = 56

// Named is an object that needs a name for its block.
type Named struct {
	Type string
	// Key tells the object from others of its type, and is the same on each run: its id or identity, as text.
	Key string
	// Display is the provider's label for it, and Value the object itself. Either may be zero.
	Display string
	Value   cty.Value
	// Parent, if not nil, lends its name. It need not be among the objects that are named.
	Parent *Named

	// Addr is set by Name. In a Parent that already has a block, the caller sets it.
	Addr addr.Resource
}

// Name gives each object an address that no other has, and that is not taken. Their order does not matter.
func Name(objects []*Named, taken func(addr.Resource) bool) {
	generations := map[int][]*Named{}
	for _, o := range objects {
		generations[o.depth()] = append(generations[o.depth()], o)
	}
	given := map[addr.Resource]bool{}
	used := func(at addr.Resource) bool { return given[at] || taken(at) }
	for depth := 0; len(generations) > 0; depth++ {
		generation := generations[depth]
		delete(generations, depth)
		slices.SortStableFunc(generation, func(a, b *Named) int { return strings.Compare(a.Key, b.Key) })
		wanted := map[addr.Resource]int{}
		for _, o := range generation {
			o.Addr = addr.Resource{Type: o.Type, Name: o.stem()}
			wanted[o.Addr]++
		}
		for _, o := range generation {
			// None of the rivals gets the plain name, so that a name never passes to another object.
			if wanted[o.Addr] > 1 || used(o.Addr) {
				sum := sha256.Sum256([]byte(o.Key))
				o.Addr.Name += "_" + hex.EncodeToString(sum[:3])
			}
			for stem, n := o.Addr.Name, 2; used(o.Addr); n++ {
				o.Addr.Name = stem + "_" + strconv.Itoa(n)
			}
			given[o.Addr] = true
		}
	}
}

func (o *Named) depth() int {
	if o.Parent == nil {
		return 0
	}
	return o.Parent.depth() + 1
}

// stem is the name that the object would have if it were alone.
func (o *Named) stem() string {
	name := o.ownName()
	if o.Parent != nil {
		// A child's id often repeats its parent's, and a route's is nothing without it.
		name = "_" + name + "_"
		for _, repeated := range []string{slug(o.Parent.text(resource.ID)), slug(tail(o.Parent.Key)), o.Parent.ownName()} {
			name = strings.Replace(name, "_"+repeated+"_", "_", 1)
		}
		name = slug(cmp.Or(o.Parent.Addr.Name, o.Parent.stem()) + name)
	}
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsLetter(first) || name == "" {
		name = slug(lastWord(o.Type) + "_" + name)
	}
	if letters := []rune(name); len(letters) > longestName {
		name = strings.TrimSuffix(string(letters[:longestName]), "_")
	}
	return name
}

func (o *Named) ownName() string {
	if kind := o.text("manifest.kind"); kind != "" { // one type has every kind, and they often share names
		return slug(kind + " " + o.text("manifest.metadata.namespace") + " " + o.text("manifest.metadata.name"))
	}
	for _, path := range slices.Concat(nameAttributes(o.Type), []string{"metadata.name", "tags.Name", "tags.name"}) {
		if name := slug(o.text(path)); name != "" {
			return name
		}
	}
	// A provider may add the id to a label, in brackets.
	label, _, _ := strings.Cut(o.Display, " (")
	name := cmp.Or(slug(tail(label)), slug(tail(o.text(resource.ID))), slug(tail(o.Key)))
	if description := slug(o.text("description")); description != "" && issuedLook.MatchString(name) {
		return description
	}
	return name
}

// nameAttributes lists those in which an object of a type may hold its own name, such as function_name.
func nameAttributes(typeName string) []string {
	names := []string{resource.GivenName}
	for _, noun, more := strings.Cut(typeName, "_"); more; _, noun, more = strings.Cut(noun, "_") {
		names = append(names, noun+"_name", noun+"_identifier")
		if !strings.Contains(noun, "_") {
			names = append(names, "identifier", "family")
		}
		if slices.Contains(resource.UsualIDs, noun) {
			names = append(names, noun)
		}
	}
	return names
}

// text is the string at a dotted path, or "" if there is none or it is sensitive.
func (o *Named) text(path string) string {
	if o.Value == cty.NilVal {
		return ""
	}
	v, names := o.Value, strings.Split(path, ".")
	for _, name := range names[:len(names)-1] {
		v, _ = conform.Member(v, name)
	}
	return resource.Text(v, names[len(names)-1])
}

// commonStart matches what all ARNs or URLs of one kind begin with.
var commonStart = regexp.MustCompile(`arn:(?:[^:]*:){4}(?:[\w-]+[/:])?|\w+://.*/`)

func tail(text string) string { return commonStart.ReplaceAllString(text, "") }

// stamp matches the time and the counter that a provider adds to a name_prefix.
var stamp = regexp.MustCompile(`20\d{16}[0-9a-f]{8}\b`)

// slug joins with underscores the words of text, in lower case.
func slug(text string) string {
	text = stamp.ReplaceAllString(text, "")
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		if r < utf8.RuneSelf {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r)
		}
		return !unicode.IsLetter(r) || !hclsyntax.ValidIdentifier(string(r))
	}), "_")
}

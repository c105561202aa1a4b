package install

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// go-version's own constraints differ from Terraform's over "~> 1" and
// prereleases, and cannot print the form that a lock file must hold.
const versionSyntax = `(\d+(?:\.\d+){0,2})(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?`

var (
	versionPattern    = regexp.MustCompile(`^` + versionSyntax + `$`)
	constraintPattern = regexp.MustCompile(`^\s*(=|!=|>=|<=|>|<|~>)?\s*(` + versionSyntax + `)\s*$`)
)

func parseVersion(text string) (*version.Version, bool) {
	if !versionPattern.MatchString(text) {
		return nil, false
	}
	v, err := version.NewSemver(text)
	return v, err == nil
}

func sameVersion(a, b *version.Version) bool { return a.Equal(b) && a.Metadata() == b.Metadata() }

// operator's values are in the order that a lock file lists constraints on one version.
type operator int

const (
	above operator = iota
	atLeast
	equal
	sameMinor
	sameMajor
	atMost
	below
	notEqual
)

var operatorSigns = []string{above: ">", atLeast: ">=", equal: "", sameMinor: "~>", sameMajor: "~>", atMost: "<=", below: "<", notEqual: "!="}

type constraint struct {
	operator operator
	version  *version.Version
}

// constraints must all hold. They are sorted, and free of repeats.
type constraints []constraint

func exactly(v *version.Version) constraints { return constraints{{equal, v}} }

func parseConstraints(texts []string) (constraints, error) {
	var all constraints
	for _, text := range texts {
		if text == "" {
			continue
		}
		for part := range strings.SplitSeq(text, ",") {
			c, ok := parseConstraint(part)
			if !ok {
				return nil, fmt.Errorf(`the version constraint %q is not valid; write one such as "~> 1.2" or ">= 1.0, < 2.0"`, text)
			}
			all = append(all, c)
		}
	}
	slices.SortFunc(all, compareConstraints)
	return slices.CompactFunc(all, func(a, b constraint) bool { return compareConstraints(a, b) == 0 }), nil
}

func parseConstraint(text string) (constraint, bool) {
	match := constraintPattern.FindStringSubmatch(text)
	if match == nil {
		return constraint{}, false
	}
	sign, whole, numbers := match[1], match[2], match[3]
	op := operator(slices.Index(operatorSigns, strings.TrimPrefix(sign, "=")))
	if op == sameMinor && strings.Count(numbers, ".") < 2 {
		op = sameMajor
	}
	v, ok := parseVersion(whole)
	return constraint{op, v}, ok
}

func compareConstraints(a, b constraint) int {
	return cmp.Or(a.version.Compare(b.version), cmp.Compare(a.version.Metadata(), b.version.Metadata()), cmp.Compare(a.operator, b.operator))
}

// allow admits a prerelease only when some constraint names it exactly.
func (cs constraints) allow(v *version.Version) bool {
	named := false
	for _, c := range cs {
		if !c.allows(v) {
			return false
		}
		named = named || c.operator == equal
	}
	return named || v.Prerelease() == ""
}

func (c constraint) allows(v *version.Version) bool {
	order := v.Compare(c.version)
	switch c.operator {
	case above:
		return order > 0
	case atLeast:
		return order >= 0
	case equal:
		return sameVersion(v, c.version)
	case sameMinor:
		return order >= 0 && slices.Equal(v.Segments64()[:2], c.version.Segments64()[:2])
	case sameMajor:
		return order >= 0 && v.Segments64()[0] == c.version.Segments64()[0]
	case atMost:
		return order <= 0
	case below:
		return order < 0
	default:
		return !sameVersion(v, c.version)
	}
}

// String is the normal form; OpenTofu rejects a lock file with any other.
func (cs constraints) String() string {
	parts := make([]string, len(cs))
	for i, c := range cs {
		text := c.version.String()
		if c.operator == sameMajor {
			core := c.version.Core().String()
			text = strings.TrimSuffix(core, ".0") + text[len(core):]
		}
		parts[i] = strings.TrimSpace(operatorSigns[c.operator] + " " + text)
	}
	return strings.Join(parts, ", ")
}

// ConstraintText is the normal form of version constraints that must all hold.
// If one is not valid, the result quotes it and says so.
func ConstraintText(texts []string) string {
	all, err := parseConstraints(texts)
	if err != nil {
		return "(" + err.Error() + ")"
	}
	return all.String()
}

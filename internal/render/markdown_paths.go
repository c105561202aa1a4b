package render

import (
	"slices"
	"strconv"
	"strings"
)

// hasMembers reports whether n's change is best told by naming the parts that change.
func (n *node) hasMembers() bool {
	return n.edit == changed && (n.form == formBody || n.form == formMap || n.form == formObject)
}

// changedPaths describes the outermost parts of n that are wanted.
func changedPaths(found []string, n *node, path string, wanted func(*node) bool) []string {
	for i := range n.children {
		member, at := &n.children[i], path
		if member.name != "" {
			name := member.name
			if key, err := strconv.Unquote(name); err == nil {
				name = attributeName(key)
			}
			at = strings.TrimPrefix(path+"."+name, ".")
		}
		switch {
		case member.form == formWriteOnly && !member.forces:
		case wanted(member):
			found = append(found, code(at)+transition(member))
		case member.edit != kept:
			found = changedPaths(found, member, at, wanted)
		}
	}
	return found
}

// transition gives the old and new values of n, if they are short.
func transition(n *node) string {
	const short = 60
	word := func(n *node) string {
		switch {
		case n.form == formUnknown:
			return unknownText
		case n.form == formScalar && len(n.text) <= short:
			return code(n.text)
		default:
			return ""
		}
	}
	switch {
	case n.form == formSwap && word(&n.children[0]) != "" && word(&n.children[1]) != "":
		return " " + word(&n.children[0]) + " → " + word(&n.children[1])
	case n.edit == added && word(n) != "":
		return " = " + word(n)
	case n.edit == removed && n.name != "":
		return " removed"
	default:
		return ""
	}
}

func listPaths(paths []string) string {
	const listed = 3
	if paths = slices.Compact(paths); len(paths) <= listed {
		return strings.Join(paths, ", ")
	}
	return strings.Join(paths[:listed], ", ") + " and " + counted(len(paths)-listed, "other")
}

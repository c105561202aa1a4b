package generate

import (
	"slices"
	"strings"
)

// spot is where a string stands.
type spot struct {
	argument *argument
	// name is what the string is called: the nearest key, or else the argument's name.
	// In a pair of name and value, it is the name that the pair gives.
	name string
	// free is set inside a map or a document, whose keys are the user's and not the provider's.
	free bool
}

// eachText visits the string literals of the written arguments.
func (b *body) eachText(visit func(at spot, e *expr)) {
	label := ""
	for _, a := range b.arguments {
		if a.parent != nil && a.source != nil && labels(a.name) {
			label = a.source.text
		}
	}
	for _, a := range b.arguments {
		switch {
		case !a.written:
		case a.source != nil:
			a.source.eachText(spot{argument: a, name: called(a.name, label)}, visit)
		default:
			for _, element := range a.elements {
				element.eachText(visit)
			}
		}
	}
}

func (e *expr) eachText(at spot, visit func(at spot, e *expr)) {
	if e.text != "" {
		visit(at, e)
	}
	label := ""
	if n := slices.IndexFunc(e.keys, labels); n >= 0 {
		label = e.items[n].text
	}
	at.free = at.free || e.shape == objectShape || e.call == "jsonencode"
	for n, item := range e.items {
		if e.shape == objectShape {
			at.name = called(e.keys[n], label)
		}
		item.eachText(at, visit)
	}
}

// labels reports whether a key holds the name in a pair of name and value.
func labels(key string) bool {
	return strings.EqualFold(key, "name") || strings.EqualFold(key, "key") || strings.HasSuffix(key, "header_name")
}

func called(key, label string) string {
	if label != "" && strings.HasSuffix(strings.ToLower(key), "value") {
		return label
	}
	return key
}

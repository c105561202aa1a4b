package reach

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// gap stands, in a text, for a part that cannot be told.
const gap = "\x00"

// maxTexts bounds the combinations that one template gives.
const maxTexts = 256

// texts is every string that a value may be, or may hold at any depth, keys included.
type texts []string

var unknown = texts{gap}

func union(all ...texts) texts {
	joined := slices.Concat(all...)
	slices.Sort(joined)
	return slices.Compact(joined)
}

// followedBy joins each of t to each of next. Where those are too many, it keeps only what all of one side have in common.
func (t texts) followedBy(next texts) texts {
	if len(t) > 1 && len(next) > 1 && len(t)*len(next) > maxTexts {
		next = next.blurred()
	}
	var joined texts
	for _, a := range t {
		for _, b := range next {
			joined = append(joined, strings.ReplaceAll(a+b, gap+gap, gap))
		}
	}
	return union(joined)
}

// blurred is a gap, which may also lead as far up as any of t does.
func (t texts) blurred() texts {
	up := 0
	for _, text := range t {
		up = max(up, strings.Count(text, ".."))
	}
	return union(unknown, texts{strings.Repeat("../", up) + gap})
}

func textsOf(v cty.Value) texts {
	v, _ = v.Unmark()
	switch {
	case !v.IsKnown():
		return unknown
	case v.IsNull():
		return nil
	case v.Type() == cty.String:
		return texts{v.AsString()}
	case v.Type() == cty.Number:
		return texts{v.AsBigFloat().Text('g', 20)}
	case v.Type() == cty.Bool:
		return texts{"false", "true"}
	}
	var all []texts
	for key, element := range v.Elements() {
		all = append(all, textsOf(element))
		if key.Type() == cty.String {
			all = append(all, textsOf(key))
		}
	}
	return union(all...)
}

package discover

import (
	"fmt"
	"maps"
	"slices"
)

// owners has the distinct sets of owner tags, each under its first key and value.
type owners map[[2]string]map[string]owner

type owner struct {
	stack string
	tags  map[string]string
}

func (all owners) add(stack string, tags map[string]string) {
	if len(tags) == 0 {
		return
	}
	key := slices.Min(slices.Collect(maps.Keys(tags)))
	first := [2]string{key, tags[key]}
	if all[first] == nil {
		all[first] = map[string]owner{}
	}
	all[first][fmt.Sprintf("%q %q", stack, tags)] = owner{stack, tags}
}

// of names, in order, the stacks whose owner tags are all among tags.
func (all owners) of(tags map[string]string) []string {
	var stacks []string
	for key, value := range tags {
		for _, one := range all[[2]string{key, value}] {
			if hasAll(tags, one.tags) {
				stacks = append(stacks, one.stack)
			}
		}
	}
	slices.Sort(stacks)
	return slices.Compact(stacks)
}

func hasAll(tags, wanted map[string]string) bool {
	for key, value := range wanted {
		if got, ok := tags[key]; !ok || got != value {
			return false
		}
	}
	return true
}

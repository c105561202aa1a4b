package apply_test

import "testing"

// TestAwkwardHistories plays histories in which state and configuration disagree about dependencies.
func TestAwkwardHistories(t *testing.T) {
	on := func(label string, how binding) []link { return []link{{to: label, how: how}} }
	step := func(fails string, blocks ...block) version {
		return version{design: design{blocks: blocks}, fails: []string{fails}}
	}
	for name, versions := range map[string][]version{
		"a dependent that apply did not reach follows a move": {
			step("", block{label: "a"}, block{label: "b", links: on("a", holds)}),
			step("update /b/", block{label: "a", moves: 1}, block{label: "b", note: 1, links: on("a", holds)}),
			step(""),
		},
		"a leftover instance and its block's new dependent name each other": {
			step("", block{label: "a"}, block{label: "b", repeat: byCount, size: 2, createFirst: true, links: on("a", holds)}),
			step("delete /b/1", block{label: "a", links: on("b", uses)}, block{label: "b", repeat: byCount, size: 1, createFirst: true}),
			step(""),
		},
		"only ids tell which of two leftovers is the older": {
			step("", block{label: "a"}, block{label: "b", createFirst: true, links: on("a", holds)}),
			step("delete /b/", block{label: "a", links: on("b", uses)}, block{label: "b", createFirst: true}),
			step("delete /b/", block{label: "a", image: 1, createFirst: true}, block{label: "b", createFirst: true}),
			step(""),
		},
		"a deposed object is still used after its block drops create_before_destroy": {
			step("", block{label: "a"}, block{label: "b", createFirst: true, links: on("a", holds)}, block{label: "c", links: on("b", uses)}),
			step("update /c/", block{label: "a"}, block{label: "b", createFirst: true}, block{label: "c", links: on("b", uses)}),
			step("", block{label: "a", image: 1}, block{label: "b"}, block{label: "c", links: on("a", uses)}),
		},
		"create_before_destroy spreads past what a leftover remembers": {
			step("", block{label: "a"}, block{label: "b"}, block{label: "c", createFirst: true, links: on("b", holds)}, block{label: "d", links: on("c", uses)}),
			step("update /d/", block{label: "a"}, block{label: "b", links: on("a", uses)}, block{label: "d"}),
			step("", block{label: "a", image: 1}, block{label: "d", links: on("a", uses)}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(4) {
				for i := range versions {
					versions[i].seed = seed
				}
				must(t, play(t, versions, false))
			}
		})
	}
}

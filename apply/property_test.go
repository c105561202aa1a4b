package apply_test

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// TestRandomHistories edits a random configuration, and applies each version
// under random faults. To search further: -rapid.seed=0 -rapid.checks=10000.
func TestRandomHistories(t *testing.T) { checkHistories(t, holds, uses, follows) }

// TestRandomDeferrals does so with keys that are not known until other objects exist.
// Each history costs several applies, so it makes a fifth of the checks.
func TestRandomDeferrals(t *testing.T) {
	checks := flag.Lookup("rapid.checks").Value
	all, err := strconv.Atoi(checks.String())
	must(t, err)
	must(t, checks.Set(strconv.Itoa(all/5+1)))
	defer func() { must(t, checks.Set(strconv.Itoa(all))) }()
	checkHistories(t, counts, holds, counts, uses, follows)
}

func checkHistories(t *testing.T, bindings ...binding) {
	rapid.Check(t, func(rt *rapid.T) {
		e := &editor{T: rt, bindings: bindings, design: design{copies: map[string]int{"m": 2, "n": 1}}}
		for range e.number(2, 6) {
			e.add()
		}
		if slices.Contains(bindings, counts) {
			e.seeds = map[string]string{"m": e.pick().label, "n": e.pick().label}
		}
		versions := []version{e.version()}
		for range e.number(1, 6) {
			for range e.number(0, 4) {
				e.edit()
			}
			versions = append(versions, e.version())
		}
		if err := play(t, versions, e.chance(2)); err != nil {
			rt.Fatal(err)
		}
	})
}

// editor changes a design at random, and keeps it acyclic.
type editor struct {
	*rapid.T
	design
	labels   int
	bindings []binding
}

func (e *editor) number(least, most int) int { return rapid.IntRange(least, most).Draw(e.T, "number") }
func (e *editor) chance(oneIn int) bool      { return e.number(1, oneIn) == oneIn }
func (e *editor) pick() *block               { return &e.blocks[e.number(0, len(e.blocks)-1)] }

func oneOf[T any](e *editor, choices ...T) T { return rapid.SampledFrom(choices).Draw(e.T, "choice") }

func (e *editor) version() version {
	return version{
		design: e.clone(), seed: rapid.Uint64().Draw(e.T, "seed"),
		failing: oneOf(e, 0, 0, 15, 40), drifting: oneOf(e, 0, 0, 0, 25), replaced: oneOf(e, 0, 0, 30, 100),
		interruptAt: oneOf(e, 0, 0, 0, 0, 0, 1, 3, 6), parallelism: oneOf(e, 100, 100, 1, 3),
		viaFile: e.chance(4), destroy: e.chance(16), ruled: e.chance(3),
	}
}

func (e *editor) label() string {
	e.labels++
	return fmt.Sprintf("b%d", e.labels)
}

func (e *editor) add() {
	b := block{
		label: e.label(), module: oneOf(e, "", "", "m", "n"),
		repeat: oneOf(e, once, byCount, byKey), size: e.number(1, 2), createFirst: e.chance(4),
	}
	e.blocks = append(e.blocks, b)
	for range e.number(1, 2) {
		e.connect(e.block(b.label), e.pick())
	}
}

func (e *editor) edit() {
	if len(e.blocks) == 0 {
		e.add()
	}
	b := e.pick()
	oneOf(e,
		func() { b.image++ },
		func() { e.reverse(b) },
		func() { b.createFirst = !b.createFirst },
		func() { e.remove(b.label) },
		func() { b.note++ },
		func() { b.size = e.number(0, 3) },
		func() { e.connect(b, e.pick()) },
		func() { b.links = nil; e.connect(b, e.pick()) },
		func() { e.rename(b) },
		func() { e.rename(b); b.module = oneOf(e, "", "m", "n") },
		func() { b.moves++ },
		func() { b.repeat = oneOf(e, byCount, byKey, once); e.rename(b) },
		func() { e.copies[oneOf(e, "m", "n")] = e.number(0, 2) },
		e.add,
	)()
}

func (e *editor) connect(from, to *block) {
	if !e.reaches(to.label, from.label) {
		from.links = append(from.links, link{to.label, oneOf(e, e.bindings...), e.chance(3), e.chance(3)})
	}
}

// reverse makes one of b's dependencies depend on b.
func (e *editor) reverse(b *block) {
	if len(b.links) > 0 {
		other := oneOf(e, b.links...).to
		b.links = slices.DeleteFunc(slices.Clone(b.links), func(l link) bool { return e.reaches(l.to, other) })
		e.connect(e.block(other), b)
	}
}

func (e *editor) remove(label string) {
	e.blocks = slices.DeleteFunc(e.blocks, func(b block) bool { return b.label == label })
	for i := range e.blocks {
		e.blocks[i].links = slices.DeleteFunc(e.blocks[i].links, func(l link) bool { return l.to == label })
	}
}

// rename has no moved block, so the objects are destroyed and made anew.
func (e *editor) rename(b *block) {
	old := b.label
	b.label, b.moves = e.label(), 0
	for _, other := range e.blocks {
		for i, l := range other.links {
			if l.to == old {
				other.links[i].to = b.label
			}
		}
	}
}

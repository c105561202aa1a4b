package joint

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/internal/review"
)

// digestFormat changes with the encoding, so that two encodings never agree by accident.
const digestFormat = "plinth joint digest 1"

// unplanned stands for the digest of a stack that has no plan. No plan has it.
const unplanned = "unplanned"

// Digests has, by name, the digests of the stacks that have changes.
type Digests map[string]string

// Match reports whether a joint digest stands for just these changes.
func (d Digests) Match(digest string) bool { return review.Repeats(digest, d.first()) }

// first is, with no changes anywhere, the digest of any plan that does nothing.
func (d Digests) first() string {
	if len(d) == 0 {
		return review.NoChangesDigest()
	}
	text := []byte(digestFormat)
	for _, name := range slices.Sorted(maps.Keys(d)) {
		text = fmt.Appendf(text, "\n%d %s %s", len(name), name, d[name])
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// Digests leaves out the stacks without changes, so that it does not matter which of those were selected.
func (p *Plan) Digests() Digests {
	all := Digests{}
	for _, s := range p.Stacks {
		if s.Plan == nil {
			all[s.Name] = unplanned
		} else if digest := s.Plan.Digest(); digest != review.NoChangesDigest() {
			all[s.Name] = digest
		}
	}
	return all
}

// Digest identifies the changes of all the stacks, in 64 hex digits. As for one stack, one that has been used is not given out again.
func (p *Plan) Digest() string {
	digests := p.Digests()
	var used []string
	for _, s := range p.Stacks {
		if s.Plan != nil && digests[s.Name] != "" {
			used = append(used, s.Plan.Review().Used...)
		}
	}
	return review.Unused(digests.first(), used)
}

// Summary has the joint digest, and every stack's changes under the addresses that Address gives.
func (p *Plan) Summary() review.Summary {
	whole := review.Summary{Digest: p.Digest()}
	for _, s := range p.Stacks {
		if s.Plan == nil {
			continue
		}
		for _, c := range s.Plan.Summary().Changes {
			c.Address = Address(s.Name, c.Address)
			whole.Changes = append(whole.Changes, c)
		}
	}
	slices.SortFunc(whole.Changes, func(a, b review.ChangeSummary) int { return cmp.Compare(a.Address, b.Address) })
	return whole
}

// Address is "[STACK] ADDRESS". A name that could be mistaken for more than that is quoted.
func Address(stack, address string) string {
	if strings.ContainsAny(stack, `]"`) {
		stack = strconv.Quote(stack)
	}
	return "[" + stack + "] " + address
}

// Part takes one stack's changes back out of a joint summary. It keeps the joint digest.
// Hold a stack only to its Part: the digest of a change does not say which stack it is in.
func Part(whole review.Summary, stack string) review.Summary {
	part, prefix := review.Summary{Digest: whole.Digest}, Address(stack, "")
	for _, c := range whole.Changes {
		if address, found := strings.CutPrefix(c.Address, prefix); found {
			c.Address = address
			part.Changes = append(part.Changes, c)
		}
	}
	return part
}

// StackOf reverses Address, as far as the stack goes.
func StackOf(address string) string {
	rest := strings.TrimPrefix(address, "[")
	if quoted, err := strconv.QuotedPrefix(rest); err == nil && rest[0] == '"' {
		name, _ := strconv.Unquote(quoted) // it has just been checked
		return name
	}
	name, _, _ := strings.Cut(rest, "]")
	return name
}

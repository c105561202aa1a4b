package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/internal/object/change"
)

// Summary is what it takes to tell later how a plan has changed. It holds no value.
type Summary struct {
	Digest string `json:"digest"`
	// Changes is in the order of its addresses as text, which are unique.
	Changes []ChangeSummary `json:"changes,omitempty"`
}

// ChangeSummary stands for the change of one object or output, or for a deferral.
type ChangeSummary struct {
	// Address is the SummaryAddress of a Change, an Unknown or a deferral, with any secret in its keys redacted, or "output.NAME".
	Address string `json:"address"`
	// Action is NoOp for an object that is only moved, imported, awaited or refreshed.
	Action change.Action `json:"action"`
	Digest string        `json:"digest"`
	// Attributes has NAME=CHECKSUM for each attribute that counts, with spaces between.
	// It only helps to say where two changes differ, and may be left out.
	Attributes string `json:"attributes,omitempty"`
}

func (s Summary) byAddress() map[string]ChangeSummary {
	all := make(map[string]ChangeSummary, len(s.Changes))
	for _, c := range s.Changes {
		all[c.Address] = c
	}
	return all
}

// Unbound names the secret values of one change that the digest does not cover, because there is no key to hash them with.
type Unbound struct {
	Address string `json:"address"`
	// Attributes is empty for an output.
	Attributes []string `json:"attributes,omitempty"`
}

// Difference is a change that two plans do not share.
type Difference struct {
	Address string
	// Old and New are "" where that plan has no such change, and equal where only its details differ.
	Old, New change.Action
}

// Compare lists the differences between two plans, by address. It never returns nil.
func Compare(earlier, later Summary) []Difference {
	unmatched := earlier.byAddress()
	differences := []Difference{}
	for _, c := range later.Changes {
		if was := unmatched[c.Address]; was.Action != c.Action || !sameDigest(was.Digest, c.Digest) {
			differences = append(differences, Difference{c.Address, was.Action, c.Action})
		}
		delete(unmatched, c.Address)
	}
	for _, c := range unmatched {
		differences = append(differences, Difference{Address: c.Address, Old: c.Action})
	}
	slices.SortFunc(differences, func(a, b Difference) int { return cmp.Compare(a.Address, b.Address) })
	return differences
}

// sameDigest allows for the summaries of earlier releases, which kept fewer digits.
func sameDigest(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

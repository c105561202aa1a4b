package plan

import (
	"slices"

	"github.com/plinth-iac/plinth/internal/review"
)

// What a review says of a plan.
type (
	// Summary is what it takes to tell later how a plan has changed.
	Summary = review.Summary
	// ChangeSummary stands for the change of one object or output.
	ChangeSummary = review.ChangeSummary
	// Difference is a change that two plans do not share.
	Difference = review.Difference
	// Rename is a move that would keep objects that the plan deletes and creates.
	Rename = review.Rename
)

// Review is the part of the plan that a review reads. It is for plinth's own use.
func (p *Plan) Review() *review.Plan {
	var waivers []string
	for _, waiver := range p.Rules.Waivers {
		waivers = append(waivers, waiver.String())
	}
	return &review.Plan{
		Inputs: p.inputs, UpstreamSecrets: p.upstreamSecrets, Waivers: waivers, Key: p.digestKey, Used: p.usedDigests,
		Config: p.Config, Schemas: p.Schemas, Changes: p.Changes, Interrupted: p.Unknowns, Outputs: p.Outputs, Modules: p.modules,
		Deferrals: p.deferrals, DeferredOutputs: p.deferredOutputs, Targets: p.Targets, Excludes: p.Excludes,
		Destroy: p.Mode == Destroy, RefreshOnly: p.Mode == RefreshOnly, Errored: p.Errored, RenamesTried: p.renamesTried,
	}
}

// Digest identifies the plan's changes, in 64 hex digits. A secret adds a hash under Options.DigestKey.
// Without one, it adds only whether it changes and, where it was copied, which secret it is.
func (p *Plan) Digest() string { return p.derive().digests().Whole() }

// Summary records the digest of the plan and of each change.
func (p *Plan) Summary() Summary { return p.derive().digests().Summary() }

// Unbound lists the secret values that the digest does not cover, for want of a key.
func (p *Plan) Unbound() []review.Unbound { return p.derive().digests().Unbound }

func (p *Plan) digestEach() review.Digests { return p.Review().Digests(p.Secrets()) }

// InDigest reports whether c counts towards the plan's digest.
func (p *Plan) InDigest(c *Change) bool { return review.InDigest(c, p.Mode == RefreshOnly) }

// Compare lists the differences between two plans, by address. It never returns nil.
func Compare(earlier, later Summary) []Difference { return review.Compare(earlier, later) }

// Renames finds the objects that the plan deletes only to create them at
// another address. One Rename covers a whole module or resource where it can.
func (p *Plan) Renames() []Rename {
	if !p.showsEveryRival() {
		return nil
	}
	return p.Review().Renames()
}

// showsEveryRival reports whether the plan is whole enough to tell that a delete matches only one create.
func (p *Plan) showsEveryRival() bool {
	return p.Mode == Normal && !p.Errored && p.Config != nil && len(p.Targets)+len(p.Excludes) == 0
}

// Links lists every link of the plan's chains once, each after the one before it in its chain.
func (p *Plan) Links() []*Cause {
	var links []*Cause
	listed := map[*Cause]bool{nil: true}
	for _, c := range p.Changes {
		for _, link := range c.Causes {
			start := len(links)
			for ; !listed[link]; link = link.Because {
				listed[link], links = true, append(links, link)
			}
			slices.Reverse(links[start:])
		}
	}
	return links
}

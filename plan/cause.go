package plan

import "slices"

// Cause is one link in the chain that explains a change. Chains share their
// earlier links, so a plan's causes take space linear in its changes.
type Cause struct {
	// Text is a phrase that holds no value, such as "var.region", or "zone forces replacement of aws_subnet.a".
	Text string
	// File and Line are where it is written; File is "" if nowhere.
	File string
	Line int
	// Because is the link before this one; nil for a root cause.
	Because *Cause
}

// Chain lists the links from the root cause to c.
func (c *Cause) Chain() []*Cause {
	var chain []*Cause
	for ; c != nil; c = c.Because {
		chain = append(chain, c)
	}
	slices.Reverse(chain)
	return chain
}

// Origin says whether a change is due to the branch under review.
type Origin string

// The origins. A plan made without a base has none.
const (
	OriginBranch Origin = "branch"
	OriginDrift  Origin = "drift"
	OriginBase   Origin = "base"
)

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

package render

import (
	"io"
	"strings"

	"github.com/plinth-iac/plinth/plan"
)

// Round writes the plan of a later round. It has no digest, since no other run could make the same plan.
func Round(w io.Writer, p *plan.Plan, s Style) error {
	if !p.HasChanges() {
		_, err := io.WriteString(w, "\nWhat was deferred needs no change.\n")
		return err
	}
	s.OmitDigest = true
	return Plan(w, p, s)
}

// Plus adds the counts of another round.
func (c Counts) Plus(o Counts) Counts {
	return Counts{c.Add + o.Add, c.Change + o.Change, c.Destroy + o.Destroy, c.Forget + o.Forget, c.Import + o.Import}
}

// Done is the counts of Applied, for work that is only a part of an apply.
func (c Counts) Done() string {
	_, counts, _ := strings.Cut(c.Applied(plan.Normal), ": ")
	return counts
}

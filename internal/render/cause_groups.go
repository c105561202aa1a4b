package render

import (
	"github.com/plinth-iac/plinth/plan"
)

// causeGroup is the changes that share a root cause.
type causeGroup struct {
	Root    *plan.Cause
	Changes []*plan.Change
}

// byRootCause groups the changes that have causes, in the order of each group's first change.
func byRootCause(p *plan.Plan) []causeGroup {
	var groups []causeGroup
	index := map[*plan.Cause]int{}
	var groupOf func(*plan.Cause) int
	groupOf = func(c *plan.Cause) int {
		i, known := index[c]
		switch {
		case known:
		case c.Because == nil:
			i, groups = len(groups), append(groups, causeGroup{Root: c})
		default:
			i = groupOf(c.Because)
		}
		index[c] = i
		return i
	}
	for _, c := range p.Changes {
		for _, cause := range c.Causes {
			i := groupOf(cause)
			if n := len(groups[i].Changes); n == 0 || groups[i].Changes[n-1] != c {
				groups[i].Changes = append(groups[i].Changes, c)
			}
		}
	}
	return groups
}

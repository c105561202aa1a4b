package render

import "strings"

// sameness is equal for diffs that are shown as one.
type sameness struct {
	section                   *section
	kind, outcome, notes, how string
}

// diffGroup is the changes that have one diff.
type diffGroup struct {
	sameness
	// alone is the first one's diff with its context, for when there is no other.
	alone    string
	subjects []string
}

// gatherDiffs fills the collapsed diffs, in the order of the table.
func (c *comment) gatherDiffs(entries []*entry) {
	var groups []*diffGroup
	index := map[sameness]*diffGroup{}
	for _, e := range entries {
		s := c.otherDiffs
		if e.destructive() {
			s = c.lossDiffs
		}
		for _, o := range e.diffs {
			key := samenessOf(s, o)
			if index[key] == nil {
				index[key] = &diffGroup{sameness: key, alone: key.how}
				groups = append(groups, index[key])
				if o.isEdit() {
					index[key].alone = bodyText(&o.body, false)
				}
			}
			index[key].subjects = append(index[key].subjects, code(located(e.stack, o.subject)))
		}
	}
	for _, g := range groups {
		g.addItem()
	}
	if c.lossDiffs.total == 0 {
		c.otherDiffs.title = "Diffs"
	}
}

func (o *objectDiff) isEdit() bool { return o.body.edit == changed && !o.whole }

func samenessOf(s *section, o *objectDiff) sameness {
	key := sameness{section: s, kind: o.addr.Type, outcome: o.outcome}
	for _, note := range o.notes {
		key.notes += "# (" + note + ")\n"
	}
	switch {
	case o.isEdit():
		// Updates to objects of different types can be the same.
		bare := withoutContext(o.body)
		key.kind, key.how = "", bodyText(&bare, false)
	case o.body.edit != kept || o.whole:
		key.how = bodyText(&o.body, o.whole)
	}
	return key
}

func (g *diffGroup) addItem() {
	outcome := strings.TrimRight(" "+prose(g.outcome), " ") + "\n"
	if len(g.subjects) == 1 {
		g.section.addBlock("\n"+g.subjects[0]+outcome, "diff", g.notes+g.alone)
		return
	}
	listed := min(len(g.subjects), clippedItems)
	short := "\nEach of " + strings.Join(g.subjects[:listed], ", ") + andMore(len(g.subjects)-listed) + outcome
	full := "\nEach of " + strings.Join(g.subjects, ", ") + outcome
	g.section.add(len(g.subjects), short+fence("diff", clip(g.notes+g.how)), full+fence("diff", g.notes+g.how))
}

// withoutContext drops the unchanged members, such as ids, that set equal changes apart.
func withoutContext(n node) node {
	if n.edit != changed || n.form != formBody && n.form != formMap && n.form != formObject {
		return n
	}
	members := n.children
	n.children = nil
	for _, member := range members {
		if member.edit != kept {
			n.children = append(n.children, withoutContext(member))
		}
	}
	return n
}

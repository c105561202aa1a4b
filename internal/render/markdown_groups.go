package render

import (
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/plan"
)

// sameness is equal for changes that are shown as one.
type sameness struct {
	section                   *section
	kind, outcome, notes, how string
	origin                    plan.Origin
}

// diffGroup is the changes that have one diff.
type diffGroup struct {
	sameness
	// alone is the first one's diff with its context, for when there is no other.
	alone, gist string
	subjects    []string
}

type diffGroups struct {
	index map[sameness]*diffGroup
	all   []*diffGroup
}

func (g *diffGroups) add(s *section, o *objectDiff, origin plan.Origin) {
	key := sameness{section: s, kind: o.addr.Type, outcome: o.outcome, origin: origin}
	for _, note := range o.notes {
		key.notes += "# (" + note + ")\n"
	}
	edited := o.body.edit == changed && !o.whole
	if edited {
		// Updates to objects of different types can be the same.
		bare := withoutContext(o.body)
		key.kind, key.how = "", bodyText(&bare, false)
	} else {
		key.how = bodyText(&o.body, o.whole)
	}
	group := g.index[key]
	if group == nil {
		group = &diffGroup{sameness: key, alone: key.how}
		if edited {
			group.alone = bodyText(&o.body, false)
		}
		if o.action == plan.Update {
			group.gist = listPaths(changedPaths(nil, &o.body, "", func(n *node) bool { return n.edit != kept && !n.hasMembers() }))
		}
		g.index[key], g.all = group, append(g.all, group)
	}
	group.subjects = append(group.subjects, o.subject)
}

func (g *diffGroup) addItem() {
	tail := ""
	// A section's title says as much for the commonest outcomes.
	if g.outcome != outcome(&plan.Change{Action: plan.Create}) && g.outcome != outcome(&plan.Change{Action: plan.Update}) {
		tail = " " + g.outcome
	}
	if len(g.subjects) > 1 {
		tail = strings.NewReplacer(" has ", " have ", " is ", " are ", " differs from its ", " differ from their ", " so it ", " so they ").Replace(tail)
	}
	if g.gist != "" {
		tail += ": " + g.gist
	}
	tail += originLabels[g.origin]
	if len(g.subjects) == 1 {
		g.section.addBlock(code(g.subjects[0])+tail, "diff", g.notes+g.alone)
		return
	}
	members := make([]string, len(g.subjects))
	for i, subject := range g.subjects {
		members[i] = "  - " + code(subject) + "\n"
	}
	line, lines := "- **"+strconv.Itoa(len(members))+" resources**"+tail+"\n", g.notes+g.how
	g.section.add(len(members), line+firstOf(members, 1),
		line+firstOf(members, clippedItems)+fence("diff", clip(lines)),
		line+strings.Join(members, "")+fence("diff", lines))
}

// withoutContext drops the unchanged members, such as ids, that set equal changes apart.
func withoutContext(n node) node {
	if !n.hasMembers() {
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

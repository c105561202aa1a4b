package render

import (
	"cmp"
	"strconv"
	"strings"
)

const (
	stacksHead     = "\n| Stack | Plan |\n|:--|:--|\n"
	jointTableHead = "\n| Action | Stack | Address | What changes | Why |\n|:--|:--|:--|:--|:--|\n"
	// listedStacks is the most stacks that one row spells out.
	listedStacks = 6
)

func (c *comment) tableHead() string {
	if c.joint != nil {
		return jointTableHead
	}
	return tableHead
}

// gatherStacks gives each stack that has something to show a row, those that failed first.
func (c *comment) gatherStacks() {
	if c.joint == nil {
		return
	}
	for _, row := range notableRows(c.joint) {
		c.stackRows.add(1, "| "+code(row.name)+" | "+row.text+" |\n")
	}
}

// addRemoved keeps a removed stack out of the collapsed warnings, since no row tells of the objects that it leaves.
func (c *comment) addRemoved(pr *problem) {
	c.counts[c.removed.noun]++
	what, advice, _ := strings.Cut(pr.Detail, "\n\n")
	line := "\n**Warning**: " + prose(what)
	c.removed.add(1, line+"\n", line+" "+prose(advice)+"\n")
}

// reach says in how many stacks the changes of a joint plan are.
func (c *comment) reach() string {
	if c.joint == nil || len(c.joint.Stacks) == 0 {
		return ""
	}
	statuses := statusCounts(c.joint)
	changed := statuses[statusChanges] + statuses[statusBlocked]
	return ", in " + counted(cmp.Or(changed, len(c.joint.Stacks)), "stack")
}

// failures says which part of a joint plan is missing.
func (c *comment) failures() string {
	if c.joint == nil {
		return ""
	}
	text, statuses := "", statusCounts(c.joint)
	if n := statuses[statusFailed]; n > 0 {
		text = " in " + counted(n, "stack")
	}
	if n := statuses[statusNotReached]; n > 0 {
		text += ", with " + strconv.Itoa(n) + " not reached"
	}
	return text
}

// in names the stack after some words, if it has a name.
func (c *stackComment) in() string {
	if c.name == "" {
		return ""
	}
	return " in " + code(c.name)
}

// foldStacks joins the rows that say the same of the same addresses in several stacks.
func foldStacks(rows []*row) []*row {
	type likeness struct {
		cells
		subjects string
	}
	var folded []*row
	index := map[likeness]*row{}
	for _, r := range rows {
		var subjects []string
		for _, e := range r.entries {
			subjects = append(subjects, e.subject)
		}
		key := likeness{r.cells, strings.Join(subjects, "\n")}
		key.stack = ""
		if index[key] == nil {
			index[key] = r
			folded = append(folded, r)
		}
		index[key].stacks = append(index[key].stacks, r.stack)
	}
	return folded
}

// stackNames is the row's stacks, and whether that tells all of them.
func (r *row) stackNames() (text string, all bool) {
	var names []string
	for _, name := range r.stacks[:min(len(r.stacks), listedStacks)] {
		names = append(names, code(name))
	}
	return lines(names...) + andMore(len(r.stacks)-len(names)), len(names) == len(r.stacks)
}

package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
)

const tableHead = "\n| Action | Address | What changes | Why |\n|:--|:--|:--|:--|\n"

const (
	// openRows is where the table ends, and its collapsed rest begins. No destructive or flagged row is collapsed.
	openRows = 15
	// fewInstances of a block keep a row each, with their own values.
	fewInstances = 3
	// listedNames is the most addresses that one row spells out. Of more, it gives the first.
	listedNames = 3
)

// row is the entries of which the table says the same.
type row struct {
	cells
	entries []*entry
	// stacks are those that have these entries, once like rows are folded.
	stacks []string
}

// cells is a row but for its addresses.
type cells struct {
	risk                      risk
	stack                     string
	action, what, alerts, why string
	// block is set where a row must not stand for several blocks.
	block addr.Block
}

func (e *entry) cells(withValues bool) cells {
	var what []string
	for _, f := range e.facts {
		if withValues || f.isWide() {
			what = append(what, f.lead+f.value)
		} else {
			what = append(what, f.lead)
		}
	}
	found := cells{risk: e.risk, stack: e.stack, action: e.action, what: lines(what...), alerts: lines(e.alerts...), why: lines(e.why, lines(e.marks...))}
	if !withValues || e.risk <= riskForget {
		found.block = e.addr.Block()
	}
	return found
}

// lines joins the parts of a cell.
func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "<br>")
}

// groupRows joins the entries that have equal cells, and keeps their order.
func groupRows(entries []*entry, withValues bool) []*row {
	var rows []*row
	index := map[cells]*row{}
	for _, e := range entries {
		if e.folded {
			continue
		}
		key := e.cells(withValues)
		if index[key] == nil {
			index[key] = &row{cells: key}
			rows = append(rows, index[key])
		}
		index[key].entries = append(index[key].entries, e)
	}
	return rows
}

// generalize gives many instances of a block the same facts, by dropping the values in which they differ.
func (r *row) generalize() {
	if len(r.entries) <= fewInstances || r.risk == riskOutput {
		return
	}
	var shared []fact
	for i, f := range r.entries[0].facts {
		varies := slices.ContainsFunc(r.entries, func(e *entry) bool { return e.facts[i].value != f.value })
		if varies {
			f.value = " (varies)"
		}
		// Which objects they are, the addresses say.
		if !varies || f.weight != weightName || r.risk != riskDestroy && r.risk != riskForget {
			shared = append(shared, f)
		}
	}
	for _, e := range r.entries {
		e.facts = shared
	}
}

// shareWhy lets one row stand for many equal updates, such as a new tag, that have causes of their own.
func shareWhy(entries []*entry) {
	whys := map[cells]map[string]bool{}
	keys := map[*entry]cells{}
	for _, e := range entries {
		if e.risk != riskUpdate && e.risk != riskRetag || len(e.change.Causes) == 0 {
			continue
		}
		key := e.cells(true)
		key.stack, key.why = "", lines(e.marks...)
		if whys[key] == nil {
			whys[key] = map[string]bool{}
		}
		keys[e], whys[key][e.why] = key, true
	}
	for e, key := range keys {
		if n := len(whys[key]); n > fewInstances {
			e.why = counted(n, "cause") + ", listed below"
		}
	}
}

func (c *comment) gatherTable(entries []*entry) {
	for _, r := range groupRows(entries, false) {
		r.generalize()
	}
	shareWhy(entries)
	rows := foldStacks(groupRows(entries, true))
	for i, r := range rows {
		s := c.moreRows
		switch {
		case r.risk == riskUnknown:
			s = c.unknownRows
		case r.entries[0].destructive():
			s = c.lossRows
		case r.risk == riskFlagged || i < openRows || len(rows) <= openRows+fewInstances:
			s = c.otherRows
		}
		if i == 0 {
			s.lead = c.tableHead()
		}
		c.addRow(s, r)
	}
}

func (c *comment) addRow(s *section, r *row) {
	names, all := r.names()
	action, count := r.action, len(r.entries)*len(r.stacks)
	if count > 1 {
		action += "&nbsp;×" + strconv.Itoa(count)
	}
	if c.joint != nil {
		stacks, allStacks := r.stackNames()
		names, all = stacks+" | "+names, all && allStacks
	}
	start := "| " + action + " | " + names + " | "
	whole := wrappable(start + r.what + " | " + lines(r.alerts, r.why) + " |\n")
	s.add(count, start+"| "+r.alerts+" |\n", whole, whole)
	if all || s != c.lossRows {
		return
	}
	for _, stack := range r.stacks {
		for _, e := range r.entries {
			c.lossNames.add(1, "- "+code(located(stack, e.subject))+"\n")
		}
	}
}

// wrappable cuts a row's long code spans where a line may break. No forge wraps
// within a name, so without this the last column would be out of sight.
func wrappable(row string) string {
	const widest = 24
	parts := strings.Split(row, "`")
	for i := 1; i < len(parts); i += 2 {
		var pieces []string
		rest := parts[i]
		for len(rest) > widest {
			// The dots of a range stay together.
			start := strings.ReplaceAll(rest[:widest], "..", "  ")
			end := strings.LastIndexAny(start, "./")
			if end < widest/4 {
				end = strings.LastIndexAny(start, "._/:")
			}
			if end < 0 {
				break
			}
			pieces, rest = append(pieces, rest[:end+1]), rest[end+1:]
		}
		parts[i] = strings.Join(append(pieces, rest), "`<wbr>`")
	}
	return strings.Join(parts, "`")
}

// names is the row's addresses, and whether that tells all of them. A run of indexes is one name.
func (r *row) names() (text string, all bool) {
	var names []string
	rest := r.entries
	for len(rest) > 0 && len(names) < listedNames {
		run := 1
		for run < len(rest) && follows(rest[run-1].addr, rest[run].addr) {
			run++
		}
		name := rest[0].subject
		if run > 1 {
			name = strings.TrimSuffix(name, "]") + ".." + rest[run-1].addr.Key.String()[1:]
		}
		names, rest = append(names, code(name)), rest[run:]
	}
	if len(rest) > 0 {
		return code(r.entries[0].subject) + andMore(len(r.entries)-1), false
	}
	return lines(names...), true
}

// follows reports whether b is the instance with the index after a's.
func follows(a, b addr.Object) bool {
	i, indexed := a.Key.AsInt()
	return indexed && a.Deposed == "" && b.Deposed == "" && a.Whole() == b.Whole() && b.Key == addr.IntKey(i+1)
}

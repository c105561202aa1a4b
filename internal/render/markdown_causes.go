package render

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
)

// nearestLinks is how much of a chain is shown.
const nearestLinks = 16

// effect is a change, and the last link of its chain from one root cause.
type effect struct {
	*plan.Change
	last *plan.Cause
	part *stackComment
}

// why is a change's likeliest root cause in a few words or, if it has none, the block that asks for it.
func (c *stackComment) why(change *plan.Change) string {
	if len(change.Causes) > 0 {
		root := c.roots.of(change.Causes[0])
		others := map[*plan.Cause]bool{}
		for _, last := range change.Causes {
			others[c.roots.of(last)] = true
		}
		return c.phrase(fewInputs(withoutOwnName(root.Text, change.Addr), change.Addr)) + c.at(root.File, root.Line) + andMore(len(others)-1)
	}
	if why := reason(change); why != "" {
		return c.phrase(withoutOwnName(strings.TrimPrefix(why, "because "), change.Addr))
	}
	switch {
	case replaceReasons[change.Reason] != "":
		return replaceReasons[change.Reason]
	case change.Awaits:
		return "still pending"
	case change.Action == plan.NoOp || c.plan.Config == nil || c.plan.Config.Tree.Resource(change.Addr.Block()) == nil:
		return ""
	}
	source := c.plan.Config.Tree.Resource(change.Addr.Block()).Range
	return "its block" + c.at(source.Filename, source.Start.Line)
}

var replaceReasons = map[plan.Reason]string{
	plan.ReplaceTainted:   "tainted",
	plan.ReplaceRequested: "the `-replace` option",
	plan.ReplaceTriggered: "`replace_triggered_by`",
}

// withoutOwnName rewords a cause for the row that already names the object.
func withoutOwnName(text string, object addr.Object) string {
	for _, name := range []string{object.Instance.String(), object.Whole().String(), object.Block().String()} {
		if rest, found := strings.CutPrefix(text, name+" "); found {
			return strings.TrimPrefix(strings.TrimPrefix(rest, "was "), "is ")
		}
		for _, word := range []string{" in ", " of "} {
			if rest, found := strings.CutSuffix(text, word+name); found {
				return rest
			}
		}
		text = strings.TrimSpace(strings.Replace(text+" ", " "+name+" ", " it ", 1))
	}
	return text
}

// fewInputs shortens a cause that is one of several inputs. The row's address already gives their module.
func fewInputs(text string, object addr.Object) string {
	if strings.Contains(text, ", or ") {
		return text // a doubt about drift, and no list
	}
	inputs := strings.Split(text, " or ")
	if len(inputs) > 2 {
		return "one of several inputs"
	}
	for i, input := range inputs {
		if name, found := strings.CutPrefix(input, string(object.Block().Module)+".var."); found {
			inputs[i] = "var." + name
		}
	}
	return strings.Join(inputs, " or ")
}

// attributeInCause finds a name that could be taken for a word.
var attributeInCause = regexp.MustCompile(`^(\w+)(?: as written| changes in | forces replacement)|does not set (\w+)$`)

// phrase is the text of a cause, with its names in code spans.
func (c *stackComment) phrase(text string) string {
	text = c.secrets.RedactQuoted(text)
	at := attributeInCause.FindStringSubmatchIndex(text)
	if at == nil {
		return prose(text)
	}
	start, end := max(at[2], at[4]), max(at[3], at[5])
	return strings.TrimSpace(prose(text[:start]) + " " + code(text[start:end]) + " " + prose(text[end:]))
}

// effects has each of the stack's changes once for each of its root causes.
func (c *stackComment) effects() []effect {
	var found []effect
	for _, change := range c.plan.Changes {
		seen := map[*plan.Cause]bool{}
		for _, last := range change.Causes {
			if root := c.roots.of(last); !seen[root] {
				seen[root] = true
				found = append(found, effect{change, last, c})
			}
		}
	}
	return found
}

// gatherCauses lists each root cause with its changes, the destructive ones first.
func (c *comment) gatherCauses(all []effect) {
	var order []*plan.Cause
	effects, links := map[*plan.Cause][]effect{}, map[*plan.Cause]string{}
	shared := sharedLinks{}
	for _, e := range all {
		root := shared.first(e.part.shownStack, c.roots.of(e.last), nil)
		if effects[root] == nil {
			order, links[root] = append(order, root), e.part.link(root)
		}
		effects[root] = append(effects[root], e)
	}
	byRisk := func(a, b effect) int { return cmp.Compare(kindOf(a.Change).risk, kindOf(b.Change).risk) }
	for _, group := range effects {
		slices.SortStableFunc(group, byRisk)
	}
	slices.SortStableFunc(order, func(a, b *plan.Cause) int { return byRisk(effects[a][0], effects[b][0]) })
	for _, root := range order {
		members := effectLines(effects[root])
		line := "- **" + counted(len(effects[root]), "change") + "** from: " + links[root] + "\n"
		c.causes.add(1, line+firstOf(members, clippedItems), line+strings.Join(members, ""))
	}
}

// firstOf joins at most limit lines of a nested list, and counts the others.
func firstOf(lines []string, limit int) string {
	if len(lines) <= limit {
		return strings.Join(lines, "")
	}
	return strings.Join(lines[:limit], "") + "  -" + andMore(len(lines)-limit) + "\n"
}

// route is equal for the instances of a block to which one thing happens by way of the same lines.
type route struct {
	stack  string
	block  addr.Block
	action plan.Action
	places [nearestLinks]linkPlace
}

type linkPlace struct {
	file string
	line int
}

func (e effect) route() route {
	found, last := route{stack: e.part.name, block: e.Addr.Block(), action: e.Action}, e.last
	for i := 0; i < nearestLinks && last != nil; i, last = i+1, last.Because {
		found.places[i] = linkPlace{last.File, last.Line}
	}
	return found
}

// effectLines gives each route one line, which names its first instance.
func effectLines(effects []effect) []string {
	var firsts []effect
	instances := map[route]int{}
	for _, e := range effects {
		if instances[e.route()] == 0 {
			firsts = append(firsts, e)
		}
		instances[e.route()]++
	}
	lines := make([]string, len(firsts))
	for i, e := range firsts {
		subject := e.part.located(e.Addr.String())
		if others := instances[e.route()] - 1; others > 0 {
			subject += " and " + counted(others, "other instance")
		}
		lines[i] = "  - " + kindOf(e.Change).word + " " + subject + e.part.chain(e.last) + "\n"
	}
	return lines
}

// rootCauses remembers where each chain begins, so that long chains cost no more than their links.
type rootCauses map[*plan.Cause]*plan.Cause

func (roots rootCauses) of(c *plan.Cause) *plan.Cause {
	if c.Because == nil {
		return c
	}
	if roots[c] == nil {
		roots[c] = roots.of(c.Because)
	}
	return roots[c]
}

// chain gives the links between the root and last, or the nearest few.
func (c *stackComment) chain(last *plan.Cause) string {
	var links []string
	for ; last.Because != nil; last = last.Because {
		if len(links) == nearestLinks {
			links = append(links, "…")
			break
		}
		links = append(links, c.link(last))
	}
	if len(links) == 0 {
		return ""
	}
	slices.Reverse(links)
	return ": " + strings.Join(links, " → ")
}

func (c *stackComment) link(cause *plan.Cause) string {
	return c.phrase(cause.Text) + c.at(cause.File, cause.Line)
}

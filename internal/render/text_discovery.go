package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/internal/adopt/discover"
	"github.com/plinth-iac/plinth/internal/adopt/known"
)

// A long list is cut to these lengths. JSON has all of it.
const (
	mostWaitingTypes  = 3
	mostUnlistedTypes = 8
	mostSetApart      = 10
	mostMessages      = 3
)

// DiscoveryProgress is one line on how far a search has come.
func DiscoveryProgress(p discover.Progress) string {
	label := ""
	if p.Stack != "" {
		label = "[" + inert(p.Stack) + "] "
	}
	if p.Done == 0 && p.Found == 0 {
		return label + "Listing " + counted(p.Total, "type") + "..."
	}
	return fmt.Sprintf("%sListed %d of %s, and %s. Waiting for %s...",
		label, p.Done, counted(p.Total, "type"), counted(p.Found, "object"), someOf(p.Waiting, mostWaitingTypes))
}

func someOf(names []string, most int) string {
	if len(names) <= most {
		return inert(strings.Join(names, ", "))
	}
	return inert(strings.Join(names[:most], ", ")) + " and " + strconv.Itoa(len(names)-most) + " more"
}

// Discovery writes what a search found: the objects by type, then what it could not see, and then the totals.
func Discovery(w io.Writer, r *discover.Report, s Style) error {
	p := newPrinter(w, s)
	origins := map[discover.Origin]bool{}
	for _, o := range slices.Concat(r.Unmanaged, r.SetApart) {
		origins[o.Origin] = true
	}
	p.foundObjects("Not managed:", r.Unmanaged, len(origins) > 1)
	p.foundObjects("Set apart, and not adopted unasked:", r.SetApart, len(origins) > 1)
	for _, create := range r.Interrupted {
		p.interruptedCreate(create)
	}
	p.unlistedTypes(r.NotListed)
	p.failedTypes(r.Failed)
	p.discoveryTotals(r)
	return p.out.Flush()
}

func (p *printer) foundObjects(title string, objects []*discover.Object, withOrigin bool) {
	if len(objects) > 0 {
		p.put("\n", p.paint(bold, title), "\n")
	}
	for len(objects) > 0 {
		n := slices.IndexFunc(objects, func(o *discover.Object) bool { return o.Type != objects[0].Type })
		if n < 0 {
			n = len(objects)
		}
		p.put("\n  ", p.paint(bold, inert(objects[0].Type)), " (", strconv.Itoa(n), ")\n")
		p.objectsOfType(objects[:n], withOrigin)
		objects = objects[n:]
	}
}

// objectsOfType only counts those that are set apart for one reason, if they are many. A new cluster has hundreds.
func (p *printer) objectsOfType(objects []*discover.Object, withOrigin bool) {
	counts := map[string]int{}
	for _, o := range objects {
		counts[o.Reason]++
	}
	maps.DeleteFunc(counts, func(reason string, n int) bool { return reason == "" || n <= mostSetApart })
	for _, o := range objects {
		if counts[o.Reason] == 0 {
			p.foundObject(o, withOrigin)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		p.put("    ", counted(counts[reason], "object"), ", which -json names  (", inert(reason), ")\n")
	}
}

func (p *printer) foundObject(o *discover.Object, withOrigin bool) {
	p.put("    ", inert(o.Name))
	if !strings.Contains(o.Name, o.ID) {
		p.put("  ", p.paint(grey, inert(o.ID)))
	}
	if withOrigin || strings.Contains(o.Provider, ".") {
		p.put("  ", p.paint(grey, "via "+originText(o.Origin)))
	}
	if o.Reason != "" {
		p.put("  (", inert(o.Reason), ")")
	}
	switch {
	case len(o.Owners) > 0:
		p.put("  ", p.paint(yellow, "(has the owner tags of stack "+inert(strings.Join(o.Owners, ", "))+")"))
	case o.Owned:
		p.put("  ", p.paint(yellow, "(has this stack's owner tags)"))
	}
	if len(o.MayBe) > 0 {
		p.put("  ", p.paint(yellow, "(may be "+someOf(o.MayBe, mostWaitingTypes)+")"))
	}
	p.put("\n")
}

func originText(o discover.Origin) string { return inert(o.Provider) + ofStack(o.Stack) }

func ofStack(name string) string {
	if name == "" {
		return ""
	}
	return " in stack " + inert(name)
}

func (p *printer) interruptedCreate(c discover.Interrupted) {
	p.note(yellow, "The create of "+inert(c.Address)+ofStack(c.Stack)+" has an unknown outcome")
	switch {
	case c.Import != "":
		p.put("\nExactly one unmanaged object fits it. If that is the one, add this to the root module, and apply:\n\n")
		for line := range strings.Lines(c.Import) {
			p.put("  ", inert(strings.TrimSuffix(line, "\n")), "\n")
		}
	case c.Matches == 0:
		p.paragraph("No unmanaged object that was listed fits it. If you are sure that there is none, run `plinth state resolve` on it.")
	default:
		p.paragraph("It may have made any object that is marked with its address, and plinth cannot be sure which. Import the right one to that address.")
	}
}

func (p *printer) unlistedTypes(groups []discover.NotListed) {
	if len(groups) > 0 {
		p.put("\n", p.paint(bold, "Not listed, so nothing is known of these types:"), "\n\n")
	}
	for _, g := range groups {
		p.put("  ", inert(g.Provider), ", ", counted(len(g.Types), "type"), ": ", inert(g.Reason), "\n")
		p.indented(commonFirst(g.Types))
	}
}

// commonFirst names all the types that many estates have, since their absence would mislead most.
func commonFirst(types []string) string {
	var common, rest []string
	for _, name := range types {
		if known.Of(name).Common() {
			common = append(common, name)
		} else {
			rest = append(rest, name)
		}
	}
	return someOf(slices.Concat(common, rest), max(len(common), mostUnlistedTypes))
}

func (p *printer) indented(text string) {
	const indent = "    "
	p.put(indent, strings.ReplaceAll(wrap(text, p.width()-len(indent)), "\n", "\n"+indent), "\n")
}

var failureTitles = map[discover.Status]string{
	discover.Denied: "Denied", discover.Failed: "Failed", discover.TimedOut: "Timed out", discover.NotAsked: "Not asked",
}

// failedTypes names every type, in groups that failed in one way, and gives a few of each group's messages.
func (p *printer) failedTypes(failures []discover.Failure) {
	var order []discover.Failure
	groups := map[discover.Failure][]discover.Failure{}
	for _, f := range failures {
		key := discover.Failure{Origin: f.Origin, Status: f.Status, Accepted: f.Accepted}
		if groups[key] == nil {
			order = append(order, key)
		}
		groups[key] = append(groups[key], f)
	}
	for _, key := range order {
		var types []string
		for _, f := range groups[key] {
			types = append(types, f.Type)
		}
		subject, colour := counted(len(types), "type"), red
		if types[0] == "" {
			subject = "every type"
		}
		if key.Accepted {
			subject, colour = subject+", as the ignore file allows", yellow
		}
		p.put("\n", p.paint(bold+colour, failureTitles[key.Status]+":"), p.paint(bold, " provider "+originText(key.Origin)+", "+subject), "\n\n")
		if len(types) > 1 {
			p.indented(inert(strings.Join(types, ", ")))
			p.put("\n")
		}
		p.failureMessages(groups[key])
	}
}

func (p *printer) failureMessages(group []discover.Failure) {
	seen := map[string]bool{}
	for _, f := range group {
		gist := f.Message
		if f.Type != "" {
			gist = strings.ReplaceAll(gist, f.Type, "")
		}
		if !seen[gist] && len(seen) < mostMessages {
			p.indented(strings.TrimPrefix(inert(f.Type)+": ", ": ") + Inert(f.Message))
		}
		seen[gist] = true
	}
	if more := len(seen) - mostMessages; more > 0 {
		p.indented("For " + counted(more, "more message") + ", pass -json.")
	}
}

func (p *printer) discoveryTotals(r *discover.Report) {
	n := r.Summary
	p.put("\n", p.paint(bold, "Found:"), fmt.Sprintf(" %d unmanaged, %d managed, %d set apart and %d ignored, in %s",
		n.Unmanaged, n.Managed, n.SetApart, n.Ignored, counted(n.Types, "listed type")))
	if len(r.Failed) > 0 {
		p.put(". Other listings did not finish")
	}
	p.put(".\n")
}

package render

import (
	"io"
	"strconv"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
)

// Counts is how many objects a plan or an apply affects. A replacement counts twice.
type Counts struct{ Add, Change, Destroy, Forget, Import int }

// Count adds up what applying the plans would do.
func Count(plans ...*plan.Plan) Counts {
	var n Counts
	for _, p := range plans {
		n = n.Plus(countOne(p))
	}
	return n
}

func countOne(p *plan.Plan) Counts {
	var n Counts
	for _, c := range p.Changes {
		if c.Addr.Mode != addr.Managed {
			continue
		}
		if c.Adopts() {
			n.Import++
		}
		if c.Action.Creates() {
			n.Add++
		}
		switch {
		case c.Action == plan.Update:
			n.Change++
		case c.Action.Deletes():
			n.Destroy++
		case c.Action == plan.Forget || c.Action == plan.ForgetThenCreate:
			n.Forget++
		}
	}
	return n
}

// Record adds an operation that has finished, and reports whether it is of a kind that counts.
func (c *Counts) Record(operation plan.Operation) bool {
	switch operation {
	case plan.Creating:
		c.Add++
	case plan.Updating:
		c.Change++
	case plan.Deleting:
		c.Destroy++
	case plan.Forgetting:
		c.Forget++
	case plan.Adopting:
		c.Import++
	default:
		return false
	}
	return true
}

// Planned is the line that ends a plan, after its "Plan:".
func (c Counts) Planned() string {
	return c.imports(" to import, ") + strconv.Itoa(c.Add) + " to add, " + strconv.Itoa(c.Change) + " to change, " +
		strconv.Itoa(c.Destroy) + " to destroy" + unlessZero(c.Forget, " to forget") + "."
}

// Applied is the line that ends a successful apply.
func (c Counts) Applied(mode plan.Mode) string {
	text := "Apply complete! Resources: " + c.imports(" imported, ") + strconv.Itoa(c.Add) + " added, " + strconv.Itoa(c.Change) + " changed, "
	if mode == plan.Destroy {
		text = "Destroy complete! Resources: "
	}
	return text + strconv.Itoa(c.Destroy) + " destroyed" + unlessZero(c.Forget, " forgotten") + "."
}

// ApplySummary writes c.Applied.
func ApplySummary(w io.Writer, mode plan.Mode, c Counts, s Style) error {
	_, err := io.WriteString(w, "\n"+s.paint(bold+green, c.Applied(mode))+"\n")
	return err
}

func (c Counts) imports(what string) string {
	if c.Import == 0 {
		return ""
	}
	return strconv.Itoa(c.Import) + what
}

func unlessZero(n int, what string) string {
	if n == 0 {
		return ""
	}
	return ", " + strconv.Itoa(n) + what
}

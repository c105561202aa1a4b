package change

import "github.com/hashicorp/hcl/v2"

// Turn moves a delete out of its own stack's apply, for the sake of an object in another stack.
type Turn struct {
	// First means before any stack upstream is changed. Otherwise it is after every stack downstream has been.
	First bool
	// UserGoes means that what uses the object is deleted too, so a later round may not delete the object to make way for another.
	UserGoes bool
	// Why is a clause that holds no value, such as "aws_instance.web in stack app still uses it".
	Why string
}

// GoesFirst reports whether the change's delete is made before any stack upstream is changed.
func GoesFirst(c *Change) bool { return c.notes.Turn != nil && c.notes.Turn.First }

// GoesLast reports whether the change's delete waits for the stacks downstream.
func GoesLast(c *Change) bool { return c.notes.DeleteDeferred && c.notes.Turn != nil }

// Pass is the part of a plan that one apply carries out. Zero is the whole.
type Pass uint8

const (
	// FirstPass makes only the deletes that go first.
	FirstPass Pass = iota + 1
	// AfterFirstPass makes the rest, once FirstPass has succeeded, and under the same lock.
	AfterFirstPass
)

// Turns reorders the deletes of a plan that has not been shown yet. Call GoFirst, if at all, before the others.
type Turns interface {
	// GoFirst moves these deletes, with those that must precede them, to the first pass. It fails for any that cannot be made so early.
	GoFirst(why map[*Change]string) hcl.Diagnostics
	// CannotWait reports whether a delete goes first, or must precede a create in its own stack.
	CannotWait(c *Change) bool
	// AwaitsVerdict reports whether a rule may yet refuse the replacement that a delete serves.
	AwaitsVerdict(c *Change) bool
	// GoLast keeps these objects, and all that they depend on, until the last pass. It passes over the deletes that cannot wait.
	GoLast(held map[*Change]*Turn) hcl.Diagnostics
}

package estate

import (
	"errors"

	"github.com/plinth-iac/plinth/internal/stack"
)

// ApplyOptions are those of one stack's apply. Expect is a joint digest, and Reviewed gives joint summaries.
// Reviewed is called once, when all the stacks are locked. An error of its own is returned as it is.
type ApplyOptions struct {
	stack.ApplyOptions
	// Changed, if not "", is the git reference of -changed.
	Changed string
}

// Apply is a PLACEHOLDER.
func (e *Estate) Apply(operation string, f ApplyOptions) (Outcome, error) {
	return Outcome{}, errors.New("not built")
}

// ApplySaved is a PLACEHOLDER.
func (e *Estate) ApplySaved(path string, f ApplyOptions) (Outcome, error) {
	return Outcome{}, errors.New("not built")
}

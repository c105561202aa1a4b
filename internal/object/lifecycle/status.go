// Package lifecycle is what state remembers for plinth's lifecycle settings.
// It is part of each stored record, so what its fields mean never changes.
package lifecycle

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// Status is what plinth's lifecycle settings remember of an object, so that they
// hold from one run to the next, and after its block is gone. Its map and slice
// are shared between copies: use the methods that return a changed Status.
type Status struct {
	// Mode is "observe", "paused" or, for a managed object, "".
	Mode string
	// WaitForDeletion is zero if it is not set, and NoWait if it is set to that.
	WaitForDeletion time.Duration
	// DeletedWith is zero if the object has no parent.
	DeletedWith addr.Instance
	// Pending means that the object was written, and its wait has not succeeded yet.
	Pending bool
	// Tags is keyed by the label of a converge block.
	Tags map[string]Tags
	// Conditions is in order of type.
	Conditions []Condition
}

// Care is Status under its released name, which the field of state.Object keeps too.
type Care = Status

// NoWait turns off the wait that some types have by default.
const NoWait time.Duration = -1

// Tags says which keys of a shared map are ours.
type Tags struct {
	// Applied is what reads must show.
	Applied map[string]string
	// Removed holds, in order, the keys that stay ours until a read shows them gone.
	Removed []string
	// Unseen holds, in order, the keys that were written and that no read has shown yet.
	// A read without one of them may be older than the write, so does not show it gone.
	Unseen []string
	// Owner holds the tags that say whose the object is.
	Owner map[string]string
}

// Owns reports whether key is ours.
func (t Tags) Owns(key string) bool {
	_, applied := t.Applied[key]
	_, removed := slices.BinarySearch(t.Removed, key)
	return applied || removed
}

// The types of condition.
const (
	Ready         = "Ready"
	TagsConverged = "TagsConverged"
	Deleting      = "Deleting"
	Adopted       = "Adopted"
	Drifted       = "Drifted"
	// DestroyProvisioner says that the object's block had one, for a plan to miss it once the block is gone.
	DestroyProvisioner = "DestroyProvisioner"
	// ReplacementOwed says that the object was deferred when it was to be replaced.
	ReplacementOwed = "ReplacementOwed"
)

// The reasons for ReplacementOwed.
const (
	Triggered = "Triggered"
	Requested = "Requested"
)

// Condition is one fact about an object. Its message holds no secret.
type Condition struct {
	Type            string
	Holds           bool
	Reason, Message string
	// Since is when Holds last changed, in UTC and whole seconds.
	Since time.Time
}

// Condition finds the condition of a type.
func (s Status) Condition(kind string) (Condition, bool) {
	if i := slices.IndexFunc(s.Conditions, func(found Condition) bool { return found.Type == kind }); i >= 0 {
		return s.Conditions[i], true
	}
	return Condition{}, false
}

// IsDeleting reports whether the object's delete call has been made.
func (s Status) IsDeleting() bool {
	found, _ := s.Condition(Deleting)
	return found.Holds
}

// OwesReplacement reports whether the next plan is to replace the object.
func (s Status) OwesReplacement() bool {
	found, _ := s.Condition(ReplacementOwed)
	return found.Holds
}

// With sets a condition. It keeps the earlier Since unless Holds has changed.
func (s Status) With(condition Condition) Status {
	condition.Since = condition.Since.UTC().Truncate(time.Second)
	if earlier, ok := s.Condition(condition.Type); ok && earlier.Holds == condition.Holds {
		condition.Since = earlier.Since
	}
	s = s.Without(condition.Type)
	s.Conditions = append(slices.Clip(s.Conditions), condition)
	slices.SortFunc(s.Conditions, func(a, b Condition) int { return strings.Compare(a.Type, b.Type) })
	return s
}

// Without drops the condition of a type.
func (s Status) Without(kind string) Status {
	if _, ok := s.Condition(kind); ok {
		s.Conditions = slices.DeleteFunc(slices.Clone(s.Conditions), func(found Condition) bool { return found.Type == kind })
	}
	return s
}

// Equal reports whether both say the same.
func (s Status) Equal(o Status) bool {
	return s.Mode == o.Mode && s.WaitForDeletion == o.WaitForDeletion && s.DeletedWith == o.DeletedWith && s.Pending == o.Pending &&
		slices.Equal(s.Conditions, o.Conditions) && maps.EqualFunc(s.Tags, o.Tags, func(a, b Tags) bool {
		return maps.Equal(a.Applied, b.Applied) && slices.Equal(a.Removed, b.Removed) && slices.Equal(a.Unseen, b.Unseen) && maps.Equal(a.Owner, b.Owner)
	})
}

// WithSettings gives s the settings that need no evaluation. For a block that is gone,
// state's stand unless a *.plinth.hcl file names it in full: they may be the block's
// own, which a wildcard never overrides.
func (s Status) WithSettings(t *tree.Tree, at addr.Block) Status {
	var controls tree.Controls
	if block := t.Resource(at); block != nil {
		controls, s.Mode = block.Lifecycle.Controls, ""
		if !s.IsDeleting() { // a wait that has begun keeps its limit
			s.WaitForDeletion = 0
		}
		if owed, _ := s.Condition(ReplacementOwed); owed.Reason == Triggered && len(block.Lifecycle.ReplaceTriggeredBy) == 0 {
			s = s.Without(ReplacementOwed)
		}
		s = s.Without(DestroyProvisioner)
		if _, declared := t.DestroyProvisioners(at); len(declared) > 0 {
			s = s.With(Condition{Type: DestroyProvisioner, Holds: true, Reason: "Declared"})
		}
	} else {
		controls.Mode = t.Overlaid(at, s.Mode == "").Mode
		controls.WaitForDeletion = t.Overlaid(at, s.WaitForDeletion == 0).WaitForDeletion
	}
	switch controls.Mode {
	case tree.Manage:
		s.Mode = ""
	case tree.Observe, tree.Paused:
		s.Mode = string(controls.Mode)
	}
	if controls.WaitForDeletion != nil {
		s.WaitForDeletion = cmp.Or(*controls.WaitForDeletion, NoWait)
	}
	return s
}

package review

import (
	"bytes"
	"slices"

	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
)

// Distinct reports whether two objects that share a name are plainly not one.
func Distinct(a, b *change.Change) bool {
	if a.Prior == nil || b.Prior == nil {
		return false
	}
	if a.Prior.Identity != nil && b.Prior.Identity != nil && a.Prior.IdentityVersion == b.Prior.IdentityVersion {
		return !bytes.Equal(a.Prior.Identity, b.Prior.Identity)
	}
	return slices.ContainsFunc(resource.Distinguishing, func(name string) bool {
		x, y := resource.UnmarkedText(a.Before, name), resource.UnmarkedText(b.Before, name)
		return x != "" && y != "" && x != y
	})
}

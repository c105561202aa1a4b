package native

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

type deferralKey struct{}

// WithDeferral is for the calls of a plan that can leave an instance to a later round.
func WithDeferral(ctx context.Context) context.Context {
	return context.WithValue(ctx, deferralKey{}, ctx)
}

// MayDefer reports whether ctx is for such a plan, and that has not been interrupted. A call's own context outlives an interrupt.
func MayDefer(ctx context.Context) bool {
	planning, found := ctx.Value(deferralKey{}).(context.Context)
	return found && planning.Err() == nil
}

// deferrable wraps the Extra that a diagnostic had.
type deferrable struct{ inner any }

func (d deferrable) UnwrapDiagnosticExtra() any { return d.inner }

// MarkDeferrable marks the errors of a call that its provider would sooner leave to a later round.
func MarkDeferrable(diags hcl.Diagnostics) {
	for _, d := range diags {
		d.Extra = deferrable{d.Extra}
	}
}

// Deferrable reports whether any error is so marked.
func Deferrable(diags hcl.Diagnostics) bool {
	return slices.ContainsFunc(diags, func(d *hcl.Diagnostic) bool {
		_, marked := hcl.DiagnosticExtra[deferrable](d)
		return marked && d.Severity == hcl.DiagError
	})
}

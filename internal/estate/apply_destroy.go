package estate

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// checkDestroyed refuses to let -changed choose what is destroyed, since it selects a stack whenever it is unsure.
func checkDestroyed(mode plan.Mode, changed string) hcl.Diagnostics {
	if mode != plan.Destroy || changed == "" {
		return nil
	}
	return diag.Error(nil, "Cannot destroy with -changed", "-changed may select stacks that the change does not touch. Name those to destroy with -only.")
}

// checkReaders refuses to destroy a stack that is followed by one which keeps its objects.
// A stack between them may have none, and only pass outputs on.
func (e *Estate) checkReaders(made *joint.Plan) (diags hcl.Diagnostics) {
	if made.Mode != plan.Destroy {
		return nil
	}
	destroys := map[string]bool{}
	for _, planned := range made.Stacks {
		destroys[planned.Name] = planned.Plan.HasChanges()
	}
	for _, s := range e.Layout.Stacks {
		followed := ancestors(s)
		at := slices.IndexFunc(followed, func(before *layout.Stack) bool { return destroys[before.Name] })
		if _, selected := destroys[s.Name]; selected || at < 0 {
			continue
		}
		const summary, advice = "Another stack still needs this one", "Nothing was changed. Destroy that stack first, or both together."
		name := followed[at].Name
		switch has, err := e.hasObjects(s); {
		case err != nil:
			diags = append(diags, diag.Error(nil, summary, "Stack %s would be destroyed. Stack %s follows it, and its state cannot be read. %s", name, s.Name, advice)...)
		case has:
			diags = append(diags, diag.Error(nil, summary, "Stack %s would be destroyed. Stack %s follows it, and still has objects. %s", name, s.Name, advice)...)
		}
	}
	return diags
}

func (e *Estate) hasObjects(s *layout.Stack) (bool, error) {
	opened, err := e.open(e.stackOptions(s))
	if err != nil {
		return false, err
	}
	now, err := opened.ReadState()
	if err := cmp.Or(err, opened.Close()); err != nil {
		return false, err
	}
	return slices.ContainsFunc(now.WithIntents(), func(o *state.Object) bool { return o.Addr.Mode == addr.Managed }), nil
}

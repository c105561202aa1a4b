package apply

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/plan"
)

// Both passes start by saving what planning learned, which does no harm the second time.

// scheduled is the plan whose graph is run. That of the first pass is a destroy, which evaluates only what its providers need.
func (a *applier) scheduled() *plan.Plan {
	if a.Pass != change.FirstPass {
		return a.plan
	}
	first := *a.plan
	first.Mode, first.Changes = plan.Destroy, nil
	for _, c := range a.plan.Changes {
		if change.GoesFirst(c) {
			deletion := *c
			deletion.Action, deletion.After = plan.Delete, cty.NullVal(c.After.Type())
			first.Changes = append(first.Changes, &deletion)
		}
	}
	return &first
}

// asPlanned gives an instance its planned value, so that the first pass configures providers as planning did.
func asPlanned(i *eval.Instance, o *object) graph.Result {
	i.SetUnknown()
	if o != nil && !o.After.IsNull() {
		i.Set(o.After)
	}
	return graph.Done()
}

// skipFirstPass takes the objects that the first pass deleted for gone.
func (a *applier) skipFirstPass() {
	for _, o := range a.objects {
		if change.GoesFirst(o.Change) {
			o.record, o.removed = nil, true
		}
	}
}

// isDue reports whether this pass must finish a change that it has not.
func (a *applier) isDue(o *object) bool {
	if a.Pass == change.FirstPass {
		return change.GoesFirst(o.Change) && !o.removed
	}
	writes := o.Action.Creates() || o.Action == plan.Update || o.Action == plan.Read || o.Awaits
	removes := change.DeletesNow(o.Change) || o.Action == plan.Forget
	return writes && !o.written || removes && !o.removed
}

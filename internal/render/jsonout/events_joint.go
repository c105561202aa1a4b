package jsonout

import (
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/plan"
)

// Of gives Events for the same stream, whose messages name a stack.
func (e *Events) Of(stack string) *Events {
	own := *e
	own.stack = stack
	return &own
}

// stackResult is how the plan or the apply of one stack ended.
type stackResult struct {
	Status string `json:"status"`
}

func (e *Events) result(status string) {
	e.send(message{Type: "stack_result", Text: e.stack + ": " + status, Result: &stackResult{status}})
}

// PlannedAll sends the plan of each stack that has changes, each stack's result, and the total, which names no stack.
func (e *Events) PlannedAll(p *joint.Plan) error {
	deferred := 0
	for _, s := range p.Stacks {
		if s.Plan != nil && s.Plan.HasChanges() {
			_ = e.Of(s.Name).Planned(s.Plan) // it never fails
			deferred += len(s.Plan.Review().Deferrals)
		}
		e.Of(s.Name).result(render.PlanStatus(s))
	}
	if p.Errored() {
		return nil
	}
	e.summary("plan", render.JointSummary(p), render.JointCount(p), deferred)
	digest := p.Digest()
	e.send(message{Type: "digest", Text: "Digest: " + digest, Digest: digest})
	return nil
}

// AppliedAll sends each stack's result, and the total if all were applied.
func (e *Events) AppliedAll(mode plan.Mode, results []render.StackResult) {
	for _, r := range results {
		e.Of(r.Name).result(string(r.End))
	}
	if done, complete := render.JointDone(results); complete {
		e.Applied(mode, done)
	}
}

package estate

import (
	"cmp"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// PlanOptions are what the user asks of a joint plan.
type PlanOptions struct {
	stack.PlanOptions
	// Changed, if not "", is the git reference of -changed.
	Changed string
}

// planning is a joint plan that is being made. A stack reads the parts of those upstream of it, which are finished.
type planning struct {
	*Estate
	mu    sync.Mutex
	parts map[*layout.Stack]*joint.Stack
}

// Plan plans each stack with the planned outputs of those upstream of it. Beside an error it may return an errored plan.
func (e *Estate) Plan(f PlanOptions) (*joint.Plan, error) {
	p := &planning{Estate: e, parts: map[*layout.Stack]*joint.Stack{}}
	results := e.each(e.Layout.Stacks, upstreamFirst, func(s *layout.Stack) error { return p.planStack(s, f.PlanOptions) })
	made := &joint.Plan{Mode: f.Mode}
	var err error
	for _, s := range e.Layout.Stacks {
		made.Stacks = append(made.Stacks, p.part(s))
		err = cmp.Or(err, results[s])
	}
	return made, err
}

func (p *planning) part(s *layout.Stack) *joint.Stack {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.parts[s] == nil {
		p.parts[s] = &joint.Stack{Name: s.Name, Dir: s.Dir}
		for _, edge := range s.Upstream {
			p.parts[s].Upstream = append(p.parts[s].Upstream, edge.From.Name)
		}
	}
	return p.parts[s]
}

func (p *planning) planStack(s *layout.Stack, f stack.PlanOptions) error {
	opts := p.stackOptions(s)
	opts.PlannedOutputs = func(place string) (map[string]cty.Value, bool) { return p.outputsAt(s, place) }
	opened, err := p.open(opts)
	if err != nil {
		return err
	}
	f.Unshown = true
	p.part(s).Plan, err = opened.Plan(f, "", "")
	return cmp.Or(err, opened.Close()) // which ends its plugins, so that memory does not grow with the stacks
}

// outputsAt gives the outputs that a stack upstream of reader will have, if it keeps its state in this place.
func (p *planning) outputsAt(reader *layout.Stack, place string) (map[string]cty.Value, bool) {
	for _, edge := range reader.Upstream {
		if made := p.part(edge.From).Plan; edge.From.Place == place && made != nil && made.Mode == plan.Normal {
			return plannedOutputs(made), true
		}
	}
	return nil, false
}

// plannedOutputs are those that state will hold once a plan has been applied. Some may be unknown.
func plannedOutputs(made *plan.Plan) map[string]cty.Value {
	values := map[string]cty.Value{}
	for _, o := range made.Outputs {
		if !o.After.IsNull() {
			values[o.Name] = o.After
		}
	}
	return values
}

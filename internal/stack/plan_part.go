package stack

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// Member is what a stack must know when it runs as one of many.
type Member struct {
	Name string
	// Constants are the inputs from plinth.hcl that read no other stack.
	Constants map[string]cty.Value
	// Shared is what the command line gives to all stacks. One that does not declare such a variable passes over it.
	Shared config.Inputs
	// Place, if not "", is where the backend settings of plinth.hcl put the state.
	Place string
	// CheckRead fails if the state in a place is that of a stack which this one is not known to follow. It may be called concurrently.
	CheckRead func(place string) error
}

// memberName is "" for a stack that runs alone.
func (s *Stack) memberName() string {
	if s.opts.Member == nil {
		return ""
	}
	return s.opts.Member.Name
}

// PartOptions are what a joint plan asks of one stack.
type PartOptions struct {
	PlanOptions
	Feed *upstream.Feed
	// InputErrors are those of the Feed's inputs, whose values are then unknown.
	InputErrors hcl.Diagnostics
	// BaseCommit is the copy of Base that all stacks share.
	BaseCommit *BaseCommit
}

// Part is one stack's part of a joint plan.
type Part struct {
	// Saved.Plan is nil if planning failed early.
	plan.Saved
	// Diagnostics are all that the stack has reported.
	Diagnostics hcl.Diagnostics

	found    plugins
	snapshot *state.Snapshot
}

// PlanPart plans with the outputs that other stacks' plans give, and shows no plan. It uses the state's lock if
// the stack holds it. The Part is never nil, and the stack keeps it. Whatever is read afterwards comes from state.
func (s *Stack) PlanPart(f PartOptions) (*Part, error) {
	s.part, s.baseCommit = &Part{}, f.BaseCommit
	s.takeInputs(f.Feed)
	err := s.planPart(f)
	s.part.Diagnostics = s.reported.Sorted()
	s.feed = &upstream.Feed{Name: f.Feed.Name, Dir: f.Feed.Dir}
	return s.part, err
}

func (s *Stack) planPart(f PartOptions) (err error) {
	if f.Mode != plan.Destroy && f.InputErrors.HasErrors() {
		return s.report(f.InputErrors)
	}
	if s.config == nil {
		if err := s.loadToPlan(f.Mode); err != nil {
			return err
		}
	}
	part := s.part
	if s.session == nil {
		part.snapshot, err = s.readIdleState(f.Locking)
	} else {
		part.snapshot, err = s.session.Snapshot()
		err = s.report(stateError(err))
	}
	if err != nil {
		return err
	}
	// What is upstream may be gone already. That is no fault if there is nothing left to destroy.
	if len(part.snapshot.WithIntents()) > 0 && f.InputErrors.HasErrors() {
		return s.report(f.InputErrors)
	}
	f.Unshown = true
	made, found, diags, err := s.planAndShow(f.PlanOptions, part.snapshot)
	part.found = found
	if made == nil {
		return err
	}
	_ = found.Restart() // so that memory does not grow with the stacks. It kills what will not go.
	saved, unsaved := s.bind(made, diags, part.snapshot, found)
	if unsaved == nil {
		part.Saved = saved
	}
	return cmp.Or(unsaved, err)
}

// takeConstants gives the variables the values from plinth.hcl that every command can have.
func (s *Stack) takeConstants() {
	if s.opts.Member == nil {
		return
	}
	for name, value := range s.opts.Member.Constants {
		if !s.inputs[name].FromFlag() {
			s.inputs.SetValue(name, value)
		}
	}
}

// takeInputs gives the variables their values from plinth.hcl.
func (s *Stack) takeInputs(feed *upstream.Feed) {
	s.feed, feed.ReadAgain = feed, remoteStates{s}.readAgain
	s.opts.Secrets.Add(feed.Secrets().Set())
	setInputs(s.inputs, feed)
}

// setInputs overrides all but -var. The Feed loses an input that -var gives.
func setInputs(inputs config.Inputs, feed *upstream.Feed) {
	maps.DeleteFunc(feed.Inputs, func(name string, _ upstream.Input) bool { return inputs[name].FromFlag() })
	for name, input := range feed.Inputs {
		inputs.SetValue(name, input.Value)
	}
}

// isInput reports whether plinth.hcl gives a variable its value.
func (s *Stack) isInput(name string) bool {
	if s.feed == nil {
		return false
	}
	_, found := s.feed.Inputs[name]
	return found
}

// ResolveInputs holds the real values of a plan's inputs to what it knew of them. It returns them, for apply.Options.Variables.
func (s *Stack) ResolveInputs(made *plan.Plan, now *upstream.Feed, inputErrors hcl.Diagnostics) (map[string]cty.Value, error) {
	s.feed = now
	s.opts.Secrets.Add(now.Secrets().Set())
	if err := s.report(inputErrors); err != nil {
		return nil, err
	}
	values := map[string]cty.Value{}
	for _, name := range made.Review().Inputs {
		input, given := now.Inputs[name]
		planned, held := made.Variables[name] // a saved plan lacks an ephemeral one
		if !given || held && !fulfils(input.Value, planned) {
			return nil, s.fail("Input differs from the plan",
				"Stack %s was planned with another value of its input %q. plinth.hcl or an output that it reads has changed since. Make a new plan.", now.Name, name)
		}
		values[name] = input.Value
	}
	return values, nil
}

// fulfils reports whether a value has all that was known of a planned one. A tuple may have become a list, or an object a map.
func fulfils(now, planned cty.Value) bool {
	switch {
	case !planned.IsKnown():
		return true
	case planned.IsNull() || now.IsNull():
		return planned.IsNull() == now.IsNull()
	case planned.Type().IsPrimitiveType(), planned.Type().IsSetType() && planned.IsWhollyKnown():
		return now.Equals(planned).RawEquals(cty.True)
	case !now.CanIterateElements():
		return false
	case planned.Type().IsSetType(): // unknown elements may turn out to be equal
		elements := now.AsValueSlice()
		return !slices.ContainsFunc(planned.AsValueSlice(), func(want cty.Value) bool {
			return !slices.ContainsFunc(elements, func(element cty.Value) bool { return fulfils(element, want) })
		})
	case now.LengthInt() != planned.LengthInt():
		return false
	}
	for want, have := planned.ElementIterator(), now.ElementIterator(); want.Next() && have.Next(); {
		wantKey, wantValue := want.Element()
		key, value := have.Element()
		if !key.RawEquals(wantKey) || !fulfils(value, wantValue) {
			return false
		}
	}
	return true
}

// Package upstream is what crosses from one stack's plan into another's: outputs, their secrets and their causes.
//
// A Feed reaches the planner and terraform_remote_state in the context of one plan. So planned
// outputs serve that plan alone, and whatever is read later comes from state.
package upstream

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/state"
)

// Stack is what a dependent knows of a stack upstream of it. It is immutable.
type Stack struct {
	// Name is "" for a state that terraform_remote_state read for itself.
	Name    string
	Outputs map[string]Output
}

// Output is a root output, as it is now and as it will be once its stack's plan has been applied.
type Output struct {
	// Before and After are null where the output is absent. After may hold unknown values.
	Before, After                   cty.Value
	BeforeSensitive, AfterSensitive bool
	// Copies are the texts in an output that changes and is not sensitive, in which its own plan hides a secret.
	Copies []cty.Value
	// Chains say why it changes.
	Chains []Chain
}

// Stored is a stack whose outputs stay as state holds them.
func Stored(name string, outputs map[string]state.Output) *Stack {
	s := &Stack{Name: name, Outputs: make(map[string]Output, len(outputs))}
	for name, o := range outputs {
		s.Outputs[name] = Output{Before: o.Value, After: o.Value, BeforeSensitive: o.Sensitive, AfterSensitive: o.Sensitive}
	}
	return s
}

// Values are the outputs that state will hold. It keeps none that is null.
func (s *Stack) Values() map[string]cty.Value {
	values := make(map[string]cty.Value, len(s.Outputs))
	for name, o := range s.Outputs {
		if !o.After.IsNull() {
			values[name] = o.After
		}
	}
	return values
}

// Input is the value that plinth.hcl gives a root variable.
type Input struct {
	// Value has no marks, and may hold unknown values. Sensitive has the parts that are made from sensitive outputs.
	Value     cty.Value
	Sensitive []cty.Path
	// Reads lists the outputs that it is made from.
	Reads []Read
	// Source has a file name that starts at the folder that was searched.
	Source hcl.Range
}

// Read is one output of one stack.
type Read struct {
	Stack  *Stack
	Output string
}

// Feed is all that one plan takes from the stacks upstream, and leaves for those downstream. Its methods are safe for concurrent use.
type Feed struct {
	// Name and Dir are those of the stack that is planned.
	Name, Dir string
	// Planned has the stacks upstream that have a plan in this run, by the place of their state.
	Planned map[string]*Stack
	// Inputs is by variable, and InputStacks has the stacks that they could read.
	Inputs      map[string]Input
	InputStacks []*Stack
	// ReadAgain, if set, notes the read of a remote state at the place that its stored value names.
	ReadAgain func(ctx context.Context, by addr.Instance, stored cty.Value)
	// Base takes the Feed's place while the configuration of -base is planned.
	Base *Feed
	// OnBase is set for that time. Flags is Base's alone, and has the stack's variables files there, and then the command line's.
	OnBase atomic.Bool
	Flags  []config.InputFlag

	// Chains and BaseOutputs are filled in by the plan. They are by output, and BaseOutputs is nil unless the base was planned.
	Chains      map[string][]Chain
	BaseOutputs map[string]cty.Value

	mu    sync.Mutex
	reads map[addr.Instance]*Stack
}

type feedKey struct{}

// With gives a plan its Feed, which may be nil.
func With(ctx context.Context, f *Feed) context.Context { return context.WithValue(ctx, feedKey{}, f) }

// From is nil for a stack that runs alone.
func From(ctx context.Context) *Feed {
	f, _ := ctx.Value(feedKey{}).(*Feed)
	return f
}

// NoteRead records what a terraform_remote_state has read.
func (f *Feed) NoteRead(by addr.Instance, s *Stack) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reads == nil {
		f.reads = map[addr.Instance]*Stack{}
	}
	f.reads[by] = s
}

// Reads gives the stack that each terraform_remote_state has read so far.
func (f *Feed) Reads() map[addr.Instance]*Stack {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.reads)
}

// IsRemoteState reports whether a block is a terraform_remote_state.
func IsRemoteState(b addr.Block) bool {
	return b.Mode == addr.Data && b.Type == "terraform_remote_state"
}

// Package estate runs plinth's commands on all the stacks below a folder, in one process.
//
// Each stack keeps its own state, lock and providers, and is run by package stack. This package
// decides which stacks run, in what order, and what each learns of those upstream of it.
package estate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/internal/stack"
)

// Options are all that an Estate knows of the world outside it.
type Options struct {
	// Options are those of every stack. Their Env is the folder to search, and their UI hears what concerns no one stack.
	stack.Options
	// StackUI gives one stack's UI. It must be safe for concurrent use, since others open the stack to read its outputs.
	StackUI func(*layout.Stack) stack.UI
	// Planning, if set, hears of each stack whose plan begins. It may be called concurrently.
	Planning func(*layout.Stack)
	// ShowPlan shows the plan of all the stacks, before it is approved.
	ShowPlan func(*joint.Plan) error
	// StackWaivers has the waivers that name a stack, by its name.
	StackWaivers map[string][]rules.Waiver
	// Concurrency is how many stacks run at once.
	Concurrency int
	// Only, if not empty, has the names or patterns of the only stacks to work on.
	Only []string
}

// Estate is the stacks below a folder. Open a new one for each command.
type Estate struct {
	Layout *layout.Layout

	ctx  context.Context
	opts Options
	// shared is what the command line gives to the variables of every stack.
	shared config.Inputs
	// selection is nil until Select is called.
	selection *Selection

	mu     sync.Mutex
	opened []*stack.Stack
}

// Open finds the stacks. The end of ctx interrupts any command, which then waits for its calls in flight.
func Open(ctx context.Context, opts Options) (*Estate, error) {
	e := &Estate{Layout: &layout.Layout{}, ctx: ctx, opts: opts}
	if opts.StateFiles.Given() {
		return e, e.report(diag.Error(nil, "Invalid options", "-state, -state-out and -backup name the files of one stack, so they do not go with several."))
	}
	if err := e.report(e.shareOptions()); err != nil {
		return e, err
	}
	var diags hcl.Diagnostics
	e.Layout, diags = layout.Find(ctx, opts.Env, e.opts.Inputs...)
	opts.UI.Quote(e.Layout.Files)
	return e, e.report(diags)
}

// Close closes every stack that is still open. It may be called from any goroutine, and more than once.
func (e *Estate) Close() error {
	e.mu.Lock()
	opened := slices.Clone(e.opened)
	e.mu.Unlock()
	errs := make([]error, len(opened))
	for i, s := range opened {
		errs[i] = s.Close()
	}
	return errors.Join(errs...)
}

// Abandon abandons all the stacks at once, so that a stalled one keeps no other locked.
// It reports whether some state was locked, and all are known to be uploaded and unlocked.
func (e *Estate) Abandon() bool {
	e.mu.Lock()
	opened := slices.Clone(e.opened)
	e.mu.Unlock()
	var group sync.WaitGroup
	var unlocked atomic.Bool
	for _, s := range opened {
		group.Go(func() {
			if s.Abandon() {
				unlocked.Store(true)
			}
		})
	}
	group.Wait()
	return unlocked.Load() && e.Close() == nil
}

// report shows diagnostics that concern no one stack, and returns stack.ErrReported if they hold an error.
func (e *Estate) report(diags hcl.Diagnostics) error {
	if len(diags) > 0 {
		e.opts.UI.Diagnostics(diags)
	}
	if diags.HasErrors() {
		return stack.ErrReported
	}
	return nil
}

// stackOptions are those with which one stack is opened.
func (e *Estate) stackOptions(s *layout.Stack) stack.Options {
	opts := e.opts.Options
	opts.Env, opts.UI, opts.Inputs = s.Env, e.opts.StackUI(s), e.inputFlags(s)
	opts.Waivers = e.waiversOf(s)
	opts.Member = e.member(s)
	return opts
}

func (e *Estate) open(opts stack.Options) (*stack.Stack, error) {
	s, err := stack.Open(e.ctx, opts)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.opened = append(e.opened, s)
	return s, nil
}

// order is which way a run follows the edges between stacks.
type order uint8

const (
	anyOrder order = iota
	upstreamFirst
	downstreamFirst
)

// errNotReached is the result of a stack that waited for one that failed, or for an interrupt.
var errNotReached = errors.New("it was not reached")

// each runs do on some of the stacks, side by side where the order allows, and gives each one's result.
// A failure stops only those that must follow it, also by way of stacks that are not among these.
func (e *Estate) each(stacks []*layout.Stack, by order, do func(*layout.Stack) error) map[*layout.Stack]error {
	var mu sync.Mutex
	results := map[*layout.Stack]error{}
	g, nodes := graph.New(), map[*layout.Stack]graph.Node{}
	for _, s := range stacks {
		results[s] = errNotReached
		nodes[s] = g.Add(func() graph.Result {
			err := stack.ErrReported // which stands if do panics
			defer func() {
				mu.Lock()
				defer mu.Unlock()
				results[s] = err
			}()
			err = do(s)
			if err != nil {
				return graph.Failed()
			}
			return graph.Done()
		})
	}
	for _, s := range e.Layout.Stacks {
		if nodes[s] == 0 {
			nodes[s] = g.Add(nil)
		}
		for _, edge := range s.Upstream {
			switch by {
			case upstreamFirst:
				g.Edge(nodes[edge.From], nodes[s])
			case downstreamFirst:
				g.Edge(nodes[s], nodes[edge.From])
			case anyOrder:
			}
		}
	}
	if panics := g.Run(e.ctx, e.opts.Concurrency); panics != nil { // a layout has no cycle
		e.opts.UI.Diagnostics(diag.Bug(panics))
	}
	return results
}

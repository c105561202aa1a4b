package estate

import (
	"cmp"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/stack"
)

// base is the commit of -base. Each stack is planned there with the outputs that those upstream have there,
// so that what follows from an edit in another stack counts as the branch's.
type base struct {
	commit *stack.BaseCommit
	// stacks are as plinth.hcl declares them there, by name.
	stacks map[string]*layout.Stack
}

func (e *Estate) openBase(ref string) (*base, hcl.Diagnostics) {
	commit, diags := stack.CopyBase(e.ctx, e.opts.Env, ref)
	if diags.HasErrors() {
		return nil, diags
	}
	b := &base{commit: commit, stacks: map[string]*layout.Stack{}}
	found, diags := layout.Find(e.ctx, e.opts.Env.In(commit.Dir()))
	if diags.HasErrors() { // the branch may be what mends it
		found = e.Layout
	}
	for _, s := range found.Stacks {
		b.stacks[s.Name] = s
	}
	return b, nil
}

// baseFeed has an unknown value for an input that fails.
func (p *planning) baseFeed(s *layout.Stack) *upstream.Feed {
	declared := cmp.Or(p.base.stacks[s.Name], &layout.Stack{})
	feed, _ := p.feedOf(s, declared.Inputs, func(r *planned) *upstream.Stack { return r.baseOutputs })
	feed.Flags = p.inputFlags(declared)
	return feed
}

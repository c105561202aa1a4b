package estate

import (
	"context"
	"errors"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// save also keeps a plan that failed, so that it can be shown. That cannot be applied.
func (p *planning) save(made *joint.Plan) error {
	if p.options.Out == "" || p.ctx.Err() != nil {
		return nil
	}
	results := map[*joint.Stack]*planned{}
	for _, result := range p.results {
		results[result.part] = result
	}
	hidden := p.opts.Secrets.Set()
	kept := &joint.Plan{Mode: made.Mode, Diagnostics: hidden.Diagnostics(made.Diagnostics)}
	for _, part := range made.Stacks {
		copied, err := *part, results[part].cipherErr
		if err != nil {
			return err
		}
		if part.Plan == nil {
			copied.Diagnostics = hidden.Diagnostics(part.Diagnostics)
		} else if copied.File, err = plan.EncodeFile(part.Saved, results[part].cipher); err != nil {
			return p.report(diag.Error(nil, "Failed to write plan file", "The plan of %s cannot be saved: %s.", part.Name, err))
		}
		kept.Stacks = append(kept.Stacks, &copied)
	}
	if err := joint.WriteFile(p.opts.Env, p.options.Out, kept); err != nil {
		return p.report(diag.Error(nil, "Failed to write plan file", "%s.", err))
	}
	return nil
}

// ReadPlan is for showing a joint plan, and tells opts.Secrets of its secrets. Only an encrypted part needs the configuration.
func ReadPlan(ctx context.Context, opts Options, path string) (*joint.Plan, error) {
	e := &Estate{ctx: ctx, opts: opts}
	defer func() { _ = e.Close() }() // nothing was written
	return e.readPlan(path)
}

func (e *Estate) readPlan(path string) (*joint.Plan, error) {
	saved, err := e.readFile(path)
	if err != nil {
		return nil, err
	}
	for _, part := range saved.Stacks {
		if len(part.File) == 0 {
			continue
		}
		part.Saved, err = e.decodePart(path, part)
		if err != nil {
			return nil, err
		}
		part.Diagnostics = part.Plan.Diagnostics
		e.opts.Secrets.AddFunc(part.Plan.Secrets)
	}
	return saved, nil
}

func (e *Estate) readFile(path string) (*joint.Plan, error) {
	saved, err := joint.ReadFile(e.opts.Env, path)
	if err != nil {
		return nil, e.report(diag.Error(nil, "Cannot read the saved plan", "%s.%s", err, stack.SuggestFile(e.opts.Env, path)))
	}
	return saved, nil
}

func (e *Estate) decodePart(path string, part *joint.Stack) (plan.Saved, error) {
	saved, err := plan.DecodeFileIn(e.opts.Env.In(part.Dir), part.File, nil)
	switch {
	case err == nil:
		return saved, nil
	case !errors.Is(err, plan.ErrEncrypted):
		return saved, e.report(diag.Error(nil, "Cannot read the saved plan", "The plan of %s in %s cannot be read: %s.", part.Name, path, err))
	}
	s, err := e.stackOf(part)
	if err != nil {
		return saved, err
	}
	opened, err := e.open(e.stackOptions(s))
	if err != nil {
		return saved, err
	}
	return opened.DecodePlan(part.File)
}

// stackOf finds the stack that a part of a saved plan was made for.
func (e *Estate) stackOf(part *joint.Stack) (*layout.Stack, error) {
	if e.Layout == nil {
		found, diags := layout.Find(e.ctx, e.opts.Env)
		if err := e.report(diags); err != nil {
			return nil, err
		}
		e.Layout = found
	}
	for _, s := range e.Layout.Stacks {
		if s.Name == part.Name && s.Dir == part.Dir {
			return s, nil
		}
	}
	return nil, e.report(diag.Error(nil, "Saved plan is for other stacks",
		"It has the stack %s, in the folder %s, which is not below this folder. Run the command where the plan was made, in a checkout of the same commit.", part.Name, part.Dir))
}

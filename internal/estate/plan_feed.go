package estate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

// feed is what a stack's plan takes from those upstream. The diagnostics are those of its inputs.
func (p *planning) feed(s *layout.Stack) (*upstream.Feed, hcl.Diagnostics) {
	return p.feedOf(s, s.Inputs, func(r *planned) *upstream.Stack { return r.outputs })
}

// feedOf has the outputs that pick gives of each stack, and those in state where it gives nil.
func (p *planning) feedOf(s *layout.Stack, inputs map[string]hcl.Expression, pick func(*planned) *upstream.Stack) (*upstream.Feed, hcl.Diagnostics) {
	feed := &upstream.Feed{Name: s.Name, Dir: s.Dir, Planned: map[string]*upstream.Stack{}}
	for _, before := range ancestors(s) {
		if outputs := pick(p.results[before]); outputs != nil && before.Place != "" {
			feed.Planned[before.Place] = outputs
		}
	}
	diags := evaluateInputs(feed, s, inputs, func(before *layout.Stack) (*upstream.Stack, error) {
		if outputs := pick(p.results[before]); outputs != nil {
			return outputs, nil
		}
		return p.stored[before]()
	})
	return feed, diags
}

// storedOutputs reads a stack's state, and starts no provider.
func (e *Estate) storedOutputs(s *layout.Stack) (*upstream.Stack, error) {
	opened, err := e.open(e.stackOptions(s))
	if err != nil {
		return nil, err
	}
	outputs, err := opened.ReadOutputs()
	return upstream.Stored(s.Name, outputs), cmp.Or(err, opened.Close())
}

// plannedOutputs are those that state will hold once a plan has been applied, and those that it would hold on the base.
// A destroy gives none: it goes in reverse, so each stack still finds the outputs that are there now.
func plannedOutputs(made *plan.Plan, feed *upstream.Feed) (branch, base *upstream.Stack) {
	if made.Mode == plan.Destroy {
		return nil, nil
	}
	hidden := made.Secrets()
	branch = &upstream.Stack{Name: feed.Name, Outputs: map[string]upstream.Output{}}
	for _, o := range made.Outputs {
		output := upstream.Output{Before: o.Before, After: o.After, BeforeSensitive: o.BeforeSensitive, AfterSensitive: o.AfterSensitive}
		// An output that stays must give the same as its state would, or -changed would alter the digest.
		if !o.AfterSensitive && o.Action != plan.NoOp {
			output.Copies = slices.Concat(copies(o.After, hidden), copies(o.Before, hidden))
		}
		output.Chains = feed.Chains[o.Name]
		for _, chain := range output.Chains {
			for i, link := range chain.Links {
				chain.Links[i].Text = hidden.RedactQuoted(link.Text) // an address may have a secret for a key
			}
		}
		branch.Outputs[o.Name] = output
	}
	if feed.BaseOutputs == nil {
		return branch, nil
	}
	base = &upstream.Stack{Name: feed.Name, Outputs: map[string]upstream.Output{}}
	for name, value := range feed.BaseOutputs {
		known := branch.Outputs[name]
		base.Outputs[name] = upstream.Output{Before: value, After: value, AfterSensitive: known.BeforeSensitive || known.AfterSensitive}
	}
	return branch, base
}

// copies lists the strings, numbers and keys of a value that hold a secret.
func copies(value cty.Value, hidden *secrets.Set) (found []cty.Value) {
	if !hidden.Taints(value) {
		return nil
	}
	if value.Type().IsPrimitiveType() {
		return []cty.Value{value}
	}
	for key, element := range value.Elements() {
		if key.Type() == cty.String && !value.Type().IsSetType() {
			found = append(found, copies(key, hidden)...)
		}
		found = append(found, copies(element, hidden)...)
	}
	return found
}

// checkRead refuses a remote state that names a stack which the reader is not known to follow.
// The two would run in any order, and the reader would be planned with outputs that are about to change.
func (e *Estate) checkRead(reader *layout.Stack, place string) error {
	read := e.Layout.At(place)
	if read == nil || read == reader || slices.Contains(ancestors(reader), read) {
		return nil
	}
	return fmt.Errorf("this is the state of stack %s, and the files alone did not show that stack %s reads it. "+
		"In plinth.hcl, give the stack block for %[2]s the setting after = [%[1]q]", read.Name, reader.Name)
}

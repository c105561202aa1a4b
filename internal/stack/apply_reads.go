package stack

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/plan"
)

// Reliance is what a saved plan takes on trust of a stack that has no plan beside it.
type Reliance struct {
	Stack string
	// Reads reports whether the plan may have read an output.
	Reads func(output string) bool
}

// CheckReads refuses a saved plan if something that it took from other stacks has changed. feed has the
// outputs that the other saved plans give, and outside has, by place, the stacks that it read as they were.
func (a *Applying) CheckReads(feed *upstream.Feed, inputErrors hcl.Diagnostics, outside map[string]Reliance) error {
	if a.made.Mode == plan.Destroy && !a.made.HasChanges() {
		return nil // what is upstream may be gone
	}
	if _, err := a.s.ResolveInputs(a.made, feed, inputErrors); err != nil {
		return err
	}
	a.s.feed = &upstream.Feed{Name: feed.Name, Dir: feed.Dir} // whatever is read from now on comes from state
	for _, c := range a.made.Changes {
		if len(outside) > 0 && isReadRemoteState(c) {
			if err := a.s.checkRemoteState(c.Addr.Instance, marks.Strip(c.After), outside); err != nil {
				return err
			}
		}
	}
	return nil
}

func isReadRemoteState(c *plan.Change) bool {
	isRemoteState := c.Addr.Mode == addr.Data && c.Provider.Provider == addr.Builtin("terraform")
	return isRemoteState && c.Action == plan.NoOp && !c.After.IsNull() && c.After.IsWhollyKnown()
}

// checkRemoteState reads again what a terraform_remote_state has read.
func (s *Stack) checkRemoteState(source addr.Instance, block cty.Value, outside map[string]Reliance) error {
	at := remoteStateOf(source, block)
	relied, found := outside[remoteStates{s}.place(at)]
	if !found {
		return nil
	}
	stored, err := remoteStates{s}.Outputs(s.ctx, at)
	if err != nil {
		return s.fail("Cannot check the saved plan", "%s cannot be read again: %s. Nothing was changed.", source, err)
	}
	was, now := members(block.GetAttr("outputs")), members(block.GetAttr("defaults"))
	maps.Copy(now, stored)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(was)), slices.Sorted(maps.Keys(now))) {
		old, had := was[name]
		value, has := now[name]
		if relied.Reads(name) && (had != has || !value.RawEquals(old)) {
			return s.fail("Saved plan is stale", "%s read the output %q of stack %s, which has changed since. Nothing was changed. Make a new plan.", source, name, relied.Stack)
		}
	}
	return nil
}

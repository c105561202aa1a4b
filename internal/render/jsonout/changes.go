package jsonout

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
)

// resourceChanges writes resource_drift and resource_changes. A destroy plan
// starts from the refreshed and moved state, so it reports neither drift nor moves.
func (w *planWriter) resourceChanges() {
	var drift, changes []*plan.Change
	for _, c := range shallowFirst(w.plan.Changes) {
		if d := driftOf(c, w.plan.Mode); d != nil {
			drift = append(drift, d)
		}
		if inResourceChanges(c) {
			changes = append(changes, c)
		}
	}
	w.changeList("resource_drift", drift)
	w.changeList("resource_changes", changes)
}

func inResourceChanges(c *plan.Change) bool {
	return !c.Unplanned && (c.Addr.Mode != addr.Data || c.Action != plan.Delete)
}

// shallowFirst orders changes by the depth of their module, and then as they were.
func shallowFirst(changes []*plan.Change) []*plan.Change {
	var (
		byDepth [][]*plan.Change
		module  addr.ModuleInstance
		depth   int
	)
	for _, c := range changes {
		if c.Addr.Module != module {
			module = c.Addr.Module
			depth = len(module.Steps())
		}
		for len(byDepth) <= depth {
			byDepth = append(byDepth, nil)
		}
		byDepth[depth] = append(byDepth[depth], c)
	}
	return slices.Concat(byDepth...)
}

// driftOf is the change from the stored object to the refreshed one, or nil.
// A refresh-only plan has nowhere else to show its moves.
func driftOf(c *plan.Change, mode plan.Mode) *plan.Change {
	var action plan.Action
	switch {
	case mode == plan.Destroy:
		return nil
	case c.Drifted():
		action = plan.Update
		if c.Before.IsNull() {
			action = plan.Delete
		}
	case mode == plan.RefreshOnly && c.Moved() && c.Addr.Mode == addr.Managed && c.Addr.Deposed == "":
		action = plan.NoOp
	default:
		return nil
	}
	return &plan.Change{Addr: c.Addr, Provider: c.Provider, Action: action, Stored: c.Stored, Before: c.Recorded, After: c.Before}
}

func (w *planWriter) changeList(key string, changes []*plan.Change) {
	if len(changes) == 0 {
		return
	}
	w.open(key, '[')
	for _, c := range changes {
		w.resourceChange("", c)
	}
	w.close(']')
}

func (w *planWriter) resourceChange(key string, c *plan.Change) {
	w.open(key, '{')
	w.text("address", c.Addr.Instance.String())
	if c.Moved() && w.plan.Mode != plan.Destroy {
		w.text("previous_address", c.Stored.Addr.Instance.String())
	}
	w.text("module_address", c.Addr.Module.String())
	w.names(c.Addr.Instance, w.provider(c))
	w.text("deposed", c.Addr.Deposed)
	w.change(c)
	w.text("action_reason", string(c.Reason))
	w.close('}')
}

func (w *planWriter) change(c *plan.Change) {
	before := c.Before
	if c.Action == plan.Read {
		before = cty.NullVal(cty.DynamicPseudoType)
	}
	w.open("change", '{')
	w.transition(c.Action, before, c.After, "{}")
	w.raw("before_sensitive", w.before.sensitive)
	w.raw("after_sensitive", w.after.sensitive)
	if len(c.ReplacePaths) > 0 {
		w.open("replace_paths", '[')
		for _, path := range c.ReplacePaths {
			encoded, err := pathJSON(path)
			w.fail(err)
			w.raw("", encoded)
		}
		w.close(']')
	}
	if c.Adopts() {
		encoded, err := json.Marshal(describeImport(c))
		w.fail(err)
		w.raw("importing", encoded)
	}
	w.close('}')
}

// importing is what an object is imported by.
type importing struct {
	ID       string          `json:"id,omitempty"`
	Identity json.RawMessage `json:"identity,omitempty"`
}

func describeImport(c *plan.Change) *importing {
	switch {
	case !c.Adopts():
		return nil
	case c.Import.ID != "":
		return &importing{ID: c.Import.ID}
	default:
		return &importing{Identity: json.RawMessage(c.Import.String())}
	}
}

func (w *planWriter) outputChanges() {
	outputs := slices.DeleteFunc(slices.Clone(w.plan.Outputs), func(o *plan.OutputChange) bool { return o.Unplanned })
	if len(outputs) == 0 {
		return
	}
	w.open("output_changes", '{')
	for _, o := range outputs {
		w.open(o.Name, '{')
		w.transition(o.Action, o.Before, o.After, "false")
		// One side would give the other away.
		sensitive := o.BeforeSensitive || o.AfterSensitive
		w.flag("before_sensitive", sensitive)
		w.flag("after_sensitive", sensitive)
		w.close('}')
	}
	w.close('}')
}

// transition writes what resource and output changes share, and leaves the two
// values in w.before and w.after. allKnown is after_unknown when nothing is.
func (w *planWriter) transition(action plan.Action, before, after cty.Value, allKnown string) {
	w.open("actions", '[')
	for step := range strings.SplitSeq(string(action), "-then-") {
		w.text("", step)
	}
	w.close(']')
	w.fail(w.before.encode(before))
	w.fail(w.after.encode(after))
	w.raw("before", w.before.value)
	if after.IsKnown() {
		w.raw("after", w.after.value)
	}
	if w.after.partial {
		w.raw("after_unknown", w.after.unknown)
	} else {
		w.raw("after_unknown", []byte(allKnown))
	}
}

// Package change holds what a plan says of one object or output. Package plan
// fills these in, review and apply read them, and none changes once its plan is made.
//
// Package plan exports the types as aliases, so their fields and methods are public, and stay for good.
package change

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/state"
)

// Change is the plan for one object. Its values have the schema's implied
// type, carry marks.Sensitive, and are null where there is no object.
type Change struct {
	Addr     addr.Object
	Provider addr.ProviderConfig
	Action   Action
	Reason   Reason
	// Unplanned marks a NoOp that was never compared with configuration: a data
	// source read (or dropped) while planning, any object in a refresh-only
	// plan, or one outside the targets. It is not among plan JSON's resource_changes.
	Unplanned bool

	// Stored is the record as state holds it, perhaps under an earlier address,
	// and Prior is that record once moved and refreshed. Either is nil where there is no object.
	Stored, Prior *state.Object
	// Recorded is Stored's value under the current schema, Before is Prior's,
	// and After is the planned one, which may hold unknown values.
	Recorded, Before, After cty.Value
	// Import is set where the plan looked for an existing object.
	Import *Import
	// Held is set where a mode or an unknown outcome, the object's or another's, keeps a change from being made.
	Held *Held
	// Awaits marks a NoOp whose wait an earlier run left unfinished.
	Awaits bool
	// DeletedWith, if not zero, is the instance whose deletion takes Prior along, with no call of its own.
	DeletedWith addr.Instance
	// TakesAlong names the objects that its provider expects to go with Prior, and that have no deletion of their own.
	TakesAlong []string
	// Tags says, by the label of a converge block and then by key, what becomes of each tag.
	Tags map[string]map[string]string
	// Causes holds the last link of each chain that explains the change, the likeliest first.
	Causes []*Cause
	Origin Origin
	// ReplacePaths are the attributes that force a replacement.
	ReplacePaths []cty.Path
	// DeletePrivate is the private data for the call that deletes Prior.
	DeletePrivate []byte
	// CreateBeforeDestroy is the flag after it has spread from dependents.
	CreateBeforeDestroy bool

	notes Notes
}

// Notes are the parts of a Change that are not public. A plan file keeps those down to Relations.
type Notes struct {
	// Identity is what the provider planned along with After.
	Identity cty.Value
	// ImportID, if the provider gave one, will find the object that is created, and found nothing when that was planned.
	ImportID string
	// UnknownArguments names the arguments that were not wholly known when After was planned.
	UnknownArguments []string
	// Successor is set on a delete whose object seems only to have a new address.
	Successor *Successor
	// Discrepancies explains, by attribute, what refreshing found that is not certain to be drift. An object that is gone is under "".
	Discrepancies map[string]Discrepancy
	// Kept marks an object that is left as it is, because a Deferral covers it.
	Kept bool
	// DeleteDeferred means that the delete waits for a later round, since a deferred object, or another stack, may use what it deletes.
	DeleteDeferred bool
	// Turn is nil unless another stack decides when the object is deleted.
	Turn *Turn
	// Reread marks a remote state that gave another stack's planned outputs, some of them unknown. The apply reads it again.
	// It is a NoOp, since only what is made from those outputs is a change.
	Reread bool
	// Arguments is what the block writes: null where it sets nothing, and in write-only attributes.
	// Only a Deferral's change has it, and one that may have to be held to a Deferral that was approved.
	Arguments cty.Value
	// Relations is nil for most types.
	Relations *Relations
	// Earlier is the change that an earlier round of this run made to the object, if any.
	Earlier *Change
	// Refreshed means that the provider was asked for the object, and found it.
	Refreshed bool
	// Reverted names the attributes that refreshing found changed, and that a plan would set again. Only a survey fills it in.
	Reverted []string
	// Objections are the provider's errors that another change in the plan may answer.
	Objections hcl.Diagnostics
	// Trigger is nil unless replace_triggered_by replaces the object.
	Trigger *Trigger
	// ParentReplaced means that the object is replaced because its deleted_with parent is.
	ParentReplaced bool
}

// NotesOf is a function, since a method would be public.
func NotesOf(c *Change) *Notes { return &c.notes }

// Successor is the instance that is created in a deleted one's stead, and what a plan would do after a move to it.
type Successor struct {
	At addr.Instance
	// Changes names the attributes that would be updated or, if Replaced, that force the replacement.
	Changes  []string
	Replaced bool
}

// Discrepancy is a difference between state and a refreshed object that has, or may have, another cause than drift.
type Discrepancy struct {
	// Why is a phrase that holds no value, such as "follows from default_tags of provider.aws".
	Why        string
	MayBeDrift bool
}

// Relations is what a built-in provider says of a change's two values.
type Relations struct{ Before, After native.Relations }

// Trigger is the entry of replace_triggered_by that replaced an instance.
type Trigger struct {
	Watched addr.Instance
	// Whole means that any instance of the block may have done it.
	Whole bool
	// Attribute is "" if the entry watches all of the object.
	Attribute string
	Source    hcl.Range
}

// Moved reports whether the object has a new address. Stored.Addr is the old one.
func (c *Change) Moved() bool { return c.Stored != nil && c.Stored.Addr.Instance != c.Addr.Instance }

// Drifted reports whether refreshing found a managed object changed or gone.
func (c *Change) Drifted() bool {
	return c.Addr.Mode == addr.Managed && c.Stored != nil && c.Addr.Deposed == "" &&
		!ctyfast.RawEquals(marks.Strip(c.Recorded), marks.Strip(c.Before))
}

// ChangesMode reports whether state will remember another mode for the object. It counts as
// a change, since an apply that is skipped would leave the object unprotected once its block goes.
func (c *Change) ChangesMode() bool {
	return c.Stored != nil && c.Prior != nil && c.Stored.Care.Mode != c.Prior.Care.Mode
}

// Displaced reports whether the object becomes deposed, because the plan adopts its successor.
func (c *Change) Displaced() bool { return c.Stored != nil && c.Stored.Addr.Deposed != c.Addr.Deposed }

// SummaryAddress is the change's address without the deposed key, which is random.
func (c *Change) SummaryAddress() string {
	if c.Addr.Deposed != "" {
		return c.Addr.Instance.String() + " (deposed)"
	}
	return c.Addr.Instance.String()
}

// Hold says why a change is not made.
type Hold string

// Held is the change that an object would have had. Its own Action is NoOp.
type Held struct {
	Why          Hold
	Action       Action
	Reason       Reason
	After        cty.Value
	ReplacePaths []cty.Path
}

// Output is what happens to a root output: NoOp, Create, Update or Delete.
type Output struct {
	Name   string
	Action Action
	// Before and After carry no marks, and are null where the output is absent.
	Before, After                   cty.Value
	BeforeSensitive, AfterSensitive bool
	// Unplanned marks a NoOp that was not evaluated, such as one outside the targets.
	Unplanned bool
}

// SummaryAddress is "output.NAME".
func (o *Output) SummaryAddress() string { return "output." + o.Name }

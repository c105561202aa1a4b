// Package plan compares configuration with state and decides what must change.
//
// Make is the way in, and stages.go lists its work in order. Planning writes
// nothing, to state or through a provider. A plan has a Change for every object,
// and is Errored unless its deletes have a safe order.
package plan

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// Mode is what a plan sets out to do.
type Mode uint8

// The planning modes.
const (
	Normal Mode = iota
	Destroy
	RefreshOnly
	// Adopt only looks up the objects that imports name. Applying it records them, and does nothing else.
	Adopt
)

// Plan is everything needed to review and apply a set of changes. It is immutable.
type Plan struct {
	Mode   Mode
	Config *config.Config
	// Variables holds the root variables as they were given, or their defaults,
	// without marks. A plan file leaves out the ephemeral ones.
	Variables map[string]cty.Value
	// GivenEphemeral names, in order, the ephemeral variables that were given a value. Applying a saved plan needs them again.
	GivenEphemeral []string
	Workspace      string
	// State is the version that the plan was made against.
	State     state.Version
	Timestamp time.Time
	// Targets and Excludes narrow the plan; at most one is set.
	Targets, Excludes []addr.Target

	// Changes has an entry for every object in state or configuration, changed
	// or not, in address order. Ephemeral resources have none.
	Changes []*Change
	// Unknowns has an entry for every interrupted call in state, in address order.
	Unknowns []*Unknown
	// Outputs has an entry for every root output, changed or not, in name order.
	Outputs []*OutputChange
	// Checks is in address order.
	Checks []*Check
	// Rules is what the rules say of the changes. If one has failed, the plan cannot be applied.
	Rules rules.Report
	// Relevant lists the resource attributes that the changes draw on.
	Relevant []Attribute
	// Schemas has the schema of every resource and provider block in Config and Changes.
	Schemas providers.Schemas
	// Errored means that planning failed part-way. Such a plan cannot be applied.
	Errored bool
	// Diagnostics are those of the run that made the plan. Make returns them, and leaves this for whoever saves it.
	Diagnostics hcl.Diagnostics

	// modules lists the module instances that the configuration declares.
	modules []addr.ModuleInstance
	// deferrals and deferredOutputs are what is left to later rounds, as review.Plan has them.
	deferrals       []*change.Deferral
	deferredOutputs []string
	// These are the Options that later rounds need, and that the rest does not tell.
	skipRefresh, retryUnknown bool
	replace                   []addr.Instance
	// inputs names, in order, the variables that plinth.hcl gave. upstreamSecrets are those of the other stacks that were read.
	inputs          []string
	upstreamSecrets upstream.Secrets
	// digestKey is Options.DigestKey, and usedDigests are those that the state has had applied.
	digestKey   []byte
	usedDigests []string
	// renamesTried means that the moves which Renames suggests have been planned.
	renamesTried bool
	// derived is nil in a plan that neither Make nor ReadFile returned.
	derived *derived
}

// derived holds what takes a walk of the whole plan to find, and is asked for more than once.
type derived struct {
	secrets func() *secrets.Set
	digests func() review.Digests
}

// finished says that the plan will not change again.
func (p *Plan) finished() *Plan {
	if p != nil {
		p.derived = &derived{sync.OnceValue(p.gatherSecrets), sync.OnceValue(p.digestEach)}
	}
	return p
}

// derive gives a plan that is not finished the same answers, worked out each time.
func (p *Plan) derive() *derived { return cmp.Or(p.derived, &derived{p.gatherSecrets, p.digestEach}) }

// Attribute is part of a resource instance or, where Resource has no key, of a whole resource.
type Attribute struct {
	Resource addr.Instance
	Path     cty.Path
}

// HasChanges reports whether applying the plan would do something that a user
// should approve. It decides -detailed-exitcode.
func (p *Plan) HasChanges() bool {
	changes := func(c *Change) bool {
		return c.Action != NoOp || c.Moved() || c.Adopts() || c.Awaits || c.ChangesMode() || p.Mode == RefreshOnly && c.Drifted()
	}
	return !p.Complete() || slices.ContainsFunc(p.Changes, changes) ||
		slices.ContainsFunc(p.Outputs, func(o *OutputChange) bool { return o.Action != NoOp }) ||
		slices.ContainsFunc(p.Unknowns, func(u *change.Interrupted) bool { return u.Fate != change.Unexamined })
}

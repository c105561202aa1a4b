// Package review works out what is said about a finished plan: the causes of its
// changes, the renames among them, its digest, and how it differs from another.
//
// It calls no provider, and alters no action. Its cost is linear in the changes. A
// digest depends on a secret's bytes only through a keyed hash. Digests are stored, so a change to what they cover needs an upgrade step.
package review

import (
	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/providers"
)

// Plan is the part of a plan.Plan that a review reads.
type Plan struct {
	Config      *config.Config
	Schemas     providers.Schemas
	Changes     []*change.Change
	Interrupted []*change.Interrupted
	Outputs     []*change.Output
	// Deferrals is in address order, and DeferredOutputs in name order. Each of those outputs has a change too, whose value is unknown.
	Deferrals       []*change.Deferral
	DeferredOutputs []string
	// Modules lists the module instances that the configuration declares.
	Modules []addr.ModuleInstance
	// Targets and Excludes narrow the plan.
	Targets, Excludes []addr.Target
	// Inputs names, in order, the variables that plinth.hcl gave.
	Inputs []string
	// UpstreamSecrets are those of the other stacks that the plan read.
	UpstreamSecrets upstream.Secrets
	// Waivers are as -waive takes them.
	Waivers []string
	// Key, if not nil, binds secrets to the digest. Used is as UsedDigests gives it.
	Key  []byte
	Used []string

	Destroy, RefreshOnly, Errored bool
	// RenamesTried means that the changes' notes hold what TryRenames found.
	RenamesTried bool
}

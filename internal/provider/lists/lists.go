// Package lists is a provider's ability to list the objects that exist. It is
// apart from package native only because it speaks of schemas.
package lists

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/providers"
)

// Lister is found with native.As. Its methods may be called concurrently, and values carry no marks.
type Lister interface {
	// ListTypes gives the schema of Request.Config for each resource type that can be listed.
	// It needs no configuration. The map is shared, and may be empty.
	ListTypes(ctx context.Context) (map[string]*providers.Block, hcl.Diagnostics)
	// ValidateList needs no configuration, and accepts unknown values.
	ValidateList(ctx context.Context, req Request) hcl.Diagnostics
	// List calls found for each object in turn, until that returns false or ctx ends. An object may come twice.
	// After an error, those that were found stand, but there may be others.
	List(ctx context.Context, req Request, found func(Result) bool) hcl.Diagnostics
}

// Request asks for the objects of one resource type.
type Request struct {
	Type   string
	Config cty.Value
	// IncludeObjects asks for Result.Object, which may cost a read of each object.
	IncludeObjects bool
	// Limit is the most results to give, or 0 for all.
	Limit int64
	// Lineage is the state's, if it has one. It lets a built-in provider set apart the objects of other stacks.
	Lineage string
}

// Result is one object that exists.
type Result struct {
	// Name is for people. It may be empty, or the same for two objects.
	Name string
	// Identity has the type of the resource's identity schema. It is never null or unknown.
	Identity cty.Value
	// ID is the import id, and is set only for a built-in type that has no identity schema. Identity is then {id = ID}.
	ID string
	// Object has the resource's type, and may hold secrets. It is null unless it was asked for, and may be even then.
	Object cty.Value
	// Apart, unless it is empty, is why the object should not be adopted unasked, such as "made by the cluster".
	// The plugin protocols have no such field.
	Apart string
}

package native

import (
	"context"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
)

// RemoteState is where a terraform_remote_state points.
type RemoteState struct {
	// Source is the data source's own address; it is zero for Check.
	Source  addr.Instance
	Backend string
	// Config is nil while any of it is unknown.
	Config map[string]cty.Value
	// Workspace is "" if it is not set.
	Workspace string
	// Known means that all of these are, so that they name one state.
	Known bool
}

// StateReader reads other projects' states. Its methods may be called concurrently.
type StateReader interface {
	// Check finds fault with a backend or its settings, and contacts nothing.
	Check(RemoteState) error
	// Outputs returns the root outputs, without marks.
	Outputs(context.Context, RemoteState) (map[string]cty.Value, error)
}

// ErrNoState is what a StateReader's error wraps when it finds no state.
var ErrNoState = errors.New("there is no state")

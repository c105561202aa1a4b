// Package layout finds the stacks below a folder, and their order.
//
// It reads files only. It contacts no backend and starts no provider, so it works before init.
package layout

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/sys"
)

// Layout is the stacks below a folder. Their order has no cycle.
type Layout struct {
	// Stacks has each after all that are upstream of it, and is otherwise in name order.
	Stacks []*Stack
}

// Stack is a root module in a workspace.
type Stack struct {
	// Name is unique in its Layout. Unless plinth.hcl gives one, it is Dir, followed by ":WORKSPACE" for any but the default.
	Name string
	// Dir has slashes, and starts at the folder that was searched.
	Dir       string
	Workspace string
	// Env has the stack's folder, and the variables that select its workspace and its data directory.
	Env *sys.Env
	// VarFiles and BackendSettings are as -var-file and -backend-config take them, from Dir.
	VarFiles, BackendSettings []string
	// Inputs gives root variables their values. An expression reads stack.NAME.outputs.OUTPUT, or stack["NAME"].outputs.OUTPUT.
	Inputs map[string]hcl.Expression
	// Place is the same for every way of naming the stack's state. It is "" if that cannot be told.
	Place string
	// Upstream is in name order.
	Upstream []Edge
}

// Edge says that a stack must follow another.
type Edge struct {
	From *Stack
	// Source is the terraform_remote_state, input or after that asks for it. Its file name starts at the folder that was searched.
	Source hcl.Range
	// Outputs names, in order, the outputs that are read. With AnyOutput, it may read others too.
	Outputs   []string
	AnyOutput bool
}

// Package layout finds the stacks below a folder, and their order.
//
// It reads files only. It contacts no backend and starts no provider, so it works before init.
package layout

import (
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/sys"
)

// Layout is the stacks below a folder. Their order has no cycle.
type Layout struct {
	// Stacks is in the order of their layers, and then of their names.
	Stacks []*Stack
	// Files has plinth.hcl, if there is one, for diagnostics to quote.
	Files map[string]*hcl.File

	env             *sys.Env
	byName, byPlace map[string]*Stack
	// unsearched has the folders that are left out with all below them, whether or not they hold configuration.
	leftOut, unsearched []LeftOut
}

// LeftOut is a folder that is no stack.
type LeftOut struct {
	Dir string
	// Reason is a clause, such as "it is hidden".
	Reason string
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
	// Inputs gives root variables their values. An expression needs only the variable stack, an object with each stack
	// that its Variables name, by its Name. Each of those is an object with the attribute outputs.
	Inputs map[string]hcl.Expression
	// Declared is a digest of all that plinth.hcl says of the stack, or "".
	Declared string

	// Config lacks the modules that are not installed, and may have errors. Its paths start at Dir.
	Config *config.Config
	// Modules has the folders of the local modules that it calls, at any depth, in order. They start where Dir does.
	Modules []string
	// Uninstalled has the addresses of the modules that could not be read. They may hold remote states.
	Uninstalled []string
	// Broken says which of its files cannot be read. What they hold is missing here.
	Broken hcl.Diagnostics

	// Place is the same for every way of naming the stack's state. It is "" if that cannot be told.
	Place string
	// State is Place, for people.
	State State
	// Reads has its terraform_remote_state instances, in the order of their modules and names.
	Reads []Read
	// Upstream is in name order, and has one edge from each stack.
	Upstream []Edge
	// Layer is 0 for a stack with nothing upstream, and otherwise one more than the highest there.
	Layer int

	declaration *declaration
	stateName   stack.StateName
}

// State describes where a state is. One of the two is set.
type State struct {
	// Shown holds no secret, and no path of the checkout.
	Shown string
	// Doubt says, in a sentence, why the place cannot be told.
	Doubt string
}

// Read is an instance of terraform_remote_state.
type Read struct {
	Addr string
	// Source has a file name that starts at the folder that was searched.
	Source hcl.Range
	State
	// From is the stack whose state it names, if any. That may be the reader itself.
	From *Stack
	// Beside is, if From is nil, a stack that would have that state in another workspace.
	Beside *Stack
	// Perhaps is, if From is nil, a stack whose backend lacks settings, and may have that state once it has them.
	Perhaps *Stack

	name  stack.StateName
	place string
	uses  uses
}

// Edge says that a stack must follow another.
type Edge struct {
	From *Stack
	// Source is the first terraform_remote_state, input or after that asks for it. Its file name starts at the folder that was searched.
	Source hcl.Range
	// Outputs names, in order, the outputs that are read. With AnyOutput, it may read others too.
	Outputs   []string
	AnyOutput bool
}

// Unsure reports whether the stack may read another although it has no edge from it.
func (s *Stack) Unsure() bool {
	return len(s.Broken) > 0 || slices.ContainsFunc(s.Reads, func(r Read) bool { return r.Doubt != "" || r.Perhaps != nil })
}

// At gives the stack that has a Place, or nil.
func (l *Layout) At(place string) *Stack { return l.byPlace[place] }

// Named gives the stacks that have these names or match these patterns, in the Layout's order.
func (l *Layout) Named(names []string) ([]*Stack, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	chosen := map[*Stack]bool{}
	for _, name := range names {
		found := []*Stack{l.byName[name]}
		if found[0] == nil {
			found = slices.DeleteFunc(slices.Clone(l.Stacks), func(s *Stack) bool { return !doublestar.MatchUnvalidated(name, s.Name) })
		}
		if len(found) == 0 {
			diags = append(diags, l.noSuchStack(nil, name)...)
		}
		for _, s := range found {
			chosen[s] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(l.Stacks), func(s *Stack) bool { return !chosen[s] }), diags
}

func (l *Layout) noSuchStack(at *hcl.Range, name string) hcl.Diagnostics {
	if i := slices.IndexFunc(l.Stacks, func(s *Stack) bool { return strings.HasPrefix(s.Name, name+"/") || strings.HasPrefix(s.Name, name+":") }); i >= 0 && at == nil {
		pattern := name + ":*"
		if l.Stacks[i].Name[len(name)] == '/' {
			pattern = name + "/**"
		}
		return diag.Error(nil, "No such stack", "No stack is named %q. For %s and its like, write %q.", name, l.Stacks[i].Name, pattern)
	}
	return diag.Error(at, "No such stack", "No stack is named %q.%s", name, diag.Suggest(name, maps.Keys(l.byName)))
}

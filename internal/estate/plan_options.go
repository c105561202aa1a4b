package estate

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
)

// shareOptions prepares what the command line gives to every stack. Its files start at the folder that is searched.
func (e *Estate) shareOptions() (diags hcl.Diagnostics) {
	env := e.opts.Env
	share := func(option, file string) string {
		if info, err := env.Stat(file); err == nil && !info.Mode().IsRegular() {
			diags = append(diags, diag.Error(nil, "Cannot share the file", "With -all, every stack reads %s=%s, so it must be an ordinary file.", option, file)...)
		}
		return env.Abs(file)
	}
	e.opts.Inputs, e.opts.RuleFiles = slices.Clone(e.opts.Inputs), slices.Clone(e.opts.RuleFiles)
	for i, flag := range e.opts.Inputs {
		if flag.File {
			e.opts.Inputs[i].Text = share("-var-file", flag.Text)
		}
	}
	for i, file := range e.opts.RuleFiles {
		e.opts.RuleFiles[i] = share("-rules", file)
	}
	if diags.HasErrors() || len(e.opts.Inputs) == 0 {
		return diags
	}
	given, diags := config.ReadInputsIn(env, e.opts.Inputs)
	e.shared = given
	return diags
}

// inputFlags are a stack's own variables files, and then what the command line gives.
func (e *Estate) inputFlags(s *layout.Stack) (flags []config.InputFlag) {
	for _, file := range s.VarFiles {
		flags = append(flags, config.InputFlag{File: true, Text: file})
	}
	return append(flags, e.opts.Inputs...)
}

// member is what a stack must know of the estate, whatever the command.
func (e *Estate) member(s *layout.Stack) *stack.Member {
	place := ""
	if len(s.BackendSettings) > 0 {
		place = s.Place
	}
	return &stack.Member{
		Name:      s.Name,
		Constants: constantInputs(s),
		Shared:    e.shared,
		Place:     place,
		CheckRead: func(place string) error { return e.checkRead(s, place) },
	}
}

// checkOptions refuses those that make sense for one stack only, and a -var that no stack declares.
func (e *Estate) checkOptions(f stack.PlanOptions) hcl.Diagnostics {
	for _, option := range []struct {
		name  string
		given bool
	}{
		{"-target", len(f.Targets) > 0}, {"-exclude", len(f.Excludes) > 0}, {"-replace", len(f.Replace) > 0},
		{"-write-moved", f.WriteMoved != ""},
	} {
		if option.given {
			return diag.Error(nil, "Option is for one stack", "%s cannot be used with -all. Run the command in that stack's folder.", option.name)
		}
	}
	return append(e.checkWaivers(), e.checkVariables()...)
}

func (e *Estate) checkVariables() (diags hcl.Diagnostics) {
	undeclared, declared := maps.Clone(e.shared), map[string]bool{}
	maps.DeleteFunc(undeclared, func(_ string, input config.Input) bool { return !input.FromFlag() })
	for _, s := range e.Layout.Stacks {
		if len(s.Broken) > 0 {
			return nil // a file that cannot be read may declare any
		}
		for name := range s.Config.Tree.Root.Variables {
			declared[name] = true
			delete(undeclared, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(undeclared)) {
		diags = append(diags, diag.Error(nil, "Value for undeclared variable",
			"No stack declares a variable %q, but a value is given with -var.%s", name, diag.Suggest(name, maps.Keys(declared)))...)
	}
	return diags
}

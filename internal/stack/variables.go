package stack

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// values returns the root variables that were given, having asked for the required ones among wanted.
func (s *Stack) values(wanted func(*tree.Variable) bool) (map[string]cty.Value, hcl.Diagnostics) {
	root := s.config.Tree.Root
	s.dropOthersInputs()
	kept := s.takeKeptSecrets()
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		v := root.Variables[name]
		if _, given := s.inputs[name]; given || v.Default != cty.NilVal || !s.opts.MayAsk || !wanted(v) {
			continue
		}
		text, answered := s.askVariable(v)
		if !answered {
			break
		}
		s.inputs.Set(name, text)
	}
	s.addVariableSecrets(s.config)
	values, diags := s.config.InputValues(s.inputs)
	return values, append(kept, diags...)
}

// dropOthersInputs forgets what the command line gives to all stacks, and this one does not declare.
func (s *Stack) dropOthersInputs() {
	if s.opts.Member == nil {
		return
	}
	for name := range s.opts.Member.Shared {
		if !s.isInput(name) && s.config.Tree.Root.Variables[name] == nil {
			delete(s.inputs, name)
		}
	}
}

// planValues refuses a missing variable now, rather than after refreshing all that does not use it.
func (s *Stack) planValues() (map[string]cty.Value, hcl.Diagnostics) {
	for name, value := range s.savedVariables {
		if !s.isInput(name) {
			s.inputs.SetValue(name, value)
		}
	}
	values, diags := s.values(func(*tree.Variable) bool { return true })
	for name, v := range s.config.Tree.Root.Variables {
		if _, given := s.inputs[name]; !given && v.Default == cty.NilVal {
			diags = append(diags, diag.Error(&v.Range, "No value for required variable",
				"The variable %q has no default. Set it with -var, -var-file, a .tfvars file or TF_VAR_%s.%s", name, name, s.mistypedInput(name))...)
		}
	}
	return values, diags
}

// mistypedInput points out a value given under a name close to the wanted one. A stray TF_VAR_ gets no other message.
func (s *Stack) mistypedInput(wanted string) string {
	undeclared := slices.DeleteFunc(slices.Collect(maps.Keys(s.inputs)), func(name string) bool { return s.config.Tree.Root.Variables[name] != nil })
	if near := diag.Nearest(wanted, slices.Values(undeclared)); near != "" {
		return fmt.Sprintf(" A value is given for %q. Did you mean %q?", near, wanted)
	}
	return ""
}

// unsetSecrets names, in order, the secret root variables that have neither a value nor a default.
func (s *Stack) unsetSecrets() (names []string) {
	for name, v := range s.config.Tree.Root.Variables {
		if _, given := s.inputs[name]; !given && v.Secret() && v.Default == cty.NilVal {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// overlaid gives a new map with the values of both, in which those of over win.
func overlaid(values, over map[string]cty.Value) map[string]cty.Value {
	all := map[string]cty.Value{}
	maps.Copy(all, values)
	maps.Copy(all, over)
	return all
}

package layout

import (
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/value/marks"
)

const hidden = "(sensitive value)"

// place finds the state that a stack's files name.
func (f *finder) place(s *Stack, name stack.StateName) (string, State) {
	place, err := stack.PlaceOf(s.Env, name.Backend, name.Settings, name.Workspace)
	switch {
	case err != nil:
		return "", State{Doubt: strings.TrimSuffix(err.Error(), ".") + "."}
	case name.Secret():
		return place, State{Shown: hidden}
	case filepath.IsAbs(place):
		return place, State{Shown: f.relative(place)}
	}
	return place, State{Shown: place}
}

func (f *finder) reads(c *candidate) []Read {
	var reads []Read
	used := map[*tree.Resource]uses{}
	for _, found := range c.survey.RemoteStates() {
		if _, done := used[found.Config]; !done {
			used[found.Config] = usesOf(c.Config, found.Config)
		}
		r := Read{Addr: found.Addr.String(), Source: f.rebased(c.Stack, found.Config.Range), uses: used[found.Config]}
		name, unknown := stateNamedBy(found.Arguments)
		if unknown != "" {
			r.Doubt = "Its " + unknown + " cannot be told from the files."
		} else {
			r.place, r.State = f.place(c.Stack, name)
			r.name = name
		}
		if found.Arguments["workspace"].IsMarked() || found.Arguments["backend"].IsMarked() {
			r.State = r.hide()
		}
		reads = append(reads, r)
	}
	return reads
}

func (s State) hide() State {
	if s.Doubt != "" {
		return State{Doubt: "The sensitive values that name it do not tell where it is."}
	}
	return State{Shown: hidden}
}

// stateNamedBy reads the arguments of a terraform_remote_state, or names one that it cannot.
func stateNamedBy(arguments map[string]cty.Value) (name stack.StateName, unknown string) {
	var known bool
	if name.Backend, known = textOf(arguments["backend"]); !known || name.Backend == "" {
		return name, "backend"
	}
	if name.Workspace, known = textOf(arguments["workspace"]); !known {
		return name, "workspace"
	}
	given, written := arguments["config"]
	if !written {
		return name, ""
	}
	settings, whole := given.Unmark()
	switch t := settings.Type(); {
	case settings.IsNull():
		return name, ""
	case !settings.IsKnown() || !t.IsObjectType() && !t.IsMapType():
		return name, "config"
	}
	name.Settings = settings.AsValueMap()
	for setting, value := range name.Settings {
		name.Settings[setting] = value.WithMarks(whole)
	}
	return name, ""
}

// textOf gives "" for an argument that is null or not written.
func textOf(value cty.Value) (text string, known bool) {
	if value == cty.NilVal || value.IsNull() {
		return "", true
	}
	value, err := convert.Convert(marks.Strip(value), cty.String)
	if err != nil || !value.IsKnown() {
		return "", false
	}
	return value.AsString(), true
}

package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/storage/backend"
)

// indexPlaces refuses stacks that share a state.
func (f *finder) indexPlaces() {
	sharing := map[string][]*Stack{}
	for _, s := range f.Stacks {
		if s.Place != "" {
			sharing[s.Place] = append(sharing[s.Place], s)
			f.byPlace[s.Place] = s
		}
	}
	for _, s := range f.Stacks {
		if all := sharing[s.Place]; len(all) > 1 && all[0] == s {
			f.add(f.sharedState(all))
		}
	}
}

func (f *finder) sharedState(all []*Stack) hcl.Diagnostics {
	const mostNamed = 5
	shown := all[0].State.Shown
	var text strings.Builder
	for i, s := range all {
		if s.State.Shown == hidden {
			shown = hidden
		}
		if i < mostNamed {
			text.WriteString("\n  " + s.Name)
		}
	}
	if len(all) > mostNamed {
		fmt.Fprintf(&text, "\n  and %d more", len(all)-mostNamed)
	}
	text.WriteString("\n\n")
	for _, s := range f.Stacks {
		if i := slices.IndexFunc(s.Reads, func(r Read) bool { return r.place == all[0].Place }); i >= 0 {
			fmt.Fprintf(&text, "So %s%s matches more than one stack. ", s.Reads[i].Addr, diag.Place(s.Reads[i].Source))
			break
		}
	}
	return diag.Error(declaredAt(all...), "Stacks share one state",
		"These keep their state in %s, so each would delete what the others make:%s%s", shown, &text, wayApart(all[0], all[1]))
}

func wayApart(a, b *Stack) string {
	const anyWorkspace = "other"
	switch {
	case a.Dir == b.Dir:
		return "Give each its own workspace, as with workspace = each.key, or its own backend_config."
	case a.placeIn(anyWorkspace) != b.placeIn(anyWorkspace):
		return "In any workspace but the default they are apart, so declare the workspaces that they use in " + FileName + "."
	}
	return "Give each its own state, or leave all but one out with exclude in " + FileName + "."
}

// placesIn indexes the stacks by the place that each would have in a workspace.
func (f *finder) placesIn(workspace string, known map[string]map[string]*Stack) map[string]*Stack {
	if known[workspace] == nil {
		known[workspace] = map[string]*Stack{}
		for _, s := range slices.Backward(f.Stacks) {
			known[workspace][s.placeIn(workspace)] = s
		}
	}
	return known[workspace]
}

// placeIn gives the Place that the stack would have in another workspace, or "".
func (s *Stack) placeIn(workspace string) string {
	place, _ := stack.PlaceOf(s.Env, s.stateName.Backend, s.stateName.Settings, workspace) // "" matches nothing
	return place
}

// perhaps gives the first stack that has no Place, and whose settings so far agree with those that a reader gives.
func (f *finder) perhaps(reader *Stack, name stack.StateName) *Stack {
	differs := func(s *Stack) bool {
		for setting, value := range s.stateName.Settings {
			own, known := textOf(value)
			if given, _ := textOf(name.Settings[setting]); known && own != "" && given != "" && own != given && backend.NamesPlace(name.Backend, setting) {
				return true
			}
		}
		return false
	}
	for _, s := range f.Stacks {
		if s.Place == "" && s != reader && s.stateName.Backend == name.Backend && !differs(s) {
			return s
		}
	}
	return nil
}

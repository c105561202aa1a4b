package stack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/storage/share"
	"github.com/plinth-iac/plinth/internal/storage/tfstate"
	"github.com/plinth-iac/plinth/state"
)

// Workspace is the current one's name.
func (s *Stack) Workspace() (string, error) { return s.workspace, s.checkWorkspace(s.workspace) }

// Workspaces puts the default one first, and the rest in order.
func (s *Stack) Workspaces() (names []string, current string, err error) {
	b, err := s.currentBackend()
	if err == nil {
		names, err = s.workspacesIn(b)
	}
	return names, s.workspace, err
}

// workspacesBeside lists the workspaces, if name is fit to be one.
func (s *Stack) workspacesBeside(name string) ([]string, error) {
	if err := backend.CheckWorkspace(name); err != nil {
		return nil, s.fail("Invalid workspace name", "%s.", err)
	}
	names, _, err := s.Workspaces()
	return names, err
}

// NewWorkspace creates a workspace, and selects it. Unless from is "", it starts with a copy of the state in that file.
func (s *Stack) NewWorkspace(name, from string, locking Locking) error {
	names, err := s.workspacesBeside(name)
	if err != nil {
		return err
	}
	if forced := s.env.Get(WorkspaceVariable); forced != "" && forced != name {
		return s.workspaceOverridden()
	}
	if slices.Contains(names, name) {
		return s.fail("Workspace exists", "Workspace %q already exists.", name)
	}
	initial, err := s.initialState(from)
	if err != nil {
		return err
	}
	if err := s.createWorkspace(name, initial, locking); err != nil {
		return err
	}
	if err := s.saveSelection(name); err != nil {
		return s.fail("Cannot select the workspace", "%s.", err)
	}
	if initial != nil {
		s.say("Created and switched to workspace %q!\n\nIts state is a copy of %s.", name, from)
		return nil
	}
	s.say("Created and switched to workspace %q!\n\nIts state is empty, so a plan here will create everything afresh.", name)
	return nil
}

// initialState is nil without a path.
func (s *Stack) initialState(path string) (*tfstate.File, error) {
	if path == "" {
		return nil, nil
	}
	st, err := s.locateState(s.backend, s.workspace)
	if err != nil {
		return nil, err
	}
	file, err := s.readStateText(st, path, strings.NewReader(""))
	if err != nil {
		return nil, s.fail("Cannot read the state to copy", "%s: %s.", path, err)
	}
	if why := whyNotPush(file, &state.Snapshot{}); why != "" {
		return nil, s.fail("Cannot read the state to copy", "%s", why)
	}
	// From here on the two states go their own ways.
	file.Version, file.Approval = state.Version{}, state.Approval{}
	return file, nil
}

// createWorkspace makes a workspace exist: as a folder here, or as a snapshot in a backend. initial may be nil.
func (s *Stack) createWorkspace(name string, initial *tfstate.File, locking Locking) error {
	s.workspace = name
	if s.backend.kind == "" {
		if err := s.makeWorkspaceFolders(name); err != nil {
			return s.fail("Cannot create the workspace", "%s.", err)
		}
		if initial == nil {
			return nil
		}
	}
	st, err := s.state()
	if err != nil {
		return err
	}
	if err := s.beginSession(st, share.Options{Operation: "workspace new", Wait: locking.Wait, Anew: true, Discard: s.keepCopy}); err != nil {
		return err
	}
	if initial != nil {
		return cmp.Or(s.report(stateError(s.session.Replace(initial))), s.unlockState())
	}
	return cmp.Or(s.report(stateError(s.session.Publish())), s.unlockState())
}

// SelectWorkspace makes a workspace the current one.
func (s *Stack) SelectWorkspace(name string, orCreate bool) error {
	names, err := s.workspacesBeside(name)
	if err != nil {
		return err
	}
	switch exists := slices.Contains(names, name); {
	case s.env.Get(WorkspaceVariable) != "":
		return s.workspaceOverridden()
	case !exists && orCreate:
		return s.NewWorkspace(name, "", Locking{})
	case !exists:
		return s.noSuchWorkspace(name, names)
	}
	if err := s.saveSelection(name); err != nil {
		return s.fail("Cannot select the workspace", "%s.", err)
	}
	s.say("Switched to workspace %q.", name)
	return nil
}

func (s *Stack) workspaceOverridden() error {
	return s.fail("Workspace is overridden", "%s chooses the workspace. Change it or unset it first.", WorkspaceVariable)
}

func (s *Stack) noSuchWorkspace(name string, names []string) error {
	return s.fail("No such workspace", "Workspace %q doesn't exist.%s", name, diag.Suggest(name, slices.Values(names)))
}

// DeleteWorkspace refuses one that has objects, unless force is set.
func (s *Stack) DeleteWorkspace(name string, force bool, locking Locking) error {
	names, err := s.workspacesBeside(name)
	if err != nil {
		return err
	}
	switch {
	case !slices.Contains(names, name):
		return s.noSuchWorkspace(name, names)
	case name == defaultWorkspace:
		return s.fail("Cannot delete the workspace", "The default workspace always exists.")
	case name == s.workspace:
		return s.fail("Cannot delete the workspace", "Workspace %q is your active workspace. Select another first.", name)
	}
	s.workspace = name
	st, err := s.state()
	if err != nil {
		return err
	}
	if st.Detachable {
		st.Slot = nil // only the store is left to delete
	}
	if err := s.beginSession(st, share.Options{Operation: "workspace delete", Wait: locking.Wait}); err != nil {
		return err
	}
	snapshot, err := s.session.Snapshot()
	if err != nil {
		return s.report(stateError(err))
	}
	managed := managedObjects(snapshot)
	if len(managed) > 0 && !force {
		return s.fail("Workspace is not empty", "Workspace %q has these objects:\n  %s\n\nDestroy them first, or pass -force to forget them.",
			name, strings.Join(managed, "\n  "))
	}
	err = s.session.Remove(s.ctx)
	if err == nil {
		err = s.removeWorkspaceFolder(name)
	}
	if err != nil {
		return s.fail("Cannot delete the workspace", "%s.", err)
	}
	s.say("Deleted workspace %q!", name)
	if len(managed) > 0 {
		return s.report(diag.Warning(nil, "Objects were forgotten", "Workspace %q had %d object(s). They may still exist, and nothing manages them now.", name, len(managed)))
	}
	return nil
}

// managedObjects names what may exist because of a state.
func managedObjects(snapshot *state.Snapshot) []string {
	var managed []string
	for _, o := range snapshot.Objects {
		if o.Addr.Mode == addr.Managed {
			managed = append(managed, o.Addr.String())
		}
	}
	for _, intent := range snapshot.Intents {
		if intent.Operation == state.Create {
			managed = append(managed, intent.Object.Addr.String()+" (outcome unknown)")
		}
	}
	return managed
}

package stack

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/storage/share"
	"github.com/plinth-iac/plinth/state"
)

// Sync brings the store and the shared state in step. In a conflict it stops, unless keep chooses a side.
func (s *Stack) Sync(f Locking, keep share.Side) error {
	if keep != "" {
		if err := s.preferUnmigratedStore(); err != nil {
			return err
		}
	}
	if err := s.sync(f, keep); err != nil {
		return err
	}
	st, err := s.state()
	if err != nil {
		return err
	}
	s.say("%s", describeSync(st, s.session))
	return nil
}

func (s *Stack) sync(f Locking, keep share.Side) error {
	st, err := s.state()
	if err != nil {
		return err
	}
	if st.Slot == nil {
		return s.fail("No shared state", "This workspace has no backend and no %s. To begin sharing one with Terraform or OpenTofu, run `plinth state pull > %[1]s`.",
			workspaceFile(s.workspace, tfstateName))
	}
	if err := s.beginSession(st, share.Options{Operation: "state sync", Wait: f.Wait, Keep: keep, Discard: s.keepCopy}); err != nil {
		return err
	}
	snapshot, err := s.session.Snapshot()
	if err == nil {
		err = s.session.Write(s.repairingHosts(snapshot, state.Batch{}))
	}
	if err := s.report(stateError(err)); err != nil {
		return err
	}
	if err := s.unlockState(); err != nil {
		return err
	}
	return s.report(unsettledWarning(snapshot))
}

// unsettledWarning is for someone who syncs in order to hand the state to another tool.
func unsettledWarning(snapshot *state.Snapshot) hcl.Diagnostics {
	if !slices.ContainsFunc(snapshot.Intents, func(i *state.Intent) bool { return i.Operation == state.Create }) {
		return nil
	}
	return diag.Warning(nil, "Objects may exist that are not in state",
		"The outcome of some creates is unknown. Terraform and OpenTofu cannot see that, and would make those objects again. "+
			"Before you use either, run `plinth plan` and settle the creates that it names.")
}

// preferUnmigratedStore turns to the local store while state has yet to move out of it or into it, since init refuses one that is in conflict.
func (s *Stack) preferUnmigratedStore() error {
	setup, err := s.readBackendSetup()
	if err != nil {
		return s.unreadableSetup(err)
	}
	c, _ := s.rootConfig()
	wantsNone := c.Tree.Root.Backend == nil && !c.Tree.Root.Unreadable
	unmigrated := (setup.Type == "" || wantsNone) && s.exists(workspaceFile(s.workspace, storeName))
	if theirs, err := s.openBackend(setup.Type, setup.Settings); err == nil && setup.inherited && !unmigrated {
		left, err := s.storeLeftBehind(setup, theirs)
		if err != nil {
			return err
		}
		unmigrated = left != ""
	}
	if unmigrated {
		s.backend, err = s.backendOf(backendSetup{}, nil)
	}
	return err
}

// Detach makes the store forget the file that it was in step with.
func (s *Stack) Detach(f Locking) error {
	const failed = "Cannot detach the store"
	if err := s.preferUnmigratedStore(); err != nil {
		return err
	}
	st, err := s.state()
	switch {
	case err != nil:
		return err
	case s.backend.kind != "":
		return s.fail(failed, "The %q backend keeps this state. To leave it, remove its block and run `plinth init -migrate-state`.", s.backend.kind)
	case st.Slot == nil:
		s.say("The store shares its state with no file.")
		return nil
	case !st.Detachable:
		return s.fail(failed, "The store follows %s for as long as that file, or a workspace's folder, is there. Run `plinth state sync`, and then remove it.", st.Slot.Place())
	}
	file := st.Slot.Place()
	st.Slot = nil
	if err := s.beginSession(st, share.Options{Operation: "state sync", Wait: f.Wait}); err != nil {
		return err
	}
	if err := s.session.Write(state.Batch{Shared: &state.Shared{}}); err != nil {
		return s.report(stateError(err))
	}
	if err := s.unlockState(); err != nil {
		return err
	}
	s.say("The state is now in %s alone, and %s is no longer written.", st.Path, file)
	return nil
}

func describeSync(st share.State, session *share.Session) string {
	switch {
	case st.Remote(): // its store is gone by now
		return "The state in " + st.Slot.Place() + " is up to date."
	case session.Took:
		return "The store now holds the shared state."
	case session.Sent:
		return "The shared state now holds the store's."
	}
	return "The store and the shared state were in step."
}

func (s *Stack) keepCopyOf(st share.State, snapshot *state.Snapshot) error {
	text, err := st.Encode(snapshot)
	if err != nil {
		return err
	}
	return s.keepCopy(text)
}

// keepCopy saves a state that is about to be overwritten.
func (s *Stack) keepCopy(text []byte) error {
	name, err := s.saveCopy(text)
	if err == nil {
		s.say("The state that is overwritten is kept in %s.", name)
	}
	return err
}

func (s *Stack) saveCopy(text []byte) (name string, err error) {
	file, err := os.CreateTemp(s.env.Dir(), "discarded-"+time.Now().UTC().Format("20060102T150405Z")+"-*.tfstate")
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	return filepath.Base(file.Name()), errors.Join(err, file.Sync(), file.Close())
}

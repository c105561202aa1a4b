package stack

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tool"
	"github.com/plinth-iac/plinth/internal/storage/share"
	"github.com/plinth-iac/plinth/state"
)

const (
	// sharedStoresDir holds the store of each state that is in a file other than terraform.tfstate.
	// It is not in the data directory, which people delete freely, as it holds their history.
	sharedStoresDir = ".plinth"
	// ownDir, in the data directory, holds what this machine keeps of remote states.
	ownDir = "plinth/state"
)

// stateIn is a workspace's state in a backend. Without a backend block, it is shared only
// if the tfstate file or its folder is there, or if the store has been in step with that file.
func (s *Stack) stateIn(b *stateBackend, workspace string) (share.State, error) {
	st, err := s.locateState(b, workspace)
	if err != nil || b.kind != "" || s.hasTfstate(workspace) {
		return st, err
	}
	head, err := st.File().ReadHead()
	if err != nil {
		return st, s.report(stateError(err))
	}
	st.Detachable = head.Shared != state.Shared{}
	if !st.Detachable {
		st.Slot = nil
	}
	return st, nil
}

// locateState says where a workspace's store and snapshot would be, and reads neither.
func (s *Stack) locateState(b *stateBackend, workspace string) (share.State, error) {
	if err := s.checkWorkspace(workspace); err != nil {
		return share.State{}, err
	}
	settings, err := s.encryption()
	if err != nil {
		return share.State{}, err
	}
	st := share.State{Env: s.env, Method: settings.State(), Build: s.opts.Build, Notice: s.ui.Notice, Local: b.kind == "" || b.kind == localBackend}
	if st.Slot, err = b.Slot(workspace); err != nil {
		return st, s.fail("Unsupported workspace", "%s.", err)
	}
	st.Deletable = b.kind != "" && workspace != defaultWorkspace
	st.Path = workspaceFile(workspace, storeName)
	if st.Slot.Place() == workspaceFile(workspace, tfstateName) {
		return st, nil
	}
	name := placeName(st.Slot.Place())
	own := filepath.Join(DataDir(s.env), ownDir, name)
	if !st.Local {
		st.Own = own
	}
	st.Path = filepath.Join(sharedStoresDir, name+".db")
	// Earlier releases kept every store here, with its claim. Such a store is used until it has been in step.
	if (!st.Local || s.env.Get("TF_DATA_DIR") != "") && !s.exists(st.Path) && !s.exists(st.Path+".claim") {
		st.Path = own + ".db"
	}
	return st, nil
}

// placeName names the files that this machine keeps for the state in a place.
func placeName(place string) string {
	sum := sha256.Sum256([]byte(place))
	return hex.EncodeToString(sum[:8])
}

// keepOutOfGit looks after a store that is about to be made. It holds secrets, and
// the .gitignore of a Terraform project does not cover it.
func (s *Stack) keepOutOfGit(st share.State) {
	switch dir := filepath.Dir(st.Path); {
	case dir == sharedStoresDir || dir == filepath.Join(DataDir(s.env), ownDir):
		_ = s.env.MkdirAll(filepath.Dir(dir), 0o755) // opening reports a folder that cannot be made
		if s.env.Mkdir(dir, 0o700) == nil {
			_ = s.env.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644)
		}
	case !s.exists(st.Path) && s.gitWouldAdd(st.Path):
		_ = s.report(diag.Warning(nil, "Git does not ignore the state", // never a failure
			"%s will hold any secrets of your resources. Add plinth.db* to .gitignore.", st.Path))
	}
}

// gitWouldAdd is false without git, and outside a repository.
func (s *Stack) gitWouldAdd(path string) bool {
	exit, ok := errors.AsType[*exec.ExitError](s.env.Git(s.ctx, "check-ignore", "-q", "--", path).Run())
	return ok && exit.ExitCode() == 1
}

// warnIfUnshared speaks once, as a Terraform project gets a store that has no snapshot.
func (s *Stack) warnIfUnshared(st share.State) {
	if st.Slot != nil || s.exists(st.Path) || s.config == nil || s.config.Tree.Home != tool.Terraform {
		return
	}
	file := strings.ReplaceAll(st.Path, storeName, tfstateName)
	_ = s.report(diag.Warning(nil, "Terraform will not see this state", // never a failure
		"There is no backend and no %s, so the state is only in %s, and Terraform would create everything again. "+
			"To share it from then on, write the output of `plinth state pull` to %[1]s.", file, st.Path))
}

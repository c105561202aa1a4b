package stack

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/storage/share"
	"github.com/plinth-iac/plinth/state"
)

// StateFiles are the -state, -state-out, -backup and -backup-out options.
type StateFiles struct {
	State, Out, Backup, BackupOut string
	// Editing is for the subcommands of `state` that write. They follow State whatever the backend,
	// always keep a backup, and take Out for the state that a move leads to.
	Editing bool
}

// Given reports whether any of the options is.
func (f StateFiles) Given() bool { return f.State+f.Out+f.Backup+f.BackupOut != "" }

const (
	// noBackup is the value of -backup that asks for none.
	noBackup = "-"
	// These end the names of a named file's stores: that of an edit, and that of any other run.
	editStoreSuffix = ".edit.db"
	fileStoreSuffix = ".file.db"
)

// followFiles gives the state that the options make of the workspace's.
func (s *Stack) followFiles() (share.State, error) {
	f := s.opts.StateFiles
	if err := s.checkBackups(f); err != nil {
		return share.State{}, err
	}
	if f.Editing && f.State != "" {
		return s.stateInFile(backend.File{Path: f.State}, f.Backup)
	}
	st, err := s.workspaceState()
	switch {
	case err != nil:
		return st, err
	case !st.Local && f.Editing && f.Backup == "", !st.Local && f.State+f.Out == "" && f.Backup == noBackup:
		return st, nil
	case !st.Local:
		return st, s.warnOfRemoteState(f, st)
	}
	path, backup := f.State, f.Backup
	hasOut := f.Out != "" && !f.Editing
	if hasOut {
		backup = "" // the state is only read, and the backup is of the file that is overwritten
	}
	if path != "" {
		st, err = s.stateInFile(backend.File{Path: path}, backup)
	} else if st.Slot != nil {
		st.Slot = backend.FileSlot(s.env, s.withBackup(backend.File{Path: st.Slot.Place()}, backup))
	}
	switch {
	case err != nil:
		return st, err
	case hasOut && st.Slot != nil && s.isSameFile(st.Slot.Place(), f.Out):
		return s.stateInFile(backend.File{Path: f.Out}, f.Backup)
	case hasOut:
		return s.redirected(st)
	}
	return st, s.backUpUnshared(st)
}

func (s *Stack) warnOfRemoteState(f StateFiles, st share.State) error {
	options := "-state, -state-out and -backup have"
	if f.Editing {
		options = "-backup has"
	}
	return s.report(diag.Warning(nil, "The state is not in a file",
		"It is in %s, so %s no effect, as in Terraform and OpenTofu. This command works on the state in the backend.", st.Slot.Place(), options))
}

// checkBackups refuses a backup that would be written over a state.
func (s *Stack) checkBackups(f StateFiles) error {
	if f.BackupOut != "" && f.Out == "" {
		return s.fail("Invalid -backup-out option", "It names the backup of the file in -state-out, so it needs that option too.")
	}
	taken := []string{cmp.Or(f.State, workspaceFile(s.workspace, tfstateName)), workspaceFile(s.workspace, storeName), f.Out}
	for _, backup := range []string{f.Backup, f.BackupOut} {
		if backup == "" || backup == noBackup {
			continue
		}
		for _, other := range taken {
			if other != "" && s.isSameFile(backup, other) {
				return s.fail("Invalid backup", "This command also uses %s for something else. Give the backup a file of its own.", backup)
			}
		}
		taken = append(taken, backup)
	}
	return nil
}

// isSameFile also works for files that do not exist yet.
func (s *Stack) isSameFile(a, b string) bool {
	return s.env.SameFile(a, b) || filepath.Base(a) == filepath.Base(b) && s.env.SameFile(filepath.Dir(a), filepath.Dir(b))
}

// withBackup says where a file is copied before it changes.
func (s *Stack) withBackup(file backend.File, option string) backend.File {
	switch {
	case option != "" && option != noBackup:
		file.Backup = option
	case s.opts.StateFiles.Editing:
		file.Dated = true
	case option == "":
		file.Backup = file.Path + ".backup"
	}
	return file
}

// backUpUnshared follows -backup for a state that has no file to copy.
func (s *Stack) backUpUnshared(st share.State) error {
	path := s.opts.StateFiles.Backup
	if st.Slot != nil || path == "" || path == noBackup {
		return nil
	}
	text, err := s.encoded(st)
	if err != nil || text == nil {
		return err
	}
	if err := s.env.WritePrivate(path, text); err != nil {
		return s.fail("Cannot write the backup", "%s.", err)
	}
	return nil
}

// encoded is nil for a state that has never been written.
func (s *Stack) encoded(st share.State) ([]byte, error) {
	snapshot, err := st.ReadIdle(s.ctx, 0)
	if err != nil || snapshot.Lineage == "" {
		return nil, s.report(stateError(err))
	}
	text, err := st.Encode(snapshot)
	return text, s.report(stateError(err))
}

// redirected starts as from, which it leaves alone, and is written to the file of -state-out.
func (s *Stack) redirected(from share.State) (share.State, error) {
	f := s.opts.StateFiles
	text, err := s.encoded(from)
	if err != nil {
		return from, err
	}
	return s.stateInFile(backend.File{Path: f.Out, Replacing: true, Initial: text}, f.Backup)
}

// stateInFile is the state in a file that an option names. Scripts replace such files
// freely, so the store lasts only for the run, unless a folder keeps its own state there.
func (s *Stack) stateInFile(file backend.File, backup string) (share.State, error) {
	settings, err := s.encryption()
	if err != nil {
		return share.State{}, err
	}
	file.Path = filepath.Clean(file.Path)
	file = s.withBackup(file, backup)
	st := share.State{Env: s.env, Method: settings.State(), Build: s.opts.Build, Notice: s.ui.Notice, Local: true, Slot: backend.FileSlot(s.env, file)}
	if st.Path = s.lastingStoreOf(file.Path); st.Path != "" && !file.Replacing {
		return st, nil
	}
	name := filepath.Join(sharedStoresDir, placeName(s.env.Abs(file.Path)))
	st.Path, st.Transient = name+fileStoreSuffix, true
	left, err := s.recoverInto(file.Path, st)
	switch {
	case err != nil:
		return st, err
	case left && file.Replacing:
		return st, s.fail("An earlier run was cut short", "Its results are now in %s, which this run would overwrite. To go on from them, pass -state=%[1]s.", file.Path)
	case s.opts.StateFiles.Editing:
		st.Path = name + editStoreSuffix
		return st, s.dropUnfinishedEdit(st)
	}
	return st, nil
}

// lastingStoreOf is "" unless a folder's workspace is kept in step with the file, and may be ahead of it.
func (s *Stack) lastingStoreOf(path string) string {
	var store string
	switch {
	case s.isSameFile(path, workspaceFile(s.workspace, tfstateName)):
		store = workspaceFile(s.workspace, storeName)
	case filepath.Base(path) == tfstateName:
		store = filepath.Join(filepath.Dir(path), storeName)
	default:
		store = filepath.Join(sharedStoresDir, placeName(path)+".db")
	}
	if !s.exists(store) {
		return ""
	}
	return store
}

// recoverInto writes the results of a killed run to its file. If that has been replaced since, they go to a file of their own.
func (s *Stack) recoverInto(path string, st share.State) (left bool, err error) {
	if !s.exists(st.Path) {
		return false, nil
	}
	st.Slot = backend.FileSlot(s.env, backend.File{Path: path, Backup: path + ".backup"})
	keep := func(text []byte) error {
		name, err := s.saveCopy(text)
		if err != nil {
			return err
		}
		return s.report(diag.Warning(nil, "An earlier run was cut short", "%s has been replaced since, so that run's state is kept in %s.", path, name))
	}
	session, err := st.Open(s.ctx, share.Options{Operation: "recover", Keep: share.Shared, Discard: keep})
	if _, running := errors.AsType[*state.LockedError](err); running {
		return false, nil
	}
	if err == nil {
		err = session.Close()
	}
	return true, s.report(stateError(err))
}

// dropUnfinishedEdit forgets an edit that was killed before it reached its file. Unlike an apply, it has changed nothing real.
func (s *Stack) dropUnfinishedEdit(st share.State) error {
	if !s.exists(st.Path) {
		return nil
	}
	store, err := st.File().Open("recover", 0)
	if _, running := errors.AsType[*state.LockedError](err); running {
		return nil
	}
	if err == nil {
		err = store.Discard()
	}
	return s.report(stateError(err))
}

// FinishStateOut follows a command that has succeeded. If that changed nothing, the file of -state-out has yet to be written.
func (s *Stack) FinishStateOut() error {
	if s.followed == nil {
		return nil
	}
	if err := s.unlockState(); err != nil {
		return err
	}
	return s.report(stateError(backend.FinishReplacing(s.ctx, s.followed.Slot)))
}

package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/plinth-iac/plinth/internal/sys"
)

const localFileName = "terraform.tfstate"

type localBackend struct {
	env                *sys.Env
	path, workspaceDir string
}

func newLocal(s *settings) Backend {
	return localBackend{
		env:          s.env,
		path:         filepath.Clean(cmp.Or(s.text("path"), localFileName)),
		workspaceDir: cmp.Or(s.text("workspace_dir"), localFileName+".d"),
	}
}

func (b localBackend) Workspaces(context.Context) ([]string, error) {
	entries, err := b.env.ReadDir(b.workspaceDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return DefaultFirst(names), nil
}

func (b localBackend) Slot(workspace string) (Slot, error) {
	if workspace == DefaultWorkspace {
		return FileSlot(b.env, File{Path: b.path, Backup: b.path + ".backup"}), nil
	}
	if err := CheckWorkspace(workspace); err != nil {
		return nil, err
	}
	path := filepath.Join(b.workspaceDir, workspace, localFileName)
	return &localSlot{env: b.env, path: path, backup: path + ".backup", ownsFolder: true}, nil
}

func (localBackend) Close() error { return nil }

// File is a state file on this machine.
type File struct {
	// Backup is "" to keep no copy of what is overwritten.
	Path, Backup string
	// Dated keeps the copy in PATH.SECONDS.backup instead.
	Dated bool
	// Replacing has the slot give Initial until it is first written, whatever the file holds.
	Replacing bool
	Initial   []byte
}

// FileSlot is the slot that the local backend would have in a file.
func FileSlot(env *sys.Env, f File) Slot {
	return &localSlot{env: env, path: f.Path, backup: f.Backup, dated: f.Dated, replacing: f.Replacing, initial: f.Initial}
}

// FinishReplacing writes Initial to a file that was to be replaced, if nothing else has been. It leaves other slots alone.
func FinishReplacing(ctx context.Context, slot Slot) error {
	s, ok := slot.(*localSlot)
	if !ok || !s.replacing || s.initial == nil {
		return nil
	}
	info := LockInfo{ID: uuid.NewString(), Operation: "state-out"}
	if err := s.Lock(ctx, info); err != nil {
		return err
	}
	return errors.Join(s.Put(ctx, s.initial), s.Unlock(ctx, info.ID))
}

type localSlot struct {
	env          *sys.Env
	path, backup string
	ownsFolder   bool
	dated        bool
	replacing    bool
	initial      []byte

	lockID     string
	file       *lockedFile // nil once Delete has taken the lock with it
	madeFolder bool
	backedUp   bool
	// protect is nil if backups are plain copies.
	protect func([]byte) ([]byte, error)
}

// BackedUp is a Slot that keeps a copy of what it overwrites.
type BackedUp interface {
	// ProtectBackups has each copy pass through protect, which may encrypt it.
	ProtectBackups(protect func(stored []byte) ([]byte, error))
}

func (s *localSlot) ProtectBackups(protect func([]byte) ([]byte, error)) { s.protect = protect }

func (s *localSlot) Place() string { return s.path }

func (s *localSlot) infoPath() string {
	return filepath.Join(filepath.Dir(s.path), "."+filepath.Base(s.path)+".lock.info")
}

func (s *localSlot) Get(context.Context) ([]byte, error) {
	if s.replacing {
		return s.initial, nil
	}
	data, err := readKeepingLocks(s.env, s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return nilIfEmpty(data), nil
}

func (s *localSlot) holdsLock() bool { return s.file != nil && s.file.isAt(s.path) }

// Put writes in place, because an OpenTofu that waits for the lock has this very file open.
func (s *localSlot) Put(_ context.Context, data []byte) error {
	if !s.holdsLock() {
		return fmt.Errorf("writing %s: %w", s.path, ErrLockLost)
	}
	if err := s.backUp(); err != nil {
		return err
	}
	s.replacing = false
	_ = s.file.Chmod(0o600) // only the owner may, and others may still write
	if _, err := s.file.WriteAt(data, 0); err != nil {
		return err
	}
	if err := s.file.Truncate(int64(len(data))); err != nil {
		return err
	}
	return s.file.Sync()
}

func (s *localSlot) backUp() error {
	if s.dated && !s.backedUp {
		s.backup = s.datedBackup()
	}
	if s.backedUp || s.backup == "" {
		return nil
	}
	previous, err := s.file.contents()
	if err == nil && s.protect != nil {
		previous, err = s.protect(previous)
	}
	if err == nil && len(previous) > 0 {
		err = s.env.WritePrivate(s.backup, previous)
	}
	s.backedUp = err == nil
	return err
}

// datedBackup is a name that is free, since a script makes many edits in a second.
func (s *localSlot) datedBackup() string {
	for stamp := time.Now().Unix(); ; stamp++ {
		name := fmt.Sprintf("%s.%d.backup", s.path, stamp)
		if _, err := s.env.Lstat(name); err != nil {
			return name
		}
	}
}

// Delete leaves the default workspace a backup. Another's would keep its folder, and so the workspace, in being.
func (s *localSlot) Delete(context.Context) error {
	if !s.holdsLock() {
		return fmt.Errorf("deleting %s: %w", s.path, ErrLockLost)
	}
	var err error
	if s.ownsFolder {
		err = s.removeIfThere(s.backup)
	} else {
		err = s.backUp()
	}
	if err != nil {
		return err
	}
	s.madeFolder = s.ownsFolder
	return s.release(true)
}

func (s *localSlot) Lock(_ context.Context, info LockInfo) error {
	if s.holdsLock() {
		if s.lockID == info.ID {
			return nil
		}
		return s.lockedError()
	}
	if err := s.release(false); err != nil {
		return err
	}
	_, err := s.env.Stat(filepath.Dir(s.path))
	s.madeFolder = s.ownsFolder && errors.Is(err, fs.ErrNotExist)
	s.file, err = lockFile(s.env, s.path)
	if errors.Is(err, errFileLocked) {
		return s.lockedError()
	}
	if err != nil {
		return fmt.Errorf("locking %s: %w", s.path, err)
	}
	info.Path = s.path
	description, err := json.Marshal(info)
	if err == nil {
		err = s.env.WriteFile(s.infoPath(), description, 0o600)
	}
	if err != nil {
		return errors.Join(err, s.release(s.file.isPlaceholder()))
	}
	s.lockID, s.backedUp = info.ID, false
	return nil
}

func (s *localSlot) lockedError() *LockedError {
	description, _ := s.env.ReadFile(s.infoPath()) // the holder may not have written it yet
	return &LockedError{Place: s.path, Holder: parseHolder(description)}
}

func (s *localSlot) Unlock(_ context.Context, id string) error {
	if id != "" && id == s.lockID {
		s.lockID = ""
		return s.release(s.holdsLock() && s.file.isPlaceholder())
	}
	if _, err := s.env.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		return ErrNotLocked
	}
	file, err := lockFile(s.env, s.path)
	if errors.Is(err, errFileLocked) {
		return fmt.Errorf("%w; a lock on a file cannot be taken away, and ends with the process that holds it", s.lockedError())
	}
	if err != nil {
		return err
	}
	// A process that was killed leaves its description behind.
	return cmp.Or(errors.Join(s.removeIfThere(s.infoPath()), file.Close()), ErrNotLocked)
}

func (s *localSlot) release(remove bool) error {
	if s.file == nil {
		return nil
	}
	var err error
	if s.holdsLock() { // otherwise the description may be another's
		err = s.removeIfThere(s.infoPath())
	}
	file := s.file
	s.file = nil
	if !remove {
		return errors.Join(err, file.Close())
	}
	err = errors.Join(err, file.closeAndRemove())
	if s.madeFolder {
		_ = s.env.Remove(filepath.Dir(s.path)) // fails unless it is empty
	}
	return err
}

func (s *localSlot) removeIfThere(path string) error {
	if err := s.env.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

package install

import (
	"context"
	"fmt"
	"path/filepath"
)

// staging is where a package is built and checked, so that a bad one leaves
// nothing behind and replaces nothing. Its paths are ready for the system.
type staging struct {
	scratch string
	// keptArchive, if set, is where a download may be found, and is left for later runs.
	keptArchive string
}

func (s staging) dir() string { return filepath.Join(s.scratch, "package") }

// staged is what was learnt about a package that passed its checks.
type staged struct {
	// hash is its h1: checksum, and archiveHash the zh: one of the archive that it came in, if any.
	hash, archiveHash string
	// vouched holds further checksums for the lock file.
	vouched []string
	// trust tells the user why it was believed.
	trust string
}

// basis puts trust in a format, or is "" if there is nothing to say.
func (s staged) basis(format string) string {
	if s.trust == "" {
		return ""
	}
	return fmt.Sprintf(format, s.trust)
}

// place installs a package, through the plugin cache if there is one.
func (t *task) place(ctx context.Context, from pkg, entry lockEntry) (staged, error) {
	if _, isUnpacked := from.(unpacked); isUnpacked || t.cli().pluginCacheDir == "" {
		return t.placeInProject(ctx, from, entry)
	}
	result, err := t.batch.fillCache(ctx, t, from, entry)
	if err != nil {
		return result, err
	}
	entry.hashes = []string{result.hash}
	_, err = t.placeInProject(ctx, unpacked(t.cachedDir(entry)), entry)
	return result, err
}

func (t *task) placeInProject(ctx context.Context, from pkg, entry lockEntry) (staged, error) {
	target := t.packageDir(entry.provider, entry.version)
	if dir, ok := from.(unpacked); ok && t.Env.SameFile(string(dir), target) {
		// Already linked, or the data directory is itself the mirror and must not be removed.
		installed, err := t.verify(entry, entry.provider)
		return staged{hash: installed.Checksum}, err
	}
	if err := t.Env.MkdirAll(t.dataPath("providers"), 0o755); err != nil {
		return staged{}, err
	}
	scratch, err := t.Env.MkdirTemp(t.dataPath("providers"), ".staging-")
	if err != nil {
		return staged{}, err
	}
	defer func() { _ = t.Env.RemoveAll(scratch) }()

	at := staging{scratch: scratch}
	result, err := t.stageUsable(ctx, from, entry, at)
	if err != nil {
		return result, err
	}
	return result, t.promote(at, target, result.hash)
}

func (t *task) stageUsable(ctx context.Context, from pkg, entry lockEntry, at staging) (staged, error) {
	result, err := from.stage(ctx, t, entry, at)
	if err != nil {
		return result, err
	}
	if _, err := t.findExecutable(at.dir(), entry.provider); err != nil {
		return result, fmt.Errorf("the package at %s cannot be used: %w", from, err)
	}
	return result, nil
}

// promote only renames, so that target is never seen half made or half removed.
func (t *task) promote(at staging, target, hash string) error {
	if err := t.Env.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	if err := t.Env.Replace(target, at.dir(), filepath.Join(at.scratch, "replaced")); err != nil {
		return err
	}
	t.rememberCopy(target, hash)
	return nil
}

package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/install/archive"
)

// packed is a package in a zip file.
type packed string

func (z packed) String() string { return string(z) }

func (z packed) stage(ctx context.Context, t *task, entry lockEntry, at staging) (staged, error) {
	file := packed(t.Env.Path(string(z)))
	zipHash, err := file.hash()
	if err != nil {
		return staged{}, err
	}
	hash, err := file.unpack(ctx, at.dir(), entry.provider)
	if err != nil {
		return staged{}, fmt.Errorf("cannot unpack %s: %w", z, err)
	}
	if !entry.accepts(hash) && !entry.accepts(zipHash) {
		return staged{}, mismatch(string(z))
	}
	return staged{hash: hash, archiveHash: zipHash}, nil
}

// hash is the zh: checksum, of the file as it is.
func (z packed) hash() (string, error) {
	f, err := os.Open(string(z))
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	digest := sha256.New()
	_, err = io.Copy(digest, f)
	return fmt.Sprintf("zh:%x", digest.Sum(nil)), err
}

// unpack returns the h1: checksum, of the contents.
func (z packed) unpack(ctx context.Context, dir string, provider addr.Provider) (string, error) {
	if err := archive.ExtractWithoutLinks(ctx, string(z), "zip", dir); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		// Archives made on Windows carry no executable bit.
		if isExecutableName(entry.Name(), provider) {
			if err := os.Chmod(filepath.Join(dir, entry.Name()), 0o755); err != nil {
				return "", err
			}
		}
	}
	return dirhash.HashDir(dir, "", dirhash.Hash1)
}

// unpacked is a package in a directory.
type unpacked string

// symlink is replaced in tests, to stand for systems that allow no links.
var symlink = os.Symlink

func (u unpacked) String() string { return string(u) }

func (u unpacked) stage(_ context.Context, t *task, entry lockEntry, at staging) (staged, error) {
	from := t.Env.Abs(string(u))
	hash, err := t.hashDir(from)
	if err != nil {
		return staged{}, err
	}
	if !entry.accepts(hash) {
		return staged{}, mismatch(string(u))
	}
	if symlink(from, at.dir()) != nil {
		err = os.CopyFS(at.dir(), os.DirFS(from))
	}
	return staged{hash: hash}, err
}

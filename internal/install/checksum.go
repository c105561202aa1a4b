package install

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/plinth-iac/plinth/internal/sys"
)

// clockTick is the coarsest step of file times. A file written more recently
// than this could be written again without its time changing.
const clockTick = 2 * time.Second

// listing is the state of a package's files, learnt without reading them.
type listing struct {
	env *sys.Env
	// dir is absolute, with links resolved.
	dir   string
	files []string
	// stamp covers each file's name, size, modification time and inode.
	stamp  string
	newest time.Time
}

func (p Project) listPackage(dir string) (l listing, err error) {
	l.env = p.Env
	if l.dir, err = filepath.EvalSymlinks(p.Env.Abs(dir)); err != nil {
		return l, err
	}
	if l.files, err = dirhash.DirFiles(l.dir, ""); err != nil {
		return l, err
	}
	var facts []byte
	for _, name := range l.files {
		info, err := p.Env.Stat(filepath.Join(l.dir, name))
		if err != nil {
			return l, err
		}
		facts = fmt.Appendf(facts, "%q %d %d %d\n", name, info.Size(), info.ModTime().UnixNano(), inode(info))
		if info.ModTime().After(l.newest) {
			l.newest = info.ModTime()
		}
	}
	l.stamp = fmt.Sprintf("%x", sha256.Sum256(facts))
	return l, nil
}

// hashDir returns a package's h1: checksum, reading its files only if they have
// changed since this project, or another of this user's, last did.
func (p Project) hashDir(dir string) (string, error) {
	l, err := p.listPackage(dir)
	if err != nil {
		return "", err
	}
	local, shared := p.memoDir(), p.cli().checksumDir
	if hash, ok := l.recall(local); ok {
		return hash, nil
	}
	if hash, ok := l.recall(shared); ok {
		l.remember(local, hash)
		return hash, nil
	}
	read := func() (string, error) { return dirhash.HashDir(l.dir, "", dirhash.Hash1) }
	if settled := time.Since(l.newest) >= clockTick; !settled {
		return read()
	}
	once, _ := hashes.LoadOrStore(p.hashKey(l), sync.OnceValues(read))
	hash, err := once.(func() (string, error))()
	if err != nil {
		hashes.Delete(p.hashKey(l))
		return "", err
	}
	l.remember(local, hash)
	l.remember(shared, hash)
	return hash, nil
}

// hashes maps a hashKey to a func() (string, error), so that the stacks of one run read a package once.
var hashes sync.Map

func (p Project) hashKey(l listing) [3]string { return [3]string{p.cli().checksumDir, l.dir, l.stamp} }

// rememberCopy records the checksum of files that plinth has just written. It
// backdates them, so that any later write changes their stamp.
func (p Project) rememberCopy(dir, hash string) {
	if info, err := p.Env.Lstat(dir); err != nil || !info.IsDir() {
		return // a link: the mirror's files are not ours to touch
	}
	l, err := p.listPackage(dir)
	if err != nil {
		return
	}
	past := time.Now().Add(-clockTick)
	for _, name := range l.files {
		path := filepath.Join(l.dir, name)
		if info, err := p.Env.Lstat(path); err != nil || !info.Mode().IsRegular() || os.Chtimes(path, past, past) != nil {
			return
		}
	}
	if l, err = p.listPackage(dir); err == nil {
		l.remember(p.memoDir(), hash)
		hashes.Store(p.hashKey(l), func() (string, error) { return hash, nil })
	}
}

func (p Project) memoDir() string { return p.dataPath("plinth", "checksums") }

func (l listing) memoPath(memoDir string) string {
	return filepath.Join(memoDir, fmt.Sprintf("%x", sha256.Sum256([]byte(l.dir))))
}

func (l listing) recall(memoDir string) (string, bool) {
	if memoDir == "" {
		return "", false
	}
	memo, _ := l.env.ReadFile(l.memoPath(memoDir))
	hash, stamp, _ := strings.Cut(string(memo), " ")
	return hash, stamp == l.stamp
}

// remember ignores failure, which costs only time.
func (l listing) remember(memoDir, hash string) {
	if memoDir != "" && l.env.MkdirAll(memoDir, 0o755) == nil {
		_ = l.env.Rewrite(l.memoPath(memoDir), []byte(hash+" "+l.stamp))
	}
}

package install

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
)

// Batch is shared by projects that are initialised together, so that each package is fetched, hashed and stored once.
type Batch struct {
	// dir is their plugin cache, if the user has none.
	dir string
	// packages maps a cached package's folder to its *batched.
	packages sync.Map
}

// batched is the package that was last put in one folder of the cache.
type batched struct {
	mu     sync.Mutex
	from   string
	result staged
}

// NewBatch takes the absolute path of a folder for the packages.
func NewBatch(dir string) *Batch { return &Batch{dir: dir} }

// withCache is p with a plugin cache.
func (b *Batch) withCache(p Project) Project {
	if b != nil && p.cli().pluginCacheDir == "" {
		cli := *p.cli()
		cli.pluginCacheDir, cli.trustCache = b.dir, false
		p.CLI = &cli
	}
	return p
}

// fillCache is t.fillCache, unless another project has just had the same package from the same source.
func (b *Batch) fillCache(ctx context.Context, t *task, from pkg, entry lockEntry) (staged, error) {
	if b == nil {
		return t.fillCache(ctx, from, entry)
	}
	found, _ := b.packages.LoadOrStore(t.Env.Abs(t.cachedDir(entry)), &batched{})
	last := found.(*batched)
	last.mu.Lock()
	defer last.mu.Unlock()
	source := from.String()
	if file, local := from.(packed); local {
		source = t.Env.Abs(string(file))
	}
	if last.from == source && slices.ContainsFunc([]string{last.result.hash, last.result.archiveHash}, entry.accepts) {
		return last.result, nil
	}
	result, err := t.fillCache(ctx, from, entry)
	if err != nil {
		return result, err
	}
	last.from, last.result = source, result
	if t.cli().pluginCacheDir == b.dir {
		_ = t.Env.Rewrite(filepath.Join(b.dir, ".gitignore"), []byte("*\n")) // the folder that was searched may be no project's
	}
	return result, nil
}

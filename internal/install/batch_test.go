//go:build unix

package install

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-version"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/sys"
)

// counted is a package that counts how often it is unpacked.
type counted struct{ times *atomic.Int32 }

func (counted) String() string { return "counted" }

func (c counted) stage(_ context.Context, t *task, entry lockEntry, at staging) (staged, error) {
	c.times.Add(1)
	if err := os.MkdirAll(at.dir(), 0o755); err != nil {
		return staged{}, err
	}
	if err := os.WriteFile(filepath.Join(at.dir(), "terraform-provider-demo"), []byte("demo"), 0o755); err != nil {
		return staged{}, err
	}
	hash, err := t.hashDir(at.dir())
	if err == nil && !entry.accepts(hash) {
		err = mismatch("counted")
	}
	return staged{hash: hash}, err
}

func TestBatchStoresAPackageOnce(t *testing.T) {
	batch, from := NewBatch(t.TempDir()), counted{&atomic.Int32{}}
	entry := lockEntry{provider: addr.Provider{Host: addr.DefaultHost, Namespace: "acme", Type: "demo"}, version: version.Must(version.NewVersion("1.0.0"))}
	newTask := func() *task {
		return &task{Project: batch.withCache(Project{Env: sys.NewEnv(t.TempDir(), nil)}), batch: batch}
	}
	var group sync.WaitGroup
	for range 4 {
		one := newTask()
		group.Go(func() {
			_, err := one.place(t.Context(), from, entry)
			if linked := one.Env.SameFile(one.packageDir(entry.provider, entry.version), one.cachedDir(entry)); err != nil || !linked {
				t.Errorf("linked = %v, error = %v", linked, err)
			}
		})
	}
	group.Wait()
	if times := from.times.Load(); times != 1 {
		t.Errorf("it was unpacked %d times", times)
	}
	entry.hashes = []string{"h1:other"}
	if _, err := newTask().place(t.Context(), from, entry); err == nil {
		t.Error("a project took the package although its lock file has another checksum")
	}
}

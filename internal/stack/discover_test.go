//go:build unix

package stack

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/plinth-iac/plinth/internal/adopt/discover"
	"github.com/plinth-iac/plinth/internal/install"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/internal/testing/testproviders"
	"github.com/plinth-iac/plinth/internal/value/secrets"
)

const onlyAProvider = `
terraform {
  required_providers {
    fw = { source = "plinth/fw" }
  }
}
`

// unmanagedCloud makes a folder whose provider finds n objects: 4 networks, and the rest half subnets of theirs and half volumes.
func unmanagedCloud(tb testing.TB, n int) *sys.Env {
	const networks = 4
	env := sys.NewEnv(tb.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + tb.TempDir()})
	check := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	check(env.WriteFile("main.tf", []byte(onlyAProvider), 0o600))
	for i := range n {
		kind, more := "fw_volume", ""
		switch {
		case i < networks:
			kind = "fw_network"
		case i%2 == 0:
			kind, more = "fw_subnet", fmt.Sprintf(`, "network_id": "object-%d"`, i/2%networks)
		case i%10 == 1:
			more = fmt.Sprintf(`, "secret": "password-of-%d"`, i)
		}
		check(env.MkdirAll("cloud/"+kind, 0o700))
		text := fmt.Appendf(nil, `{"value": "v%d", "tags": {"team": "t%d"}%s}`, i, i%7, more)
		check(env.WriteFile(fmt.Sprintf("cloud/%s/object-%d.json", kind, i), text, 0o600))
	}
	mirror, err := testproviders.Mirror()
	check(err)
	s, err := Open(tb.Context(), Options{Env: env, UI: &testUI{}, Secrets: &secrets.Redactor{}})
	check(err)
	check(s.Init(InitOptions{Backend: true, Get: true, Providers: install.Options{PluginDirs: []string{mirror}}}))
	check(s.Close())
	return env
}

// discoverInto searches, calls listed, and generates. It returns the number of resource blocks, and removes the file.
func discoverInto(tb testing.TB, env *sys.Env, listed func()) (report *discover.Report, blocks int) {
	ui, hidden := &testUI{}, &secrets.Redactor{}
	check := func(err error) {
		if err != nil {
			tb.Fatal(err, ui.diags.Errs())
		}
	}
	s, err := Open(tb.Context(), Options{Env: env, UI: ui, Secrets: hidden})
	check(err)
	defer func() { check(s.Close()) }()
	f := DiscoverOptions{Parallelism: 10, Out: "adopted.tf"}
	search := discover.New(discover.Options{Timeout: time.Hour, Secrets: hidden})
	check(s.Discover(search, "", f))
	report, diags := search.Report()
	check(s.report(diags))
	listed()
	check(s.WriteDiscovered(report, f))
	source, err := env.ReadFile(f.Out)
	check(err)
	check(env.Remove(f.Out))
	return report, bytes.Count(source, []byte("\nresource "))
}

func discoverAll(tb testing.TB, env *sys.Env, n int) {
	if report, blocks := discoverInto(tb, env, func() {}); blocks != n {
		tb.Fatalf("%d of %d objects have a block; failures: %v", blocks, n, report.Failed)
	}
}

func TestAnObjectThatCannotBeImportedLosesNoOther(t *testing.T) {
	env := unmanagedCloud(t, 8)
	report, blocks := discoverInto(t, env, func() {
		if err := env.Remove("cloud/fw_volume/object-5.json"); err != nil {
			t.Fatal(err)
		}
	})
	if blocks != 7 {
		t.Errorf("%d objects have a block, want 7", blocks)
	}
	for _, o := range report.Unmanaged {
		if gone := o.ID == "object-5"; gone != (o.LeftOut != "") || gone != (o.Address == "") {
			t.Errorf("%s has the address %q, and is left out because: %q", o.ID, o.Address, o.LeftOut)
		}
	}
}

func TestDiscoveryIsLinear(t *testing.T) {
	allocated := func(n int) (count, size float64) {
		env := unmanagedCloud(t, n)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		discoverAll(t, env, n)
		runtime.ReadMemStats(&after)
		return float64(after.Mallocs - before.Mallocs), float64(after.TotalAlloc - before.TotalAlloc)
	}
	const n, most = 25, 4.5
	count, size := allocated(n)
	moreCount, moreSize := allocated(4 * n)
	if moreCount > most*count || moreSize > most*size {
		t.Errorf("4 times the objects took %.1f times the allocations, and %.1f times the bytes", moreCount/count, moreSize/size)
	}
}

func BenchmarkDiscover(b *testing.B) {
	for _, n := range []int{1250, 5000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			env := unmanagedCloud(b, n)
			b.ReportAllocs()
			for b.Loop() {
				discoverAll(b, env, n)
			}
		})
	}
}

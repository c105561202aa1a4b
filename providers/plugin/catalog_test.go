package plugin

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/providers"
)

func TestSchemas(t *testing.T) {
	fw, sdk := open(t, testOptions(t, "fw")), open(t, testOptions(t, "sdk"))
	for name, p := range map[string]*provider{"fw_thing": fw, "sdk_thing": sdk} {
		s := schemaOf(t, p, addr.Managed, name)
		a := s.Block.Attributes
		if s.Version != 1 || !a["password_wo"].WriteOnly || a["secret"].WriteOnly || !a["secret"].Sensitive ||
			!a["name"].Required || !a["revision"].Computed || !s.Identity.Block.Attributes["name"].Required {
			t.Errorf("%s is %s", name, dump(t, s))
		}
	}
	nested := schemaOf(t, fw, addr.Managed, "fw_nested").Block
	for _, nesting := range []providers.Nesting{providers.NestSingle, providers.NestGroup, providers.NestList, providers.NestSet, providers.NestMap} {
		found := []*providers.Nested{nested.Blocks[string(nesting)+"_block"]}
		if nesting != providers.NestGroup {
			found = append(found, nested.Attributes[string(nesting)].Nested)
		}
		for _, n := range found {
			if n.Nesting != nesting || !n.Block.Attributes["uid"].Computed {
				t.Errorf("%s is %s", nesting, dump(t, n))
			}
		}
	}
	if n := schemaOf(t, sdk, addr.Managed, "sdk_thing").Block.Blocks["settings"]; n.MaxItems != 1 {
		t.Errorf("settings is %s", dump(t, n))
	}
	if c := catalogOf(t, fw); !c.PlansDestroy || !c.MovesState || c.Functions["join"].Variadic.Name != "parts" {
		t.Errorf("catalog is %+v", c)
	}
}

func dump[T any](t *testing.T, v T) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// newRun loads everything, and says whether the provider's process was needed.
func newRun(t *testing.T, opts Options) (schemas string, started bool) {
	t.Helper()
	forgetCatalogs()
	p := open(t, opts)
	return dump(t, allSchemas(t, p)) + dump(t, catalogOf(t, p).Functions), p.launch != nil
}

// cachedOptions describes a provider whose schemas are worth caching.
func cachedOptions(t *testing.T, name string) Options {
	t.Helper()
	t.Setenv("LARGE_SCHEMAS", "1")
	opts := testOptions(t, name)
	opts.CacheDir = filepath.Join(t.TempDir(), "new")
	return opts
}

func cacheFile(t *testing.T, opts Options) string {
	t.Helper()
	entries, err := os.ReadDir(opts.CacheDir)
	if err != nil || len(entries) != 1 {
		t.Fatalf("the cache holds %v: %v", entries, err)
	}
	return filepath.Join(opts.CacheDir, entries[0].Name())
}

func TestWarmCacheStartsNothing(t *testing.T) {
	for _, name := range []string{"fw", "sdk"} {
		opts := cachedOptions(t, name)
		cold, _ := newRun(t, opts)
		before, _ := os.Stat(cacheFile(t, opts))
		warm, started := newRun(t, opts)
		after, _ := os.Stat(cacheFile(t, opts))
		if started || warm != cold || !os.SameFile(before, after) {
			t.Errorf("%s: started %v, same schemas %v", name, started, warm == cold)
		}
	}
}

func TestIdenticalSettingsAreCheckedOnce(t *testing.T) {
	opts := cachedOptions(t, "fw")
	newRun(t, opts)
	for _, turn := range []struct {
		region string
		asked  bool
	}{{"north", true}, {"north", false}, {"south", true}} {
		forgetCatalogs()
		p := open(t, opts)
		noErrors(t, p.ValidateConfig(t.Context(), fill(catalogOf(t, p).Config.Block, values{"region": str(turn.region)})))
		if asked := p.launch != nil; asked != turn.asked {
			t.Errorf("%+v: the plugin was asked = %v", turn, asked)
		}
	}
}

func TestCacheAnswersOnlyForEnvironmentsThatItHasSeen(t *testing.T) {
	opts := cachedOptions(t, "sdk")
	for _, name := range []string{"OLDPWD", "SDK_SESSION_TOKEN", "GITHUB_RUN_ID", "SDK_EDITION"} {
		t.Setenv(name, "first")
	}
	first, _ := newRun(t, opts)
	for _, step := range []struct {
		name, value    string
		asked, differs bool
	}{
		{name: "OLDPWD", value: "second"},
		{name: "SDK_SESSION_TOKEN", value: "second"},
		{name: "GITHUB_RUN_ID", value: "second"},
		{name: "SDK_SESSION_TOKEN", value: "", asked: true},
		{name: "SDK_SESSION_TOKEN", value: "false", asked: true},
		{name: "SDK_SESSION_TOKEN", value: "true", asked: true},
		{name: "SDK_SESSION_TOKEN", value: "third"},
		{name: "SDK_EDITION", value: "second", asked: true},
		{name: "SDK_EDITION", value: "first"},
		{name: "SDK_EDITION", value: "next", asked: true, differs: true},
		{name: "OLDPWD", value: "third", differs: true},
		{name: "SDK_EDITION", value: "second", asked: true},
	} {
		t.Setenv(step.name, step.value)
		if got, asked := newRun(t, opts); asked != step.asked || (got != first) != step.differs {
			t.Errorf("%+v: asked %v, differs %v", step, asked, got != first)
		}
	}
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	opts := cachedOptions(t, "fw")
	want, _ := newRun(t, opts)
	good := readFile(t, cacheFile(t, opts))
	flip := func(i int) string { return good[:i] + string([]byte{good[i] ^ 0x40}) + good[i+1:] }
	damages := []string{"", good[:len(good)/2], good + "x", flip(0), flip(len(good) / 2), flip(len(good) - 30)}
	for back := 1; back <= 16; back += 4 { // each field of the trailer
		damages = append(damages, flip(len(good)-back))
	}
	for i, damaged := range damages {
		writeFile(t, cacheFile(t, opts), damaged)
		if got, _ := newRun(t, opts); got != want || readFile(t, cacheFile(t, opts)) == damaged {
			t.Errorf("damage %d: right schemas %v", i, got == want)
		}
	}
}

func TestOnlyTypesInUseAreRead(t *testing.T) {
	opts := cachedOptions(t, "fw")
	newRun(t, opts)
	damaged := strings.Replace(readFile(t, cacheFile(t, opts)), "renew_after", "xxxxx_xxxxx", 1)
	writeFile(t, cacheFile(t, opts), damaged)
	forgetCatalogs()
	p := open(t, opts)
	if schemaOf(t, p, addr.Managed, "fw_thing"); readFile(t, cacheFile(t, opts)) != damaged {
		t.Error("another type's damage was noticed")
	}
	_ = p.Close()
	if schemaOf(t, p, addr.Ephemeral, "fw_lease").Block.Attributes["renew_after"] == nil {
		t.Error("the damaged type was used")
	}
}

func TestChangedBinaryIsAskedAgain(t *testing.T) {
	opts := cachedOptions(t, "fw")
	program := readFile(t, opts.Executable)
	opts.Executable = filepath.Join(t.TempDir(), filepath.Base(opts.Executable))
	writeFile(t, opts.Executable, program)
	for i := range 2 {
		if err := os.Chtimes(opts.Executable, time.Time{}, time.Unix(int64(1000*(i+1)), 0)); err != nil {
			t.Fatal(err)
		}
		if _, started := newRun(t, opts); !started {
			t.Error("a stale cache was used")
		}
		cacheFile(t, opts)
	}
}

func TestUnwritableCacheIsNoError(t *testing.T) {
	opts := cachedOptions(t, "fw")
	opts.CacheDir = filepath.Join(opts.Executable, "below a file")
	if _, started := newRun(t, opts); !started {
		t.Error("the schemas came from nowhere")
	}
}

func TestOneCatalogIsShared(t *testing.T) {
	forgetCatalogs()
	all := make([]*provider, 8)
	catalogs := make([]*providers.Catalog, len(all))
	var group sync.WaitGroup
	for i := range all {
		all[i] = open(t, testOptions(t, "fw"))
		group.Go(func() { catalogs[i], _ = all[i].Catalog(t.Context()) })
	}
	group.Wait()
	started := slices.DeleteFunc(all, func(p *provider) bool { return p.launch == nil })
	if distinct := slices.Compact(catalogs); len(distinct) != 1 || distinct[0] == nil || len(started) != 1 {
		t.Errorf("%d catalogs from %d processes", len(distinct), len(started))
	}
}

func TestWrappedBinaryIsAskedInEachRun(t *testing.T) {
	opts := cachedOptions(t, "fw")
	opts.Executable = filepath.Join(t.TempDir(), "wrapper")
	writeFile(t, opts.Executable, "#!/bin/sh\nexec \"$(cat \"$0.target\")\"\n")
	for _, name := range []string{"fw", "sdk"} {
		writeFile(t, opts.Executable+".target", testOptions(t, name).Executable)
		forgetCatalogs()
		if catalogOf(t, open(t, opts)).Types[providers.TypeName{Mode: addr.Managed, Name: name + "_thing"}] == nil {
			t.Errorf("the schemas are not those of %s", name)
		}
	}
}

// Package install chooses provider packages, puts them in the data directory
// and records them in the lock file, in the layout that OpenTofu uses.
//
// A source (a registry, a network mirror or a folder) lists offers, and each offer has a pkg.
// A pkg is unpacked and checked in a staging folder, and only then renamed into place.
// So a failed or killed run leaves no half of a package, and the lock file as it was.
package install

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/constraint"
	"github.com/plinth-iac/plinth/internal/lang/tool"
	"github.com/plinth-iac/plinth/internal/sys"
)

// Requirement is what a configuration, or its state, asks of one provider.
type Requirement struct {
	// Source has the host that its lock entry takes.
	Source      addr.Provider
	Constraints []string
	// BothHosts says that the provider is named under each public host. The other tools need an entry for each.
	BothHosts bool
}

// source is for the requirement with a canonical address.
func (r Requirement) source(provider addr.Provider) addr.Provider {
	if r.Source.Canonical() == provider {
		return r.Source
	}
	return provider
}

// sourcesOf lists, in order, the addresses that need a lock entry.
func sourcesOf(reqs map[addr.Provider]Requirement) []addr.Provider {
	var sources []addr.Provider
	for _, provider := range sortedProviders(reqs) {
		switch req := reqs[provider]; {
		case provider.IsBuiltin():
		case req.BothHosts:
			sources = append(sources, underEitherHost(req.source(provider))...)
		default:
			sources = append(sources, req.source(provider))
		}
	}
	return sources
}

// Options are init's flags.
type Options struct {
	// PluginDirs replaces every other source.
	PluginDirs            []string
	Upgrade, ReadOnlyLock bool
	// KeepUnused leaves the lock file's other entries, which another stack of the folder may need.
	KeepUnused bool
	// Batch is nil for a project that is initialised alone.
	Batch *Batch
	// Report, if set, gets lines of progress, on the caller's goroutine.
	Report func(line string)
}

// InstallProviders installs the providers in reqs, which is keyed by canonical
// address, and drops all others from the lock file. After an error the lock
// file is as it was.
func (p Project) InstallProviders(ctx context.Context, reqs map[addr.Provider]Requirement, o Options) hcl.Diagnostics {
	if o.Upgrade && o.ReadOnlyLock {
		return diag.Error(nil, "Conflicting options", "-upgrade changes the lock file, so it cannot be used with -lockfile=readonly.")
	}
	before, diags := p.readLock()
	if diags.HasErrors() {
		return diags
	}
	reqs = maps.Clone(reqs)
	maps.DeleteFunc(reqs, func(provider addr.Provider, _ Requirement) bool { return provider.IsBuiltin() })
	if o.ReadOnlyLock {
		if diags := p.checkReadOnly(before, reqs, o.KeepUnused); diags != nil {
			return diags
		}
	}

	p = o.Batch.withCache(p)
	in := installer{p, o.Report, p.methods(o.PluginDirs), "Cannot install provider ", before.only(p.Home, func(provider addr.Provider) bool {
		_, required := reqs[provider.Canonical()]
		return required && (o.ReadOnlyLock || p.overridden(provider)) || !required && o.KeepUnused
	})}
	sources := slices.DeleteFunc(sourcesOf(reqs), p.overridden)
	diags = append(p.OverrideWarning(reqs), in.eachProvider(ctx, sources, func(t *task, source addr.Provider) (lockEntry, error) {
		t.batch = o.Batch
		return t.install(ctx, before, source, reqs[source.Canonical()], o)
	})...)
	unchanged := in.lock.sameSelections(before) && (o.ReadOnlyLock || !before.belongsElsewhere(p.Home))
	switch {
	case diags.HasErrors() || unchanged:
		return diags
	case o.ReadOnlyLock:
		return append(diags, diag.Warning(nil, "The lock file was not updated",
			"%s lacks checksums of the installed providers. To add them, run `plinth init` without -lockfile=readonly.", lockName)...)
	}
	_ = p.Env.MkdirAll(p.memoDir(), 0o755) // it tells Signs that this lock file may be a guess
	return append(diags, in.writeLock()...)
}

func (p Project) checkReadOnly(lock *lockFile, reqs map[addr.Provider]Requirement, keepUnused bool) hcl.Diagnostics {
	var changes []string
	for _, provider := range sortedProviders(reqs) {
		if _, locked := lock.find(provider); !locked && !p.overridden(provider) {
			changes = append(changes, "lacks "+provider.Short())
		}
	}
	for _, provider := range sortedProviders(lock.entries) {
		if _, required := reqs[provider.Canonical()]; !required && !keepUnused {
			changes = append(changes, "has "+provider.Short()+", which is no longer required")
		}
	}
	if changes == nil {
		return nil
	}
	return diag.Error(nil, "The lock file is read-only", "%s %s. To update it, run `plinth init` without -lockfile=readonly.",
		lockName, strings.Join(changes, " and "))
}

// install returns the lock entry of the package that it has made present.
func (t *task) install(ctx context.Context, lock *lockFile, source addr.Provider, req Requirement, o Options) (lockEntry, error) {
	entry, locked := lock.find(source)
	if locked && entry.provider != source && !o.ReadOnlyLock {
		moved, err := t.move(ctx, entry, source, req, o.Upgrade)
		if err == nil {
			return moved, nil
		}
		t.warn("Lock entry left under another host",
			"%s looks for %s, and %s has only %s. The entry could not be moved: %s.", t.Home, source, lockName, entry.provider, err)
	}
	entry, offers, err := t.choose(ctx, entry, req, o.Upgrade)
	if err != nil {
		return entry, err
	}
	result, err := t.provide(ctx, entry, offers)
	return entry.with(result), err
}

// move installs the version of an entry from the other public host. The two registries
// build some providers apart, so the checksums carry over only if they cover the new package.
func (t *task) move(ctx context.Context, old lockEntry, to addr.Provider, req Requirement, upgrade bool) (lockEntry, error) {
	entry, offers, err := t.choose(ctx, lockEntry{provider: to, version: old.version}, req, upgrade)
	if err != nil {
		return entry, err
	}
	if offers == nil {
		if offers, err = t.search(ctx, to, constraint.Exactly(entry.version)); err != nil {
			return entry, err
		}
	}
	if offers[0].borrowed && constraint.SameVersion(entry.version, old.version) {
		entry.hashes = old.hashes // it is the build that they describe
	}
	result, err := t.provide(ctx, entry, offers)
	if err != nil {
		return entry, err
	}
	entry = entry.with(result)
	switch {
	case slices.ContainsFunc(entry.hashes, old.accepts):
		entry.hashes = sortedSet(slices.Concat(entry.hashes, old.hashes))
	case constraint.SameVersion(entry.version, old.version):
		t.warn("Provider taken from another registry", "%s now comes from %s, whose build has other checksums than the one from %s. "+
			"Review the change to %s before you commit it.", entry.label(), to.Host, old.provider.Host, lockName)
	}
	return entry, nil
}

// provide makes the entry's package present. It searches for offers only if it
// has none and the package is neither there yet nor in the cache.
func (t *task) provide(ctx context.Context, entry lockEntry, offers []offer) (staged, error) {
	// Without checksums nothing vouches for what is already there.
	if len(entry.hashes) > 0 {
		if have, err := t.verify(entry, entry.provider); err == nil {
			t.report("%s is already installed", entry.label())
			return staged{hash: have.Checksum}, nil
		}
	}
	if result, ok := t.linkFromCache(ctx, entry); ok {
		t.report("Installed %s%s", entry.label(), result.basis(" (%s)"))
		return result, nil
	}
	if offers == nil {
		// The other tool may have installed this very package under its own host.
		offers = t.installedUnderOtherHost(entry)
	}
	if offers == nil {
		var err error
		if offers, err = t.search(ctx, entry.provider, constraint.Exactly(entry.version)); err != nil {
			return staged{}, err
		}
	}
	t.report("Installing %s...", entry.label())
	// A mirror may hold both registries' builds, and only one of them matches the lock.
	var failures []error
	for _, candidate := range offers {
		result, err := t.place(ctx, candidate.pkg, entry)
		if err == nil {
			t.report("Installed %s%s", entry.label(), result.basis(" (%s)"))
			return result, nil
		}
		// With nothing to hold it to, a package that failed its checks must not be replaced unnoticed by another.
		if failures = append(failures, err); len(entry.hashes) == 0 && !errors.Is(err, errNoPackage) {
			break
		}
	}
	return staged{}, errors.Join(failures...)
}

func (p Project) installedUnderOtherHost(entry lockEntry) []offer {
	for _, twin := range underEitherHost(entry.provider)[1:] {
		if _, err := p.verify(entry, twin); err == nil && len(entry.hashes) > 0 {
			return []offer{{version: entry.version, pkg: unpacked(p.packageDir(twin, entry.version))}}
		}
	}
	return nil
}

// underEitherHost lists the addresses that a provider may be filed under, the given one first.
func underEitherHost(provider addr.Provider) []addr.Provider {
	twin := provider
	switch provider.Host {
	case addr.DefaultHost:
		twin.Host = addr.TerraformHost
	case addr.TerraformHost:
		twin.Host = addr.DefaultHost
	default:
		return []addr.Provider{provider}
	}
	return []addr.Provider{provider, twin}
}

func sortedProviders[V any](m map[addr.Provider]V) []addr.Provider {
	return slices.SortedFunc(maps.Keys(m), func(a, b addr.Provider) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Type, b.Type))
	})
}

// sentence turns an error into a diagnostic's detail. A URL or a path at its start keeps its case.
func sentence(err error) string {
	text := err.Error()
	if first, _, _ := strings.Cut(text, " "); first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz:") == "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text + "."
}

// Project is a root module's directory. Relative paths, DataDir among them, start at Env's folder.
type Project struct {
	Env *sys.Env
	// DataDir is .terraform when empty.
	DataDir string
	// CLI may be nil, which leaves only Options.PluginDirs as sources.
	CLI *CLIConfig
	// Home is the tool whose header the lock file gets.
	Home tool.Tool
}

func (p Project) dataPath(elements ...string) string {
	return filepath.Join(cmp.Or(p.DataDir, ".terraform"), filepath.Join(elements...))
}

func (p Project) cli() *CLIConfig { return cmp.Or(p.CLI, &CLIConfig{}) }

func (p Project) packageDir(provider addr.Provider, v *version.Version) string {
	return p.dataPath("providers", packagePath(provider, v))
}

// packagePath is the layout of an unpacked mirror, which the data directory and OpenTofu's plugin cache share.
func packagePath(provider addr.Provider, v *version.Version) string {
	return filepath.Join(provider.Host, provider.Namespace, provider.Type, v.String(), thisPlatform)
}

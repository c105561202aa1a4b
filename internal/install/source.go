package install

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/plinth-iac/plinth/config/addr"
)

const thisPlatform = runtime.GOOS + "_" + runtime.GOARCH

// source is a place that providers are installed from.
type source interface {
	// offers lists the packages for the task's platform, those under the given host first.
	offers(ctx context.Context, t *task, provider addr.Provider) ([]offer, error)
	describe(provider addr.Provider) string
}

type offer struct {
	version *version.Version
	pkg     pkg
}

// pkg is one version of a provider, for one platform.
type pkg interface {
	// stage puts the package at at.dir(), which does not exist. It fails unless the lock entry accepts it.
	stage(ctx context.Context, t *task, entry lockEntry, at staging) (staged, error)
	fmt.Stringer
}

// unsupported stands for an installation method that plinth does not have.
type unsupported string

func (u unsupported) describe(addr.Provider) string { return string(u) }

func (unsupported) offers(context.Context, *task, addr.Provider) ([]offer, error) {
	return nil, errors.ErrUnsupported
}

// method is a source with the providers that it may serve.
type method struct {
	source
	include, exclude []pattern
}

func (m method) serves(provider addr.Provider) bool {
	matches := func(p pattern) bool { return p.matches(provider) }
	return (len(m.include) == 0 || slices.ContainsFunc(m.include, matches)) && !slices.ContainsFunc(m.exclude, matches)
}

// pattern is a canonical provider address in which any part may be "*".
type pattern addr.Provider

func parsePattern(text string) (pattern, bool) {
	parts := strings.Split(strings.ToLower(text), "/")
	if len(parts) == 2 {
		parts = slices.Insert(parts, 0, addr.DefaultHost)
	}
	partial := func(part string) bool { return part == "" || part != "*" && strings.Contains(part, "*") }
	if len(parts) != 3 || slices.ContainsFunc(parts, partial) {
		return pattern{}, false
	}
	return pattern(addr.Provider{Host: parts[0], Namespace: parts[1], Type: parts[2]}.Canonical()), true
}

func (p pattern) matches(provider addr.Provider) bool {
	provider = provider.Canonical()
	part := func(want, have string) bool { return want == "*" || want == have }
	return part(p.Host, provider.Host) && part(p.Namespace, provider.Namespace) && part(p.Type, provider.Type)
}

func (p Project) methods(pluginDirs []string) []method {
	if len(pluginDirs) == 0 {
		return p.cli().methods
	}
	var methods []method
	for _, dir := range pluginDirs {
		methods = append(methods, method{source: mirror{dir: dir}})
	}
	return methods
}

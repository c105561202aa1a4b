package plugin

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/plugin/internal/schemas"
	"github.com/plinth-iac/plinth/providers/plugin/internal/wire"
)

var errNoSchemas = errors.New("it started, but did not give its schemas in time")

// sharedCatalog is one binary's catalog, loaded once for all the providers that run it.
type sharedCatalog struct {
	cache schemas.Cache
	// loading guards the rest until catalog is set. A wait for it can be cancelled.
	loading       *semaphore.Weighted
	catalog       *providers.Catalog
	lists         func() (map[string]*providers.Block, error)
	fetchOptional bool
	// cached means that the catalog came from the disk.
	cached bool
}

// catalogs maps a schemas.Cache to its *sharedCatalog. The key's Env keeps stacks
// apart, as a plugin's schemas may depend on the files in its folder.
var catalogs sync.Map

func (p *provider) findShared() (*sharedCatalog, error) {
	fresh, env := &sharedCatalog{loading: semaphore.NewWeighted(1)}, p.opts.Env
	if p.opts.Address != nil {
		return fresh, nil // nothing tells which program listens there
	}
	binary, err := schemas.Identify(env.Abs(p.opts.Executable))
	if err != nil {
		return nil, err
	}
	fresh.cache = schemas.Cache{Env: env, Dir: p.opts.CacheDir, Binary: binary, Environment: schemas.EnvironmentOf(env.Vars())}
	if binary.IsScript() {
		fresh.cache.Dir = "" // what it runs can change while it does not
	}
	shared, _ := catalogs.LoadOrStore(fresh.cache, fresh)
	return shared.(*sharedCatalog), nil
}

func (p *provider) Catalog(ctx context.Context) (*providers.Catalog, hcl.Diagnostics) {
	if s := p.shared.Load(); s != nil {
		return s.catalog, nil
	}
	s, err := p.findShared()
	if err != nil {
		return nil, p.unavailable(p.cannotStart(err))
	}
	if err := s.loading.Acquire(ctx, 1); err != nil {
		return nil, p.unavailable(err)
	}
	defer s.loading.Release(1)
	var diags hcl.Diagnostics
	if s.catalog == nil {
		diags = p.load(ctx, s)
	}
	if s.catalog != nil {
		p.shared.Store(s)
	}
	return s.catalog, diags
}

// load fills s from the cache on disk, or else from the process.
func (p *provider) load(ctx context.Context, s *sharedCatalog) hcl.Diagnostics {
	listing, diags := p.list(ctx, s)
	if listing == nil {
		return diags
	}
	opts := p.opts
	refetch := func() (*schemas.Listing, error) {
		own := newProvider(opts) // a catalog outlives the provider that loaded it
		defer func() { _ = own.Close() }()
		fresh, diags := own.fetch(context.Background(), s.cache)
		return fresh, asError(diags)
	}
	catalog, err := listing.Catalog(refetch)
	if err != nil {
		return diags.Extend(p.invalidSchema(err))
	}
	s.lists = sync.OnceValues(func() (map[string]*providers.Block, error) { return listing.Lists(refetch) })
	s.catalog, s.fetchOptional = catalog, listing.FetchOptional()
	return diags
}

// firstFetches maps a schemas.Cache, without its Env, to a channel that closes once one stack has tried to fill it.
var firstFetches sync.Map

// list spares the stacks of a run from all asking for large schemas at once, on a machine that has not cached them.
func (p *provider) list(ctx context.Context, s *sharedCatalog) (*schemas.Listing, hcl.Diagnostics) {
	cache := s.cache
	if listing := cache.Load(); listing != nil {
		s.cached = true
		return listing, nil
	}
	if cache.Dir == "" {
		return p.fetch(ctx, cache)
	}
	key := cache
	key.Env = nil
	found, later := firstFetches.LoadOrStore(key, make(chan struct{}))
	done := found.(chan struct{})
	if !later {
		defer close(done)
		return p.fetch(ctx, cache)
	}
	select {
	case <-done:
	case <-ctx.Done():
		return nil, p.unavailable(ctx.Err())
	}
	if listing := cache.Load(); listing != nil {
		s.cached = true
		return listing, nil
	}
	return p.fetch(ctx, cache)
}

// fetch asks the process for its schemas and caches them.
func (p *provider) fetch(ctx context.Context, cache schemas.Cache) (*schemas.Listing, hcl.Diagnostics) {
	defer p.keepRunning()()
	l, err := p.running(ctx)
	if err != nil {
		return nil, p.unavailable(err)
	}
	listing, diags := p.ask(ctx, l)
	if listing == nil {
		return nil, diags
	}
	// A run needs no cache, so a folder that cannot be written is no error.
	if err := cache.Store(listing); err != nil {
		l.Log(fmt.Sprintf("[WARN] the schemas of %s were not cached: %s", p.opts.Provider.Short(), err))
	}
	return listing, diags
}

// ask is the last step of a start. A plugin that hangs here would not answer Stop either, so Stop ends the wait.
func (p *provider) ask(ctx context.Context, l *launch) (*schemas.Listing, hcl.Diagnostics) {
	ctx, cancel := context.WithTimeout(ctx, p.schemaTimeout)
	defer cancel()
	defer context.AfterFunc(l.wanted, cancel)()
	var types wire.SchemasResponse
	err := l.Conn.Invoke(ctx, wire.GetSchemas.Path(l.Protocol), &wire.Empty{}, &types)
	if err != nil {
		return nil, p.noSchemas(ctx, l.Process, wire.GetSchemas.Name, err)
	}
	diags := diagnostics(types.GetDiagnostics())
	var identities wire.IdentitySchemasResponse
	err = l.Conn.Invoke(ctx, wire.GetIdentitySchemas.Path(l.Protocol), &wire.Empty{}, &identities)
	if err != nil && status.Code(err) != codes.Unimplemented {
		diags = diags.Extend(p.noSchemas(ctx, l.Process, wire.GetIdentitySchemas.Name, err))
	}
	diags = diags.Extend(diagnostics(identities.GetDiagnostics()))
	if diags.HasErrors() {
		return nil, diags
	}
	l.asked.Store(true)
	return schemas.NewListing(l.Protocol, &types, &identities), diags
}

// askOnce asks for schemas that are known already, because some plugins set themselves up only then.
func (p *provider) askOnce(ctx context.Context, l *launch) hcl.Diagnostics {
	if p.shared.Load().fetchOptional || l.asked.Load() {
		return nil
	}
	if err := l.asking.Acquire(ctx, 1); err != nil {
		return p.unavailable(err)
	}
	defer l.asking.Release(1)
	if l.asked.Load() {
		return nil
	}
	_, diags := p.ask(ctx, l)
	return diags
}

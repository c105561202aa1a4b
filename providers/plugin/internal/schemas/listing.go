// Package schemas turns a plugin's schemas into a providers.Catalog, and caches
// them on disk. They stay in their wire encoding until a type is used.
package schemas

import (
	"errors"
	"fmt"
	"sync"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/plugin/internal/wire"
)

// Listing is a plugin's account of its schemas, fresh or from the cache.
type Listing struct {
	protocol int
	// head is the plugin's response without its resource types and diagnostics.
	head  *wire.SchemasResponse
	types map[providers.TypeName]func() (encoded, error)
	// lists gives a response that has only the list schemas.
	lists func() (*wire.SchemasResponse, error)
	// size is that of the types as the plugin sent them. It is zero for a listing from the cache.
	size int
}

// encoded is one resource type as the plugin sent it.
type encoded struct{ schema, identity []byte }

// NewListing collects a plugin's two responses.
func NewListing(protocol int, schemas *wire.SchemasResponse, identities *wire.IdentitySchemasResponse) *Listing {
	l := &Listing{
		protocol: protocol,
		head: &wire.SchemasResponse{
			Provider:           schemas.GetProvider(),
			ProviderMeta:       schemas.GetProviderMeta(),
			ServerCapabilities: schemas.GetServerCapabilities(),
			Functions:          schemas.GetFunctions(),
		},
		types: map[providers.TypeName]func() (encoded, error){},
	}
	lists := &wire.SchemasResponse{ListResourceSchemas: schemas.GetListResourceSchemas()}
	l.lists = func() (*wire.SchemasResponse, error) { return lists, nil }
	add := func(mode addr.Mode, schemas, identities map[string][]byte) {
		for name, schema := range schemas {
			e := encoded{schema, identities[name]}
			l.size += len(schema)
			l.types[providers.TypeName{Mode: mode, Name: name}] = func() (encoded, error) { return e, nil } //nolint:unparam // a loader from the cache can fail
		}
	}
	add(addr.Managed, schemas.GetResourceSchemas(), identities.GetIdentitySchemas())
	add(addr.Data, schemas.GetDataSourceSchemas(), nil)
	add(addr.Ephemeral, schemas.GetEphemeralResourceSchemas(), nil)
	return l
}

// leastCached is the size below which a plugin gives its schemas about as quickly as it starts.
const leastCached = 512 << 10

// worthCaching weighs time against the chance that schemas depend on more than
// the environment. SDKv2 calls a setting required only while it finds no default
// for it, and it may look for one anywhere, such as in a credentials file.
func (l *Listing) worthCaching() bool {
	if l.size < leastCached {
		return false
	}
	d := decoder{protocol: l.protocol}
	for _, setting := range d.attributes(l.head.GetProvider().GetBlock().GetAttributes()) {
		if setting.Required {
			return false
		}
	}
	return true
}

// FetchOptional reports whether a new process works without first being asked for its schemas.
func (l *Listing) FetchOptional() bool {
	return l.head.GetServerCapabilities().GetGetProviderSchemaOptional()
}

// Catalog decodes all but the resource types. If one of those later proves
// damaged in the cache, refetch is called, once, for a listing to take it from.
func (l *Listing) Catalog(refetch func() (*Listing, error)) (*providers.Catalog, error) {
	d := decoder{protocol: l.protocol}
	catalog := &providers.Catalog{
		Config:       d.schema(l.head.GetProvider()),
		Types:        make(map[providers.TypeName]func() (*providers.Schema, error), len(l.types)),
		Functions:    map[string]*providers.Function{},
		PlansDestroy: l.head.GetServerCapabilities().GetPlanDestroy(),
		MovesState:   l.head.GetServerCapabilities().GetMoveResourceState(),
	}
	if meta := l.head.GetProviderMeta(); meta.GetBlock() != nil {
		catalog.Meta = d.schema(meta)
	}
	for name, function := range l.head.GetFunctions() {
		catalog.Functions[name] = d.function(name, function)
	}
	if d.err != nil {
		return nil, d.err
	}
	refetch = sync.OnceValues(refetch)
	for name := range l.types {
		catalog.Types[name] = sync.OnceValues(func() (*providers.Schema, error) {
			schema, err := l.load(name)
			if errors.Is(err, errDamaged) {
				var fresh *Listing
				if fresh, err = refetch(); err == nil {
					schema, err = fresh.load(name)
				}
			}
			if err != nil {
				return nil, fmt.Errorf("loading the schema of %s: %w", name.Name, err)
			}
			return schema, nil
		})
	}
	return catalog, nil
}

// Lists decodes the list schemas. If the cache lacks them, it takes them from the listing that refetch gives.
func (l *Listing) Lists(refetch func() (*Listing, error)) (map[string]*providers.Block, error) {
	lists, err := l.lists()
	if errors.Is(err, errDamaged) {
		if l, err = refetch(); err == nil {
			lists, err = l.lists()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("loading the list schemas: %w", err)
	}
	d := decoder{protocol: l.protocol}
	blocks := map[string]*providers.Block{}
	for name, schema := range lists.GetListResourceSchemas() {
		blocks[name] = d.resourceType(encoded{schema: schema}).Block
	}
	return blocks, d.err
}

func (l *Listing) load(name providers.TypeName) (*providers.Schema, error) {
	read, ok := l.types[name]
	if !ok {
		return nil, errors.New("the provider no longer offers it")
	}
	e, err := read()
	if err != nil {
		return nil, err
	}
	d := decoder{protocol: l.protocol}
	schema := d.resourceType(e)
	return schema, d.err
}

package discover

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/known"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
)

// Query is a run of a configuration's list blocks, which stand in for a search's own choice of listings.
type Query struct {
	// Adopts asks for the objects themselves, and for a Report.
	Adopts bool
	// Started is called, from any goroutine, with each list block's address and its config, which may be null.
	Started func(at addr.Instance, config cty.Value)

	// Lists has those that were started, in order of address.
	Lists []*List
	// Report is nil unless Adopts is set, and every list ended well.
	Report *Report

	ctx     context.Context
	sources map[addr.ProviderConfig]*source
}

// List is one instance of a list block, with its results in the provider's order.
type List struct {
	Addr addr.Instance
	// Complete is false if it failed, so that there may be other results.
	Complete        bool
	IdentityVersion int64
	Results         []*Result

	of *listing
}

// Result is one object of a List. It holds no secret: a sensitive attribute is null.
type Result struct {
	Name string
	// Object is null unless it was asked for.
	Identity, Object cty.Value
	// Resource and Import are its blocks in a generated file, if it has any.
	Resource, Import string

	found *object
}

// Run fills in a query. It uses what Ask does of opts.
func (s *Search) Run(ctx context.Context, q *Query, opts plan.Options) hcl.Diagnostics {
	s.query, q.ctx, q.sources = q, ctx, map[addr.ProviderConfig]*source{}
	site, diags := s.evaluate(ctx, "", opts)
	if diags.HasErrors() {
		return diags
	}
	site.refuseUnknownKeys()
	slices.SortFunc(q.Lists, func(a, b *List) int { return a.Addr.Compare(b.Addr) })
	if q.Adopts && !site.walk.Failed() {
		s.gatherLists(q)
		site.checkOwners(ctx)
	}
	diags = append(diags, site.walk.Close()...)
	if ctx.Err() != nil {
		return diag.Error(nil, "Operation cancelled", "The query was interrupted. Nothing was changed.")
	}
	if q.Adopts && !diags.HasErrors() {
		s.claimRecords("", opts.Config, opts.State)
		q.Report = s.sortOut()
		diags = slices.Concat(diags, s.warnings, s.doubts())
	}
	return diags
}

const needsKnown = "It depends on an object that is not in state yet. Apply that first."

// refuseUnknownKeys keeps a block with no instances from looking like one that found nothing.
func (st *site) refuseUnknownKeys() {
	if st.walk.Failed() {
		return
	}
	for at, block := range st.Config.Tree.Root.Resources {
		if r := st.walk.Resource(addr.Instance{Resource: at}); at.Mode == tree.List && r != nil && !r.KeysKnown() {
			st.walk.Report(diag.Error(diag.At(block.Range), "The count or for_each of a list is not known", needsKnown))
		}
	}
}

func (st *site) runList(i *eval.Instance) hcl.Diagnostics {
	q, where := st.search.query, diag.At(i.Of.Config.Range)
	if at, diags := i.Provider(); !diags.HasErrors() && st.walk.SettingsUnknown(at) {
		return diag.Error(where, "The configuration of a list's provider is not known", needsKnown)
	}
	client, in, diags := resource.Prepare(st.walk.Calls, i)
	if diags.HasErrors() {
		return diags
	}
	if !in.Known() {
		return append(diags, diag.Error(where, "An argument of a list is not known", needsKnown)...)
	}
	schema, found := st.Pool.Schema(client.Provider.Addr.Provider, providers.TypeName{Name: i.Addr.Type}, where)
	if diags = append(diags, found...); diags.HasErrors() {
		return diags
	}
	block := in.Arguments().AsValueMap()
	q.Started(i.Addr, withoutSecrets(block["config"], st.search.opts.Secrets.Set().Redact))
	results, found := client.List(q.ctx, in, q.Adopts)
	list := &List{Addr: i.Addr, Complete: !found.HasErrors()}
	if schema.Identity != nil {
		list.IdentityVersion = schema.Identity.Version
	}
	st.mu.Lock()
	list.of = q.listing(client.Provider, i.Addr.Type, schema)
	q.Lists = append(q.Lists, list)
	st.mu.Unlock()
	block["data"] = st.search.fill(list, results, marks.Strip(block["include_resource"]).RawEquals(cty.True))
	i.Set(cty.ObjectVal(block))
	return append(diags, found...)
}

// listing is shared by the lists of one type and provider configuration.
func (q *Query) listing(through *eval.Connection, typeName string, schema *providers.Schema) *listing {
	from, key := q.sources[through.Addr], listingKey{typeName: typeName}
	if from == nil {
		from = &source{at: through.Addr, catalog: through.Offers, settings: cty.EmptyObjectVal, listings: map[listingKey]*listing{}}
		q.sources[through.Addr] = from
	}
	if from.listings[key] == nil {
		from.listings[key] = &listing{from: from, name: typeName, facts: known.Of(typeName), schema: schema, wanted: true}
	}
	return from.listings[key]
}

// fill gives a list its results, and returns its attribute data.
func (s *Search) fill(list *List, results []lists.Result, withState bool) cty.Value {
	data := make([]cty.Value, len(results))
	for i, result := range results {
		o := list.of.newObject(result)
		hide := s.hide(o)
		// An object that was fetched only for a generated file is not shown, since it may hold what that file hides.
		state := cty.NullVal(o.value.Type())
		if withState {
			state = o.value
		}
		list.Results = append(list.Results, &Result{
			Name: hide(o.given), Identity: withoutSecrets(o.identity, hide), Object: withoutSecrets(state, hide), found: o,
		})
		data[i] = cty.ObjectVal(map[string]cty.Value{"display_name": cty.StringVal(o.given), "identity": o.identity, "state": state})
	}
	return cty.TupleVal(data)
}

// withoutSecrets makes null what is marked, and passes each other string through hide.
func withoutSecrets(value cty.Value, hide func(string) string) cty.Value {
	value, _ = cty.Transform(value, func(_ cty.Path, v cty.Value) (cty.Value, error) { // which gives no error
		switch {
		case v.IsMarked():
			return cty.NullVal(v.Type()), nil
		case v.Type() == cty.String && !v.IsNull():
			return cty.StringVal(hide(v.AsString())), nil
		}
		return v, nil
	})
	return value
}

// gatherLists makes a query's results the search's objects. Its sources have no siblings, since a list may be partial.
func (s *Search) gatherLists(q *Query) {
	calls := map[*listing][]*call{}
	for _, list := range q.Lists {
		c := &call{}
		for _, result := range list.Results {
			c.objects = append(c.objects, result.found)
		}
		calls[list.of] = append(calls[list.of], c)
		if !slices.Contains(s.sources, list.of.from) {
			s.sources = append(s.sources, list.of.from)
		}
	}
	for l, its := range calls {
		l.gather(its)
	}
}

// checkOwners makes the listings that tell what to set apart. They have a source of their own, as they must be whole.
func (st *site) checkOwners(ctx context.Context) {
	r := &run{Search: st.search, ctx: ctx, site: st, slots: make(chan struct{}, st.Parallelism)}
	for _, from := range r.sources {
		whole := &source{at: from.at, catalog: from.catalog, listings: map[listingKey]*listing{}}
		if r.connect(whole) != nil {
			continue // it has just listed, so this is an interrupt
		}
		from.settings = whole.settings
		whole.offers, _ = whole.lister.ListTypes(ctx) // its list blocks were decoded by these
		for _, l := range from.ordered() {
			if len(l.objects) > 0 {
				r.askOwners(l, whole)
			}
		}
	}
}

// Imported gives, for each address that the Report imports to, the result that has the object.
func (q *Query) Imported() map[string]*Result {
	results := map[*object]*Result{}
	for _, list := range q.Lists {
		for _, result := range list.Results {
			results[result.found] = result
		}
	}
	imported := map[string]*Result{}
	for _, shown := range slices.Concat(q.Report.Unmanaged, q.Report.SetApart) {
		if shown.Address != "" {
			imported[shown.Address] = results[shown.found]
		}
	}
	return imported
}

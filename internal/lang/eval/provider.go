package eval

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/decode"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/providers"
)

// Connection is a provider that is ready for one module's resources.
type Connection struct {
	providers.Provider
	Addr   addr.ProviderConfig
	Offers *providers.Catalog
	// Meta is the module's provider_meta, or cty.NilVal.
	Meta cty.Value
	// Unknown means that the provider was configured with unknown values.
	Unknown bool
	// Applying and Lineage are the walk's options.
	Applying bool
	Lineage  func() string

	// settings is the value of the provider's block, without marks.
	settings cty.Value
}

type connectionKey struct {
	at     addr.ProviderConfig
	module addr.Module
}

// expandProvider only finds a provider block's instances. Each is configured on
// first use, so that a run which needs nothing of it starts no process.
func (in *moduleInstance) expandProvider(it *item) hcl.Diagnostics {
	w := in.walk
	found, diags := in.expand(it, tree.Repetition{ForEach: it.provider.ForEach}, in.context(it, exprRefs(it.provider.ForEach)))
	in.slot(it).instances = &found
	w.providerModules.Store(it, in)
	if diags.HasErrors() || !w.opts.Generic || !w.opts.Validated.has(it) || isEmpty(it.provider.Body.Syntax) {
		return diags // an empty block may be completed by the environment
	}
	switch block := it.provider; {
	case block.Used:
		return in.validateProvider(it)
	case len(block.Body.Faults) > 0:
		return nil // loading has warned
	default:
		return diag.AsWarnings(in.validateProvider(it))
	}
}

func (in *moduleInstance) validateProvider(it *item) hcl.Diagnostics {
	w, block := in.walk, it.provider
	provider, catalog, diags := w.opts.Pool.Any(block.Addr.Provider)
	if diags.HasErrors() {
		return diags
	}
	source := decode.Source{Syntax: block.Body.Syntax, Faults: block.Body.Faults, Generic: true}
	value, diags := source.Decode(catalog.Config.Block, in.providerContext(it, 0))
	if diags.HasErrors() {
		return diags
	}
	return append(diags, blame(block, value, provider.ValidateConfig(w.Calls, marks.Strip(value)))...)
}

func isEmpty(body hcl.Body) bool {
	_, diags := body.Content(&hcl.BodySchema{})
	return len(diags) == 0
}

// Connect configures a provider, once, for an object in module. Call it only
// after the provider's node. Every caller is given the same diagnostics.
func (w *Walk) Connect(at addr.ProviderConfig, object addr.Instance) (*Connection, hcl.Diagnostics) {
	module := object.Module.Module()
	found := w.connections.get(connectionKey{at, module}, func() result[*Connection] {
		connection, diags := w.connect(at, module, object)
		return result[*Connection]{connection, slices.Clip(diags)}
	})
	return found.value, found.diags
}

// Connect is Walk.Connect for the instance's own provider.
func (i *Instance) Connect() (*Connection, hcl.Diagnostics) {
	at, diags := i.Provider()
	if diags.HasErrors() {
		return nil, diags
	}
	return i.walk().Connect(at, i.Addr)
}

func (w *Walk) connect(at addr.ProviderConfig, module addr.Module, object addr.Instance) (*Connection, hcl.Diagnostics) {
	provider, catalog, diags := w.opts.Pool.Any(at.Provider)
	if diags.HasErrors() {
		return nil, diags
	}
	connection := &Connection{Provider: provider, Addr: at, Offers: catalog, Applying: w.opts.Applying, Lineage: w.opts.Lineage}
	if !w.opts.Generic {
		found := w.configured.get(at, func() result[Connection] {
			configured, diags := w.configure(*connection, object)
			return result[Connection]{configured, diag.For(at, diags)}
		})
		*connection, diags = found.value, append(diags, found.diags...)
		if diags.HasErrors() {
			return nil, diags
		}
	}
	if m := w.program.modules[module]; m != nil && m.config.ProviderMeta[at.Provider] != nil {
		var found hcl.Diagnostics
		connection.Meta, found = decodeMeta(m.config.ProviderMeta[at.Provider], at.Provider, catalog)
		if w.opts.Generic {
			found = diag.AsWarnings(found) // only calls for a real instance send it
		}
		diags = append(diags, found...)
	}
	return connection, diags
}

func decodeMeta(body hcl.Body, provider addr.Provider, catalog *providers.Catalog) (cty.Value, hcl.Diagnostics) {
	if catalog.Meta == nil {
		return cty.NilVal, diag.Error(body.MissingItemRange().Ptr(), "Unsupported provider_meta", "The provider %s accepts no provider_meta.", provider.Short())
	}
	return decode.Body(body, catalog.Meta.Block, nil)
}

func (w *Walk) configure(c Connection, object addr.Instance) (Connection, hcl.Diagnostics) {
	at := c.Addr
	block := &tree.Provider{Addr: at, Body: tree.Body{Syntax: hcl.EmptyBody()}, Implied: true}
	var ctx *hcl.EvalContext
	reusable := true
	if at != (addr.ProviderConfig{Provider: at.Provider}) || w.program.provider(at) != nil {
		it, in, index := w.providerInstance(at)
		if in == nil {
			return c, diag.Error(nil, "Provider configuration not present",
				"%s was made with %s, which is no longer in the configuration. Put that provider "+
					"configuration back until the object is destroyed, or forget the object with `plinth state rm`.", object, at)
		}
		w.visited[it.id].Store(true)
		block, ctx = it.provider, in.providerContext(it, index)
		// A provider may have read a file, or logged in to a server, that this run changes.
		reusable = !in.slot(it).upstream.Load() && (w.opts.Applying || !in.slot(it).written.Load())
	}
	if !block.Used && len(block.Body.Faults) > 0 { // only objects in state need it
		return c, diag.Copy(block.Body.Faults)
	}
	value, diags := decodeSettings(block, c.Offers, ctx)
	if diags.HasErrors() {
		return c, blame(block, cty.NilVal, diags)
	}
	plain, _, ephemeral := marks.Split(value)
	provider, found := w.opts.Pool.Configure(w.Calls, at, plain, reusable && len(ephemeral) == 0)
	c.Provider, c.Unknown, c.settings = provider, !plain.IsWhollyKnown(), plain
	return c, append(diags, blame(block, value, found)...)
}

func (in *moduleInstance) providerContext(it *item, index int) *hcl.EvalContext {
	return in.slot(it).instances.repeat(index).in(in.context(it, it.refs))
}

func decodeSettings(block *tree.Provider, catalog *providers.Catalog, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return decode.Source{Syntax: block.Body.Syntax, Faults: block.Body.Faults}.Decode(catalog.Config.Block, ctx)
}

// providerInstance finds where a provider configuration was evaluated; in is nil if nowhere.
func (w *Walk) providerInstance(at addr.ProviderConfig) (it *item, in *moduleInstance, index int) {
	it = w.program.provider(at)
	home, ok := w.providerModules.Load(it)
	if !ok {
		return nil, nil, 0
	}
	in = home.(*moduleInstance)
	index, ok = in.slot(it).instances.index(at.Key)
	if !ok {
		return nil, nil, 0
	}
	return it, in, index
}

// blame points a provider's complaints at its block, and hides the secrets that it was given.
func blame(block *tree.Provider, value cty.Value, diags hcl.Diagnostics) hcl.Diagnostics {
	diags = secrets.FromProvider(diags, value)
	if !block.Implied {
		return decode.Locate(block.Body.Syntax, block.Range, diags)
	}
	for _, d := range diags {
		d.Subject = nil
		if d.Severity == hcl.DiagError {
			d.Detail += fmt.Sprintf("\n\nNo provider block configures %s; it may need one.", block.Addr.Provider.Short())
		}
	}
	return diags
}

// Provider is the provider configuration that serves the instance.
func (i *Instance) Provider() (addr.ProviderConfig, hcl.Diagnostics) {
	binding, w := i.Of.Config.Provider, i.walk()
	if binding.Key == nil {
		return binding.Config, nil
	}
	value, diags := i.providerKey()
	if diags.HasErrors() || w.opts.Generic {
		return binding.Config, diags
	}
	at, source := binding.Config, binding.Key.Syntax.Range()
	value, err := convert.Convert(value, cty.String)
	if err != nil || !value.IsKnown() || value.IsNull() || value.HasMark(marks.Sensitive) || value.HasMark(marks.Ephemeral) {
		return at, diag.Error(&source, "Invalid provider instance key",
			"The key must be a string that is known while planning, and neither sensitive nor ephemeral.")
	}
	at.Key = addr.StringKey(value.AsString())
	if _, found := i.Of.in.slot(w.program.provider(at)).instances.index(at.Key); !found {
		return at, diag.Error(&source, "Provider instance not present", "%s needs %s, which that block's for_each does not give.", i.Addr, at)
	}
	return at, diags
}

func (i *Instance) providerKey() (cty.Value, hcl.Diagnostics) {
	binding := i.Of.Config.Provider
	if binding.KeyCall == nil {
		return i.walk().value(binding.Key, i.context())
	}
	called := i.keyModule()
	return called.call.argument(binding.Key, called)
}

// keyModule is the instance of the module whose call picks the provider's key.
func (i *Instance) keyModule() *moduleInstance {
	return i.Of.in.enclosing(i.walk().program.modules[i.Of.Config.Provider.KeyCall.Module.Path])
}

package plugin

import (
	"context"
	"crypto/sha256"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/semaphore"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/providers/plugin/internal/schemas"
	"github.com/plinth-iac/plinth/providers/plugin/internal/wire"
)

// terraformVersion is the language level that plinth follows. Providers gate features on it.
const terraformVersion = "1.11.5"

// configCheck is a provider's configuration, as one binary sees it in one environment. The cache has no Env.
type configCheck struct {
	cache  schemas.Cache
	config [sha256.Size]byte
}

// configVerdict is whether a configCheck has passed without a word. turn guards it.
type configVerdict struct {
	turn  *semaphore.Weighted
	clean bool
}

// configVerdicts maps a configCheck to its *configVerdict. The stacks of a run often configure
// a provider alike, and the AWS provider takes seconds to check an endpoints block.
var configVerdicts sync.Map

func (p *provider) ValidateConfig(ctx context.Context, config cty.Value) hcl.Diagnostics {
	x := p.begin(ctx)
	encoded := x.encode("configuration", config)
	verdict := &configVerdict{turn: semaphore.NewWeighted(1)}
	// A provider whose schemas are cached is already taken not to depend on the files in its folder.
	if s := p.shared.Load(); s != nil && s.cached && len(x.diags) == 0 {
		check := configCheck{s.cache, sha256.Sum256(encoded.GetMsgpack())}
		check.cache.Env = nil
		found, _ := configVerdicts.LoadOrStore(check, verdict)
		verdict = found.(*configVerdict)
	}
	if err := verdict.turn.Acquire(ctx, 1); err != nil {
		return x.diags.Extend(p.unavailable(err))
	}
	defer verdict.turn.Release(1)
	if !verdict.clean {
		send(ctx, x, wire.ValidateProvider, &wire.ValidateProviderRequest{Config: encoded})
		verdict.clean = len(x.diags) == 0
	}
	return x.diags
}

func (p *provider) Configure(ctx context.Context, config cty.Value) hcl.Diagnostics {
	defer p.keepRunning()() // or a process could start in between, and never be configured
	x := p.begin(ctx)
	request := &wire.ConfigureRequest{
		TerraformVersion:   terraformVersion,
		Config:             x.encode("configuration", config),
		ClientCapabilities: clientCapabilities,
	}
	send(ctx, x, wire.Configure, request)
	if !x.diags.HasErrors() {
		p.configuration.Store(request)
	}
	return x.diags
}

// validation is all that the answer to one depends on.
type validation struct {
	typeName string
	// config is a hash, because it may be large or secret.
	config [sha256.Size]byte
	// configured tells apart the stricter checks of a provider that knows its settings.
	configured bool
}

func (p *provider) Validate(ctx context.Context, mode addr.Mode, typeName string, config cty.Value) hcl.Diagnostics {
	x := p.about(ctx, mode, typeName)
	encoded := x.encode("configuration", config)
	switch mode {
	case addr.Managed:
		key := validation{typeName, sha256.Sum256(encoded.GetMsgpack()), p.configuration.Load() != nil}
		if _, known := p.valid.Load(key); known {
			break
		}
		send(ctx, x, wire.ValidateResource, &wire.ConfigRequest{TypeName: typeName, Config: encoded, ClientCapabilities: clientCapabilities})
		if len(x.diags) == 0 {
			p.valid.Store(key, nil)
		}
	case addr.Data:
		send(ctx, x, wire.ValidateData, &wire.ValidateRequest{TypeName: typeName, Config: encoded})
	case addr.Ephemeral:
		send(ctx, x, wire.ValidateEphemeral, &wire.ValidateRequest{TypeName: typeName, Config: encoded})
	}
	return x.diags
}

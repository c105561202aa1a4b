package resource

import (
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
	"github.com/plinth-iac/plinth/providers"
)

var errUnknown = errors.New("the result holds unknown values")

// Refresh reads an object's present value, which is null if the object is gone.
func (c Client) Refresh(ctx context.Context, prior providers.Object) (providers.Object, hcl.Diagnostics) {
	plain, sensitive := unmarked(prior)
	now, diags := c.Provider.Read(ctx, providers.ReadRequest{Type: c.Addr.Type, Prior: plain, Meta: c.Provider.Meta})
	if diags = c.blame(diags, prior.Value); diags.HasErrors() {
		return prior, diags
	}
	if !ctyfast.WhollyKnown(now.Value) {
		return prior, append(diags, c.broken("Provider produced invalid object", errUnknown)...)
	}
	now.Value = c.mark(c.storable(now.Value), sensitive)
	return now, diags
}

func (c Client) storable(value cty.Value) cty.Value {
	return conform.NullWriteOnly(c.Schema.Block, conform.Normalize(c.Schema.Block, value))
}

// readsPlans reports whether a data source may give another stack's planned outputs, some of which are unknown.
func (c Client) readsPlans() bool {
	return !c.Provider.Applying && c.Provider.Addr.Provider == addr.Builtin("terraform")
}

// ReadData reads a data source.
func (c Client) ReadData(ctx context.Context, in Input) (cty.Value, hcl.Diagnostics) {
	value, diags := c.Provider.ReadData(ctx, providers.DataRequest{Addr: c.Addr.Instance, Type: c.Addr.Type, Config: in.plain, Meta: c.Provider.Meta})
	switch diags = c.blame(diags, in.marked); {
	case diags.HasErrors():
	case value.IsNull():
		diags = append(diags, c.broken("Provider produced null object", errors.New("the result is null"))...)
	case !ctyfast.WhollyKnown(value) && !c.readsPlans():
		diags = append(diags, c.broken("Provider produced invalid object", errUnknown)...)
	default:
		value = c.mark(value, in.sensitive)
	}
	return value, diags
}

// PostponedData is what is known of a data source that is read during apply.
func (c Client) PostponedData(in Input) cty.Value {
	return c.mark(conform.PlannedData(c.Schema.Block, in.plain), in.sensitive)
}

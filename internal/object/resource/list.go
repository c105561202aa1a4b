package resource

import (
	"context"
	"math"
	"math/big"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/decode"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/providers"
)

// defaultListLimit is Terraform's.
const defaultListLimit = 100

// Arguments is the block's value, with its marks.
func (in Input) Arguments() cty.Value { return in.marked }

// listRequest reads a list block. It asks for one object more than the limit, to tell whether that cuts the list short.
func (c Client) listRequest(block cty.Value) (req lists.Request, diags hcl.Diagnostics) {
	req = lists.Request{
		Type: c.Addr.Type, Config: block.GetAttr("config"), Limit: defaultListLimit + 1,
		IncludeObjects: block.GetAttr("include_resource").RawEquals(cty.True),
	}
	if req.Config.IsNull() {
		req.Config, diags = decode.Body(&hclsyntax.Body{SrcRange: c.Block.Range}, c.Schema.Block.Blocks["config"].Block, nil)
		for _, d := range diags {
			d.Detail += " It belongs in a config block."
		}
	}
	if limit := block.GetAttr("limit"); limit.IsKnown() && !limit.IsNull() {
		n, accuracy := limit.AsBigFloat().Int64()
		if n < 0 || accuracy != big.Exact || !limit.AsBigFloat().IsInt() {
			diags = append(diags, faultAt("limit", "Invalid limit", "The limit must be a whole number, and not negative.")...)
		}
		req.Limit = min(n, math.MaxInt32-1) + 1
	}
	if !block.GetAttr("data").IsNull() {
		diags = append(diags, faultAt("data", "Unsupported argument", "A list block gives its results in data, which cannot be set.")...)
	}
	return req, diags
}

func faultAt(attribute, summary, detail string) hcl.Diagnostics {
	diags := diag.Error(nil, summary, "%s", detail)
	diags[0].Extra = providers.Detail{Path: cty.GetAttrPath(attribute)}
	return diags
}

// lister is there for every block that has a schema.
func (c Client) lister() lists.Lister {
	lister, _ := native.As[lists.Lister](c.Provider.Provider)
	return lister
}

func (c Client) validateList(ctx context.Context, block cty.Value) hcl.Diagnostics {
	req, diags := c.listRequest(block)
	if diags.HasErrors() {
		return diags
	}
	return inConfig(c.lister().ValidateList(ctx, req))
}

// inConfig makes the paths in a provider's diagnostics start from the list block.
func inConfig(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		if detail, ok := d.Extra.(providers.Detail); ok && len(detail.Path) > 0 {
			detail.Path = append(cty.GetAttrPath("config"), detail.Path...)
			d.Extra = detail
		}
	}
	return diags
}

// List runs a list block that is valid and known. It warns if the limit cuts the results short, and
// returns those that came even beside errors. withObjects asks for the objects whatever the block says.
func (c Client) List(ctx context.Context, in Input, withObjects bool) ([]lists.Result, hcl.Diagnostics) {
	req, _ := c.listRequest(in.plain)
	req.IncludeObjects = req.IncludeObjects || withObjects
	req.Lineage = c.Provider.Lineage()
	var found []lists.Result
	diags := inConfig(c.lister().List(ctx, req, func(r lists.Result) bool {
		found = append(found, r)
		return true
	}))
	if limit := int(req.Limit) - 1; len(found) > limit {
		found = found[:limit]
		diags = append(diags, diag.Warning(nil, c.Addr.String()+" is cut short",
			"There are more objects than its limit of %d. Set a higher limit in the list block.", limit)...)
	}
	return found, c.blame(diags, in.marked)
}

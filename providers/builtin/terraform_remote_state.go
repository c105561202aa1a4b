package builtin

import (
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/providers"
)

const remoteStateType = "terraform_remote_state"

var remoteStateSchema = &providers.Schema{Block: &providers.Block{Attributes: map[string]*providers.Attribute{
	"backend":   {Type: cty.String, Required: true},
	"config":    {Type: cty.DynamicPseudoType, Optional: true},
	"defaults":  {Type: cty.DynamicPseudoType, Optional: true},
	"workspace": {Type: cty.String, Optional: true},
	"outputs":   {Type: cty.DynamicPseudoType, Computed: true},
}}}

// locateState checks as much of a terraform_remote_state block as is known.
func locateState(block cty.Value, states native.StateReader) (at native.RemoteState, diags hcl.Diagnostics) {
	const invalid = "Invalid backend configuration"
	backend, config := block.GetAttr("backend"), block.GetAttr("config")
	switch diags := checkReadOnly(remoteStateSchema, block); {
	case diags != nil:
		return at, diags
	case !mayBeMapping(block.GetAttr("defaults")):
		return at, attributeError("defaults", "Invalid default values", "defaults must be an object or a map, with an entry for each output.")
	case !mayBeMapping(config):
		return at, attributeError("config", invalid, "config must be an object or a map.")
	case backend.IsNull():
		return at, attributeError("backend", "Missing backend", "Set backend to the kind that holds the state, such as \"s3\".")
	case !backend.IsKnown() || states == nil:
		return at, nil
	}
	at.Backend = backend.AsString()
	at.Workspace, _ = text(block.GetAttr("workspace"))
	if config.IsWhollyKnown() {
		if at.Config = map[string]cty.Value{}; !config.IsNull() {
			maps.Copy(at.Config, config.AsValueMap())
		}
	}
	at.Known = at.Config != nil && block.GetAttr("workspace").IsKnown()
	switch err := states.Check(at); {
	case errors.Is(err, errors.ErrUnsupported):
		return at, diag.Unsupported(attributeError("backend", invalid, "%s", err))
	case err != nil:
		return at, attributeError("backend", invalid, "%s", err)
	}
	return at, nil
}

func mayBeMapping(v cty.Value) bool {
	return v.IsNull() || v.Type() == cty.DynamicPseudoType || v.Type().IsObjectType() || v.Type().IsMapType()
}

func readRemoteState(ctx context.Context, req providers.DataRequest, states native.StateReader) (cty.Value, hcl.Diagnostics) {
	block, failed := req.Config, cty.NullVal(remoteStateSchema.Block.ImpliedType())
	at, diags := locateState(block, states)
	if diags != nil {
		return failed, diags
	}
	at.Source = req.Addr
	stored, err := states.Outputs(ctx, at)
	if errors.Is(err, native.ErrNoState) {
		return failed, diag.Error(nil, "Unable to find remote state", "%s. Check config and the workspace, or apply that project first.", err)
	} else if err != nil {
		return failed, diag.Error(nil, "Unable to read remote state", "%s.", err)
	}
	outputs := map[string]cty.Value{}
	if defaults := block.GetAttr("defaults"); !defaults.IsNull() {
		maps.Copy(outputs, defaults.AsValueMap())
	}
	for name, value := range stored {
		// A planned output that turns out null is not stored. The default then shows, whatever its type.
		if _, hasDefault := outputs[name]; hasDefault && !value.IsKnown() && value.Range().CouldBeNull() {
			value = cty.DynamicVal
		}
		outputs[name] = value
	}
	return withAttr(block, "outputs", cty.ObjectVal(outputs)), nil
}

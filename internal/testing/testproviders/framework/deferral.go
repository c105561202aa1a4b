package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// defersAlways is how helm behaves while any of its settings is unknown.
var defersAlways = os.Getenv("FW_DEFERS") == "always"

func (p *fw) listKinds() []string { return must(filepath.Glob(filepath.Join(p.cloud.Dir, "*.json"))) }

// deferral fails, or defers if it may, for a thing whose kind this process has not seen.
func (m managed) deferral(raw tftypes.Value, allowed bool, diags *diag.Diagnostics) *resource.Deferred {
	if allowed && defersAlways {
		return &resource.Deferred{Reason: resource.DeferredReasonProviderConfigUnknown}
	}
	if m.name != "fw_thing" || raw.IsNull() {
		return nil
	}
	kind, needed := strings.CutPrefix(m.shape.object(raw).text("value"), "kind:")
	switch {
	case !needed || slices.Contains(m.provider.kinds(), filepath.Join(m.provider.cloud.Dir, kind+".json")):
		return nil
	case allowed:
		diags.AddWarning("The kind may come later", "")
		return &resource.Deferred{Reason: resource.DeferredReasonAbsentPrereq}
	}
	diags.AddError("There is no kind "+kind, "")
	return nil
}

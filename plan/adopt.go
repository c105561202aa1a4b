package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// wantsImport tells the evaluator which import blocks count.
func (pl *planner) wantsImport(block *tree.Import) bool {
	return pl.Mode == Normal || pl.Mode == Adopt && (block.Given || !pl.GivenImportsOnly)
}

// adopt looks for the object of an instance that has none, if an import says where. It returns the prior object.
func (pl *planner) adopt(i *eval.Instance, client resource.Client, c *Change, prior providers.Object) (providers.Object, hcl.Diagnostics) {
	request := i.Import()
	if request == nil {
		return prior, nil
	}
	switch {
	case c.Stored != nil && request.Block.Given:
		return prior, importError(c.Addr, request, "Resource already managed", "State already has an object at %s. To import another there, first run `plinth state rm`.", c.Addr)
	case c.Prior != nil || c.Stored != nil && !request.Block.CreateIfMissing:
		return prior, nil
	}
	if pl.unread(client) {
		return prior, refuseUnread(client, "look for")
	}
	lookup, invalid := requestedLookup(client, request)
	if invalid != nil {
		return prior, invalid
	}
	c.Import = &Import{ID: lookup.ID, Identity: lookup.Identity}
	found, diags := pl.find(client, lookup, request.Block)
	switch {
	case diags.HasErrors():
		return prior, diags
	case !found.Value.IsNull():
		base := state.Object{Dependencies: i.Of.Dependencies(), Adopted: adoption(c.Import, found.Value)}
		pl.resolveCreate(c.Addr, change.Found)
		record, unfit := client.Record(base, found)
		c.Prior, c.Before, c.After = record, found.Value, found.Value
		if diags = slices.Concat(diags, unfit, pl.recordSettings(i, c)); diags.HasErrors() {
			return found, diags
		}
		if c.Prior.Care.Mode == string(tree.Observe) {
			return found, diags // looking at another's object takes nothing from them
		}
		return found, append(diags, client.CheckOwner("import", found.Value, c.Prior.Care.Tags)...)
	case !request.Block.CreateIfMissing:
		hint := ` To create the object when there is none, set if_missing = "create".`
		if request.Block.Given {
			hint = ""
		}
		return prior, importError(c.Addr, request, "Cannot import non-existent remote object",
			"The provider has no %s with %s. Check it, and the provider's account and region.%s", c.Addr.Type, importedBy(c), hint)
	}
	pl.resolveCreate(c.Addr, change.Absent)
	c.Import.Missing = true
	if lookup.MissingWhen != nil {
		c.Import.MissingWhen = lookup.MissingWhen.String()
	}
	return prior, diags
}

func importError(at fmt.Stringer, request *eval.Import, summary, detail string, args ...any) hcl.Diagnostics {
	return diag.For(at, diag.Error(diag.At(request.Block.Range), summary, detail, args...))
}

func requestedLookup(client resource.Client, request *eval.Import) (resource.Lookup, hcl.Diagnostics) {
	lookup := resource.Lookup{MissingWhen: request.Block.MissingWhen}
	switch {
	case request.Block.ProviderKey != nil && request.ProviderKey != client.Provider.Addr.Key:
		return lookup, importError(client.Addr, request, "Invalid import provider argument",
			"%s is served by %s. An object is imported through its resource's provider, so name that one or none.", client.Addr, client.Provider.Addr)
	case !request.Value.IsWhollyKnown():
		return lookup, importError(client.Addr, request, "Import id is not known", "The object for %s is looked up while planning, so its id or identity cannot wait for apply.", client.Addr)
	case request.Block.ID != nil:
		lookup.ID = request.Value.AsString()
		return lookup, nil
	}
	var err error
	if lookup.Identity, err = client.IdentityOf(request.Value); err != nil {
		return lookup, importError(client.Addr, request, "Invalid import identity argument", "This is no identity for %s: %s.", client.Addr, err)
	}
	return lookup, nil
}

func adoption(from *Import, object cty.Value) state.Adoption {
	if secrets.Reveals(from.String(), object) {
		return state.Adoption{From: secrets.Placeholder}
	}
	return state.Adoption{From: from.String()}
}

func (pl *planner) find(client resource.Client, lookup resource.Lookup, block *tree.Import) (providers.Object, hcl.Diagnostics) {
	// What went wrong concerns the import, not the resource block.
	client.Block = nil
	shown := lookup.ID
	if client.MakesSecret() { // only the answer will tell whether the id is that secret
		shown = ""
	}
	ended := pl.Observer.Begin(client.Addr, Importing, cty.ObjectVal(map[string]cty.Value{resource.ID: cty.StringVal(shown)}))
	found, diags := client.Find(pl.walk.Calls, lookup)
	ended(found.Value, diags)
	for _, d := range diags {
		d.Subject = diag.At(block.Range)
		if d.Severity == hcl.DiagError && block.CreateIfMissing && !resource.Unanswered(hcl.Diagnostics{d}) {
			d.Detail = strings.TrimSpace(d.Detail + "\n\nAn error is not taken for absence. If this is how the provider reports a missing object, match it with missing_when.")
		}
	}
	return found, diags
}

// checkAdoption keeps a block that says "use it if it exists" from destroying what it finds.
func (pl *planner) checkAdoption(i *eval.Instance, c *Change) hcl.Diagnostics {
	if !c.Adopts() || !c.Action.IsReplace() || c.Import.Reclaims || !i.Import().Block.CreateIfMissing || pl.replace[i.Addr] {
		return nil
	}
	var causes []string
	for _, path := range c.ReplacePaths {
		causes = append(causes, diag.Path(path))
	}
	if c.Reason == ReplaceTriggered {
		causes = append(causes, "replace_triggered_by")
	}
	return diag.For(c.Addr, diag.Error(&i.Import().Block.Range, "Adoption would replace the object",
		"An object with %s exists, and bringing it to the configuration of %s would replace it, because of: %s. "+
			"Make the configuration agree with it, or approve the replacement with -replace='%[2]s'.",
		importedBy(c), c.Addr, strings.Join(causes, ", ")))
}

// adoptOnly handles an instance in an Adopt plan. It never fails its node, so that one run reports every bad import.
func (pl *planner) adoptOnly(i *eval.Instance) hcl.Diagnostics {
	request := i.Import()
	if request == nil || pl.stored[i.Addr.Current()] != nil && !request.Block.Given {
		if i.Of.Config.Draft { // its block is generated from the object as it now is
			return pl.refreshOnly(i)
		}
		return pl.useStored(i)
	}
	i.SetUnknown()
	client, diags := resource.For(i)
	if diags.HasErrors() {
		return diags
	}
	c, _, found := pl.reclaim(client, request)
	pl.walk.Report(found)
	if c != nil {
		pl.add(c)
		i.Set(c.Before)
		return diags
	}
	c = absent(client.Addr, client.Provider.Addr, client.Schema)
	c.Stored = pl.stored[c.Addr]
	if _, found := pl.adopt(i, client, c, client.Null()); pl.walk.Report(found) {
		pl.add(c)
		if c.Prior != nil {
			c.Prior = resource.WithBlock(*c.Prior, i.Of)
			i.Set(c.Before)
		}
	}
	return diags
}

// checkImportTargets rejects an import to an instance that the configuration does not have.
func (pl *planner) checkImportTargets() hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, request := range pl.walk.Imports() {
		r := pl.walk.Resource(request.To)
		unsure := r == nil || !r.KeysKnown()
		if !pl.targeting.includes(request.To.Current()) || !unsure && r.Has(request.To.Key) || unsure && (pl.walk.Failed() || pl.deferralOver(request.To) != nil) {
			continue
		}
		problem := "The configuration has no instance %s. Check its keys against count and for_each."
		if r != nil && unsure {
			problem = "The keys of %s's block depend on objects that do not exist yet. Import or create those first."
		}
		diags = append(diags, importError(request.To, request, "Import target is not declared", problem, request.To)...)
	}
	return diags
}

func importedBy(c *Change) string {
	switch {
	case c.ImportIsSecret():
		return "the id " + secrets.Placeholder
	case c.Import.ID != "":
		return "the id " + strconv.Quote(c.Import.ID)
	}
	return "the identity " + c.Import.String()
}

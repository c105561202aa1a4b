package plan

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/internal/sys"
)

// handle is one name that an object goes by.
type handle struct {
	provider       addr.ProviderConfig
	typeName, kind string
	text           string
}

// checkClaims refuses to import an object that another address has. Both would
// manage it, and removing either would destroy it under the other.
func (pl *planner) checkClaims() hcl.Diagnostics {
	if !slices.ContainsFunc(pl.plan.Changes, func(c *Change) bool { return c.Import != nil }) {
		return nil
	}
	holders := pl.newHolders()
	for _, c := range pl.plan.Changes {
		if c.Import == nil && c.Prior != nil && c.Addr.Mode == addr.Managed && c.Action != Forget && c.Action != ForgetThenCreate {
			holders.add(c)
		}
	}
	sources := map[addr.Instance]hcl.Range{}
	for _, request := range pl.walk.Imports() {
		sources[request.To] = request.Block.Range
	}
	var diags hcl.Diagnostics
	for _, c := range pl.plan.Changes {
		if c.Import == nil {
			continue
		}
		rival := holders.rivalOf(c)
		holders.add(c)
		if rival != nil {
			advice := "Remove one of the imports."
			switch {
			case c.Import.Reclaims || rival.Import != nil && rival.Import.Reclaims:
				advice = "To say that an unknown create did not make it, run `plinth state resolve` on that address."
			case rival.Import == nil:
				advice = "To give it a new address, use a moved block."
			}
			diags = append(diags, diag.For(c.Addr, diag.Error(diag.At(sources[c.Addr.Instance]), "Two addresses claim one object",
				"%s and %s would both manage the object with %s. %s", rival.Addr, c.Addr, importedBy(c), advice))...)
		}
	}
	return diags
}

// holders indexes changes by the names that their objects go by.
type holders struct {
	env      *sys.Env
	byHandle map[handle][]*Change
}

func (pl *planner) newHolders() holders { return holders{pl.Config.Tree.Env, map[handle][]*Change{}} }

func (hs holders) add(c *Change) {
	for _, h := range hs.handlesOf(c) {
		hs.byHandle[h] = append(hs.byHandle[h], c)
	}
}

// rivalOf returns the first change that has c's object.
func (hs holders) rivalOf(c *Change) *Change {
	for _, h := range hs.handlesOf(c) {
		same := func(other *Change) bool { return !review.Distinct(c, other) }
		if i := slices.IndexFunc(hs.byHandle[h], same); i >= 0 {
			return hs.byHandle[h][i]
		}
	}
	return nil
}

func (hs holders) handlesOf(c *Change) []handle {
	var handles []handle
	add := func(provider addr.ProviderConfig, kind, text string) {
		if text != "" {
			handles = append(handles, handle{provider, c.Addr.Type, kind, text})
		}
	}
	if c.Import != nil {
		add(c.Provider, "import", c.Import.String())
	} else {
		add(c.Provider, "import", c.Prior.Adopted.From)
	}
	if c.Prior != nil {
		add(c.Provider, "identity", string(c.Prior.Identity))
		add(c.Provider, resource.ID, resource.UnmarkedText(c.Before, resource.ID))
		add(addr.ProviderConfig{Provider: c.Provider.Provider}, resource.ARN, resource.UnmarkedText(c.Before, resource.ARN))
	}
	if c.Provider.Provider == resource.PathIDs {
		path := resource.UnmarkedText(c.Before, resource.ID)
		if c.Prior == nil {
			path = c.Import.ID
		}
		add(addr.ProviderConfig{Provider: c.Provider.Provider}, "entry", hs.env.EntryPath(path))
	}
	return handles
}

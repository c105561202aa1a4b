package stack

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/known"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/plan"
)

// withTypes gives each row that has only an ARN its type, and drops those for which none is known.
func withTypes(rows []config.GivenImport) (typed []config.GivenImport, diags hcl.Diagnostics) {
	for _, row := range rows {
		if row.To.Type == "" {
			row.To.Type = known.TypeOfARN(row.ID)
		}
		if row.To.Type == "" {
			diags = append(diags, diag.Error(&row.Range, "Invalid import row",
				"plinth does not know which resource type this ARN belongs to. Give the type or an address too, with the id that the provider imports by.")...)
			continue
		}
		typed = append(typed, row)
	}
	return typed, diags
}

// replaceARNs puts in each row the id that the provider imports by. It returns the rows that it changed, as they were.
func replaceARNs(rows []config.GivenImport) map[addr.Instance]config.GivenImport {
	replaced := map[addr.Instance]config.GivenImport{}
	for n, row := range rows {
		if id, ok := known.Of(row.To.Type).IDFromARN(row.ID); ok && id != row.ID {
			replaced[row.To], rows[n].ID = row, id
		}
	}
	return replaced
}

// checkARNs refuses an object that only shares its name with the one in the row's account and region.
func checkARNs(made *plan.Plan, replaced map[addr.Instance]config.GivenImport) (diags hcl.Diagnostics) {
	for _, c := range made.Changes {
		row, ok := replaced[c.Addr.Instance]
		if !ok || c.Prior == nil {
			continue
		}
		fields := strings.Split(row.ID, ":")
		account, region, _ := resource.Place(c.Before)
		differs := func(pair [2]string) bool { return pair[0] != "" && pair[1] != "" && pair[0] != pair[1] }
		if slices.ContainsFunc([][2]string{{fields[3], region}, {fields[4], account}}, differs) {
			diags = append(diags, diag.Error(&row.Range, "The ARN is of another account or region",
				"The provider found an object of this name, but in %q. Import the row with a provider for the ARN's account and region.",
				strings.TrimSpace(account+" "+region))...)
		}
	}
	return diags
}

package render

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/adopt/discover"
	"github.com/plinth-iac/plinth/internal/value/valuejson"
)

// Lists writes a line for each result of a query: its list, its identity and its name. Only a list that ended well is called empty.
func Lists(w io.Writer, lists []*discover.List, style Style) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, list := range lists {
		address := cell(style.Secrets.RedactQuoted(list.Addr.String()))
		for _, result := range list.Results {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", address, cell(identityText(result.Identity)), cell(result.Name))
		}
		switch {
		case !list.Complete:
			_, _ = fmt.Fprintf(table, "%s failed, so objects may be missing.\n", address)
		case len(list.Results) == 0:
			_, _ = fmt.Fprintf(table, "%s found nothing.\n", address)
		}
		_, _ = fmt.Fprintln(table)
	}
	return table.Flush()
}

// cell keeps a provider's text on its line, and in its column.
func cell(text string) string { return strings.ReplaceAll(InertLine(text), "\t", " ") }

func identityText(identity cty.Value) string {
	var parts []string
	for name, part := range identity.Elements() {
		switch {
		case part.IsNull():
		case part.Type() == cty.String:
			parts = append(parts, name.AsString()+"="+part.AsString())
		default:
			encoded, _ := valuejson.Marshal(part, part.Type()) // an identity is known
			parts = append(parts, name.AsString()+"="+string(encoded))
		}
	}
	return strings.Join(parts, ",")
}

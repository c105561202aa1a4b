package jsonout

import (
	"io"

	"github.com/hashicorp/hcl/v2"
)

// Validation writes `validate -json`. files gives the source for snippets.
func Validation(w io.Writer, diags hcl.Diagnostics, files map[string]*hcl.File) error {
	doc := struct {
		FormatVersion string       `json:"format_version"`
		Valid         bool         `json:"valid"`
		Errors        int          `json:"error_count"`
		Warnings      int          `json:"warning_count"`
		Diagnostics   []diagnostic `json:"diagnostics"`
	}{FormatVersion: "1.0", Valid: !diags.HasErrors(), Diagnostics: make([]diagnostic, len(diags))}
	for i, d := range diags {
		doc.Diagnostics[i] = describeDiagnostic(d, files)
		if d.Severity == hcl.DiagError {
			doc.Errors++
		} else {
			doc.Warnings++
		}
	}
	return writeIndented(w, doc)
}

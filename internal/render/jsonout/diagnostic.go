package jsonout

import (
	"bytes"
	"io"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hcled"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/value/secrets"
)

type diagnostic struct {
	Severity string       `json:"severity"`
	Summary  string       `json:"summary"`
	Detail   string       `json:"detail"`
	Address  string       `json:"address,omitempty"`
	Range    *sourceRange `json:"range,omitempty"`
	Snippet  *snippet     `json:"snippet,omitempty"`
}

type sourceRange struct {
	Filename string   `json:"filename"`
	Start    position `json:"start"`
	End      position `json:"end"`
}

type position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
	Byte   int `json:"byte"`
}

type snippet struct {
	Context        *string       `json:"context"`
	Code           string        `json:"code"`
	StartLine      int           `json:"start_line"`
	HighlightStart int           `json:"highlight_start_offset"`
	HighlightEnd   int           `json:"highlight_end_offset"`
	Values         []operand     `json:"values"`
	Call           *functionCall `json:"function_call,omitempty"`
}

func describeDiagnostic(d *hcl.Diagnostic, files map[string]*hcl.File, known *secrets.Set) diagnostic {
	described := diagnostic{Severity: "warning", Summary: known.Redact(d.Summary), Detail: known.Redact(d.Detail)}
	if d.Severity == hcl.DiagError {
		described.Severity = "error"
	}
	if about, ok := hcl.DiagnosticExtra[diag.About](d); ok {
		described.Address = known.RedactQuoted(about.Address)
	}
	if d.Subject == nil || d.Subject.Filename == "" {
		return described
	}
	subject := *d.Subject
	if subject.End.Byte <= subject.Start.Byte { // editors need something to underline
		subject.End = hcl.Pos{Line: subject.Start.Line, Column: subject.Start.Column + 1, Byte: subject.Start.Byte + 1}
	}
	described.Range = &sourceRange{subject.Filename, position(subject.Start), position(subject.End)}
	if file := files[subject.Filename]; file != nil && subject.Start.Byte <= len(file.Bytes) {
		described.Snippet = describeSnippet(d, subject, file)
		described.Snippet.redact(known)
	}
	return described
}

func (s *snippet) redact(known *secrets.Set) {
	if code := known.Redact(s.Code); code != s.Code {
		// The subject's bounds are lost with the secret.
		s.Code, s.HighlightStart, s.HighlightEnd = code, 0, len(code)
	}
	for i, v := range s.Values {
		s.Values[i] = operand{known.RedactQuoted(v.Traversal), known.Redact(v.Statement)}
	}
}

func describeSnippet(d *hcl.Diagnostic, subject hcl.Range, file *hcl.File) *snippet {
	shown := subject
	if d.Context != nil && d.Context.Filename == subject.Filename {
		shown = hcl.RangeOver(subject, *d.Context)
	}
	src := secrets.MaskPassphrases(file.Bytes)
	start := bytes.LastIndexByte(src[:shown.Start.Byte], '\n') + 1
	end := max(shown.Start.Byte, min(shown.End.Byte-1, len(src)))
	if n := bytes.IndexByte(src[end:], '\n'); n >= 0 {
		end += n
	} else {
		end = len(src)
	}
	code := bytes.TrimSuffix(src[start:end], []byte("\r"))
	described := &snippet{
		Code:           string(code),
		StartLine:      shown.Start.Line,
		HighlightStart: min(subject.Start.Byte-start, len(code)),
		HighlightEnd:   min(subject.End.Byte-start, len(code)),
		Values:         describeOperands(d),
		Call:           describeCall(d),
	}
	if context := hcled.ContextString(file, subject.Start.Byte); context != "" {
		described.Context = &context
	}
	return described
}

// validation is the document of `validate -json`, and each stack's part with -all.
type validation struct {
	FormatVersion string       `json:"format_version,omitempty"`
	Name          string       `json:"name,omitempty"`
	Dir           string       `json:"dir,omitempty"`
	Valid         bool         `json:"valid"`
	Errors        int          `json:"error_count"`
	Warnings      int          `json:"warning_count"`
	Diagnostics   []diagnostic `json:"diagnostics,omitzero"`
	Stacks        []validation `json:"stacks,omitzero"`
}

func describeValidation(diags hcl.Diagnostics, files map[string]*hcl.File, known *secrets.Set) validation {
	doc := validation{Valid: !diags.HasErrors(), Diagnostics: make([]diagnostic, len(diags))}
	for i, d := range diags {
		doc.Diagnostics[i] = describeDiagnostic(d, files, known)
		if d.Severity == hcl.DiagError {
			doc.Errors++
		} else {
			doc.Warnings++
		}
	}
	return doc
}

// Validation writes `validate -json`. files gives the source for snippets.
func Validation(w io.Writer, diags hcl.Diagnostics, files map[string]*hcl.File, known *secrets.Set) error {
	doc := describeValidation(diags, files, known)
	doc.FormatVersion = "1.0"
	return writeIndented(w, doc)
}

// ValidatedStack is what validating one of several stacks found.
type ValidatedStack struct {
	Name, Dir   string
	Diagnostics hcl.Diagnostics
	Files       map[string]*hcl.File
}

// JointValidation writes `validate -all -json`.
func JointValidation(w io.Writer, stacks []ValidatedStack, known *secrets.Set) error {
	doc := validation{FormatVersion: "1.0", Stacks: []validation{}}
	for _, s := range stacks {
		part := describeValidation(s.Diagnostics, s.Files, known)
		part.Name, part.Dir = s.Name, s.Dir
		doc.Stacks = append(doc.Stacks, part)
		doc.Errors += part.Errors
		doc.Warnings += part.Warnings
	}
	doc.Valid = doc.Errors == 0
	return writeIndented(w, doc)
}

package textfile

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/sys"
)

// Parser is a function that does what ParseFile does.
type Parser func(env *sys.Env, path string) (*hcl.File, hcl.Diagnostics)

// ParseFile reads and parses a file of HCL whose path starts at env's folder. See Parse.
func (k Kind) ParseFile(env *sys.Env, path string) (*hcl.File, hcl.Diagnostics) {
	text, err := k.ReadIn(env, path)
	if err != nil {
		return nil, diag.Error(nil, "Unreadable file", "The file %q cannot be read: %s.", path, errors.Unwrap(err))
	}
	return Parse(text, path)
}

// Parse reads decoded text as HCL or, if name ends in .json in any case, as JSON. After an
// error the file serves only to quote its Bytes, and it is nil if they are not text.
func Parse(text []byte, name string) (*hcl.File, hcl.Diagnostics) {
	ending := filepath.Ext(name)
	if ending == ".json" {
		return ParseJSON(text, name)
	}
	file, diags := ParseConfig(text, name)
	if diags.HasErrors() && strings.EqualFold(ending, ".json") { // the other tools read X.JSON as native syntax
		return ParseJSON(text, name)
	}
	return file, diags
}

// ParseConfig is Parse for the native syntax, whatever the name.
func ParseConfig(text []byte, name string) (*hcl.File, hcl.Diagnostics) {
	s := scan(text, body)
	if at := bytes.IndexByte(text, '\r'); lineLength(text) == len(text) && at >= 0 && at < len(text)-1 {
		s.fault = newFault(text, at, bareReturns) // after a first comment, HCL would see an empty file
	}
	if s.fault == nil && s.top().region == heredoc && !bytes.HasSuffix(text, []byte("\n")) {
		text = slices.Concat(text, []byte("\n")) // HCL does not see the closing marker without it
	}
	file, diags := guarded(text, name, hcl.InitialPos, s.fault, hclsyntax.ParseConfig)
	return whole(file, text, s.fault), diags
}

// ParseJSON is Parse for JSON, whatever the name.
func ParseJSON(text []byte, name string) (*hcl.File, hcl.Diagnostics) {
	fault := scanJSON(text, MaxDepth)
	file, diags := guarded(text, name, hcl.InitialPos, fault, json.ParseWithStartPos)
	if fault != nil && fault.cause == malformed {
		// The parser blames some mistakes on the bracket or the end that it skips to.
		if at := diags[0].Subject; at != nil && at.Start.Byte > fault.at.Byte && at.End.Byte <= at.Start.Byte+1 {
			diags[0].Subject = fault.Diagnostics(text, name, hcl.InitialPos)[0].Subject
			diags[0].Context = nil
		}
	}
	return whole(file, text, fault), diags
}

func whole(file *hcl.File, text []byte, fault *Fault) *hcl.File {
	switch {
	case fault != nil && fault.cause == notText:
		return nil
	case file == nil:
		return &hcl.File{Body: hcl.EmptyBody(), Bytes: text}
	}
	file.Bytes = text
	return file
}

// ParseExpression is hclsyntax.ParseExpression within the limits. After an error the result may be nil.
func ParseExpression(text []byte, name string, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics) {
	return guarded(text, name, start, scan(text, parentheses).fault, hclsyntax.ParseExpression)
}

// ParseTemplate is hclsyntax.ParseTemplate within the limits. After an error the result may be nil.
func ParseTemplate(text []byte, name string, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics) {
	return guarded(text, name, start, scan(text, bareTemplate).fault, hclsyntax.ParseTemplate)
}

// guarded gives the parser no more than the scan has measured.
func guarded[T any](text []byte, name string, start hcl.Pos, fault *Fault,
	parse func([]byte, string, hcl.Pos) (T, hcl.Diagnostics)) (parsed T, diags hcl.Diagnostics) {
	const mostErrors = 10
	if fault == nil {
		parsed, diags = parse(text, name, start)
		return parsed, diags[:min(len(diags), mostErrors)]
	}
	if fault.cause == malformed {
		parsed, diags = parse(text[:endOfFault(text, fault.at.Byte)], name, start)
		if diags.HasErrors() {
			return parsed, diags[:1] // the rest may come from the cut
		}
	}
	return parsed, fault.Diagnostics(text, name, start)
}

// endOfFault takes in the rest of the line, or enough of it for the parser to say what is wrong.
func endOfFault(text []byte, at int) int {
	const reach = 80
	end := min(at+min(lineLength(text[at:])+1, reach), len(text))
	for end < min(len(text), at+reach+3) && text[end]&0xC0 == 0x80 { // within a character
		end++
	}
	return end
}

// CheckNative is for HCL that another parser reads. It finds a fault whose cause it can name, or returns nil.
func CheckNative(text []byte) *Fault { return named(scan(text, body).fault) }

// CheckExpression is CheckNative for an expression or an address.
func CheckExpression(text []byte) *Fault { return named(scan(text, parentheses).fault) }

// CheckJSON is CheckNative for JSON that may nest to the given depth.
func CheckJSON(text []byte, maxDepth int) *Fault { return named(scanJSON(text, maxDepth)) }

func named(fault *Fault) *Fault {
	if fault == nil || fault.cause == malformed {
		return nil
	}
	return fault
}

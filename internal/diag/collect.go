package diag

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
)

// Collector gathers diagnostics from many goroutines. The zero Collector is ready to use.
type Collector struct {
	mu     sync.Mutex
	all    hcl.Diagnostics
	seen   map[identity]bool
	failed bool
}

// identity is what a reader sees of a diagnostic.
type identity struct {
	severity                 hcl.DiagnosticSeverity
	subject                  hcl.Range
	address, summary, detail string
}

func identify(d *hcl.Diagnostic) identity {
	about, _ := hcl.DiagnosticExtra[About](d)
	id := identity{severity: d.Severity, address: about.Address, summary: d.Summary, detail: d.Detail}
	if d.Subject != nil {
		id.subject = *d.Subject
	}
	return id
}

// Add keeps those of diags that are new, and returns whether they are free of errors.
func (c *Collector) Add(diags hcl.Diagnostics) bool {
	if len(diags) == 0 {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seen == nil {
		c.seen = map[identity]bool{}
	}
	for _, d := range diags {
		if id := identify(d); !c.seen[id] {
			c.seen[id], c.all = true, append(c.all, suggestAttribute(suggestFunction(d)))
		}
	}
	c.failed = c.failed || diags.HasErrors()
	return !diags.HasErrors()
}

// WithoutOldWarnings drops from diags the warnings that have been added.
func (c *Collector) WithoutOldWarnings(diags hcl.Diagnostics) hcl.Diagnostics {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(diags), func(d *hcl.Diagnostic) bool { return d.Severity == hcl.DiagWarning && c.seen[identify(d)] })
}

// HasErrors reports whether an error was added.
func (c *Collector) HasErrors() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failed
}

// Sorted lists the diagnostics by Rank, and then in source order.
func (c *Collector) Sorted() hcl.Diagnostics {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(slices.Values(WithoutForewarnings(withoutEchoes(c.all))), func(x, y *hcl.Diagnostic) int {
		a, b := identify(x), identify(y)
		return cmp.Or(Rank(x)-Rank(y), cmp.Compare(a.subject.Filename, b.subject.Filename),
			cmp.Compare(a.subject.Start.Byte, b.subject.Start.Byte), cmp.Compare(len(a.address), len(b.address)),
			cmp.Compare(a.address, b.address), cmp.Compare(a.summary, b.summary), cmp.Compare(a.detail, b.detail))
	})
}

// WithoutForewarnings drops each warning that has since become an error.
func WithoutForewarnings(diags hcl.Diagnostics) hcl.Diagnostics {
	type finding struct {
		at      hcl.Range
		summary string
	}
	failed := map[finding]bool{}
	for _, d := range diags {
		if d.Severity == hcl.DiagError && d.Subject != nil {
			failed[finding{*d.Subject, d.Summary}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(diags), func(d *hcl.Diagnostic) bool {
		return d.Severity == hcl.DiagWarning && d.Subject != nil && failed[finding{*d.Subject, d.Summary}]
	})
}

// Copy returns diagnostics that may be changed without affecting the originals.
func Copy(diags hcl.Diagnostics) hcl.Diagnostics {
	var copies hcl.Diagnostics
	for _, d := range diags {
		copies = append(copies, new(*d))
	}
	return copies
}

// AsWarnings returns copies that fail nothing.
func AsWarnings(diags hcl.Diagnostics) hcl.Diagnostics {
	diags = Copy(diags)
	for _, d := range diags {
		d.Severity = hcl.DiagWarning
	}
	return diags
}

// kind is a diagnostic's Extra when it is a timeout or a refusal. It wraps the Extra that was there.
type kind struct {
	timeout, unsupported bool
	inner                any
}

func (k kind) UnwrapDiagnosticExtra() any { return k.inner }

func (k kind) noteOn(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		k.inner = d.Extra
		d.Extra = k
	}
	return diags
}

// Timeout marks diagnostics as waits that were given up, which are reported after the failures that may have caused them.
func Timeout(diags hcl.Diagnostics) hcl.Diagnostics { return kind{timeout: true}.noteOn(diags) }

// Unsupported marks errors as refusals of a feature that plinth lacks, which matter only where it is used.
func Unsupported(diags hcl.Diagnostics) hcl.Diagnostics { return kind{unsupported: true}.noteOn(diags) }

// WarnOfUnsupported returns copies in which those refusals fail nothing.
func WarnOfUnsupported(diags hcl.Diagnostics) hcl.Diagnostics {
	diags = Copy(diags)
	for _, d := range diags {
		if k, _ := hcl.DiagnosticExtra[kind](d); k.unsupported {
			d.Severity = hcl.DiagWarning
		}
	}
	return diags
}

// Rank orders warnings first, then failures, then timeouts.
func Rank(d *hcl.Diagnostic) int {
	if d.Severity == hcl.DiagWarning {
		return 0
	}
	if k, _ := hcl.DiagnosticExtra[kind](d); k.timeout {
		return 2
	}
	return 1
}

// Bug reports a fault in plinth itself.
func Bug(err error) hcl.Diagnostics {
	return Error(nil, "Internal error", "This is a bug in plinth. Work that had finished is recorded in state.\n\n%s", err)
}

// At is a subject for Error, or nil for the zero range.
func At(source hcl.Range) *hcl.Range {
	if source.Filename == "" {
		return nil
	}
	return &source
}

// Place is " (FILE:LINE)", or "" for the zero range.
func Place(source hcl.Range) string {
	if source.Filename == "" {
		return ""
	}
	return fmt.Sprintf(" (%s:%d)", source.Filename, source.Start.Line)
}

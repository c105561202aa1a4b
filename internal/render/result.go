package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// ApplyResult is how the apply of a merged pull request ended, for its comment and its commit status.
type ApplyResult struct {
	// Title names the stack.
	Title string
	// All are false for a failure. Stopped means that a later round was refused, and wins over Refused.
	Applied, Refused, Stopped bool
	// Done counts this run's changes.
	Done Counts
	// Notes are sentences of plinth's own, on why a comment approved nothing.
	Notes []string
	// Diagnostics are the run's, Files the source that they quote, and Secrets what must not show in them.
	Diagnostics hcl.Diagnostics
	Files       map[string]*hcl.File
	Secrets     *secrets.Set
	// Stacks are the parts of an apply of several. Diagnostics are then those that concern no one stack.
	Stacks []StackResult
}

// failure is an error, and the stack that it is in.
type failure struct {
	*problem
	stack string
	files map[string]*hcl.File
}

// errors has the root cause first.
func (r ApplyResult) errors() []failure {
	var found []failure
	whole := StackResult{Diagnostics: r.Diagnostics, Files: r.Files}
	for _, part := range slices.Concat(r.Stacks, []StackResult{whole}) {
		for _, pr := range fold(part.Diagnostics, Style{Secrets: r.Secrets}) {
			if !pr.isWarning() {
				found = append(found, failure{pr, part.Name, part.Files})
			}
		}
	}
	return found
}

func (r ApplyResult) verdict() string {
	switch {
	case r.Applied:
		return "Applied"
	case r.Stopped:
		return "Stopped"
	case r.Refused:
		return "Refused"
	}
	return "Failed"
}

// Line is the result as plain text, which may be long.
func (r ApplyResult) Line() string {
	if r.Applied {
		return "Applied. " + r.done()
	}
	if errors := r.errors(); len(errors) > 0 {
		return r.verdict() + ": " + located(errors[0].stack, errors[0].Summary)
	}
	return r.verdict() + "."
}

func (r ApplyResult) done() string {
	switch {
	case r.Done != Counts{}:
		return "This run: " + r.Done.Done()
	case r.Applied:
		return "Nothing was left to change."
	}
	return "This run finished no change."
}

// Markdown is the result in at most maxSize bytes. Errors that do not fit are counted.
func (r ApplyResult) Markdown(maxSize int) (string, error) {
	text := r.head()
	text += r.stackTable((maxSize - len(text)) / 2)
	if r.Applied {
		return text, nil
	}
	const rest = "The job's log has %s.\n"
	maxSize -= len(rest) + len("1000000000 more errors")
	errors := r.errors()
	for i, pr := range errors {
		whole := printed(func(p *printer) {
			p.Secrets = r.Secrets
			if pr.stack != "" {
				p.put("\nIn stack ", inert(pr.stack), ":\n")
			}
			p.problem(pr.problem, pr.files)
		})
		// A cloud's error is one long line that ends with the cause, so it is not clipped while it fits.
		block := fence("text", strings.TrimPrefix(whole, "\n"))
		if i == 0 && len(text)+len(block) > maxSize {
			return text + shortened(whole, maxSize-len(text)) + fmt.Sprintf(rest, "the rest"), nil
		}
		if len(text)+len(block) > maxSize {
			return text + fmt.Sprintf(rest, counted(len(errors)-i, "more error")), nil
		}
		text += block
	}
	return text, nil
}

func (r ApplyResult) head() string {
	const maxNotes = 3
	head := "### " + r.verdict() + ": " + code(r.Title) + "\n\n"
	switch {
	case r.Applied:
		return head + r.done() + "\n"
	case r.Stopped:
		head += r.done() + " It stopped before what the plan had deferred was done. To go on, review what remains in a new pull request.\n"
	case r.Refused:
		head += "This run changed nothing. To go on, review what remains in a new pull request.\n"
	default:
		head += r.done() + " Mend the cause below, and run the job again to make the changes that remain.\n"
	}
	for _, note := range r.Notes[:min(len(r.Notes), maxNotes)] {
		head += "\n" + note + "\n"
	}
	return head
}

// stackTable has, in at most maxSize bytes, the stacks that did not finish and then those that changed.
func (r ApplyResult) stackTable(maxSize int) string {
	const head, rest = "\n| Stack | Result |\n|:--|:--|\n", "\nThe job's log has %s.\n"
	var failed, others []string
	for _, part := range r.Stacks {
		switch row := "| " + code(part.Name) + " | " + part.text() + " |\n"; {
		case part.isAlarming():
			failed = append(failed, row)
		case !part.isIdle():
			others = append(others, row)
		}
	}
	rows := slices.Concat(failed, others)
	room := maxSize - len(rest) - len("1000000000 more stacks")
	if len(rows) == 0 || len(head)+len(rows[0]) > room {
		return ""
	}
	var text strings.Builder
	text.WriteString(head)
	for i, row := range rows {
		if text.Len()+len(row) > room {
			return text.String() + fmt.Sprintf(rest, counted(len(rows)-i, "more stack"))
		}
		text.WriteString(row)
	}
	return text.String()
}

// shortened is a code block of as many of the first lines as fit.
func shortened(lines string, maxSize int) string {
	var kept string
	for line := range strings.Lines(clip(strings.TrimPrefix(lines, "\n"))) {
		if len(fence("text", kept+line)) > maxSize {
			break
		}
		kept += line
	}
	return fence("text", kept)
}

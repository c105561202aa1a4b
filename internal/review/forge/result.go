package forge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Verdict is how an apply ended.
type Verdict string

// The verdicts. A marker stores them.
const (
	Applied Verdict = "applied"
	Failed  Verdict = "failed"
	// Refused means that the plan, or a later round of it, was not the one reviewed, and was not applied.
	Refused Verdict = "refused"
)

const (
	// resultEnd parts a comment's result from its plan.
	resultEnd = "<!-- plinth-result-end -->"
	// resultRoom is what a plan leaves for a result, and maxResult the most that one takes.
	resultRoom = 4_000
	maxResult  = 16_000
	// cutNote ends a plan that left no room, as those of the first release did.
	cutNote = "\n(The rest of the plan made room for the result.)"
)

// Result is how an apply ended, ready to be shown.
type Result struct {
	Verdict Verdict
	// Line is the result in one line without secrets, for its commit status.
	Line string
	// Markdown renders the result in at most maxSize bytes.
	Markdown func(maxSize int) (string, error)
}

// Told is what became of telling one pull request.
type Told struct {
	Number  int
	Outcome Outcome
	// CommentError and StatusError are independent, since a token may have only one of the rights.
	CommentError, StatusError error
}

// Tell gives each pull request of the backlog the result, in the stack's comment and as a commit status.
func (c *Client) Tell(ctx context.Context, b *Backlog, r Result) []Told {
	var told []Told
	// The oldest goes first, since no later backlog looks past one that says "applied".
	for _, m := range slices.Backward(b.merges) {
		t := Told{Number: m.pull.number()}
		overtaken := false
		t.Outcome, t.CommentError = c.write(ctx, t.Number, b.self, b.stack, func(own *comment) (string, error) {
			if own == nil && r.Verdict == Applied {
				return "", nil
			}
			kept, shown := record{Commit: m.pull.head(), NoPlan: true}, ""
			if own != nil {
				kept = readRecord(b.stack, own.Body)
				shown = shownPlan(own.Body, kept)
			}
			// Another job has succeeded since this one read the backlog.
			overtaken = kept.Result == Applied
			if overtaken {
				return "", nil
			}
			return c.resultBody(b, m.pull, r, kept, shown)
		})
		if !overtaken {
			t.StatusError = c.setResultStatus(ctx, m.pull, status{"apply", b.stack, r.Verdict == Applied, r.Line})
		}
		told = append(told, t)
	}
	return told
}

// setResultStatus sets it on the last commit, which the pull request shows, and on the merge, which the branch shows.
func (c *Client) setResultStatus(ctx context.Context, pull pullRequest, s status) error {
	for _, commit := range slices.Compact([]string{pull.head(), pull.merge()}) {
		if !commitID.MatchString(commit) {
			return fmt.Errorf("the API names no commit for pull request %d", pull.number())
		}
		if err := c.setStatus(ctx, commit, s); err != nil {
			return err
		}
	}
	return nil
}

// shownPlan is a comment without its marker and its result.
func shownPlan(body string, kept record) string {
	_, rest, _ := strings.Cut(body, "-->")
	if _, shown, found := strings.Cut(rest, resultEnd); found && (kept.Result != "" || kept.Commit == "") {
		rest = shown
	}
	return strings.TrimLeft(rest, "\r\n")
}

// resultBody is the comment with the result above the plan that it showed.
func (c *Client) resultBody(b *Backlog, pull pullRequest, r Result, kept record, shown string) (string, error) {
	switch {
	case kept.Version > recordVersion:
		return "", errors.New("the comment " + kept.problem(pull.head()))
	case kept.Commit == "": // damaged, so it goes on approving nothing
		kept = record{Commit: pull.head(), NoPlan: true}
	}
	kept.Result, kept.Baseline = r.Verdict, nil
	marker, err := kept.marker(b.stack, c.maxComment/4+resultRoom/10) // the verdict must not push the plan out
	if err != nil {
		return "", err
	}
	footer := c.resultFooter(b, pull, kept.NoPlan)
	room := c.maxComment - len(marker) - len(footer)
	text, err := c.fit(min(max(room-len(shown), resultRoom/2), maxResult), r.Markdown)
	room -= len(text)
	if len(shown) > room {
		shown = shown[:strings.LastIndexByte(shown[:room-len(cutNote)], '\n')+1] + cutNote
	}
	return marker + text + footer + shown, err
}

// resultFooter says which run had the result.
func (c *Client) resultFooter(b *Backlog, pull pullRequest, last bool) string {
	const listed = 10
	run := "The job"
	if c.jobPage != "" {
		run = "[The job](" + c.jobPage + ")"
	}
	sign := "#"
	if c.target.Kind == GitLab {
		sign = "!"
	}
	var others []string
	for _, m := range slices.Backward(b.merges) {
		if m.pull.number() != pull.number() && len(others) < listed {
			others = append(others, fmt.Sprint(sign, m.pull.number()))
		}
	}
	footer := "\n" + run + " ran at commit " + b.commit
	if len(others) > 0 {
		footer += ", also for " + strings.Join(others, ", ")
	}
	footer += ".\n\n"
	if !last {
		footer += "---\n\n"
	}
	return footer + resultEnd + "\n\n"
}

package forge

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/plan"
)

// maxJobSummary is what GitHub accepts from one step.
const maxJobSummary = 1 << 20

// Report is one stack's plan, or a joint plan, ready to be shown.
type Report struct {
	Stack   string
	Summary plan.Summary
	// Stacks names those of a joint plan that have changes, or failed. It is nil only for one stack's plan.
	Stacks []string
	// Failed means that planning did not finish, so there is nothing to compare or approve.
	Failed bool
	// FailedRules counts the failures that forbid the plan.
	FailedRules int
	// NoChanges means that the plan has nothing to apply.
	NoChanges bool
	// Counts is the plan in one line of plinth's own words, for its commit status.
	Counts string
	// Markdown renders the plan in at most maxSize bytes.
	Markdown func(maxSize int, around Surroundings) (string, error)
}

// Surroundings are what the forge adds to a plan.
type Surroundings struct {
	// Since is what changed since the previous push, or nil if there is nothing to compare with.
	Since []plan.Difference
	// Link may be nil.
	Link Link
}

// quickAction matches where GitLab would see a command such as /merge. It ignores carriage returns.
var quickAction = regexp.MustCompile(`(?m)(^|\r)/`)

// document renders Markdown in at most maxSize bytes.
type document func(maxSize int) (string, error)

func (r Report) document(around Surroundings) document {
	return func(maxSize int) (string, error) { return r.Markdown(maxSize, around) }
}

// fit renders a part of a comment in at most limit bytes, and keeps its text from meaning anything to the forge or to plinth.
func (c *Client) fit(limit int, markdown document) (string, error) {
	for size := limit; size > 0; {
		text, err := markdown(size)
		if err != nil {
			return "", err
		}
		text = c.withoutToken(text) // an error may quote it, and CI hides it only in logs
		text = strings.ReplaceAll(text, resultEnd, resultEnd[:1]+"\u200b"+resultEnd[1:])
		if c.target.Kind == GitLab {
			text = quickAction.ReplaceAllString(text, "$1\u200b/")
		}
		if len(text) <= limit {
			return text, nil
		}
		size = int(float64(size) * float64(limit) / float64(len(text)) * 0.95)
	}
	return "", fmt.Errorf("the text does not fit in %d bytes", limit)
}

// body is the whole comment, with room left for a result. The marker takes at most a quarter of it.
func (c *Client) body(r Report, commit string, link Link, earlier record) (string, Surroundings, error) {
	around := Surroundings{Link: link}
	kept := record{Commit: commit, FailedRules: r.FailedRules, Stacks: r.Stacks, Baseline: earlier.baselineFor(commit)}
	if !r.Failed {
		kept.Digest, kept.Plan = r.Summary.Digest, &r.Summary
	}
	marker, err := kept.marker(r.Stack, c.maxComment/4)
	if err != nil {
		return "", around, err
	}
	footer := "\n\nPlanned at commit " + commit + "."
	if earlier.Commit != "" && earlier.Commit != commit && earlier.Digest != "" && earlier.Plan == nil {
		footer += " The previous push's plan was too large to keep for comparison."
	}
	if kept.Baseline != nil && !r.Failed {
		around.Since = plan.Compare(*kept.Baseline, r.Summary)
	}
	text, err := c.fit(c.maxComment-len(marker)-len(footer)-resultRoom, r.document(around))
	return marker + text + footer, around, err
}

// AppendJobSummary adds the plan to the summary of a GitHub Actions job. Elsewhere it does nothing.
func AppendJobSummary(env *sys.Env, r Report, around Surroundings) (err error) {
	path := env.Get("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := env.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	const gap = "\n\n"
	room := maxJobSummary - int(info.Size()) - len(gap)
	text, err := r.Markdown(max(room, 1), around)
	if err != nil {
		return fmt.Errorf("a step's summary may hold 1 MiB: %w", err)
	}
	_, err = file.WriteString(gap + text)
	return err
}

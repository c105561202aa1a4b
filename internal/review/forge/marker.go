package forge

import (
	"bytes"
	"compress/zlib"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/plan"
)

const (
	markerEnd = " -->\n\n"
	// maxRecord bounds what a marker may inflate to.
	maxRecord = 8 << 20
	// recordVersion is the form that is written. The first form has no number.
	recordVersion = 2
)

// digestText is safe to print, and to pass to a command.
var digestText = regexp.MustCompile(`^\w[\w:-]{7,127}$`)

// record is what a comment's marker tells later runs.
type record struct {
	Version int    `json:"version,omitempty"`
	Commit  string `json:"commit"`
	// Digest is empty if planning failed.
	Digest string `json:"digest,omitempty"`
	// NoPlan marks a comment that was made for a result.
	NoPlan bool `json:"no_plan,omitempty"`
	// FailedRules counts the failures that forbid the plan.
	FailedRules int `json:"failed_rules,omitempty"`
	// Result is that of the last apply, which the comment then shows above the plan.
	Result Verdict `json:"result,omitempty"`
	// Stacks names those of a joint plan that have changes, or failed. It is nil if that is not known.
	Stacks []string `json:"stacks,omitzero"`
	// Plan is the comment's plan, and Baseline the one that it was compared with.
	Plan     *plan.Summary `json:"plan,omitempty"`
	Baseline *plan.Summary `json:"baseline,omitempty"`
}

// baselineFor is the plan of the push before commit, or nil if that is not known.
func (r record) baselineFor(commit string) *plan.Summary {
	if r.Commit == commit || r.Digest == "" {
		return r.Baseline
	}
	return r.Plan
}

// markerStart begins a stack's comment. The name is hashed, so that none can end the marker.
func markerStart(stack string) string {
	sum := sha256.Sum256([]byte(stack))
	return fmt.Sprintf("<!-- plinth-review %x ", sum[:16])
}

func (r record) isFirstForm() bool { return r.Version == 0 && r.Commit != "" }

// problem says why the comment approves nothing on a pull request whose last commit is head, or is "".
func (r record) problem(head string) string {
	switch {
	case r.Version > recordVersion:
		return fmt.Sprintf("has a marker of version %d, which needs a newer plinth", r.Version)
	case r.Commit == "":
		return "has a damaged marker"
	case r.Commit != head:
		return "is for " + r.Commit + ", which was not its last commit"
	case r.NoPlan:
		return "shows no plan"
	case r.Digest == "":
		return "shows a plan that failed"
	case r.FailedRules > 0:
		return "shows a plan that failed a rule"
	}
	return ""
}

// review is all that the marker keeps of the comment's plan.
func (r record) review() plan.Summary {
	if r.Plan == nil || r.Plan.Digest != r.Digest {
		return plan.Summary{Digest: r.Digest}
	}
	return *r.Plan
}

// marker encodes as much of r as fits in limit bytes.
func (r record) marker(stack string, limit int) (string, error) {
	r.Version = recordVersion
	r.Baseline = withoutAttributes(r.Baseline) // pushes are compared by address
	for {
		data, err := json.Marshal(r)
		if err != nil {
			return "", err
		}
		text := markerStart(stack) + pack(data) + markerEnd
		if len(text) <= limit && len(data) <= maxRecord || !r.shrink() {
			return text, nil
		}
	}
}

// shrink gives up what an apply needs least, and reports whether there was anything.
func (r *record) shrink() bool {
	switch {
	case r.Baseline != nil:
		r.Baseline = nil
	case r.Plan == nil && r.Stacks == nil:
		return false
	case r.Plan == nil:
		r.Stacks = nil
	case slices.ContainsFunc(r.Plan.Changes, func(c plan.ChangeSummary) bool { return c.Attributes != "" }):
		r.Plan = withoutAttributes(r.Plan)
	default:
		r.Plan = nil
	}
	return true
}

func withoutAttributes(whole *plan.Summary) *plan.Summary {
	if whole == nil {
		return nil
	}
	brief := *whole
	brief.Changes = slices.Clone(whole.Changes)
	for i := range brief.Changes {
		brief.Changes[i].Attributes = ""
	}
	return &brief
}

func pack(data []byte) string {
	var packed bytes.Buffer
	compressor := zlib.NewWriter(&packed)
	_, _ = compressor.Write(data) // a buffer cannot fail
	_ = compressor.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

// readRecord gives the zero record for a damaged marker; a repository's writers can edit any comment.
func readRecord(stack, body string) record {
	encoded, _, _ := strings.Cut(strings.TrimPrefix(body, markerStart(stack)), " ")
	inflater, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		return record{}
	}
	data, err := io.ReadAll(io.LimitReader(inflater, maxRecord+1))
	if err != nil || len(data) > maxRecord {
		return record{}
	}
	var r record
	err = json.Unmarshal(data, &r) // which reads the version even if another field has changed its type
	if r.Version > recordVersion {
		return record{Version: r.Version}
	}
	if err != nil || !commitID.MatchString(r.Commit) || r.Digest != "" && !digestText.MatchString(r.Digest) {
		return record{}
	}
	return r
}

package cli

import (
	"errors"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/plan"
)

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// expectation is the digest that -expect gave, or "".
type expectation string

func (e *expectation) register(cmd *cobra.Command) {
	cmd.Flags().Func("expect", "go ahead without asking if the plan has this `DIGEST`, and refuse if not", func(text string) error {
		// An empty variable in a script must not turn the check off.
		if !digestPattern.MatchString(text) {
			return errors.New("a digest is the 64 hex digits that `plinth plan` prints")
		}
		*e = expectation(text)
		return nil
	})
}

func (e expectation) check(u *ui, made *plan.Plan) error {
	if e == "" {
		return nil
	}
	digest := made.Digest()
	if digest == string(e) {
		return nil
	}
	advice := "Review this plan, or compare it with the reviewed one: save both, and run `plinth diff OLD NEW`."
	if !made.HasChanges() {
		advice = "This plan has no changes. The reviewed ones may have been applied already."
	}
	return u.fail("The plan is not the one that was reviewed", "Nothing was changed.\n\n  expected %s\n  planned  %s\n\n%s", string(e), digest, advice)
}

package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/render/jsonout"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/plan"
)

// streams annotates a command whose -json is an event stream rather than one document.
const streams = "streams"

func (a *app) registerStream(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.ui.streaming, "json", false, "print only JSON events, one a line, and ask nothing")
	cmd.Annotations = map[string]string{streams: "true"}
}

// anticipateStream looks for -json before flags are parsed, so that a mistake in an earlier flag is an event too.
func (a *app) anticipateStream(root *cobra.Command, args []string) {
	cmd, _, err := root.Find(args)
	a.ui.streaming = err == nil && cmd.Annotations[streams] != "" &&
		(slices.Contains(args, "--json") || slices.Contains(args, "--json=true"))
}

// streamView sends everything to stdout as events.
type streamView struct{ *jsonout.Events }

func (v streamView) Notice(text string) { v.Say(text) }

// Round sends no summary and no outputs, which a client would take for those of the whole apply.
func (v streamView) Round(made *plan.Plan) error {
	v.Resuming(made)
	return nil
}

func (v streamView) Progress(int) stack.Progress { return v.Events.Progress() }

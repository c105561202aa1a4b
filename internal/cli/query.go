package cli

import (
	"github.com/spf13/cobra"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/discover"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
)

func (a *app) queryCommand() *cobra.Command {
	var f stack.DiscoverOptions
	cmd := &cobra.Command{
		Use:     "query",
		Short:   "Run the list blocks of .tfquery.hcl files",
		Example: "  plinth query\n  plinth query -var team=web -generate-config-out=found.tf",
		Args:    a.arguments(0, 0),
	}
	registerPrompt(cmd)
	registerParallelism(cmd, &f.Parallelism)
	a.registerStream(cmd)
	a.ui.registerDiagnosticFlags(cmd)
	registerAdoption(cmd, &f)
	return a.onStack(cmd, func(s *stack.Stack, _ []string) error {
		if err := checkAdoption(cmd, f); err != nil {
			return a.usageError(cmd, err)
		}
		return a.query(s, f)
	})
}

func (a *app) query(s *stack.Stack, f stack.DiscoverOptions) error {
	q := &discover.Query{Adopts: f.Out != "", Started: func(addr.Instance, cty.Value) {}}
	if a.ui.streaming {
		q.Started = a.ui.stream().ListStarted
		// The results come last, since they quote the generated blocks.
		defer func() { a.ui.stream().Listed(q.Lists) }()
	}
	diags, err := s.Query(q, f)
	if err == nil && !a.ui.streaming {
		err = render.Lists(a.ui.out, q.Lists, a.ui.style(a.ui.out))
	}
	if err != nil {
		return err
	}
	if err := a.ui.report(diags); err != nil || !q.Adopts {
		return err
	}
	return s.WriteQueried(q, f)
}

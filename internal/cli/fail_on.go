package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/plan"
)

// exitForbidden answers -fail-on.
const exitForbidden exitCode = 3

// changeKinds are the words of -fail-on.
var changeKinds = map[string]func(*plan.Change) bool{
	"create":  func(c *plan.Change) bool { return c.Action == plan.Create },
	"update":  func(c *plan.Change) bool { return c.Action == plan.Update },
	"delete":  func(c *plan.Change) bool { return c.Action == plan.Delete },
	"replace": func(c *plan.Change) bool { return c.Action.IsReplace() },
	"forget":  func(c *plan.Change) bool { return c.Action == plan.Forget || c.Action == plan.ForgetThenCreate },
	"import":  (*plan.Change).Adopts,
}

// forbidden is the kinds of change that -fail-on named.
type forbidden []string

func (f *forbidden) register(cmd *cobra.Command) {
	known := strings.Join(slices.Sorted(maps.Keys(changeKinds)), ", ")
	cmd.Flags().Func("fail-on", "exit with 3 if the plan has any of these `KINDS` of change: "+known, func(list string) error {
		for kind := range strings.SplitSeq(list, ",") {
			if kind = strings.TrimSpace(kind); changeKinds[kind] == nil {
				return fmt.Errorf("%q is not one of %s", kind, known)
			}
			*f = append(*f, kind)
		}
		return nil
	})
}

func (f forbidden) check(u *ui, made *plan.Plan) error {
	var found strings.Builder
	for _, c := range made.Changes {
		if i := slices.IndexFunc(f, func(kind string) bool { return changeKinds[kind](c) }); i >= 0 {
			fmt.Fprintf(&found, "\n  %-7s %s", f[i], render.Inert(c.Addr.String()))
		}
	}
	if found.Len() == 0 {
		return nil
	}
	list := made.Secrets().RedactQuoted(found.String())
	_ = u.report(diag.Error(nil, "The plan has changes that -fail-on forbids", "These need a closer look:\n%s", list)) // always a failure
	return exitForbidden
}

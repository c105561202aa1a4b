package estate

import (
	"errors"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
)

type hearingUI struct {
	stack.UI
	heard hcl.Diagnostics
}

func (u *hearingUI) Diagnostics(diags hcl.Diagnostics) { u.heard = append(u.heard, diags...) }

func TestAPanicFailsItsStackAndIsReported(t *testing.T) {
	broken, other := &layout.Stack{Name: "broken"}, &layout.Stack{Name: "other"}
	reader := &layout.Stack{Name: "reader", Upstream: []layout.Edge{{From: broken}}}
	ui := &hearingUI{}
	e := &Estate{ctx: t.Context(), Layout: &layout.Layout{Stacks: []*layout.Stack{broken, other, reader}}}
	e.opts.UI, e.opts.Concurrency = ui, 2
	results := e.each(e.Layout.Stacks, upstreamFirst, func(s *layout.Stack) error {
		if s == broken {
			panic("a slip")
		}
		return nil
	})
	if !errors.Is(results[broken], stack.ErrReported) || !errors.Is(results[reader], errNotReached) || results[other] != nil {
		t.Errorf("broken: %v, reader: %v, other: %v", results[broken], results[reader], results[other])
	}
	if len(ui.heard) != 1 || !strings.Contains(ui.heard[0].Detail, "a slip") {
		t.Errorf("the UI heard %v", ui.heard)
	}
}

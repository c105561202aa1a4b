package estate

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/review/rules"
)

// ParseWaiver reads RULE:[STACK] ADDRESS, or RULE:ADDRESS, for which stack is "".
func ParseWaiver(text string) (stack string, w rules.Waiver, err error) {
	if rule, rest, found := strings.Cut(text, ":["); found && !strings.Contains(rule, ":") {
		stack, rest, found = strings.Cut(rest, "]")
		if !found || stack == "" {
			return "", w, errors.New("write the stack's name in brackets, as in 'keep_data:[network] aws_vpc.main'")
		}
		text = rule + ":" + strings.TrimSpace(rest)
	}
	w, err = rules.ParseWaiver(text)
	return stack, w, err
}

// checkWaivers refuses one that names no stack among several, since the same address may be in production too.
func (e *Estate) checkWaivers() (diags hcl.Diagnostics) {
	stacks := e.Layout.Stacks
	if len(e.opts.Waivers) > 0 && len(stacks) > 1 {
		w := e.opts.Waivers[0]
		return diag.Error(nil, "Waiver names no stack", "With several stacks, a waiver says which one it is for, as in -waive=%s.", rules.WaiveOption(w, "STACK"))
	}
	names := map[string]bool{}
	for _, s := range stacks {
		names[s.Name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(e.opts.StackWaivers)) {
		if !names[name] {
			diags = append(diags, diag.Warning(nil, "Waiver has no effect", "There is no stack %q.%s", name, diag.Suggest(name, maps.Keys(names)))...)
		}
	}
	return diags
}

func (e *Estate) waiversOf(s *layout.Stack) []rules.Waiver {
	return slices.Concat(e.opts.Waivers, e.opts.StackWaivers[s.Name])
}

package cli

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/render/jsonout"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/stack/status"
)

// orOnAll gives -all and -changed to a command that onStack has completed. With them it refuses the named flags.
func (a *app) orOnAll(cmd *cobra.Command, run func(*estate.Estate, *estate.Selection) error, refused ...string) *cobra.Command {
	var all allFlags
	all.register(cmd)
	onOne := cmd.RunE
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := all.check(cmd, refused...); err != nil {
			return a.usageError(cmd, err)
		}
		if !all.all {
			return onOne(cmd, args)
		}
		e, err := a.openEstate()
		if err != nil {
			return err
		}
		sel, err := a.selectStacks(e, all.changed)
		if err != nil {
			return err
		}
		return run(e, sel)
	}
	return cmd
}

func (a *app) initAll(e *estate.Estate, sel *estate.Selection, f stack.InitOptions) error {
	failed, err := e.Init(f, sel)
	if err == nil {
		a.ui.say("\nStacks initialized: %d of %d.", len(sel.Stacks), len(e.Layout.Stacks))
		return nil
	}
	names := make([]string, len(failed))
	for i, s := range failed {
		names[i] = s.Name
	}
	a.ui.say("\nThese stacks were not initialized: %s.", render.Inert(strings.Join(names, ", ")))
	return err
}

func (a *app) validateAll(e *estate.Estate, sel *estate.Selection, asJSON bool) error {
	var stacks []jsonout.ValidatedStack
	var invalid []string
	for _, found := range e.Validate(sel) {
		u := a.ui.of(found.Stack.Name)
		diags := u.wanted(diag.WithoutForewarnings(found.Diagnostics))
		if diags.HasErrors() {
			invalid = append(invalid, found.Stack.Name)
		}
		stacks = append(stacks, jsonout.ValidatedStack{Name: found.Stack.Name, Dir: found.Stack.Dir, Diagnostics: append(u.reported, diags...), Files: u.files})
		if !asJSON {
			_ = u.report(diags) // invalid decides the exit code
		}
	}
	var err error
	switch {
	case asJSON:
		err = jsonout.JointValidation(a.ui.out, stacks, a.ui.secrets.Set())
	case len(invalid) > 0:
		a.ui.say("These stacks are not valid: %s.", render.Inert(strings.Join(invalid, ", ")))
	default:
		a.ui.say("Success! Stacks checked and valid: %d of %d.", len(stacks), len(e.Layout.Stacks))
	}
	if err == nil && len(invalid) > 0 {
		return exitFailure
	}
	return err
}

// jointStatus is the JSON of `status -all`.
type jointStatus struct {
	FormatVersion string        `json:"format_version"`
	Healthy       bool          `json:"healthy"`
	Stacks        []stackStatus `json:"stacks"`
}

type stackStatus struct {
	Name   string         `json:"name"`
	Dir    string         `json:"dir"`
	Status *status.Report `json:"status"`
}

func (a *app) statusAll(e *estate.Estate, sel *estate.Selection, f statusFlags) error {
	found, failure := e.Status(sel, f.refresh, f.parallelism)
	doc := jointStatus{FormatVersion: "1.0", Stacks: []stackStatus{}}
	var unhealthy []string
	for _, s := range found {
		doc.Stacks = append(doc.Stacks, stackStatus{s.Stack.Name, s.Stack.Dir, s.Report})
		if s.Report == nil || !s.Report.Healthy() {
			unhealthy = append(unhealthy, s.Stack.Name)
		}
		if s.Report != nil {
			s.Report.Redact(a.ui.secrets.Set())
		}
	}
	doc.Healthy = len(unhealthy) == 0
	var err error
	if f.asJSON {
		err = json.NewEncoder(a.ui.out).Encode(doc)
	} else {
		err = a.showStatuses(doc.Stacks, unhealthy)
	}
	if err = cmp.Or(failure, err); err == nil && f.detailed && !doc.Healthy {
		return exitChanges
	}
	return err
}

func (a *app) showStatuses(stacks []stackStatus, unhealthy []string) error {
	for _, s := range stacks {
		if s.Status == nil {
			continue
		}
		a.ui.say("Stack %s:\n", render.Inert(s.Name))
		if err := render.Status(a.ui.out, *s.Status, a.ui.style(a.ui.out)); err != nil {
			return err
		}
		a.ui.say("")
	}
	a.ui.say("Healthy stacks: %d of %d.", len(stacks)-len(unhealthy), len(stacks))
	if len(unhealthy) > 0 {
		a.ui.say("These have a problem, or could not be read: %s.", render.Inert(strings.Join(unhealthy, ", ")))
	}
	return nil
}

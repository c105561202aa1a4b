package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/adopt/discover"
	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
)

type discoverFlags struct {
	stack.DiscoverOptions
	search                discover.Options
	ignoreFile            string
	all, asJSON, detailed bool
}

func (a *app) discoverCommand() *cobra.Command {
	f := discoverFlags{search: discover.Options{Tags: map[string][]string{}, Where: map[string]string{}}}
	cmd := &cobra.Command{
		Use:   "discover",
		Short: "Find the objects that exist and are not in state",
		Long: "Ask each provider to list its objects, and show those that state does not manage.\n" +
			"It takes no lock and writes no state. It exits with 1 if a type could not be\nlisted, unless the ignore file accepts that.",
		Example: "  plinth discover -type='aws_s3_*' -tag=team=web\n  plinth discover -generate-config-out=adopted.tf\n  plinth discover -all -json -detailed-exitcode",
		Args:    a.arguments(0, 0),
	}
	registerPrompt(cmd)
	registerParallelism(cmd, &f.Parallelism)
	a.registerVariables(cmd)
	a.ui.registerDiagnosticFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.search.Types, "type", nil, "look only for the types that match `PATTERN`; may be repeated")
	flags.Func("tag", "look only for objects with the tag `KEY=VALUE`; may be repeated", pair(func(key, value string) error {
		f.search.Tags[key] = append(f.search.Tags[key], value)
		return nil
	}))
	flags.Func("where", "set an argument of the listings, as `NAME=VALUE`; may be repeated", pair(func(name, value string) error {
		if _, given := f.search.Where[name]; given {
			return errors.New("an argument takes one value, so search once for each")
		}
		f.search.Where[name] = value
		return nil
	}))
	flags.StringVar(&f.ignoreFile, "ignore-file", "", "read what to ignore from `FILE` (default "+discover.IgnoreFile+")")
	flags.DurationVar(&f.search.Timeout, "timeout", discover.DefaultTimeout, "give up on a type that gives no result for `DURATION`")
	flags.BoolVar(&f.all, "all", false, "subtract what any stack of the repository manages")
	flags.StringArray(onlyFlag, nil, "with -all, list only through the stacks with this `NAME` or pattern; may be repeated")
	registerAdoption(cmd, &f.DiscoverOptions)
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	flags.BoolVar(&f.detailed, "detailed-exitcode", false, "exit with 2 if any object is unmanaged")
	cmd.RunE = func(*cobra.Command, []string) error {
		if err := f.check(cmd); err != nil {
			return a.usageError(cmd, err)
		}
		return a.discover(f)
	}
	return cmd
}

// pair reads the value of a flag that is written NAME=VALUE.
func pair(take func(name, value string) error) func(string) error {
	return func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return errors.New("it needs a name, then =, and then a value")
		}
		return take(name, value)
	}
}

func (f discoverFlags) check(cmd *cobra.Command) error {
	flags := cmd.Flags()
	switch {
	case slices.Contains(f.search.Types, ""):
		return errors.New("-type needs a pattern")
	case f.search.Timeout <= 0:
		return errors.New("-timeout must be more than 0")
	case flags.Changed("ignore-file") && f.ignoreFile == "":
		return errors.New("a file's name cannot be empty")
	case flags.Changed(onlyFlag) && !f.all:
		return errors.New("-only needs -all")
	}
	return checkAdoption(cmd, f.DiscoverOptions)
}

func registerAdoption(cmd *cobra.Command, f *stack.DiscoverOptions) {
	cmd.Flags().StringVar(&f.Out, "generate-config-out", "", "write import blocks and configuration to `FILE`, which must not exist")
	cmd.Flags().BoolVar(&f.SetApart, "include-set-apart", false, "with -generate-config-out, also adopt the objects that are set apart")
}

func checkAdoption(cmd *cobra.Command, f stack.DiscoverOptions) error {
	switch {
	case cmd.Flags().Changed("generate-config-out") && f.Out == "":
		return errors.New("a file's name cannot be empty")
	case f.SetApart && f.Out == "":
		return errors.New("-include-set-apart needs -generate-config-out")
	}
	return checkParallelism(f.Parallelism)
}

func (a *app) discover(f discoverFlags) (err error) {
	out := a.ui.out
	if f.asJSON {
		a.ui.out = a.ui.err // all but the document
	}
	if f.search.Ignore, err = a.readIgnoreFile(f.ignoreFile); err != nil {
		return err
	}
	f.search.Secrets = a.ui.secrets
	f.search.Progress = func(p discover.Progress) { _, _ = fmt.Fprintln(a.ui.err, render.DiscoveryProgress(p)) }
	search := discover.New(f.search)
	asked, err := a.search(search, f)
	if err != nil {
		return err
	}
	report, diags := search.Report()
	if err := a.ui.report(diags); err != nil {
		return err
	}
	if !f.asJSON {
		err = render.Discovery(out, report, a.ui.style(out))
	}
	if f.Out != "" && err == nil {
		err = asked.WriteDiscovered(report, f.DiscoverOptions)
	}
	if !f.all && len(report.Unmanaged) > 0 && err == nil {
		_, _ = fmt.Fprintln(a.ui.err, "Only this workspace's state was read. If another stack or workspace may manage these objects, pass -all.")
	}
	if f.asJSON && err == nil {
		err = json.NewEncoder(out).Encode(report)
	}
	return cmp.Or(err, a.discoveryOutcome(report, f))
}

// discoveryOutcome puts a search that is not whole before anything that it found, as a check must not pass on half an answer.
func (a *app) discoveryOutcome(report *discover.Report, f discoverFlags) error {
	leftOut := func(o *discover.Object) bool { return o.LeftOut != "" }
	switch {
	case !report.Complete:
		return a.ui.fail("The search is not complete", "Some types could not be listed, so there may be more unmanaged objects. "+
			"To accept that, name them with may-fail in %s.", cmp.Or(f.ignoreFile, discover.IgnoreFile))
	case slices.ContainsFunc(report.Unmanaged, leftOut), slices.ContainsFunc(report.SetApart, leftOut):
		return a.ui.fail("Some objects are left out", "The warnings above name them. The rest can be adopted without them.")
	case f.detailed && len(report.Unmanaged) > 0:
		return exitChanges
	}
	return nil
}

func (a *app) readIgnoreFile(given string) (discover.Ignore, error) {
	kind, name := textfile.Given, given
	if given == "" {
		kind, name = textfile.Found, discover.IgnoreFile
	}
	text, err := kind.ReadIn(a.env, name)
	if err != nil && (given != "" || !errors.Is(err, fs.ErrNotExist)) {
		return discover.Ignore{}, a.ui.fail("Cannot read the ignore file", "%s.%s", err, stack.SuggestFile(a.env, name))
	}
	ignore, diags := discover.ParseIgnore(name, text)
	return ignore, a.ui.report(diags)
}

// search has the right stacks list and subtract. It returns the one in which a file would be generated.
func (a *app) search(search *discover.Search, f discoverFlags) (*stack.Stack, error) {
	if f.all {
		e, err := estate.OpenRepository(a.ctx, a.estateOptions())
		a.estate.Store(e)
		if err != nil {
			return nil, err
		}
		askers, alone, err := e.Askers(a.env)
		if err != nil {
			return nil, err
		}
		if f.Out != "" && !alone && (len(askers) > 1 || !a.env.SameFile(askers[0].Env.Dir(), ".")) {
			return nil, a.usageError(a.cmd, errors.New("-generate-config-out is for one stack. Run it in that stack's folder, with -only if the folder has several"))
		}
		_, _ = fmt.Fprintf(a.ui.err, "Reading the states of the stacks below %s: %d found.\n", render.InertLine(e.Dir()), len(e.Layout.Stacks))
		if err := e.Subtract(search, askers); err != nil {
			return nil, err
		}
		if !alone {
			return e.Discover(search, askers, f.DiscoverOptions)
		}
	}
	s, err := a.open()
	if err != nil {
		return nil, err
	}
	return s, s.Discover(search, "", f.DiscoverOptions)
}

package cli

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

// onStack completes a command that works on the stack in the working directory.
func (a *app) onStack(cmd *cobra.Command, run func(s *stack.Stack, args []string) error) *cobra.Command {
	a.registerVariables(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		s, err := a.open()
		if err != nil {
			return err
		}
		if err := run(s, args); err != nil {
			return err
		}
		return s.FinishStateOut()
	}
	return cmd
}

func (a *app) registerVariables(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Func("var", "set a variable, as `NAME=VALUE`", func(text string) error {
		a.inputs = append(a.inputs, config.InputFlag{Text: text})
		return nil
	})
	flags.Func("var-file", "read variables from `FILE`", func(text string) error {
		a.inputs = append(a.inputs, config.InputFlag{File: true, Text: text})
		return nil
	})
}

// registerPrompt adds -input to a command that may ask questions.
func registerPrompt(cmd *cobra.Command) {
	setting := os.Getenv("TF_INPUT")
	cmd.Flags().Bool("input", setting != "0" && setting != "false", "ask for variables that have no value")
}

func (a *app) stackOptions() stack.Options {
	mayAsk, _ := a.cmd.Flags().GetBool("input") // false for a command without the flag
	return stack.Options{
		Env: a.env, UI: a.ui.frontEnd(), Secrets: a.ui.secrets, Logs: a.logs, Build: version(),
		Inputs: a.inputs, MayAsk: mayAsk && !a.ui.streaming, HideDeprecations: a.ui.hideDeprecations,
		RuleFiles: a.ruleFiles, Waivers: a.waivers, StateFiles: a.stateFiles,
	}
}

// open opens the run's one stack, which Main closes.
func (a *app) open() (*stack.Stack, error) {
	if len(a.stackWaivers) > 0 {
		return nil, a.usageError(a.cmd, errors.New("a waiver that names a stack needs -all"))
	}
	s, err := stack.Open(a.ctx, a.stackOptions())
	a.opened.Store(s)
	return s, err
}

// closeStack may be called from any goroutine.
func (a *app) closeStack() error {
	if s := a.opened.Load(); s != nil {
		return s.Close()
	}
	if e := a.estate.Load(); e != nil {
		return e.Close()
	}
	return nil
}

func (a *app) readPlan(path string) (plan.Saved, error) {
	saved, err := stack.ReadPlan(a.ctx, a.stackOptions(), path)
	if err == nil {
		a.ui.secrets.AddFunc(saved.Plan.Secrets)
		a.ui.quote(secrets.Quotable(saved.Plan.Config.Files, saved.Plan.Config.Tree.Modules()))
	}
	return saved, err
}

// begin notes the command that is about to run, and follows its -chdir.
func (a *app) begin(cmd *cobra.Command, _ []string) error {
	a.cmd = cmd
	dir := cmd.Flag("chdir").Value.String()
	if dir == "" {
		return nil
	}
	env, err := enter(a.env, dir)
	if err != nil {
		return a.ui.fail("Invalid -chdir option", "chdir %s: %s.%s", dir, err, stack.SuggestFile(a.env, dir))
	}
	a.env = env
	return nil
}

// enter gives the Env that a process would have after changing to dir, which has its links resolved.
func enter(env *sys.Env, dir string) (*sys.Env, error) {
	info, err := env.Stat(dir + "/.") // which needs the same rights as entering it
	switch {
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.IsDir():
		return nil, syscall.ENOTDIR
	case env.SameFile(dir, "."):
		return env, nil
	}
	resolved, err := filepath.EvalSymlinks(env.Path(dir))
	return env.In(resolved), err
}

// frontEnd is the terminal as a stack.UI.
type frontEnd struct {
	view
	ui *ui
}

func (f frontEnd) Diagnostics(diags hcl.Diagnostics) { _ = f.ui.report(diags) } // the stack knows whether it has failed

func (f frontEnd) Quote(files map[string]*hcl.File) { f.ui.quote(files) }

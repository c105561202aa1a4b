// Package cli is plinth's command line. It parses flags, prompts, prints, and handles signals and exit codes.
// The work is package stack's.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/sys"
)

// exitCode is an error that has been reported already.
type exitCode int

const (
	exitFailure exitCode = 1
	// exitChanges answers -detailed-exitcode.
	exitChanges exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// exitCodeOf also tells whether the user has heard all there is to hear of err.
func exitCodeOf(err error) (code exitCode, reported bool) {
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return code, true
	}
	if errors.Is(err, stack.ErrRuleFailed) {
		return exitForbidden, true
	}
	return exitFailure, errors.Is(err, stack.ErrReported)
}

// app is one run of the program.
type app struct {
	// ctx ends with the first interrupt.
	ctx context.Context
	// env is the process's folder and variables, until -chdir gives another folder.
	env  *sys.Env
	ui   *ui
	logs stack.Logs
	// cmd is the command that runs, and inputs are its -var and -var-file flags.
	cmd    *cobra.Command
	inputs []config.InputFlag
	// A run opens one stack, or with -all the estate.
	opened     atomic.Pointer[stack.Stack]
	estate     atomic.Pointer[estate.Estate]
	stateFiles stack.StateFiles
	// merged is nil without -merged.
	merged *mergedRun
	// ruleFiles and waivers are its -rules and -waive flags.
	ruleFiles []string
	waivers   []rules.Waiver
	// stackWaivers are those that name a stack.
	stackWaivers map[string][]rules.Waiver
}

func newApp() *app {
	a := &app{ui: newUI()}
	if dir, err := os.Getwd(); err == nil { // otherwise paths stay relative, and opening one says why
		a.env = sys.NewEnv(dir, os.Environ())
	}
	return a
}

// Main runs the command in os.Args, and returns its exit code.
func Main() (code int) {
	defer runtime.KeepAlive(tuneHeap())
	a := newApp()
	a.ctx = a.watchSignals()
	defer func() { a.tellMerged(exitCode(code)) }()
	defer func() {
		if cause := recover(); cause != nil {
			_ = a.ui.report(diag.Bug(fmt.Errorf("%v\n%s", cause, debug.Stack()))) // always a failure
			_ = a.closeStack()
			code = int(exitFailure)
		}
	}()
	err := a.run(os.Args[1:])
	exit, reported := exitCodeOf(cmp.Or(err, a.closeStack()))
	if !reported {
		_ = a.ui.report(diag.Error(nil, err.Error(), "")) // always a failure
	}
	return int(exit)
}

func (a *app) run(args []string) error {
	root := a.rootCommand()
	if isCompletionRequest(args) {
		return a.complete(root, args)
	}
	var diags hcl.Diagnostics
	a.logs, diags = stack.OpenLogs(a.env, a.ui.err, version(), a.ui.secrets)
	if err := a.ui.report(diags); err != nil {
		return err
	}
	args, err := a.withEnvironmentArgs(root, args)
	if err == nil {
		args, err = a.respell(root, args)
	}
	if err != nil {
		return err
	}
	a.anticipateStream(root, args)
	root.SetArgs(args)
	return root.Execute()
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "plinth",
		Short:             "Plan and apply Terraform and OpenTofu configurations",
		Long:              "Plan and apply Terraform and OpenTofu configurations.\n\nFlags take one dash or two: -auto-approve and --auto-approve are the same.",
		Example:           "  plinth init\n  plinth plan -out=next.plan\n  plinth apply next.plan",
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: a.begin,
	}
	root.PersistentFlags().String("chdir", "", "work in `DIR` instead of the current directory")
	root.PersistentFlags().BoolVar(&a.ui.noColor, "no-color", false, "print no colour")
	root.SetFlagErrorFunc(a.flagError)
	root.SetOut(a.ui.out)
	addSection(root, "Plan and apply:", a.initCommand(), a.validateCommand(), a.planCommand(), a.applyCommand(), a.destroyCommand())
	addSection(root, "Review a plan:", a.showCommand(), a.explainCommand(), a.diffCommand(), a.reviewCommand())
	addSection(root, "Inspect and edit state:", a.outputCommand(), a.statusCommand(), a.discoverCommand(), a.queryCommand(), a.importCommand(),
		a.refreshCommand(), a.stateCommand(), a.workspaceCommand(), a.taintCommand(), a.untaintCommand(), a.forceUnlockCommand())
	addSection(root, "Work on the configuration:", a.fmtCommand(), a.consoleCommand(), a.stacksCommand(), a.graphCommand(),
		a.getCommand(), a.providersCommand())
	root.AddCommand(a.versionCommand(), a.completionCommand())
	addHelp(root)
	return root
}

// Package cli is plinth's command line: flags, prompts, signals, exit codes and wiring.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/share"
	"github.com/plinth-iac/plinth/internal/startdir"
)

// exitCode is an error that has been reported already.
type exitCode int

const (
	exitFailure exitCode = 1
	// exitChanges answers -detailed-exitcode.
	exitChanges exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// app is one run of the program.
type app struct {
	// ctx ends with the first interrupt, or with stop.
	ctx  context.Context
	stop context.CancelFunc
	ui   *ui
	logs logs
	// cleanups run when the command ends, however it ends.
	cleanups cleanups
	// session is nil until state is locked. The others are unlockState's.
	session   *share.Session
	unlocking sync.Once
	unlockErr error
}

// Main runs the command in os.Args, and returns its exit code.
func Main() (code int) {
	defer runtime.KeepAlive(tuneHeap())
	a := &app{ui: newUI()}
	a.ctx, a.stop = context.WithCancel(a.watchSignals())
	defer a.stop()
	defer a.cleanups.run()
	defer func() {
		if cause := recover(); cause != nil {
			_ = a.ui.report(diag.Bug(fmt.Errorf("%v\n%s", cause, debug.Stack()))) // always a failure
			code = int(exitFailure)
		}
	}()
	err := a.run(os.Args[1:])
	if unsaved := a.unlockState(); unsaved != nil && err == nil {
		err = unsaved
	}
	if exit, reported := errors.AsType[exitCode](err); reported || err == nil {
		return int(exit)
	}
	_ = a.ui.report(diag.Error(nil, err.Error(), "")) // always a failure
	return int(exitFailure)
}

func (a *app) run(args []string) error {
	root := a.rootCommand()
	if isCompletionRequest(args) {
		return a.complete(root, args)
	}
	if err := a.openLogs(); err != nil {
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
	var dir string
	root := &cobra.Command{
		Use:           "plinth",
		Short:         "Plan and apply Terraform and OpenTofu configurations",
		Long:          "Plan and apply Terraform and OpenTofu configurations.\n\nFlags take one dash or two: -auto-approve and --auto-approve are the same.",
		Example:       "  plinth init\n  plinth plan -out=next.plan\n  plinth apply next.plan",
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			if dir == "" {
				return nil
			}
			return a.chdir(dir)
		},
	}
	root.PersistentFlags().StringVar(&dir, "chdir", "", "work in `DIR` instead of the current directory")
	root.PersistentFlags().BoolVar(&a.ui.noColor, "no-color", false, "print no colour")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return a.flagError(cmd, err) })
	root.AddCommand(a.initCommand(), a.getCommand(), a.validateCommand(), a.planCommand(), a.applyCommand(), a.destroyCommand(),
		a.importCommand(), a.statusCommand(), a.showCommand(), a.explainCommand(), a.diffCommand(), a.outputCommand(), a.stateCommand(), a.workspaceCommand(),
		a.taintCommand(), a.untaintCommand(), a.refreshCommand(), a.versionCommand())
	root.AddCommand(a.fmtCommand(), a.consoleCommand(), a.graphCommand(), a.providersCommand(), a.completionCommand())
	root.AddCommand(a.reviewCommand(), a.forceUnlockCommand())
	return root
}

func (a *app) chdir(dir string) error {
	if err := startdir.Leave(dir); err != nil {
		return a.ui.fail("Invalid -chdir option", "%s.", err)
	}
	return nil
}

// arguments accepts between least and most positional arguments.
func (a *app) arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return a.usageError(cmd, errors.New("an argument is missing"))
		case len(args) > most:
			return a.usageError(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

// group is a command that only holds others.
func (a *app) group(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(subcommands...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.usageError(cmd, errors.New("a subcommand is missing"))
	}
	return cmd
}

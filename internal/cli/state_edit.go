package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/stack"
)

// editing completes a command that edits state without calling a provider.
func (a *app) editing(cmd *cobra.Command, f *stack.EditOptions, run func(*stack.Stack, []string) error) *cobra.Command {
	registerLocking(cmd, &f.Locking)
	refuseSwitch(cmd, "plinth has no remote backend", "ignore-remote-version")
	return a.onStack(cmd, run)
}

// editingTargets is editing for a command whose arguments are addresses.
func (a *app) editingTargets(cmd *cobra.Command, run func(*stack.Stack, []addr.Target, stack.EditOptions) error) *cobra.Command {
	var f stack.EditOptions
	registerDryRun(cmd, &f)
	return a.editing(a.editingFile(cmd), &f, func(s *stack.Stack, args []string) error {
		targets, err := a.parseTargets(args)
		if err != nil {
			return err
		}
		return run(s, targets, f)
	})
}

func registerDryRun(cmd *cobra.Command, f *stack.EditOptions) {
	cmd.Flags().BoolVar(&f.DryRun, "dry-run", false, "say what would be done, and change nothing")
}

func registerApproval(cmd *cobra.Command, f *stack.EditOptions) {
	registerPrompt(cmd)
	cmd.Flags().BoolVar(&f.Approved, "auto-approve", false, "do not ask before making the change")
}

func (a *app) stateMoveCommand() *cobra.Command {
	cmd := a.editingTargets(&cobra.Command{
		Use:     "mv SOURCE DESTINATION",
		Aliases: []string{"move"},
		Short:   "Give an instance, a resource or a module another address",
		Example: "  plinth state mv aws_vpc.main module.network.aws_vpc.main\n  plinth state mv 'aws_subnet.a[0]' 'aws_subnet.a[\"web\"]'",
		Args:    a.arguments(2, 2),
	}, func(s *stack.Stack, ends []addr.Target, f stack.EditOptions) error {
		return s.Move(ends[0], ends[1], f)
	})
	cmd.Flags().StringVar(&a.stateFiles.Out, "state-out", "", "move it into the Terraform state in `FILE`, which is made if need be")
	cmd.Flags().StringVar(&a.stateFiles.BackupOut, "backup-out", "", "copy the file of -state-out to `FILE` before it is changed")
	return cmd
}

func (a *app) stateRemoveCommand() *cobra.Command {
	return a.editingTargets(&cobra.Command{
		Use:     "rm ADDRESS...",
		Aliases: []string{"remove"},
		Short:   "Forget instances without destroying them",
		Example: "  plinth state rm aws_s3_bucket.logs\n  plinth state rm -dry-run module.network",
		Args:    a.arguments(1, math.MaxInt),
	}, (*stack.Stack).Remove)
}

func (a *app) stateResolveCommand() *cobra.Command {
	return a.editingTargets(&cobra.Command{
		Use:   "resolve ADDRESS...",
		Short: "Dismiss calls whose outcome is unknown",
		Long: "Dismiss calls whose outcome is unknown, which `plinth status` lists.\n\n" +
			"For a create, this says that the object does not exist, or is to be forgotten,\n" +
			"so the next apply creates one. If it exists and you want it, import it instead.",
		Example: "  plinth state resolve aws_instance.web\n  plinth state resolve -dry-run module.network",
		Args:    a.arguments(1, math.MaxInt),
	}, (*stack.Stack).Resolve)
}

func (a *app) replaceProviderCommand() *cobra.Command {
	var f stack.EditOptions
	cmd := &cobra.Command{
		Use:     "replace-provider FROM TO",
		Short:   "Hand the objects of one provider over to another",
		Example: "  plinth state replace-provider hashicorp/aws registry.example.com/acme/aws",
		Args:    a.arguments(2, 2),
	}
	registerApproval(cmd, &f)
	return a.editing(a.editingFile(cmd), &f, func(s *stack.Stack, args []string) error { return s.ReplaceProvider([2]string(args), f) })
}

func (a *app) stateRollbackCommand() *cobra.Command {
	var f stack.EditOptions
	cmd := &cobra.Command{
		Use:     "rollback SERIAL",
		Short:   "Put back the records of an earlier serial; no real object is touched",
		Example: "  plinth state rollback -dry-run 12\n  plinth state rollback run-3",
		Args:    a.arguments(1, 1),
	}
	registerDryRun(cmd, &f)
	registerApproval(cmd, &f)
	return a.editing(cmd, &f, func(s *stack.Stack, args []string) error { return s.RollBack(args[0], f, a.printStateDiff) })
}

func (a *app) taintCommand() *cobra.Command {
	return a.tainting(true, &cobra.Command{
		Use:     "taint ADDRESS",
		Short:   "Mark an instance so that the next plan replaces it",
		Example: "  plinth taint 'aws_instance.web[0]'",
	})
}

func (a *app) untaintCommand() *cobra.Command {
	return a.tainting(false, &cobra.Command{
		Use:     "untaint ADDRESS",
		Short:   "Take the tainted mark off an instance",
		Example: "  plinth untaint 'aws_instance.web[0]'",
	})
}

func (a *app) tainting(tainted bool, cmd *cobra.Command) *cobra.Command {
	var f stack.EditOptions
	allowMissing := cmd.Flags().Bool("allow-missing", false, "succeed even if state has no such instance")
	cmd.Args = a.arguments(1, 1)
	a.registerStateFile(cmd)
	a.registerStateOutput(cmd)
	return a.editing(cmd, &f, func(s *stack.Stack, args []string) error {
		at, err := addr.ParseInstance(args[0])
		if err != nil {
			return a.invalidAddress(err)
		}
		return s.SetTainted(cmd.Name(), at, tainted, *allowMissing, f)
	})
}

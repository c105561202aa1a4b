package cli

import (
	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/stack"
)

func (a *app) workspaceCommand() *cobra.Command {
	var orCreate, force bool
	var from string
	var locking stack.Locking
	one, none := a.arguments(1, 1), a.arguments(0, 0)

	create := a.onStack(&cobra.Command{Use: "new NAME", Short: "Create a workspace and select it", Example: "  plinth workspace new staging", Args: one},
		func(s *stack.Stack, args []string) error { return s.NewWorkspace(args[0], from, locking) })
	registerLocking(create, &locking)
	create.Flags().StringVar(&from, "state", "", "start with a copy of the Terraform state in `FILE`")

	choose := a.onStack(&cobra.Command{Use: "select NAME", Short: "Make a workspace the current one", Example: "  plinth workspace select -or-create staging", Args: one},
		func(s *stack.Stack, args []string) error { return s.SelectWorkspace(args[0], orCreate) })
	choose.Flags().BoolVar(&orCreate, "or-create", false, "create the workspace if it does not exist")

	remove := a.onStack(&cobra.Command{Use: "delete NAME", Short: "Delete a workspace and its state", Example: "  plinth workspace delete staging", Args: one},
		func(s *stack.Stack, args []string) error { return s.DeleteWorkspace(args[0], force, locking) })
	remove.Flags().BoolVar(&force, "force", false, "delete it even if it has objects, which are then forgotten")
	registerLocking(remove, &locking)

	list := a.onStack(&cobra.Command{Use: "list", Short: "List the workspaces", Example: "  plinth workspace list", Args: none}, a.listWorkspaces)
	show := a.onStack(&cobra.Command{Use: "show", Short: "Print the current workspace's name", Example: "  plinth workspace show", Args: none}, a.showWorkspace)
	return a.group(&cobra.Command{Use: "workspace", Short: "Keep several states for one configuration", Example: "  plinth workspace new staging"},
		create, choose, remove, list, show)
}

func (a *app) showWorkspace(s *stack.Stack, _ []string) error {
	name, err := s.Workspace()
	if err == nil {
		a.ui.say("%s", name)
	}
	return err
}

func (a *app) listWorkspaces(s *stack.Stack, _ []string) error {
	names, current, err := s.Workspaces()
	if err != nil {
		return err
	}
	for _, name := range names {
		if name == current {
			a.ui.say("* %s", name)
		} else {
			a.ui.say("  %s", name)
		}
	}
	a.ui.say("")
	if a.env.Get(stack.WorkspaceVariable) != "" {
		a.ui.notice(stack.WorkspaceVariable + " chooses the current workspace.")
	}
	return nil
}

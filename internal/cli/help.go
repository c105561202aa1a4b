package cli

import "github.com/spf13/cobra"

// addSection adds commands that help lists under one heading.
func addSection(root *cobra.Command, heading string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: heading, Title: heading})
	for _, cmd := range commands {
		cmd.GroupID = heading
	}
	root.AddCommand(commands...)
}

// addHelp adds cobra's help command early, so that it has an example and can be suggested.
func addHelp(root *cobra.Command) {
	cobra.EnableCommandSorting = false // commands are listed in the order of their use
	root.InitDefaultHelpCmd()
	help := subcommand(root, "help")
	help.Use, help.Short, help.Long = "help [COMMAND]", "Print a command's flags, with an example", ""
	help.Example = "  plinth help plan\n  plinth help state mv"
}

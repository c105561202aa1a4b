package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// respell turns Terraform's -flag into the --flag that cobra reads, and refuses an
// unknown command. A flag's value is left alone, even if it starts with a dash.
func (a *app) respell(root *cobra.Command, args []string) ([]string, error) {
	args = append([]string{}, args...) // cobra reads os.Args in place of nil
	cmd := root
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		arg := args[i]
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case cmd == root && (arg == "-v" || name == "version"):
			args[i], cmd = "version", subcommand(cmd, "version")
		case cmd == root && arg == "help": // the words after it name a command too
		case !strings.HasPrefix(arg, "-"):
			next := subcommand(cmd, arg)
			if next == cmd && cmd.HasSubCommands() && cmd.Args == nil {
				return nil, a.unknownCommand(cmd, arg)
			}
			cmd = next
		case len(name) > 1:
			args[i] = "--" + strings.TrimLeft(arg, "-")
			if flag := findFlag(cmd, name); flag != nil && flag.NoOptDefVal == "" && !hasValue {
				i++
			}
		}
	}
	return args, nil
}

// subcommand returns cmd itself if name is not one of its subcommands.
func subcommand(cmd *cobra.Command, name string) *cobra.Command {
	if i := slices.IndexFunc(cmd.Commands(), func(c *cobra.Command) bool { return c.Name() == name || c.HasAlias(name) }); i >= 0 {
		return cmd.Commands()[i]
	}
	return cmd
}

func findFlag(cmd *cobra.Command, name string) *pflag.Flag {
	if flag := cmd.Flags().Lookup(name); flag != nil {
		return flag
	}
	return cmd.Root().PersistentFlags().Lookup(name)
}

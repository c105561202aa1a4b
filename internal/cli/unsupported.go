package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// refusalError is why a flag of OpenTofu's, or one of its values, is not supported.
type refusalError string

func (e refusalError) Error() string { return string(e) }

const keepsSecrets refusalError = "plinth never prints sensitive values here; `plinth show -json` and `plinth output NAME` give them"

// refuseFlags names flags that take a value as unsupported, rather than unknown.
func refuseFlags(cmd *cobra.Command, why refusalError, names ...string) {
	for _, name := range names {
		cmd.Flags().Func(name, "", func(string) error { return why })
		cmd.Flags().Lookup(name).Hidden = true
	}
}

// refuseSwitch is refuseFlags for a boolean flag, which may still be given as false.
func refuseSwitch(cmd *cobra.Command, why refusalError, name string) {
	cmd.Flags().BoolFunc(name, "", func(text string) error {
		if on, err := strconv.ParseBool(text); on || err != nil {
			return why
		}
		return nil
	})
	cmd.Flags().Lookup(name).Hidden = true
}

// lacking holds OpenTofu's commands that plinth does not have, each with what to do instead.
var lacking = map[string]string{
	"test":             "Test files can be formatted, but not run.",
	"login":            "Put the host's token in TF_TOKEN_host, or in a credentials block of the CLI configuration.",
	"logout":           "It stores no tokens; remove yours from the environment or the CLI configuration.",
	"metadata":         "`plinth providers schema -json` describes providers' functions.",
	"providers mirror": "A mirror that OpenTofu has made works with plinth.",
}

// refuseLacking returns nil unless name is one of those commands.
func (a *app) refuseLacking(parent *cobra.Command, name string) error {
	path := strings.TrimPrefix(parent.CommandPath()+" "+name, parent.Root().Name()+" ")
	advice, known := lacking[path]
	if !known {
		return nil
	}
	return a.ui.fail("Unsupported command", "plinth has no `%s` command. %s", path, advice)
}

package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/stack"
)

func (a *app) importCommand() *cobra.Command {
	var f stack.ImportOptions
	var from, out string
	cmd := &cobra.Command{
		Use:   "import {ADDRESS ID | -from=FILE}",
		Short: "Bring existing objects under management",
		Long: "With an address and an id, record that object in state now.\n\n" +
			"With -from, read a CSV file whose rows are an address or a type and an id, or an\n" +
			"ARN alone. Write an import block for each, with configuration for those that\n" +
			"have none. Then apply.",
		Example: "  plinth import aws_vpc.main vpc-0a1b2c3d\n  plinth import -from=ids.csv",
	}
	registerPrompt(cmd)
	registerLocking(cmd, &f.Locking)
	a.ui.registerDiagnosticFlags(cmd)
	a.registerRules(cmd)
	flags := cmd.Flags()
	registerParallelism(cmd, &f.Parallelism)
	flags.StringVar(&from, "from", "", "read addresses and ids from the CSV `FILE`")
	flags.StringVar(&out, "generate-config-out", "imported.tf", "with -from, write to `FILE`, which must not exist")
	a.registerStateFile(cmd)
	a.registerStateOutput(cmd)
	// terraform-exec always passes -config, naming the working directory.
	flags.Func("config", "the configuration's `DIR`, which must be the working directory; see -chdir", func(dir string) error { return stack.CheckIsRoot(a.env, dir) })
	return a.onStack(cmd, func(s *stack.Stack, args []string) error {
		switch err := checkParallelism(f.Parallelism); {
		case err != nil:
			return a.usageError(cmd, err)
		case from != "" && len(args) == 0:
			return s.ImportList(from, out, f)
		case from == "" && len(args) == 2 && !cmd.Flags().Changed("generate-config-out"):
			return a.importOne(s, args[0], args[1], f)
		default:
			return a.usageError(cmd, errors.New("give either an address and an id, or -from (which alone takes -generate-config-out)"))
		}
	})
}

func (a *app) importOne(s *stack.Stack, address, id string, f stack.ImportOptions) error {
	to, err := addr.ParseInstance(address)
	if err == nil && to.Mode != addr.Managed {
		err = errors.New("only a managed resource can be imported")
	}
	if err != nil {
		return a.invalidAddress(err)
	}
	return s.Import(to, id, f)
}

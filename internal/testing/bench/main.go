//go:build unix

// Bench prints the tables of docs/performance.md. It runs from the repository's root, in the testbed's environment:
//
//	bench compare   plinth beside OpenTofu (make bench)
//	bench scale     plinth at two sizes (make bench-scale)
//	bench floor     plinth beside its own provider calls (make bench-floor)
//	bench backends  what a remote backend costs (make bench-backends)
//	bench stacks    many stacks, beside Terragrunt (make bench-stacks)
//
// It measures bin/plinth, or the binary that PLINTH_TEST_BINARY names.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/testing/testproviders"
)

// parallelism is the default of both tools.
const parallelism = 10

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) > 0 && args[0] == launchCommand {
		return launch(args[1:])
	}
	commands := map[string]func(*lab, []string) error{"compare": compare, "scale": scale, "floor": floor, "backends": backends, "stacks": stacks}
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New("usage: bench compare|scale|floor|backends|stacks [-help]")
	}
	scratch, err := os.MkdirTemp("", "plinth-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	l, err := newLab(scratch)
	if err != nil {
		return err
	}
	if err := commands[args[0]](l, args[1:]); !errors.Is(err, flag.ErrHelp) {
		return err
	}
	return nil
}

// lab is what every measurement needs.
type lab struct {
	scratch string
	// mirror holds the real providers.
	mirror string
	plinth string
}

// newLab also sets this process's environment, which the tools and the replayed plugins inherit.
func newLab(scratch string) (*lab, error) {
	l := &lab{scratch: scratch, mirror: os.Getenv("PLINTH_TEST_MIRROR")}
	if !filepath.IsAbs(l.mirror) {
		return nil, errors.New("PLINTH_TEST_MIRROR is not an absolute path; run `make bench`")
	}
	var err error
	if l.plinth, err = findBinary(cmp.Or(os.Getenv("PLINTH_TEST_BINARY"), "bin/plinth")); err != nil {
		return nil, err
	}
	testMirror, err := testproviders.Mirror()
	if err != nil {
		return nil, err
	}
	file := hclwrite.NewEmptyFile()
	sources := file.Body().AppendNewBlock("provider_installation", nil).Body()
	for _, mirror := range []string{l.mirror, testMirror} {
		sources.AppendNewBlock("filesystem_mirror", nil).Body().SetAttributeValue("path", cty.StringVal(mirror))
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TF_") {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	cliConfig := filepath.Join(scratch, "cli.tfrc")
	return l, errors.Join(err, os.WriteFile(cliConfig, file.Bytes(), 0o600), os.Setenv("TF_CLI_CONFIG_FILE", cliConfig),
		os.Setenv("CHECKPOINT_DISABLE", "1"), os.Setenv("AWS_EC2_METADATA_DISABLED", "true"))
}

func findBinary(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// parse refuses stray arguments, and counts that are not positive.
func parse(flags *flag.FlagSet, args []string, counts ...*int) error {
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	for _, count := range counts {
		if *count < 1 {
			return fmt.Errorf("sizes and rounds must be positive, not %d", *count)
		}
	}
	return nil
}

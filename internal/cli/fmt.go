package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/format"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/sys"
)

const (
	exitUnformattable exitCode = 2
	exitUnformatted   exitCode = 3

	standardInput = "<stdin>"
	overlayEnding = ".plinth.hcl"
)

var formattable = []string{".tf", ".tofu", ".tfvars", ".tftest.hcl", ".tofutest.hcl", ".tfquery.hcl", overlayEnding}

// formatter is one run of fmt.
type formatter struct {
	env                                 *sys.Env
	ui                                  *ui
	list, write, diff, check, recursive bool
	failed, differs                     bool
}

func (a *app) fmtCommand() *cobra.Command {
	f := &formatter{ui: a.ui}
	cmd := &cobra.Command{
		Use:   "fmt [FILE|DIR...]",
		Short: "Rewrite files in the canonical style",
		Long: "Rewrite files in the canonical style: those given, or the current directory's " + strings.Join(formattable, ", ") +
			" files.\nThe argument - formats standard input.",
		Example: "  plinth fmt -recursive\n  plinth fmt -check -diff main.tf",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 && slices.Contains(args, "-") {
				return a.usageError(cmd, errors.New("- cannot be used with other arguments"))
			}
			if len(args) == 0 {
				args = []string{"."}
			}
			f.env = a.env
			return f.run(args)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.list, "list", true, "name the files that differ")
	flags.BoolVar(&f.write, "write", true, "with false, leave the files as they are")
	flags.BoolVar(&f.diff, "diff", false, "print the differences")
	flags.BoolVar(&f.check, "check", false, "write nothing, and exit with 3 if a file differs")
	flags.BoolVar(&f.recursive, "recursive", false, "include subdirectories")
	return cmd
}

func (f *formatter) run(targets []string) error {
	f.write = f.write && !f.check
	for _, target := range targets {
		if err := f.target(target); err != nil {
			f.fail(err)
		}
	}
	switch {
	case f.failed:
		return exitUnformattable
	case f.check && f.differs:
		return exitUnformatted
	}
	return nil
}

func (f *formatter) fail(err error) { f.report(diag.Error(nil, "Cannot format", "%s.", err)) }

func (f *formatter) report(diags hcl.Diagnostics) { f.failed = f.ui.report(diags) != nil || f.failed }

func (f *formatter) target(path string) error {
	if path == "-" {
		src, err := io.ReadAll(textfile.Given.Limit(f.ui.in))
		if err != nil {
			return err
		}
		f.list, f.write = false, false
		return f.source(standardInput, src)
	}
	path = f.fromHere(path)
	info, err := f.env.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return f.directory(path)
	case !canFormat(path):
		return errors.New(path + " does not end in one of " + strings.Join(formattable, ", "))
	}
	return f.file(path)
}

// fromHere names a path as briefly as it can from the working directory.
func (f *formatter) fromHere(path string) string {
	if relative, err := filepath.Rel(f.env.Dir(), path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return filepath.Clean(path)
}

var ruleHeader = regexp.MustCompile(`(?m)^[ \t]*rule[ \t]+["\pL_]`)

// passesOver keeps `fmt -check` from failing on the files that earlier releases passed over: those that have no rule.
func (f *formatter) passesOver(path string) bool {
	if !strings.HasSuffix(path, overlayEnding) {
		return false
	}
	text, err := textfile.Found.ReadIn(f.env, path)
	return err != nil || !ruleHeader.Match(text)
}

func canFormat(name string) bool {
	return slices.ContainsFunc(formattable, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// directory skips hidden names, and links to directories, which could lead in a circle.
func (f *formatter) directory(dir string) error {
	entries, err := f.env.ReadDir(dir)
	for _, entry := range entries {
		var err error
		switch path := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && f.recursive && !f.isDataDir(path):
			err = f.directory(path)
		case !entry.IsDir() && canFormat(path) && !f.passesOver(path):
			err = f.file(path)
		}
		if err != nil {
			f.fail(err)
		}
	}
	return err
}

// isDataDir keeps installed modules out of reach when TF_DATA_DIR is not a hidden name.
func (f *formatter) isDataDir(path string) bool { return path == f.fromHere(stack.DataDir(f.env)) }

func (f *formatter) file(path string) error {
	src, err := textfile.Found.ReadBytesIn(f.env, path)
	if err != nil {
		return err
	}
	return f.source(path, src)
}

// source rewrites a file in its own encoding, and prints in UTF-8.
func (f *formatter) source(name string, data []byte) error {
	src, err := textfile.Decode(data)
	if err != nil {
		return fmt.Errorf("%s, %w", name, err)
	}
	formatted, diags := format.Source(src, name)
	if diags.HasErrors() {
		if name != standardInput && !strings.HasSuffix(name, ".tfvars") { // either may hold secrets
			f.ui.quote(map[string]*hcl.File{name: {Bytes: src}})
		}
		f.report(diags[:1]) // the rest usually follow from the first
		return nil
	}
	if !f.list && !f.write && !f.diff && !f.check {
		_, err := f.ui.out.Write(append(bytes.TrimSuffix(formatted, []byte("\n")), '\n'))
		return err
	}
	if bytes.Equal(src, formatted) {
		return nil
	}
	f.differs = true
	if f.write {
		// Writing in place keeps the file's mode, owner and links.
		if err := f.env.WriteFile(name, format.EncodeLike(data, formatted), 0o600); err != nil {
			return err
		}
	}
	if f.list {
		f.ui.say("%s", render.Inert(name))
	}
	if !f.diff {
		return nil
	}
	_, err = f.ui.out.WriteString(udiff.Unified("old/"+name, "new/"+name, string(src), string(formatted)))
	return err
}

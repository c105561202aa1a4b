package stack

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/funcs"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/plan"
)

// BaseCommit is a copy of the commit that -base names, which any number of stacks may share.
type BaseCommit struct {
	env     *sys.Env
	scratch string
	copied  *sys.GitCopy
}

// CopyBase copies a commit of the repository that holds env's folder.
func CopyBase(ctx context.Context, env *sys.Env, ref string) (*BaseCommit, hcl.Diagnostics) {
	scratch, err := env.MkdirTemp(os.TempDir(), "plinth-base-")
	if err != nil {
		return nil, unreadableBase(err)
	}
	c := &BaseCommit{env: env, scratch: scratch}
	c.copied, err = sys.CopyCommit(ctx, ref, scratch, env)
	if err != nil {
		c.Close()
		return nil, unreadableBase(err)
	}
	return c, nil
}

// Dir is the copy's counterpart of the folder that it was made from.
func (c *BaseCommit) Dir() string { return c.copied.Dir }

// Close removes the copy.
func (c *BaseCommit) Close() { _ = c.env.RemoveAll(c.scratch) }

func unreadableBase(err error) hcl.Diagnostics {
	return diag.Error(nil, "Cannot read the base", "-base needs that commit's files, but %s.", err)
}

// loadBase reads the configuration that -base names. A reference that git cannot read is an
// error. A commit that does not load is a warning, since the branch may be what mends it.
func (s *Stack) loadBase(ref string) (*plan.Base, hcl.Diagnostics) {
	commit := s.baseCommit
	if commit == nil {
		var diags hcl.Diagnostics
		commit, diags = CopyBase(s.ctx, s.env, ref)
		if diags.HasErrors() {
			return nil, diags
		}
		s.cleanups.add(commit.Close)
	}
	copied, err := commit.copied.From(s.env)
	if err == nil {
		err = copied.Share(filepath.Join(s.installation.DataDir, "modules"))
	}
	if err != nil {
		return nil, unreadableBase(err)
	}
	base := &plan.Base{Locate: copied.Locate, Failed: func(diags hcl.Diagnostics) hcl.Diagnostics { return baseWarning(ref, diags) }}
	if diags := s.readBase(base, copied); diags.HasErrors() {
		return nil, base.Failed(diags)
	}
	return base, nil
}

// answers are the inputs that were typed at a prompt.
func (s *Stack) answers() config.Inputs {
	given, _ := config.ReadInputsIn(s.env, s.opts.Inputs) // any error has been reported
	answers := maps.Clone(s.inputs)
	maps.DeleteFunc(answers, func(name string, _ config.Input) bool {
		_, found := given[name]
		return found || s.isInput(name)
	})
	return answers
}

// baseOptions load from inside the copy, so that path.module and the names in messages come out as they would on the base.
func (s *Stack) baseOptions(copied *sys.GitCopy) config.Options {
	env := s.env.In(copied.Dir)
	opts := s.withInstalledModules(config.Options{
		Env: env, Dir: ".", Home: s.homeTool, Workspace: s.workspace,
		Functions: funcs.Table(funcs.Options{Env: env, Pure: true, Locate: copied.Locate}),
	})
	here, _ := s.env.EvalSymlinks(s.env.Dir()) // copying has done the same
	locate := opts.LocateLocal
	opts.LocateLocal = func(r config.ModuleRequest, dir string) (string, hcl.Diagnostics) {
		found, diags := locate(r, dir)
		// Installed modules are linked into the copy, and that link must not show in path.module.
		if filepath.FromSlash(found) == filepath.Join(here, dir) {
			found = dir
		}
		return found, diags
	}
	return opts
}

// baseInputFlags points each -var-file at the base's version, and drops those that the branch adds.
func (s *Stack) baseInputFlags(copied *sys.GitCopy) []config.InputFlag {
	given := s.opts.Inputs
	if s.feed != nil && s.feed.Base != nil {
		given = s.feed.Base.Flags
	}
	var flags []config.InputFlag
	for _, flag := range given {
		if flag.File {
			located := copied.Locate(flag.Text)
			if _, err := s.env.Stat(located); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if !filepath.IsLocal(flag.Text) {
				flag.Text = located
			}
		}
		flags = append(flags, flag)
	}
	return flags
}

func (s *Stack) readBase(base *plan.Base, copied *sys.GitCopy) hcl.Diagnostics {
	opts := s.baseOptions(copied)
	inputs, diags := config.ReadInputsIn(opts.Env, s.baseInputFlags(copied))
	if diags.HasErrors() {
		return diags
	}
	opts.Inputs = s.answers()
	maps.Copy(opts.Inputs, inputs)
	if s.feed != nil && s.feed.Base != nil {
		setInputs(opts.Inputs, s.feed.Base)
	}
	base.Config, diags = config.Load(opts)
	if diags.HasErrors() {
		return diags
	}
	base.Config.Tree.Env = s.env // from here on, base.Locate finds the copy's files
	// A -var may be for a variable that the branch adds.
	maps.DeleteFunc(opts.Inputs, func(name string, _ config.Input) bool { return base.Config.Tree.Root.Variables[name] == nil })
	base.Variables, diags = base.Config.InputValues(opts.Inputs)
	return diags
}

// baseWarning gives the first error as text, since a snippet would quote the branch's file of that name.
func baseWarning(ref string, diags hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diags {
		if d.Severity != hcl.DiagError {
			continue
		}
		place := ""
		if d.Subject != nil {
			place = diag.Place(*d.Subject)
		}
		return diag.Warning(nil, "Cannot plan the base",
			"No change is marked with its origin; the plan is otherwise complete. Planning %s failed with:\n\n%s%s: %s", ref, d.Summary, place, d.Detail)
	}
	return nil
}

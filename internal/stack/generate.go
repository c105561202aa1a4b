package stack

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/adopt/generate"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/plan"
)

// loadGenerating is loadToPlan, but first writes to file, if one is named, the blocks that import targets lack.
func (s *Stack) loadGenerating(f PlanOptions, file string) error {
	if file == "" {
		return s.loadToPlan(f.Mode)
	}
	if f.Mode != plan.Normal {
		return s.fail("Invalid -generate-config-out option", "Nothing is imported with -destroy or -refresh-only, so nothing can be generated.")
	}
	if err := s.checkNewConfig("Invalid -generate-config-out option", file); err != nil {
		return err
	}
	// Warnings wait for the ordinary load and plan, which repeat them.
	if diags := s.load(config.Options{DraftImports: true}); diags.HasErrors() {
		return s.report(diags)
	}
	generated, err := s.generateDrafts(f)
	if err == nil && len(generated.Source) > 0 {
		err = s.writeNewConfig(file, generated)
	}
	if err != nil {
		return err
	}
	for name, value := range generated.Secrets {
		if _, given := s.inputs[name]; !given {
			s.inputs.SetValue(name, value)
		}
	}
	return s.loadToPlan(f.Mode)
}

// generateDrafts looks up the imports, and writes blocks for those that have only a draft.
func (s *Stack) generateDrafts(f PlanOptions) (none generate.Result, err error) {
	if !slices.ContainsFunc(slices.Collect(maps.Values(s.config.Tree.Root.Resources)), func(r *tree.Resource) bool { return r.Draft }) {
		return none, nil
	}
	snapshot, err := s.readIdleState(f.Locking)
	if err != nil {
		return none, err
	}
	found, diags := s.lookUpImports(snapshot, f.Parallelism)
	defer found.close() // the plan that follows starts its own plugins
	if diags.HasErrors() {
		return none, s.report(diags)
	}
	generated, diags := generate.Config(s.ctx, found.Options)
	return generated, s.report(diags)
}

// checkNewConfig refuses, before any work, a file that exists or that the root module would not read.
func (s *Stack) checkNewConfig(summary, path string) error {
	if _, err := s.env.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return s.fail(summary, "%s already exists, and plinth never overwrites configuration. Choose another name.", path)
	}
	name := filepath.Base(path)
	stem, isConfig := strings.CutSuffix(name, ".tf")
	if !isConfig || strings.HasPrefix(name, ".") || stem == "override" || strings.HasSuffix(stem, "_override") || CheckIsRoot(s.env, filepath.Dir(path)) != nil {
		return s.fail(summary, "%s would not be read as part of the root module. Name an ordinary .tf file in the working directory.", path)
	}
	if _, err := s.env.Lstat(stem + ".tofu"); err == nil {
		return s.fail(summary, "%s.tofu would hide %s. Choose another name.", stem, path)
	}
	return nil
}

// createConfig writes a file that must not exist yet.
func (s *Stack) createConfig(path string, source []byte) error {
	file, err := s.env.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(append(bytes.TrimSpace(source), '\n'))
	if err = errors.Join(err, file.Close()); err != nil {
		_ = s.env.Remove(path) // half a file would break the configuration
	}
	return err
}

// writeNewConfig creates a file, and says which variables the generated part of it needs.
func (s *Stack) writeNewConfig(path string, generated generate.Result) error {
	if err := s.createConfig(path, generated.Source); err != nil {
		return s.fail("Cannot write the generated configuration", "%s.", err)
	}
	s.say("\nWrote %s.", render.Inert(path))
	if generated.Companions > 0 {
		s.say("It also imports the settings that are resources of their own: %d.", generated.Companions)
	}
	s.keepSecrets(generated.Secrets)
	return nil
}

// CheckIsRoot refuses any folder but the root module's.
func CheckIsRoot(env *sys.Env, dir string) error {
	if _, err := env.Stat(dir); err != nil {
		return err
	}
	if !env.SameFile(dir, ".") {
		return errors.New("only the working directory is supported")
	}
	return nil
}

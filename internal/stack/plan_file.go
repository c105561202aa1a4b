package stack

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/storage/encryption"
	"github.com/plinth-iac/plinth/internal/storage/tfstate"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// PlanCipher fetches the key that a saved plan is encrypted with. The cipher still works once the stack is closed.
func (s *Stack) PlanCipher() (state.Cipher, error) {
	settings, err := s.encryption()
	if err != nil {
		return nil, err
	}
	if err := settings.Plan().Prepare(); err != nil {
		return nil, s.fail("Cannot encrypt the plan", "%s.", err)
	}
	return settings.Plan(), nil
}

func (s *Stack) savePlan(path string, made *plan.Plan, diags hcl.Diagnostics, against *state.Snapshot, found plugins) error {
	settings, err := s.encryption()
	if err != nil {
		return err
	}
	saved, err := s.bind(made, diags, against, found)
	if err != nil {
		return err
	}
	if err := plan.WriteFileIn(s.env, path, saved, settings.Plan()); err != nil {
		return s.fail("Failed to write plan file", "%s.", err)
	}
	return nil
}

// bind ties a plan to the state and the plugins that it was made with.
func (s *Stack) bind(made *plan.Plan, diags hcl.Diagnostics, against *state.Snapshot, found plugins) (plan.Saved, error) {
	kept := *made
	if len(diags) > 0 { // the file holds neither passphrases nor ephemeral values, so could not hide them later
		kept.Diagnostics = s.opts.Secrets.Set().Diagnostics(diags)
	}
	if s.opts.HideDeprecations {
		kept.Diagnostics = WithoutDeprecations(kept.Diagnostics)
	}
	saved := plan.Saved{Plan: &kept, Providers: found.fingerprints(), Build: s.opts.Build, Backend: s.backend.placeOf(made)}
	checksum, err := tfstate.Checksum(against)
	saved.StateChecksum = checksum
	return saved, s.report(stateError(err))
}

// ReadPlan is for showing a plan. Only an encrypted one needs the configuration beside it.
func ReadPlan(ctx context.Context, opts Options, path string) (plan.Saved, error) {
	s := newStack(ctx, opts)
	defer s.cleanups.run()
	saved, err := plan.ReadFileIn(s.env, path, nil)
	if !errors.Is(err, plan.ErrEncrypted) {
		return saved, s.planFileError(path, err)
	}
	if err := s.readSettings(); err != nil {
		return plan.Saved{}, err
	}
	return s.openPlan(path)
}

// openPlan reads a plan as the working directory's encryption settings allow.
func (s *Stack) openPlan(path string) (plan.Saved, error) {
	return s.decrypted(func(cipher state.Cipher) (plan.Saved, error) {
		saved, err := plan.ReadFileIn(s.env, path, cipher)
		return saved, s.planFileError(path, err)
	})
}

// DecodePlan is openPlan for this stack's part of a joint plan file.
func (s *Stack) DecodePlan(file []byte) (plan.Saved, error) {
	return s.decrypted(func(cipher state.Cipher) (plan.Saved, error) {
		saved, err := plan.DecodeFileIn(s.env, file, cipher)
		if err != nil {
			return saved, s.fail("Cannot read the saved plan", "This stack's part of it cannot be read: %s.", err)
		}
		return saved, nil
	})
}

func (s *Stack) decrypted(read func(state.Cipher) (plan.Saved, error)) (plan.Saved, error) {
	// A saved plan holds its variables, so reading the directory must not ask for them.
	mayAsk := s.opts.MayAsk
	s.opts.MayAsk = false
	settings, err := s.encryption()
	s.opts.MayAsk = mayAsk
	if err != nil {
		return plan.Saved{}, err
	}
	saved, err := read(settings.Plan())
	if err == nil && settings == nil && len(saved.Plan.Config.Tree.Root.Encryption) > 0 {
		return plan.Saved{}, s.fail("Encryption settings missing",
			"The plan was made with an encryption block, and this directory has none, so state could be written unencrypted. Apply it beside its configuration, or set %s.", encryption.Variable)
	}
	return saved, err
}

func (s *Stack) planFileError(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case s.env.IsDir(path):
		return s.fail("Cannot read the saved plan", "%s is a directory. To work in it, pass -chdir=%[1]s.", path)
	}
	return s.fail("Cannot read the saved plan", "%s.%s", err, SuggestFile(s.env, path))
}

// SuggestFile looks beside a path that does not exist.
func SuggestFile(env *sys.Env, path string) string {
	if _, err := env.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	dir, _ := filepath.Split(path)
	entries, _ := env.ReadDir(cmp.Or(dir, ".")) // then there is nothing to suggest
	var paths []string
	for _, entry := range entries {
		paths = append(paths, dir+entry.Name())
	}
	return diag.Suggest(path, slices.Values(paths))
}

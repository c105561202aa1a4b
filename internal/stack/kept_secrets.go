package stack

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/value/valuejson"
)

// keptSecretsPath is an ordinary variables file with the values of generated variables, so
// that the next command can go on. Each workspace has its own, in a folder that hides itself from git.
func (s *Stack) keptSecretsPath() string {
	return filepath.Join(DataDir(s.env), "adopted", s.workspace+".tfvars.json")
}

// keepSecrets says which secrets were found, and where their values are.
func (s *Stack) keepSecrets(values map[string]cty.Value) {
	if len(values) == 0 {
		return
	}
	s.say("What is or looks like a secret became a sensitive variable: %s.\nplinth cannot know every secret, so read the file before you commit it.",
		strings.Join(slices.Sorted(maps.Keys(values)), ", "))
	if err := s.writeKeptSecrets(values); err != nil {
		_ = s.report(diag.Warning(nil, "The secrets' values are not kept", // never a failure
			"Set these sensitive variables to the objects' present values from now on: %s.", err))
		return
	}
	s.say("Their present values are in %s, which git ignores. plinth reads them from there until you set them elsewhere.", render.Inert(s.keptSecretsPath()))
}

func (s *Stack) writeKeptSecrets(values map[string]cty.Value) error {
	settings, err := s.encryption()
	if err != nil {
		return err
	}
	if settings.State() != nil {
		return errors.New("state is encrypted, so plinth writes no secret in the clear")
	}
	path, kept := s.keptSecretsPath(), map[string]json.RawMessage{}
	earlier, err := s.env.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err == nil && (json.Unmarshal(earlier, &kept) != nil || kept == nil) {
		return errors.New(path + " is not a JSON object")
	}
	for name, value := range values {
		if kept[name], err = valuejson.AppendPlain(nil, value); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(kept, "", "  ")
	if err != nil {
		return err
	}
	if err := s.env.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := s.env.WriteFile(filepath.Join(filepath.Dir(path), ".gitignore"), []byte("*\n"), 0o644); err != nil {
		return err
	}
	return s.env.WriteFile(path, append(text, '\n'), 0o600)
}

// takeKeptSecrets gives the kept values to the sensitive variables that have no other. It
// warns each time, since a value that was changed elsewhere would be changed back.
func (s *Stack) takeKeptSecrets() hcl.Diagnostics {
	unset := s.unsetSecrets()
	path := s.keptSecretsPath()
	if unset == nil || !s.exists(path) {
		return nil
	}
	kept, diags := config.ReadInputsIn(s.env, []config.InputFlag{{File: true, Text: path}})
	var taken []string
	for _, name := range unset {
		if input, ok := kept[name]; ok {
			s.inputs[name], taken = input, append(taken, name)
		}
	}
	if taken == nil {
		return diags
	}
	return append(diags, diag.Warning(nil, "Secrets are as they were at import",
		"These variables take their values from %s, which only this folder has: %s. Put the values where you keep secrets, and delete that file.",
		path, strings.Join(taken, ", "))...)
}

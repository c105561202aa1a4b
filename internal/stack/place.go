package stack

import (
	"cmp"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/sys"
)

// PlaceOf is the same for every way of naming one state, in a backend block or in a terraform_remote_state.
// It contacts nothing, needs no credentials and holds no secret. An empty kind stands for no backend block.
func PlaceOf(env *sys.Env, kind string, settings map[string]cty.Value, workspace string) (string, error) {
	kind = cmp.Or(kind, localBackend)
	place, err := backend.Place(kind, settings, cmp.Or(workspace, defaultWorkspace), env)
	if err != nil || kind != localBackend {
		return place, err
	}
	path := withoutLinks(env, filepath.Clean(env.Path(place)))
	dir, name := filepath.Dir(path), filepath.Base(path)
	if name != storeName && name != tfstateName {
		return path, nil
	}
	// A store stands for the tfstate file in whose place it is.
	if parent := filepath.Dir(dir); filepath.Base(parent) == storesDir {
		dir = filepath.Join(filepath.Dir(parent), tfstatesDir, filepath.Base(dir))
	}
	return filepath.Join(dir, tfstateName), nil
}

// isExpected keeps one environment's variables from meeting the state that an earlier init chose for another.
func (s *Stack) isExpected(setup backendSetup) bool {
	if s.opts.Member == nil || s.opts.Member.Place == "" {
		return true
	}
	place, err := PlaceOf(s.env, setup.Type, setup.Settings, s.workspace)
	return err != nil || place == s.opts.Member.Place // using the backend reports an error
}

// withoutLinks resolves as much of an absolute path as exists.
func withoutLinks(env *sys.Env, path string) string {
	if resolved, err := env.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(withoutLinks(env, dir), filepath.Base(path))
	}
	return path
}

// IsState reports whether a name in a root module's folder is that of a state, or of a folder of states.
func IsState(name string) bool {
	return name == tfstateName || name == tfstatesDir || name == storeName || name == storesDir || name == sharedStoresDir
}

// Package reach tells whether changed files reach a stack.
//
// It goes by syntax alone, so it needs no init and no provider. It follows every text that
// an expression might give, and where it cannot tell what is read, it takes the stack to be reached.
package reach

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/sys"
)

// Finder holds a change up against stacks. It may be used concurrently.
type Finder struct {
	env *sys.Env
	// here is env's folder, without links.
	here      string
	changes   *changes
	optionsOf func(*layout.Stack) Options
	// assigned has the variable files and backend settings that some stack is given by name.
	// The others in its folder do not read them.
	assigned map[string]bool
	// folders maps a path to the func() *folder that reads it once.
	folders sync.Map
}

// Options are the -var, -var-file and -rules options that a stack runs with, its own variable files among them.
type Options struct {
	Inputs    []config.InputFlag
	RuleFiles []string
}

// NewFinder takes the folder that was searched for stacks, and all that were found.
func NewFinder(env *sys.Env, changed *sys.GitChanges, stacks []*layout.Stack, optionsOf func(*layout.Stack) Options) *Finder {
	f := &Finder{env: env, here: resolved(env, env.Dir()), changes: newChanges(changed), optionsOf: optionsOf, assigned: map[string]bool{}}
	for _, s := range stacks {
		for _, file := range slices.Concat(s.VarFiles, s.BackendSettings) {
			f.assigned[from(resolved(f.env, s.Env.Dir()), file)] = !isAutomatic(filepath.Base(file))
		}
	}
	return f
}

// Why says how the change reaches a stack, or is "" if it does not.
func (f *Finder) Why(s *layout.Stack) string {
	if len(f.changes.paths) == 0 {
		return ""
	}
	r := f.readsOf(s)
	for _, dir := range r.modules {
		if path, found := f.changes.find(dir+separator, func(path string) bool { return f.belongs(path, dir) }); found {
			return f.name(path) + " changed"
		}
	}
	for _, read := range r.paths {
		if path, found := f.changes.find(read.prefix, read.matches); found {
			return f.name(path) + " changed, which it reads"
		}
	}
	for _, doubt := range r.doubts {
		if path, found := f.changes.find("", func(path string) bool { return doubt.ofModule || !isSetting(path) }); found {
			return fmt.Sprintf("%s changed, and what %s:%d reads cannot be told", f.name(path), f.name(doubt.at.Filename), doubt.at.Start.Line)
		}
	}
	return ""
}

// belongs reports whether a file below a module's folder is the module's, even if nothing names it.
// A script or a remote module may read it.
func (f *Finder) belongs(path, module string) bool {
	name := filepath.Base(path)
	switch {
	case isConfiguration(name):
		return filepath.Dir(path) == module
	case isProse(name) || name == layout.FileName || f.assigned[path]:
		return false
	}
	for dir := filepath.Dir(path); len(dir) > len(module); dir = filepath.Dir(dir) {
		if f.folder(dir).configured {
			return false
		}
	}
	return true
}

// name is a path as the user would write it.
func (f *Finder) name(path string) string {
	if relative, err := filepath.Rel(f.here, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// MayAlterLayout reports whether the change could have removed a stack, or altered what plinth.hcl says of one.
func (f *Finder) MayAlterLayout() bool {
	_, found := f.changes.find("", func(path string) bool {
		_, err := f.env.Stat(path)
		name := filepath.Base(path)
		return name == layout.FileName || isConfiguration(name) && err != nil
	})
	declarations, _ := f.env.ReadFile(layout.FileName) // it is optional
	return found || len(f.changes.paths) > 0 && fileCall.Match(declarations)
}

// resolved is an absolute path without its links, if it exists.
func resolved(env *sys.Env, path string) string {
	if target, err := env.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

// from makes a path absolute.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// below gives what follows dir in path, if path is dir or lies in it.
func below(dir, path string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, dir)
	return rest, ok && (rest == "" || strings.HasPrefix(rest, separator))
}

package sys

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// GitChanges is how a work tree differs from the commit at which its branch left another.
// Its paths are absolute, and have no link but perhaps their last element.
type GitChanges struct {
	// Top is the work tree, and Base that commit.
	Top, Base string
	// Files were added, edited or deleted, whether or not that is committed. A renamed one is listed under both names.
	// A submodule is listed as one file. What git ignores is left out.
	Files []string
	// Links has the target, as it is written, of every symbolic link in the work tree that git does not ignore.
	Links map[string]string
}

// ChangesSince compares the work tree that holds env's folder with the merge base of ref and HEAD.
func ChangesSince(ctx context.Context, ref string, env *Env) (*GitChanges, error) {
	top, commit, err := findCommit(ctx, ref, env)
	if err != nil {
		return nil, err
	}
	env = env.In(top)
	base, err := git(ctx, env, "", "merge-base", commit, "HEAD")
	if err != nil {
		return nil, fmt.Errorf("git finds no commit that HEAD and %q share; in a shallow clone, run `git fetch --unshallow` first", ref)
	}
	c := &GitChanges{Top: top, Base: strings.TrimSpace(base), Links: map[string]string{}}
	tracked, err := git(ctx, env, "", "diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=none", c.Base, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := git(ctx, env, "", "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for _, name := range gitEntries(tracked + untracked) {
		path := filepath.Join(top, name)
		c.Files = append(c.Files, path)
		c.noteLink(path)
	}
	staged, err := git(ctx, env, "", "ls-files", "-z", "--stage")
	for _, entry := range gitEntries(staged) {
		if facts, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(facts, "120000 ") {
			c.noteLink(filepath.Join(top, name))
		}
	}
	return c, err
}

func (c *GitChanges) noteLink(path string) {
	if target, err := os.Readlink(path); err == nil {
		c.Links[path] = target
	}
}

// gitEntries splits what a command printed with -z.
func gitEntries(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}

// findCommit gives the work tree that holds env's folder, without links, and the commit that ref names there.
func findCommit(ctx context.Context, ref string, env *Env) (top, commit string, err error) {
	if top, err = git(ctx, env, "", "rev-parse", "--show-toplevel"); err != nil {
		return "", "", err
	}
	if top, err = filepath.EvalSymlinks(strings.TrimSuffix(top, "\n")); err != nil {
		return "", "", err
	}
	commit, err = git(ctx, env, "", "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if commit = strings.TrimSpace(commit); err != nil || strings.Trim(commit, "0123456789abcdef") != "" {
		return "", "", fmt.Errorf("git knows no commit %q here; in a shallow clone, fetch it first", ref)
	}
	return top, commit, nil
}

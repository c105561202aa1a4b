package sys

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// hookVariables are what git sets for a hook. They override the directory that a command runs in.
var hookVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX"}

// Git is a command on the repository that holds e's folder, even when a git hook has started plinth.
func (e *Env) Git(ctx context.Context, args ...string) *exec.Cmd {
	cmd := e.Command(ctx, "git", args...)
	cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(hookVariables, name)
	})
	return cmd
}

// GitOutput runs a command that only reads, and returns what it printed.
func (e *Env) GitOutput(ctx context.Context, args ...string) (string, error) {
	return git(ctx, e, "", args...)
}

// GitCopy is a commit's files, with links to those that git ignores in the work tree.
type GitCopy struct {
	// Dir is the copy's counterpart of the working directory.
	Dir string
	// top is the work tree and root its copy. here is the working directory, and named is that before its links are resolved.
	top, root, here, named string
}

// CopyCommit copies the commit that ref names, from the repository that holds env's folder, into the empty directory scratch.
func CopyCommit(ctx context.Context, ref, scratch string, env *Env) (*GitCopy, error) {
	top, commit, err := findCommit(ctx, ref, env)
	if err != nil {
		return nil, err
	}
	c := &GitCopy{top: top, named: env.Dir(), root: filepath.Join(scratch, "tree")}
	if c.here, err = filepath.EvalSymlinks(c.named); err != nil {
		return nil, err
	}
	if err := export(ctx, env.In(c.top), commit, c.root, filepath.Join(scratch, "index")); err != nil {
		return nil, err
	}
	c.Dir = c.Locate(".")
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return nil, err
	}
	ignored, err := git(ctx, env.In(c.top), "", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for name := range strings.SplitSeq(ignored, "\x00") {
		if name != "" && err == nil {
			err = c.Share(filepath.Join(c.top, name))
		}
	}
	return c, err
}

// From gives the same copy as it is seen from another working directory.
func (c *GitCopy) From(env *Env) (*GitCopy, error) {
	here, err := filepath.EvalSymlinks(env.Dir())
	if err != nil {
		return nil, err
	}
	other := &GitCopy{top: c.top, root: c.root, here: here, named: env.Dir()}
	other.Dir = other.Locate(".")
	return other, os.MkdirAll(other.Dir, 0o700)
}

// Locate gives the copy's path for one in the work tree. A path outside the repository keeps its meaning.
func (c *GitCopy) Locate(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.here, path)
	} else if rest, ok := within(c.named, path); ok {
		path = filepath.Join(c.here, rest)
	}
	if rest, ok := within(c.top, path); ok {
		return filepath.Join(c.root, rest)
	}
	return path
}

// Original gives the work tree's path for one in the copy. Any other text stays as it is.
func (c *GitCopy) Original(path string) string {
	if rest, ok := within(c.root, path); ok {
		return filepath.Join(c.top, rest)
	}
	return path
}

func within(dir, path string) (string, bool) {
	rest, err := filepath.Rel(dir, path)
	return rest, err == nil && filepath.IsLocal(rest)
}

// Share makes a file or directory of the work tree appear in the copy, unless the commit has one there.
func (c *GitCopy) Share(path string) error {
	copied := c.Locate(path)
	rest, inside := within(c.root, copied)
	if _, err := os.Lstat(copied); err == nil || !inside {
		return nil
	}
	// A Root does not follow the commit's own links out of the copy.
	root, err := os.OpenRoot(c.root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if blocked := root.MkdirAll(filepath.Dir(rest), 0o700) != nil; blocked {
		return nil // the commit has a file or a link where the work tree has a directory
	}
	err = root.Symlink(filepath.Join(c.top, rest), rest)
	if errors.Is(err, os.ErrExist) {
		return nil // another stack of the same folder came first
	}
	return err
}

// export checks a commit out through an index of its own. Unlike an archive, that keeps export-ignore files.
func export(ctx context.Context, repository *Env, commit, dir, index string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if _, err := git(ctx, repository, index, "read-tree", commit); err != nil {
		return err
	}
	if _, err := git(ctx, repository, index, "--work-tree="+dir, "checkout-index", "--all"); err != nil {
		return err
	}
	entries, err := git(ctx, repository, index, "ls-files", "-z", "--stage")
	for entry := range strings.SplitSeq(entries, "\x00") {
		if rest, isSubmodule := strings.CutPrefix(entry, "160000 "); isSubmodule {
			pinned, name, _ := strings.Cut(rest, " 0\t")
			if export(ctx, repository.In(name), pinned, filepath.Join(dir, name), index) != nil {
				// A missing directory is an error only if it is used; an empty one would pass for an empty module.
				err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
			}
		}
	}
	return err
}

// git uses the repository's own index if index is "".
func git(ctx context.Context, env *Env, index string, args ...string) (string, error) {
	// These settings would write in the repository, or run its hooks.
	quiet := []string{"-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "core.sparseCheckout=false", "-c", "submodule.recurse=false"}
	cmd := env.Git(ctx, append(quiet, args...)...)
	if index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
	}
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if text := strings.TrimSpace(complaint.String()); err != nil && text != "" {
		return "", fmt.Errorf("git failed: %s", strings.TrimSuffix(text, "."))
	}
	return string(out), err
}

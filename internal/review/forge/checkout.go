package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/internal/sys"
)

// Checkout is the copy of the repository that holds a stack.
type Checkout struct {
	env *sys.Env
	// Folder is the stack's path from the top, with slashes. It is "." outside a repository.
	Folder string
	top    string
}

// CheckoutOf finds the checkout around env's folder. A job's may lack .git, so the job's own folder counts too.
func CheckoutOf(env *sys.Env) Checkout {
	here := env.Dir()
	if resolved, err := env.EvalSymlinks(here); err == nil {
		here = resolved
	}
	var workspace string
	if named := cmp.Or(env.Get("GITHUB_WORKSPACE"), env.Get("CI_PROJECT_DIR")); named != "" {
		workspace, _ = env.EvalSymlinks(named) // one that is missing holds no stack
	}
	for top := here; ; top = filepath.Dir(top) {
		if _, err := env.Lstat(filepath.Join(top, ".git")); err == nil || top == workspace {
			folder, _ := filepath.Rel(top, here) // top is above here
			return Checkout{env, filepath.ToSlash(folder), top}
		}
		if top == filepath.Dir(top) {
			return Checkout{env, ".", here}
		}
	}
}

// filesOf returns a function that gives a file's path in the repository, or "" unless commit has the file as it is here.
// A plan of a merge may have read lines that the pull request's own commit has elsewhere.
func (c Checkout) filesOf(ctx context.Context, commit string) func(file string) string {
	// git knows no such commit in a shallow checkout of a merge. Most of its files are still the commit's.
	changed, _ := c.env.In(c.top).GitOutput(ctx, "diff", "--name-only", "--no-renames", "-z", commit, "--")
	differing := strings.Split(changed, "\x00")
	dataDir := cmp.Or(c.env.Get("TF_DATA_DIR"), ".terraform")
	installed := c.path(dataDir) + "/"
	// Each stack of a joint plan has its own.
	installedBelow := "/" + filepath.ToSlash(filepath.Clean(dataDir)) + "/"
	return func(file string) string {
		path := c.path(file)
		if strings.HasPrefix(path, installed) || strings.Contains(path, installedBelow) || slices.Contains(differing, path) {
			return ""
		}
		return path
	}
}

// path is "" for a file outside the checkout.
func (c Checkout) path(file string) string {
	resolved, err := c.env.EvalSymlinks(c.env.Path(file))
	if err != nil {
		return ""
	}
	path, err := filepath.Rel(c.top, resolved)
	if err != nil || !filepath.IsLocal(path) {
		return ""
	}
	return filepath.ToSlash(path)
}

// history lists the commit that is checked out and all before it, each before its parents.
func (c Checkout) history(ctx context.Context) ([]string, error) {
	shallow, err := c.env.GitOutput(ctx, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return nil, fmt.Errorf("cannot read the checkout's history: %w", err)
	}
	if strings.TrimSpace(shallow) != "false" {
		return nil, errors.New("the checkout is shallow, so it cannot tell earlier merges from later ones; set fetch-depth or GIT_DEPTH to 0")
	}
	commits, err := c.env.GitOutput(ctx, "rev-list", "--topo-order", "HEAD", "--")
	if err != nil {
		return nil, fmt.Errorf("cannot read the checkout's history: %w", err)
	}
	return strings.Fields(commits), nil
}

// branch is the job's, or else the one that is checked out.
func (c Checkout) branch(ctx context.Context) (string, error) {
	if named := cmp.Or(c.env.Get("GITHUB_REF_NAME"), c.env.Get("CI_COMMIT_BRANCH")); named != "" {
		return named, nil
	}
	current, err := c.env.GitOutput(ctx, "branch", "--show-current")
	current = strings.TrimSpace(current)
	if err == nil && current == "" {
		err = errors.New("no branch is checked out; check out the one that the pull requests were merged into")
	}
	return current, err
}

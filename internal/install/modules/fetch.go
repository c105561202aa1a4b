package modules

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const maxPages = 10

// fetch makes dir the whole package. It may leave files beside dir, in what must be a scratch folder.
func (in *Installer) fetch(pkg source, dir string, pagesSeen int) error {
	if pkg.kind == fromGit {
		return clone(in.ctx, pkg.url, dir)
	}
	switch p, err := packingOf(pkg.url); {
	case err != nil:
		return err
	case pkg.kind == fromDisk && p.format != "":
		return in.unpack(filePath(pkg.url), p, dir)
	case pkg.kind == fromDisk:
		return in.link(filePath(pkg.url), dir)
	case p.format != "":
		return in.download(pkg.url, p, dir)
	case pagesSeen == maxPages:
		return fmt.Errorf("%d pages in a row each named another", maxPages)
	}
	next, err := in.askPage(pkg.url)
	if err != nil {
		return err
	}
	// The directory that a page names is the whole package.
	whole := dir + "+"
	if err := in.fetch(next, whole, pagesSeen+1); err != nil {
		return err
	}
	subdir, err := findSubdir(whole, next)
	if err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(filepath.Join(whole, subdir))
	if err != nil {
		return err
	}
	return os.Rename(target, dir)
}

// findSubdir expands a glob, which must match one directory.
func findSubdir(root string, pkg source) (string, error) {
	if pkg.subdir == "" {
		return ".", nil
	}
	matches := []string{pkg.subdir}
	if !isDir(filepath.Join(root, pkg.subdir)) {
		all, _ := fs.Glob(os.DirFS(root), pkg.subdir) // a bad pattern matches nothing
		matches = nil
		for _, match := range all {
			if isDir(filepath.Join(root, match)) && match != ".git" {
				matches = append(matches, match)
			}
		}
	}
	switch {
	case len(matches) == 0:
		return "", fmt.Errorf("the package has no directory %q", pkg.subdir)
	case len(matches) > 1:
		return "", fmt.Errorf("%q matches more than one directory: %s", pkg.subdir, strings.Join(matches, ", "))
	case !place{root, matches[0], pkg.kind == fromDisk}.isInside():
		return "", fmt.Errorf("%q is a link that leads out of the package", matches[0])
	}
	return matches[0], nil
}

// replace leaves what was at root beside draft, so that root is never half there.
func replace(root, draft string) error {
	if err := os.Rename(root, draft+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(draft, root)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

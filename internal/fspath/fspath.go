// Package fspath compares paths that may lead through symbolic links.
package fspath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Tidy drops "." elements and spare slashes. Unlike filepath.Clean it keeps
// "..", which after a symbolic link does not cancel the element before it.
func Tidy(path string) string {
	volume := filepath.VolumeName(path)
	rest := filepath.ToSlash(path[len(volume):])
	if strings.HasPrefix(rest, "/") {
		volume += "/"
	}
	elements := slices.DeleteFunc(strings.Split(rest, "/"), func(e string) bool { return e == "" || e == "." })
	if path = volume + strings.Join(elements, "/"); path == "" {
		return "."
	}
	return path
}

// Parent is the tidy path of the directory that holds path.
func Parent(path string) string {
	dir, _ := filepath.Split(path)
	return Tidy(dir)
}

// Entry spells alike the paths that lead to one entry of one directory, as far
// as symbolic links and the working directory go. It is "" if the directory is not there.
func Entry(path string) string {
	path = Tidy(path)
	dir := Parent(path)
	if !filepath.IsAbs(dir) {
		here, err := os.Getwd()
		if err != nil {
			return ""
		}
		dir = here + "/" + dir // Join would cancel ".." against a link
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return ""
	}
	return filepath.Join(dir, filepath.Base(path))
}

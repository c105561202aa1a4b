package reach

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/internal/sys"
)

// maxLinks is the longest chain of symbolic links that is followed. A link to a folder above it makes an endless one.
const maxLinks = 8

// changes has every path by which a changed file can be named.
type changes struct {
	top string
	// paths is sorted. files gives the changed file that each leads to.
	paths []string
	files map[string]string
}

func newChanges(changed *sys.GitChanges) *changes {
	c := &changes{top: changed.Top, files: map[string]string{}}
	for _, file := range changed.Files {
		if !isLeftByRun(strings.TrimPrefix(file, c.top)) {
			c.files[file] = file
		}
	}
	targets := map[string]string{}
	for link, target := range changed.Links {
		targets[link] = from(filepath.Dir(link), target)
	}
	for range maxLinks {
		c.paths = slices.Sorted(maps.Keys(c.files))
		for _, link := range slices.Sorted(maps.Keys(targets)) {
			c.follow(link, targets[link])
			if _, loops := below(targets[link], link); loops {
				delete(targets, link)
			}
		}
		if len(c.files) == len(c.paths) {
			break
		}
	}
	c.paths = slices.Sorted(maps.Keys(c.files))
	return c
}

// follow adds the names that one link gives to changed files.
func (c *changes) follow(link, target string) {
	add := func(path, file string) {
		if c.files[path] == "" {
			c.files[path] = file
		}
	}
	if file, found := c.above(target); found {
		add(link, file)
	}
	for _, path := range c.startingWith(target) {
		if rest, ok := below(target, path); ok {
			add(link+rest, c.files[path])
		}
	}
}

// find gives a changed file that has a path with this prefix which wanted accepts, or that holds all such paths.
func (c *changes) find(prefix string, wanted func(path string) bool) (file string, found bool) {
	paths := c.startingWith(prefix)
	if i := slices.IndexFunc(paths, wanted); i >= 0 {
		return c.files[paths[i]], true
	}
	return c.above(prefix)
}

func (c *changes) startingWith(prefix string) []string {
	start, _ := slices.BinarySearch(c.paths, prefix)
	end := start
	for end < len(c.paths) && strings.HasPrefix(c.paths[end], prefix) {
		end++
	}
	return c.paths[start:end]
}

// above finds a changed link or submodule on the way to a path.
func (c *changes) above(path string) (file string, found bool) {
	for dir := filepath.Dir(path); len(dir) > len(c.top); dir = filepath.Dir(dir) {
		if file, found = c.files[dir]; found {
			break
		}
	}
	return file, found
}

package upstream

import (
	"path"
	"path/filepath"
	"slices"
)

// maxLinks bounds a chain that crosses into another plan. Each plan has its own copy,
// so whole chains would grow with the square of the number of stacks in a row.
const maxLinks = 12

// Chain explains the change of an output, from its root cause on.
type Chain struct {
	Links []Link
	// Drift means that the root is a change made outside plinth.
	Drift bool
}

// Link is a step of a Chain. Its text names its stack, and its file starts at the folder that was searched.
type Link struct {
	Text, File string
	Line       int
}

// NewChain keeps the start and the end of a chain that is too long.
func NewChain(links []Link, drift bool) Chain {
	if len(links) > maxLinks {
		links = slices.Concat(links[:maxLinks/2], []Link{{Text: "further steps"}}, links[len(links)-maxLinks/2+1:])
	}
	return Chain{links, drift}
}

// Export makes a Link of a step in the Feed's own stack.
func (f *Feed) Export(text, file string, line int) Link {
	if file != "" && !filepath.IsAbs(file) {
		file = path.Join(f.Dir, filepath.ToSlash(file))
	}
	return Link{text + " in stack " + f.Name, file, line}
}

// Local gives the path, from the folder of the Feed's stack, of a file that is named as a Link names it.
func (f *Feed) Local(file string) string {
	local, err := filepath.Rel(f.Dir, file)
	if file == "" || err != nil { // an absolute path is right from anywhere
		return file
	}
	return filepath.ToSlash(local)
}

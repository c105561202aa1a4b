package layout

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/stack"
)

// folder is one that has configuration files.
type folder struct {
	dir string
	// files are its own configuration files, and links the paths of those that it links to.
	files, links []string
	hasState     bool
	// worked means that it has a lock file or variable values, as a folder does that someone runs a tool in.
	worked     bool
	terragrunt bool
}

// toolFolders hold only what tools have put there.
var toolFolders = []string{".git", ".terraform", ".terragrunt-cache", "node_modules"}

type walker struct {
	*finder
	file    *file
	ignored map[string]bool
	found   []*folder
}

// walk lists the folders that have configuration. It follows no link, so it meets each once.
func (f *finder) walk(file *file) []*folder {
	w := &walker{finder: f, file: file, ignored: map[string]bool{}}
	// Without git, or outside a repository, nothing is ignored.
	listed, _ := f.env.GitOutput(f.ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for name := range strings.SplitSeq(listed, "\x00") {
		w.ignored[strings.TrimSuffix(name, "/")] = true
	}
	w.visit(".")
	return w.found
}

func (w *walker) visit(dir string) {
	entries, err := w.env.ReadDir(dir)
	if err != nil && !w.file.excludes(dir) {
		w.add(diag.Warning(nil, "Cannot look for stacks in "+dir, "%s. Any stack there is left out.", err))
	}
	if dir != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == FileName }) {
		w.leaveOut(dir, "it has a "+FileName+" of its own")
		if !w.file.excludes(dir) {
			w.add(diag.Warning(nil, "Stacks were left out", "%s has a %s of its own, so run plinth there for its stacks. To silence this, add it to exclude.", dir, FileName))
		}
		return
	}
	here := &folder{dir: dir}
	for _, entry := range entries {
		if stack.IsState(entry.Name()) {
			here.hasState = true
		} else if entry.IsDir() {
			w.enter(path.Join(dir, entry.Name()))
		} else {
			w.note(here, entry)
		}
	}
	if len(here.files)+len(here.links) > 0 {
		w.found = append(w.found, here)
	}
}

func (w *walker) enter(dir string) {
	name, dataDir := path.Base(dir), stack.DataDir(w.env)
	switch {
	case slices.Contains(toolFolders, name) || name == filepath.Clean(dataDir) || w.env.Abs(dir) == w.env.Abs(dataDir):
	case strings.HasPrefix(name, "."):
		w.leaveOut(dir, "it is hidden, and was not searched")
	case w.ignored[dir]:
		w.leaveOut(dir, "git ignores it, and it was not searched")
	case w.ctx.Err() == nil:
		w.visit(dir)
	}
}

func (w *walker) note(here *folder, entry fs.DirEntry) {
	name, isLink := entry.Name(), entry.Type()&fs.ModeSymlink != 0
	at, stem := path.Join(here.dir, name), strings.TrimSuffix(name, ".json")
	switch isConfig := !strings.HasPrefix(name, ".") && (strings.HasSuffix(stem, ".tf") || tree.IsTofuFile(name)); {
	case isConfig && isLink:
		target, _ := w.env.EvalSymlinks(w.env.Abs(at)) // loading reports a broken link
		here.links = append(here.links, w.relative(target))
	case isConfig:
		here.files = append(here.files, at)
	case name == ".terraform.lock.hcl" || strings.HasSuffix(stem, ".tfvars"):
		here.worked = true
	case stem == "terragrunt.hcl":
		here.terragrunt = true
	case isLink && w.env.IsDir(at):
		w.leaveOut(at, "it is a link, and was not followed")
	}
}

func (f *finder) leaveOut(dir, reason string) { f.LeftOut = append(f.LeftOut, LeftOut{dir, reason}) }

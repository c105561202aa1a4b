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
		switch {
		case stack.IsState(entry.Name()):
			here.hasState = true
		case entry.IsDir():
			w.enter(path.Join(dir, entry.Name()))
		default:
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
		w.passOver(dir, "it is hidden")
	case w.ignored[dir]:
		w.passOver(dir, "git ignores it")
	case w.ctx.Err() == nil:
		w.visit(dir)
	}
}

func (w *walker) note(here *folder, entry fs.DirEntry) {
	name, isLink := entry.Name(), entry.Type()&fs.ModeSymlink != 0
	at, stem := path.Join(here.dir, name), strings.TrimSuffix(name, ".json")
	switch {
	case isConfig(name) && isLink:
		target, _ := w.env.EvalSymlinks(w.env.Abs(at)) // loading reports a broken link
		here.links = append(here.links, w.relative(target))
	case isConfig(name):
		here.files = append(here.files, at)
	case name == ".terraform.lock.hcl" || strings.HasSuffix(stem, ".tfvars"):
		here.worked = true
	case stem == "terragrunt.hcl":
		here.terragrunt = true
	case isLink && w.env.IsDir(at):
		w.passOver(at, "it is a link")
	}
}

func isConfig(name string) bool {
	return !strings.HasPrefix(name, ".") && (strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tf") || tree.IsTofuFile(name))
}

func (l *Layout) leaveOut(dir, reason string) { l.leftOut = append(l.leftOut, LeftOut{dir, reason}) }

func (l *Layout) passOver(dir, reason string) {
	l.unsearched = append(l.unsearched, LeftOut{dir, reason})
}

// LeftOut lists, by name, the folders that hold configuration and are no stacks.
// It searches those that Find passed over, which may be large.
func (l *Layout) LeftOut() []LeftOut {
	all := slices.Clone(l.leftOut)
	for _, folder := range l.unsearched {
		_ = fs.WalkDir(l.env.DirFS(folder.Dir), ".", func(_ string, entry fs.DirEntry, err error) error { // what cannot be read is not listed
			if err != nil || entry.IsDir() || !isConfig(entry.Name()) {
				return nil
			}
			all = append(all, folder)
			return fs.SkipAll
		})
	}
	slices.SortFunc(all, func(a, b LeftOut) int { return strings.Compare(a.Dir, b.Dir) })
	return all
}

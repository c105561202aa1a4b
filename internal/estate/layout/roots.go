package layout

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/plinth-iac/plinth/internal/install/modules"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// libraryNames are those of folders that hold libraries, examples and tests.
var libraryNames = []string{
	"modules", "module", "_modules", "shared-modules", "terraform-modules", "terraform_modules", "tf-modules", "vendor",
	"examples", "example", "samples", "templates", "tests", "testdata", "fixtures", "test-fixtures", "test_fixtures",
}

// usage says which folder first calls each other one, and which first links to each file.
type usage struct{ callers, linkers map[string]string }

// roots picks the stacks among the candidates, and notes why the others are none.
func (f *finder) roots(candidates []*candidate, file *file) []*candidate {
	if f.ctx.Err() != nil {
		return nil
	}
	used := f.usage(candidates)
	var roots []*candidate
	for _, c := range candidates {
		switch reason := used.whyNoRoot(c); {
		case c.folder == nil:
			roots = append(roots, c)
		case file.excludes(c.Dir):
			f.leaveOut(c.Dir, FileName+" excludes it")
		case reason != "":
			f.leaveOut(c.Dir, reason)
			if c.mayHaveBackend {
				f.warnIfBroken(c.Stack, "The folder is left out, but it seems to have a backend, and so may be a stack.")
			}
		default:
			roots = append(roots, c)
		}
	}
	return roots
}

func (f *finder) usage(candidates []*candidate) usage {
	u := usage{map[string]string{}, map[string]string{}}
	repository := sync.OnceValue(f.repository)
	for _, c := range candidates {
		for _, call := range c.Config.Tree.Root.Calls {
			if dir, own := modules.InRepository(call.Source, repository); own {
				dir = f.relative(filepath.Join(repository()[0], dir))
				u.callers[dir] = cmp.Or(u.callers[dir], c.Dir)
			}
		}
		for _, dir := range c.Modules {
			u.callers[dir] = cmp.Or(u.callers[dir], c.Dir)
		}
		if c.folder != nil {
			for _, target := range c.folder.links {
				u.linkers[target] = cmp.Or(u.linkers[target], c.Dir)
			}
		}
	}
	return u
}

// repository lists the addresses of the one that holds the searched folder: its top folder, and then its remotes.
func (f *finder) repository() []string {
	top, err := f.env.GitOutput(f.ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil
	}
	remotes, _ := f.env.GitOutput(f.ctx, "config", "--get-regexp", `^remote\..*\.url$`) // it fails if there is none
	return strings.Split(strings.TrimSpace(top+remotes), "\n")
}

// RunByTerragrunt is the LeftOut.Reason of a folder that has a state, which plinth cannot find.
const RunByTerragrunt = "Terragrunt runs it"

// whyNoRoot is "" for a root.
func (u usage) whyNoRoot(c *candidate) string {
	found, root := c.folder, c.Config.Tree.Root
	unlinked := func(file string) bool { return u.linkers[file] == "" }
	switch {
	case found == nil:
		return ""
	case found.terragrunt: // alone, the folder lacks its inputs and maybe its backend
		return RunByTerragrunt
	case found.hasState:
		return ""
	case !found.worked && len(found.links) == 0 && !slices.ContainsFunc(found.files, unlinked):
		return "its files are linked into " + u.linkers[found.files[0]]
	case namesState(root):
		return ""
	case u.callers[c.Dir] != "":
		return u.callers[c.Dir] + " calls it as a module"
	}
	if name := libraryIn(c.Dir, root.Backend != nil); name != "" {
		return "it is in a folder named " + name + ", and names no state"
	}
	return whyIncomplete(c)
}

// namesState is false for an empty backend block, which a library may have for a wrapper to fill in.
func namesState(root *tree.Module) bool {
	if root.Backend == nil {
		return false
	}
	settings, nested := root.Backend.Body.JustAttributes()
	return len(settings) > 0 || nested.HasErrors()
}

// libraryIn takes "test" for an environment if the folder has any backend block, or is so named itself.
func libraryIn(dir string, hasBackend bool) string {
	names := strings.Split(dir, "/")
	for i, name := range names {
		lower := strings.ToLower(name)
		if slices.Contains(libraryNames, lower) || lower == "test" && !hasBackend && i < len(names)-1 {
			return name
		}
	}
	return ""
}

// whyIncomplete is "" unless a folder could not be planned by itself, or would have nothing to plan.
func whyIncomplete(c *candidate) string {
	root := c.Config.Tree.Root
	if root.Backend != nil || len(c.Broken) > 0 {
		return ""
	}
	for _, requirement := range root.Requirements {
		if len(requirement.Aliases) > 0 {
			return "it needs a caller to pass it providers"
		}
	}
	if len(root.Resources)+len(root.Calls)+len(root.Outputs)+len(root.Imports)+len(root.Checks) == 0 {
		return "it declares nothing to plan"
	}
	return ""
}

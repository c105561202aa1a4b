package layout

import (
	"context"
	"maps"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/sys"
)

const dataDirVariable = "TF_DATA_DIR"

// finder holds what one Find needs until the Layout is whole.
type finder struct {
	*Layout
	ctx context.Context
	// top is the searched folder, with its links resolved.
	top    string
	inputs []config.InputFlag
	parses parses
	// instances has the stacks of each block that has for_each.
	instances map[string][]*Stack
	diags     hcl.Diagnostics
}

// candidate is a stack that plinth.hcl declares, or a folder that may be one.
type candidate struct {
	*Stack
	// folder is nil for a declared stack.
	folder *folder
	survey *stack.Survey
	// mayHaveBackend is set if a file that cannot be read seems to have a backend block.
	mayHaveBackend bool
}

// Find reads the folders below env's, and plinth.hcl. Inputs are the -var and -var-file options, which every stack gets; their files have absolute paths.
// A stack that cannot be read is only a warning, so that work on the others can go on. After an error the Layout has no stacks.
func Find(ctx context.Context, env *sys.Env, inputs ...config.InputFlag) (*Layout, hcl.Diagnostics) {
	l := &Layout{env: env, Files: map[string]*hcl.File{}, byName: map[string]*Stack{}, byPlace: map[string]*Stack{}}
	f := &finder{Layout: l, ctx: ctx, inputs: inputs, instances: map[string][]*Stack{}}
	if f.find(); f.diags.HasErrors() {
		l.Stacks = nil
	}
	return l, f.diags
}

func (f *finder) find() {
	var err error
	if f.top, err = f.env.EvalSymlinks(f.env.Dir()); err != nil {
		f.add(diag.Error(nil, "Cannot look for stacks", "%s.", err))
		return
	}
	file := f.readFile()
	if f.diags.HasErrors() {
		return
	}
	candidates := f.candidates(file)
	if f.diags.HasErrors() {
		return
	}
	inParallel(candidates, f.survey)
	roots := f.roots(candidates, file)
	inParallel(roots, f.describe)
	if f.ctx.Err() != nil {
		f.add(diag.Error(nil, "Operation cancelled", "The search for stacks was interrupted."))
		return
	}
	f.index(roots)
	f.link()
	if !f.diags.HasErrors() {
		f.sort()
	}
}

func (f *finder) add(diags hcl.Diagnostics) { f.diags = append(f.diags, diags...) }

func inParallel(all []*candidate, do func(*candidate)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range all {
		group.Go(func() error {
			do(c)
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// candidates puts a folder's declared stacks in the place of the one that it would be.
func (f *finder) candidates(file *file) []*candidate {
	var all []*candidate
	sharing := map[string]int{}
	for _, d := range file.stacks {
		d.dir = f.declaredDir(d)
		sharing[d.dir]++
	}
	for _, d := range file.stacks {
		s := &Stack{Name: d.name, Dir: d.dir, VarFiles: d.varFiles, BackendSettings: d.backend, Inputs: d.expressions(), Declared: d.digest(), declaration: d}
		s.Env = f.envOf(s, d.keyed || sharing[d.dir] > 1).With(d.env...)
		all = append(all, &candidate{Stack: s})
	}
	for _, found := range f.walk(file) {
		if sharing[found.dir] == 0 {
			s := &Stack{Name: found.dir, Dir: found.dir}
			s.Env = f.envOf(s, false)
			all = append(all, &candidate{Stack: s, folder: found})
		}
	}
	return all
}

// declaredDir resolves links, as -chdir does.
func (f *finder) declaredDir(d *declaration) string {
	resolved, err := f.env.EvalSymlinks(f.env.Abs(d.dir))
	switch dir := f.relative(resolved); {
	case err != nil || !f.env.IsDir(resolved):
		f.add(diag.Error(&d.dirRange, "No such folder", "The stack %q is in %q, which is not a folder.", d.name, d.dir))
	case !filepath.IsLocal(dir):
		f.add(diag.Error(&d.dirRange, "Stack outside the folder", "The stack %q must be in the folder of %s, or below it.", d.name, FileName))
	default:
		return dir
	}
	return d.dir
}

// envOf gives a stack a data directory of its own wherever it would share one.
func (f *finder) envOf(s *Stack, sharesFolder bool) *sys.Env {
	env := f.env.In(filepath.Join(f.top, s.Dir))
	if dir := stack.DataDir(env); sharesFolder || !filepath.IsLocal(dir) {
		return env.With(dataDirVariable + "=" + filepath.Join(dir, "stacks", "_"+url.QueryEscape(s.Name)))
	}
	return env
}

// relative turns an absolute path into one with slashes that starts at the searched folder.
func (f *finder) relative(absolute string) string {
	if rest, err := filepath.Rel(f.top, absolute); err == nil {
		return filepath.ToSlash(rest)
	}
	return absolute
}

// pathOf is relative for a path that starts at a stack's folder.
func (f *finder) pathOf(s *Stack, name string) string { return f.relative(s.Env.Abs(name)) }

func (f *finder) survey(c *candidate) {
	if f.ctx.Err() != nil {
		return
	}
	opts := stack.SurveyOptions{Env: c.Env, BackendSettings: c.BackendSettings, Parse: f.parses.parse}
	for _, name := range c.VarFiles {
		opts.Inputs = append(opts.Inputs, config.InputFlag{File: true, Text: name})
	}
	opts.Inputs = append(opts.Inputs, f.inputs...)
	if c.declaration != nil {
		opts.Values, _ = c.declaration.inputValues() // decoding has reported what fails
	}
	c.survey = stack.NewSurvey(f.ctx, opts)
	c.Config, c.Workspace = c.survey.Config, c.survey.Workspace
	if c.declaration == nil && c.Workspace != backend.DefaultWorkspace {
		c.Name += ":" + c.Workspace
	}
	for _, name := range slices.Sorted(maps.Keys(c.Config.Files)) {
		if faults := f.parses.faults(c.Env, name); faults != nil {
			c.Broken = append(c.Broken, faults...)
			f.skim(c, name)
		}
	}
	f.noteModules(c.Stack)
}

func (f *finder) noteModules(s *Stack) {
	installed := s.Env.Abs(stack.DataDir(s.Env)) + string(filepath.Separator)
	for _, m := range s.Config.Tree.Modules() {
		if m.Parent != nil && !strings.HasPrefix(s.Env.Abs(m.Dir), installed) {
			s.Modules = append(s.Modules, f.pathOf(s, m.Dir))
		}
		for name, call := range m.Calls {
			if call.Module == nil || call.Module.Unreadable {
				s.Uninstalled = append(s.Uninstalled, string(m.Path.Child(name)))
			}
		}
	}
	slices.Sort(s.Modules)
	slices.Sort(s.Uninstalled)
	s.Modules = slices.Compact(s.Modules)
}

// describe finds what only a stack needs: its state, and those that it reads.
func (f *finder) describe(c *candidate) {
	c.stateName = c.survey.State()
	c.Place, c.State = f.place(c.Stack, c.stateName)
	c.Reads = f.reads(c)
	c.Broken = append(c.Broken, c.survey.Diagnostics...)
}

func (f *finder) index(roots []*candidate) {
	slices.SortStableFunc(roots, func(a, b *candidate) int { return strings.Compare(a.Name, b.Name) })
	dataDirs := map[string]*Stack{}
	for _, c := range roots {
		s, dataDir := c.Stack, c.Env.Abs(stack.DataDir(c.Env))
		switch {
		case f.byName[s.Name] != nil:
			f.add(diag.Error(declaredAt(s, f.byName[s.Name]), "Two stacks with one name",
				"%q names a stack in %s and one in %s. Give one of them another name.", s.Name, f.byName[s.Name].Dir, s.Dir))
		case dataDirs[dataDir] != nil:
			f.add(diag.Error(declaredAt(s, dataDirs[dataDir]), "Two stacks with one data directory",
				"The stacks %q and %q would overwrite each other's backend settings. Give each its own %s, or none.", dataDirs[dataDir].Name, s.Name, dataDirVariable))
		case s.declaration != nil && s.Config.Empty():
			f.add(diag.Error(&s.declaration.dirRange, "No configuration files", "The stack %q is in %s, which has no .tf files.", s.Name, s.Dir))
		}
		if d := s.declaration; d != nil && d.keyed {
			f.instances[d.label] = append(f.instances[d.label], s)
		}
		f.checkInputs(s)
		f.warnIfBroken(s, "Until that is mended, the stack cannot be planned, and its place in the order may be wrong. "+
			"To go on without it, add its folder to exclude in plinth.hcl.")
		f.byName[s.Name], dataDirs[dataDir] = s, s
		f.Stacks = append(f.Stacks, s)
	}
}

// declaredAt is the block of the first of these that has one, or nil.
func declaredAt(stacks ...*Stack) *hcl.Range {
	for _, s := range stacks {
		if s.declaration != nil {
			return &s.declaration.source
		}
	}
	return nil
}

// rebased makes a range of a stack's configuration start at the searched folder.
func (f *finder) rebased(s *Stack, at hcl.Range) hcl.Range {
	at.Filename = f.pathOf(s, at.Filename)
	return at
}

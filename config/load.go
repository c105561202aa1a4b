package config

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/config/internal/syntax"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/lang/tool"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/sys"
)

const (
	maxDepth = 64
	// maxModules stops a tree whose every level calls the next one twice.
	maxModules = 100_000
)

// Options says what Load reads.
type Options struct {
	// Dir is the root module's directory, and path.root. It is "." or an absolute path, and the relative
	// paths of functions, provisioners and built-in providers start there. With any other Dir they start
	// at the working directory, as path.module then does.
	Dir string
	// Env is for the engine. It stands in for the process's working directory and variables.
	Env *sys.Env
	// Parse is for the engine. If set, it reads each configuration file, so that many loads can share one parse.
	Parse textfile.Parser
	// Inputs, Workspace and Functions serve early evaluation: that of module sources and the backend.
	Inputs    Inputs
	Workspace string
	Functions map[string]function.Function
	// Locate finds a module whose source is not a local path. If it is nil, such modules are refused.
	Locate func(ModuleRequest) (dir string, diags hcl.Diagnostics)
	// LocateLocal, if set, may refuse or replace the directory that a local source leads to.
	LocateLocal func(r ModuleRequest, dir string) (string, hcl.Diagnostics)
	// Ask, if set, prompts for a required root variable that is needed early. The answer is added to Inputs.
	Ask func(*tree.Variable) (text string, ok bool)
	// Snapshot, if set, is read in place of the disk, Dir, Locate and LocateLocal.
	Snapshot *tree.Snapshot
	// AssumeAliases gives the root's configuration_aliases empty configurations,
	// so that a module meant to be called can be validated alone. It also only
	// warns of the mistakes that matter to nothing but a plan. Never plan with it.
	AssumeAliases bool
	// Imports are added to the root module's import blocks. A Snapshot does not hold them.
	Imports []GivenImport
	// RuleFiles add their rules to those of the root module, and to those of a Snapshot.
	RuleFiles []RuleFile
	// DraftImports adds a Draft resource for each import target that the root module
	// lacks, so that its configuration can be generated. Only an Adopt plan accepts one.
	DraftImports bool
	// Query is for the engine. It adds the root module's query files, whose list blocks no plan can run.
	Query bool
	// Home is the project's home tool, OpenTofu unless it is set. A Snapshot has its own.
	Home tool.Home
}

// ModuleRequest asks where the module of a call is.
type ModuleRequest struct {
	Path            addr.Module
	Source, Version string
	Range           hcl.Range
	// Host is the registry for a source that names none.
	Host string
}

// Load reads the root module and all that it calls. The Config is
// never nil, but after an error only Files can be relied on.
func Load(opts Options) (*Config, hcl.Diagnostics) {
	dir := cleanDir(opts.Dir)
	if opts.Snapshot != nil {
		dir = cleanDir(opts.Snapshot.Dirs[""])
	}
	if filepath.IsAbs(dir) {
		opts.Env = sys.NewEnv(filepath.FromSlash(dir), opts.Env.Vars())
	}
	c := &Config{Files: map[string]*hcl.File{}, early: newEarly(opts, dir)}
	l := &loader{
		opts: opts, config: c, dirs: map[string]*directory{}, splitter: syntax.Splitter{Files: c.Files}, source: disk{env: opts.Env, parser: opts.Parse},
		calls: map[*tree.Call]*callSyntax{}, passed: map[*tree.Module]map[addr.ProviderConfig]tree.Binding{},
		resourceProviders: map[*tree.Resource]*providerRef{}, importProviders: map[*tree.Import]*providerRef{},
		providerBlocks: map[*tree.Provider]*block{},
	}
	if opts.Snapshot != nil {
		l.source, l.opts.Home = sourceOf(opts.Snapshot), homeOf(opts.Snapshot)
	}
	c.Tree = tree.New(newModule(dir))
	c.Tree.Env, c.Tree.Home, c.Tree.HomeCertain = opts.Env, l.opts.Home.Tool, l.opts.Home.Certain
	l.load(c.Tree.Root)
	l.warnOfTofuFiles()
	for _, m := range c.Tree.Modules() {
		l.bindProviders(m)
	}
	for _, link := range l.bound {
		link()
	}
	c.Tree.IndexRemovals()
	c.Tree.IndexSources()
	if !l.diags.HasErrors() {
		l.checkImports()
		l.checkConstants()
		l.applyOverlays()
	}
	return c, tidy(l.diags)
}

// report gathers diagnostics.
type report struct{ diags hcl.Diagnostics }

// add reports whether diags is free of errors.
func (r *report) add(diags hcl.Diagnostics) bool {
	r.diags = append(r.diags, diags...)
	return !diags.HasErrors()
}

func (r *report) fail(at hcl.Range, summary, detail string, args ...any) {
	r.add(diag.Error(&at, summary, detail, args...))
}

func (r *report) warn(at hcl.Range, summary, detail string, args ...any) {
	r.add(diag.Warning(&at, summary, detail, args...))
}

// tidy orders diagnostics by position, and drops the repeats that come from calling a directory twice.
func tidy(diags hcl.Diagnostics) hcl.Diagnostics {
	compare := func(a, b *hcl.Diagnostic) int {
		x, y := cmp.Or(a.Subject, &hcl.Range{}), cmp.Or(b.Subject, &hcl.Range{})
		return cmp.Or(strings.Compare(x.Filename, y.Filename), cmp.Compare(x.Start.Byte, y.Start.Byte),
			strings.Compare(a.Summary, b.Summary), strings.Compare(a.Detail, b.Detail))
	}
	slices.SortStableFunc(diags, compare)
	return slices.CompactFunc(diags, func(a, b *hcl.Diagnostic) bool { return compare(a, b) == 0 })
}

// loader holds what one Load needs until the tree is whole.
type loader struct {
	report
	opts     Options
	config   *Config
	source   source
	dirs     map[string]*directory
	splitter syntax.Splitter
	calls    map[*tree.Call]*callSyntax
	// These hold providers as they are written, until they are bound.
	resourceProviders map[*tree.Resource]*providerRef
	importProviders   map[*tree.Import]*providerRef
	providerBlocks    map[*tree.Provider]*block
	// passed holds what each module's call gives in its providers argument, by the module's own address for it.
	passed map[*tree.Module]map[addr.ProviderConfig]tree.Binding
	// bound holds what runs once every provider is bound.
	bound []func()
	// halted is set once the tree has passed a limit.
	halted bool
}

func cleanDir(dir string) string { return filepath.ToSlash(filepath.Clean(dir)) }

func newModule(dir string) *tree.Module {
	return &tree.Module{
		Dir:          dir,
		Variables:    map[string]*tree.Variable{},
		Locals:       map[string]*tree.Local{},
		Outputs:      map[string]*tree.Output{},
		Resources:    map[addr.Resource]*tree.Resource{},
		Calls:        map[string]*tree.Call{},
		Checks:       map[string]*tree.Check{},
		Providers:    map[addr.ProviderConfig]*tree.Provider{},
		Requirements: map[string]*tree.Requirement{},
		ProviderMeta: map[addr.Provider]hcl.Body{},
	}
}

func (l *loader) load(m *tree.Module) {
	dir := l.directory(m.Dir)
	if m.Call == nil && l.opts.Query {
		l.addQueryFiles(m.Dir, dir)
	}
	switch {
	case m.Call == nil && dir.err != nil:
		l.add(diag.Error(nil, "Unreadable configuration directory", "The directory %q cannot be read: %s.", m.Dir, dir.err))
	case m.Call == nil:
		l.config.empty = dir.fileCount == 0
	case dir.err != nil:
		l.fail(l.calls[m.Call].source.Range(), "Unreadable module directory",
			"The directory %q of %s cannot be read: %s.", m.Dir, m.Path, dir.err)
	}
	// What is left of a file with a syntax error would only cause false reports.
	m.Unreadable = dir.err != nil || dir.broken
	if m.Unreadable {
		return
	}
	d := &decoder{loader: l, m: m, linker: linker{report: &l.report, m: m}}
	d.module(dir)
	for _, name := range slices.Sorted(maps.Keys(m.Calls)) {
		l.loadChild(m, m.Calls[name])
	}
	for _, link := range d.links {
		link()
	}
}

func (l *loader) loadChild(parent *tree.Module, call *tree.Call) {
	if l.halted || l.calls[call].source == nil || !l.evaluateSource(parent, call) {
		return
	}
	at := parent.Path.Child(call.Name)
	dir, ok := l.locate(parent, call, at)
	if !ok || !l.withinLimits(parent, call, dir) {
		return
	}
	child := newModule(dir)
	child.Path, child.Parent, child.Call = at, parent, call
	call.Module = child
	l.config.Tree.Add(child)
	l.load(child)
	if !child.Unreadable {
		l.checkArguments(call)
	}
}

func (l *loader) locate(parent *tree.Module, call *tree.Call, at addr.Module) (string, bool) {
	where := l.calls[call].source.Range()
	slashed := strings.ReplaceAll(call.Source, `\`, "/")
	beside := cleanDir(parent.Dir + "/" + path.Clean(slashed))
	switch local := strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../"); {
	case local && call.Version != "":
		l.fail(l.calls[call].version.Range(), "Version of a local module",
			"Only modules from a registry have versions, and %q is a local path. Remove the version argument.", call.Source)
	case l.opts.Snapshot != nil:
		if dir, ok := l.opts.Snapshot.Dirs[at]; ok {
			return dir, true
		}
		if local {
			return beside, true
		}
		l.fail(where, "Module missing from the saved configuration", "The saved configuration does not hold %s. Make a new plan.", at)
	case local && l.opts.LocateLocal == nil:
		return beside, true
	case local:
		dir, diags := l.opts.LocateLocal(ModuleRequest{Path: at, Source: call.Source, Range: where}, beside)
		return cleanDir(dir), l.add(diags)
	case l.opts.Locate == nil:
		l.fail(where, "Unsupported module source",
			`The source %q is not a local path, and remote modules cannot be installed. A local path starts with "./" or "../".`, call.Source)
	default:
		dir, diags := l.opts.Locate(ModuleRequest{Path: at, Source: call.Source, Version: call.Version, Range: where, Host: l.opts.Home.Tool.Host()})
		return cleanDir(dir), l.add(diags)
	}
	return "", false
}

func (l *loader) withinLimits(parent *tree.Module, call *tree.Call, dir string) bool {
	depth := 0
	for m := parent; m != nil; m = m.Parent {
		if depth++; m.Dir == dir {
			l.fail(l.calls[call].source.Range(), "Module includes itself",
				"This call leads back to the directory %q, so the calls would never end.", dir)
			return false
		}
	}
	switch {
	case depth > maxDepth:
		l.fail(call.Range, "Modules nested too deeply",
			"Module calls may nest %d deep. Check whether a module reaches itself through a symbolic link or a remote source.", maxDepth)
	case l.config.Tree.Len() > maxModules:
		l.fail(call.Range, "Too many module calls",
			"A configuration may hold %d module calls. Use count or for_each in place of repeated module blocks.", maxModules)
	default:
		return true
	}
	l.halted = true
	return false
}

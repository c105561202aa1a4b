package reach

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
)

// reads is what one stack may read.
type reads struct {
	finder *Finder
	stack  *layout.Stack
	// root is the stack's folder, without links. Relative paths start there.
	root string
	// given has what the root module's variables are set to.
	given map[string]texts

	// modules has the folders of the root module and of the local ones.
	modules []string
	paths   []pattern
	doubts  []doubt

	seen map[pattern]bool
	// calls counts module calls, and templates has those that are being read.
	calls     int
	templates map[string]bool
}

// doubt is a place that may read any file.
type doubt struct {
	at hcl.Range
	// ofModule means that it may read even configuration.
	ofModule bool
}

// pattern matches a file, and all that is in a folder.
type pattern struct {
	prefix string
	// With gap, anything may follow prefix, up to suffix.
	gap    bool
	suffix string
}

func (p pattern) matches(path string) bool {
	rest, ok := below(p.prefix, path)
	if !p.gap {
		return ok
	}
	return p.suffix == "" || strings.Contains(rest+separator, p.suffix+separator)
}

func (f *Finder) readsOf(s *layout.Stack) *reads {
	r := &reads{finder: f, stack: s, root: resolved(f.env, s.Env.Dir()), seen: map[pattern]bool{}, templates: map[string]bool{}}
	opts := f.optionsOf(s)
	r.addModule(from(f.here, s.Dir))
	r.addModule(r.root)
	for _, file := range slices.Concat(s.BackendSettings, opts.RuleFiles) {
		r.addPath(file)
	}
	root := r.newModule(r.root, nil)
	r.given = r.variables(opts.Inputs)
	root.walk()
	for _, file := range opts.RuleFiles {
		rules := newFolder()
		rules.addFile(f, from(r.root, file))
		for _, block := range rules.blocks {
			scope{module: root}.body(block.Body, false)
		}
	}
	return r
}

func (r *reads) variables(inputs []config.InputFlag) map[string]texts {
	values := map[string]texts{}
	for _, entry := range r.stack.Env.Vars() {
		if setting, isInput := strings.CutPrefix(entry, "TF_VAR_"); isInput {
			setVariable(values, setting)
		}
	}
	var flags []config.InputFlag
	for _, file := range r.finder.folder(r.root).automatic {
		flags = append(flags, config.InputFlag{File: true, Text: file})
	}
	for _, flag := range append(flags, inputs...) {
		if flag.File {
			r.addPath(flag.Text)
			maps.Copy(values, r.variableFile(flag.Text))
		} else {
			setVariable(values, flag.Text)
		}
	}
	for name, expr := range r.stack.Inputs {
		value, _ := expr.Value(&hcl.EvalContext{}) // other stacks' outputs are unknown
		values[name] = union(values[name], textsOf(value))
	}
	return values
}

// setVariable takes NAME=VALUE, where the value may be a string or a collection.
func setVariable(values map[string]texts, setting string) {
	name, text, _ := strings.Cut(setting, "=")
	values[name] = texts{text}
	if expr, diags := textfile.ParseExpression([]byte(text), name, hcl.InitialPos); !diags.HasErrors() && strings.ContainsAny(text, "[{") {
		values[name] = constant(expr)
	}
}

// variableFile leaves a pipe unread, since the stack could not read it again.
func (r *reads) variableFile(path string) map[string]texts {
	values := map[string]texts{}
	file, diags := textfile.Found.ParseFile(r.stack.Env, path)
	if diags.HasErrors() {
		return values
	}
	attrs, _ := file.Body.JustAttributes() // planning reports what is malformed
	for name, attr := range attrs {
		values[name] = constant(attr.Expr)
	}
	return values
}

func constant(expr hcl.Expression) texts {
	value, diags := expr.Value(nil)
	if diags.HasErrors() {
		return union(textsOf(value), unknown)
	}
	return textsOf(value)
}

func (r *reads) addModule(dir string) {
	if !slices.Contains(r.modules, dir) {
		r.modules = append(r.modules, dir)
	}
}

// addFiles notes texts that are certainly paths.
func (r *reads) addFiles(paths texts, at hcl.Range) {
	for _, path := range paths {
		if strings.HasPrefix(path, gap) {
			r.doubts = append(r.doubts, doubt{at: at})
		} else {
			r.addPath(path)
		}
	}
}

// addMentions notes what looks like a path in texts that a provider, a provisioner or a remote module is given.
func (r *reads) addMentions(given texts) {
	isBreak := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune("\"'`=;,:@()<>|&", c) }
	for _, text := range given {
		if !strings.ContainsAny(text, `./\`) {
			continue
		}
		for _, word := range append(strings.FieldsFunc(text, isBreak), text) {
			word = withGlobsAsGaps(word)
			if start, _, _ := strings.Cut(word, gap); strings.ContainsAny(word, `./\`) && filepath.Clean(start) != "." {
				r.addPath(word)
			}
		}
	}
}

func withGlobsAsGaps(path string) string {
	const wildcards = "*?[]{}"
	first, last := strings.IndexAny(path, wildcards), strings.LastIndexAny(path, wildcards)
	if first < 0 {
		return path
	}
	return path[:first] + gap + strings.TrimLeft(path[last+1:], "/")
}

// addPath notes a path, which may have gaps.
func (r *reads) addPath(path string) {
	rooted := filepath.IsAbs(path) || strings.HasPrefix(path, "/")
	for _, p := range r.patternsOf(path) {
		// A text such as "/" or "/*" is not meant to hold the repository.
		if _, inside := below(r.finder.changes.top, p.prefix); !r.seen[p] && (inside || !rooted) {
			r.seen[p] = true
			r.paths = append(r.paths, p)
		}
	}
}

// patternsOf gives a path as it is written, and as the links on its way make it.
func (r *reads) patternsOf(path string) []pattern {
	if path == "" {
		return nil
	}
	start, rest, hasGap := strings.Cut(path, gap)
	dir, name := filepath.Split(start)
	suffix := filepath.FromSlash(rest[strings.LastIndex(rest, gap)+1:])
	if up := strings.Count(rest, ".."); up > 0 {
		dir, name, suffix = dir+strings.Repeat("../", up-1), "", ""
	}
	dirs := []string{from(r.root, dir)}
	if filepath.IsAbs(dir) || strings.Contains(dir, "..") {
		dirs = append(dirs, resolved(r.finder.env, r.stack.Env.Path(dir)))
	}
	var patterns []pattern
	for _, dir := range dirs {
		if hasGap {
			patterns = append(patterns, pattern{strings.TrimSuffix(dir, separator) + separator + name, true, strings.TrimSuffix(suffix, separator)})
		} else {
			patterns = append(patterns, pattern{prefix: filepath.Join(dir, name)})
		}
	}
	return patterns
}

// filesAt lists the files in the repository that a path with gaps may name.
func (r *reads) filesAt(path string) []string {
	if !strings.Contains(path, gap) {
		return []string{r.stack.Env.Path(path)}
	}
	var files []string
	for _, p := range r.patternsOf(path) {
		dir := filepath.Dir(p.prefix)
		if _, inside := below(r.finder.changes.top, dir); !inside {
			continue
		}
		_ = fs.WalkDir(r.finder.env.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			file := filepath.Join(dir, name)
			switch {
			case err != nil: // what cannot be listed is not read
			case entry.IsDir() && (entry.Name() == ".git" || isLeftByRun(entry.Name()+separator)):
				return fs.SkipDir
			case !entry.IsDir() && !isSetting(file) && strings.HasPrefix(file, p.prefix) && p.matches(file):
				files = append(files, file)
			}
			return nil
		})
	}
	return files
}

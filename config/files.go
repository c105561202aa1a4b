package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/lang/tool"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/sys"
)

// source is the disk or a snapshot.
type source interface {
	// list gives the sorted names of the files in dir.
	list(dir string) ([]string, error)
	// parse gives a nil file if it cannot be read as text.
	parse(name string) (*hcl.File, hcl.Diagnostics)
}

// disk reads files of one kind from a stack's folder.
type disk struct {
	env  *sys.Env
	kind textfile.Kind
	// parser, if set, stands in for kind.
	parser textfile.Parser
}

func (d disk) list(dir string) ([]string, error) {
	entries, err := d.env.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return names, pathErr.Err // the caller's message names the directory
	}
	return names, err
}

func (d disk) parse(name string) (*hcl.File, hcl.Diagnostics) {
	if d.parser != nil {
		return d.parser(d.env, name)
	}
	return d.kind.ParseFile(d.env, name)
}

// directory is the parsed files of a module, shared by all its calls.
type directory struct {
	primary, overrides, overlays hcl.Blocks
	fileCount                    int
	// err is about the directory itself; broken means that a file in it did not parse.
	err    error
	broken bool
}

func (l *loader) directory(name string) *directory {
	if dir, ok := l.dirs[name]; ok {
		return dir
	}
	names, err := l.source.list(name)
	names = configFiles(l.forHomeTool(name, names))
	dir := &directory{fileCount: len(names), err: err}
	l.dirs[name] = dir

	files, diags := make([]*hcl.File, len(names)), make([]hcl.Diagnostics, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, base := range names {
		group.Go(func() error {
			files[i], diags[i] = l.source.parse(path.Join(name, base))
			return nil
		})
	}
	_ = group.Wait() // failures are in diags

	for i, base := range names {
		if files[i] != nil {
			l.config.Files[path.Join(name, base)] = files[i]
		}
		if !l.add(diags[i]) {
			dir.broken = true
			continue
		}
		if strings.HasSuffix(base, overlayExtension) {
			l.add(dir.addOverlays(files[i]))
			continue
		}
		content, contentDiags := files[i].Body.Content(fileSchema)
		l.add(contentDiags)
		if stem, _ := splitExtension(base); stem == "override" || strings.HasSuffix(stem, "_override") {
			dir.overrides = append(dir.overrides, content.Blocks...)
		} else {
			dir.primary = append(dir.primary, content.Blocks...)
		}
	}
	return dir
}

// forHomeTool notes the .tofu files among a directory's names, and leaves them out for Terraform.
func (l *loader) forHomeTool(dir string, names []string) []string {
	var kept []string
	for _, name := range names {
		isTofu := tree.IsTofuFile(name) && !strings.HasPrefix(name, ".")
		if isTofu {
			l.config.Tree.TofuFiles = append(l.config.Tree.TofuFiles, path.Join(dir, name))
		}
		if !isTofu || l.opts.Home.Tool == tool.OpenTofu || l.opts.Home.KeepsTofuFiles {
			kept = append(kept, name)
		}
	}
	return kept
}

func (l *loader) warnOfTofuFiles() {
	files := l.config.Tree.TofuFiles
	if len(files) == 0 || l.opts.Home.Tool == tool.OpenTofu {
		return
	}
	which := files[0]
	if len(files) > 1 {
		which += fmt.Sprintf(" and %d more", len(files)-1)
	}
	if l.opts.Home.KeepsTofuFiles {
		l.add(diag.Warning(nil, "Reading .tofu files in a Terraform project",
			"Terraform would not read %s, but the state may depend on what is there. Move that to .tf files before Terraform runs here, "+
				"or it may destroy those objects.", which))
		return
	}
	l.add(diag.Warning(nil, "Ignoring .tofu files in a Terraform project",
		"Like Terraform, plinth does not read %s. To make this an OpenTofu project, set %s=tofu and run `plinth init`.", which, tool.Variable))
}

// configFiles picks the configuration files out of sorted names.
func configFiles(names []string) []string {
	var picked []string
	for _, name := range names {
		stem, extension := splitExtension(name)
		if extension == "" || strings.HasPrefix(name, ".") {
			continue
		}
		if rest, isTF := strings.CutPrefix(extension, ".tf"); isTF {
			if _, hidden := slices.BinarySearch(names, stem+".tofu"+rest); hidden {
				continue
			}
		}
		picked = append(picked, name)
	}
	return picked
}

// splitExtension finds no extension on other files, editors' "a.tf~" and "#a.tf#" among them.
func splitExtension(name string) (stem, extension string) {
	for _, extension := range []string{".tf", ".tf.json", ".tofu", ".tofu.json", overlayExtension} {
		if stem, ok := strings.CutSuffix(name, extension); ok {
			return stem, extension
		}
	}
	return name, ""
}

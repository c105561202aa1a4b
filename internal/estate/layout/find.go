package layout

import (
	"context"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/sys"
)

// Find is a PLACEHOLDER: it takes each */main.tf for a stack, and "../NAME/terraform.tfstate" in it for an edge.
func Find(_ context.Context, env *sys.Env) (*Layout, hcl.Diagnostics) {
	files, _ := fs.Glob(env.DirFS("."), "*/main.tf")
	l, byDir := &Layout{}, map[string]*Stack{}
	var add func(dir string) *Stack
	add = func(dir string) *Stack {
		if byDir[dir] == nil {
			s := &Stack{Name: dir, Dir: dir, Workspace: "default", Env: env.In(dir), Place: env.Abs(dir + "/terraform.tfstate")}
			byDir[dir] = s
			text, _ := fs.ReadFile(env.DirFS("."), dir+"/main.tf")
			for _, match := range regexp.MustCompile(`"\.\./([^/"]+)/terraform.tfstate"`).FindAllSubmatch(text, -1) {
				s.Upstream = append(s.Upstream, Edge{From: add(string(match[1])), AnyOutput: true})
			}
			l.Stacks = append(l.Stacks, s)
		}
		return byDir[dir]
	}
	for _, file := range slices.Sorted(slices.Values(files)) {
		add(path.Dir(file))
	}
	return l, nil
}

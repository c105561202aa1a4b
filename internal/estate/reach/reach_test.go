package reach

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/sys"
)

// Each case has a stack in the folder s, the changed files that reach it, and those that do not. A file that holds "-> PATH" is a link.
var cases = []struct{ name, reach, miss, files string }{
	{"own files", "s/main.tf s/gone.tf s/.terraform.lock.hcl s/a.auto.tfvars s/scripts/run.sh given.tfvars rules.hcl settings.hcl",
		"s/README.md s/nested/main.tf s/nested/data.txt s/gone/main.tf s/plinth.db s/.terraform/x s/terraform.tfstate.backup s2/main.tf x.txt", `
-- s/main.tf --
resource "a" "b" {
  path = "/"
  any  = ["/*", "*", ".", "", "${var.x}/y", "10.0.0.0/16", "https://example.com/"]
}
-- s/nested/main.tf --`},
	{"modules", "m/a/main.tf m/a/run.sh m/b/x.tf.json m/gone/main.tf data/passed.txt data/default.txt data/out.txt data/optional.txt",
		"m/a/README.md m/a/examples/main.tf m/c/main.tf data/other.txt", `
-- s/main.tf --
locals { data = "${path.root}/../data" }
module "a" {
  source = "../m/a"
  file   = "${local.data}/passed.txt"
}
module "gone" { source = "../m/gone" }
output "o" { value = file(module.a.path) }
-- m/a/main.tf --
variable "file" {}
variable "other" { default = "../data/default.txt" }
variable "typed" {
  type    = object({ f = optional(string, "../data/optional.txt") })
  default = {}
}
module "b" { source = "../b" }
module "loop" { source = "../a" }
locals { all = [filemd5(var.file), fileexists(var.other), file(var.typed.f)] }
output "path" { value = "${path.module}/../../data/out.txt" }`},
	{"patterns", "env/prod.yaml docs/a/b.md docs/c.md each/x f/a.json j/b up/c", "env/dev.yaml docs/a.txt each/z f/b.json j/c", `
-- s/main.tf --
variable "env" { default = "dev" }
resource "a" "b" {
  for_each = toset(["x", "y"])
  a = file("../env/${var.env}.yaml")
  b = [for name in fileset("../docs", "**/*.md") : file("../docs/${name}")]
  c = file("../each/${each.value}")
  d = file(format("%s/../f/%s.json", path.module, "a"))
  e = file(join("/", ["..", "j", "b"]))
  f = file("${dirname(abspath(path.root))}/up/c")
}
-- s/terraform.tfvars --
env = "prod"`},
	{"templates", "t/a.tftpl t/b.tftpl inner.txt given.txt", "t/c.txt", `
-- s/main.tf --
output "o" { value = templatefile("../t/a.tftpl", { p = "../given.txt" }) }
-- t/a.tftpl --
%{ if true }${file(p)}%{ endif } ${templatefile("../t/b.tftpl", {})}
-- t/b.tftpl --
${file("../inner.txt")}`},
	{"paths for providers", "src/a/README.md charts/web/Chart.yaml bin/run.sh remote/x dyn/a", "srcs/a charts/db/Chart.yaml bin/other.sh", `
-- s/main.tf --
data "archive_file" "z" {
  source_dir  = "${path.module}/../src"
  output_path = "z.zip"
}
resource "helm_release" "r" {
  chart = "../charts/web"
  hash  = filesha256(data.archive_file.z.output_path)
  provisioner "local-exec" { command = "sh '../bin/run.sh' now" }
  dynamic "d" {
    for_each = ["a"]
    content { text = file("../dyn/${d.value}") }
  }
}
module "remote" {
  source      = "example/lambda/aws"
  source_path = [{ path = "../remote" }]
}`},
	{"json", "m/main.tf a.txt", "b.txt", `
-- s/main.tf.json --
{"module": {"m": {"source": "../m"}}, "resource": {"a": {"b": {"block": [{"x": "${file(\"../a.txt\")}"}]}}}}`},
	{"links", "common/v.tf common/hop.tf real/m/main.tf real/n/main.tf link real/f.txt shared.txt", "common/other.tf real/g.txt", `
-- s/main.tf --
module "m" { source = "../link" }
output "o" { value = [file("../link/../f.txt"), fileset("../d", "*")] }
-- s/v.tf --
-> ../common/hop.tf
-- common/hop.tf --
-> v.tf
-- common/v.tf --
-- link --
-> real/m
-- real/m/main.tf --
module "n" { source = "../n" }
-- d/x --
-> ../shared.txt
-- elsewhere/loop --
-> .`},
	{"submodule", "vendor", "other", `
-- s/main.tf --
module "m" { source = "../vendor/modules/m" }`},
	{"unknown path", "any.txt docs/README.md", "other/main.tf other/.terraform.lock.hcl", `
-- s/main.tf --
output "o" { value = file(data.a.b.path) }`},
	{"unknown module", "other/main.tf", "", `
-- s/main.tf --
variable "source" {}
module "m" { source = var.source }`},
	{"syntax error", "other/main.tf", "", `
-- s/main.tf --
module {{`},
}

func TestWhy(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			top := resolved(nil, t.TempDir())
			links := write(t, top, c.files)
			env := sys.NewEnv(top, nil)
			s := &layout.Stack{Dir: "s", Env: env.In("s"), BackendSettings: []string{"../settings.hcl"}}
			why := func(file string) string {
				changed := &sys.GitChanges{Top: top, Files: []string{filepath.Join(top, file)}, Links: links}
				return NewFinder(env, changed, []*layout.Stack{s}, func(*layout.Stack) Options {
					return Options{[]config.InputFlag{{File: true, Text: "../given.tfvars"}}, []string{filepath.Join(top, "rules.hcl")}}
				}).Why(s)
			}
			for file := range strings.FieldsSeq(c.reach) {
				if got := why(file); !strings.HasPrefix(got, file+" changed") {
					t.Errorf("%s should reach the stack, and the reason is %q", file, got)
				}
			}
			for file := range strings.FieldsSeq(c.miss) {
				if got := why(file); got != "" {
					t.Errorf("%s should not reach the stack, but %s", file, got)
				}
			}
		})
	}
}

func write(t *testing.T, top, archive string) map[string]string {
	links := map[string]string{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		path := filepath.Join(top, file.Name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(string(file.Data), "-> "); err == nil && isLink {
			links[path] = strings.TrimSpace(target)
			err = os.Symlink(links[path], path)
		} else if err == nil {
			err = os.WriteFile(path, file.Data, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return links
}

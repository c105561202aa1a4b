package layout

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/sys"
)

// write makes a folder whose Env has no PATH, so git is not started.
func write(t testing.TB, files map[string]string) *sys.Env {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return sys.NewEnv(dir, nil)
}

func find(t testing.TB, env *sys.Env) *Layout {
	l, diags := Find(t.Context(), env)
	if len(diags) > 0 {
		t.Fatal(diags)
	}
	return l
}

func names(stacks []*Stack) (all []string) {
	for _, s := range stacks {
		all = append(all, s.Name)
	}
	return all
}

const anOutput = `output "a" { value = 1 }`

func reading(label, dir string) string {
	return fmt.Sprintf("data \"terraform_remote_state\" %q {\n backend = \"local\"\n config = { path = \"../%s/terraform.tfstate\" }\n}\n", label, dir)
}

func TestEdgesAreTheReadsAndLayersFollowThem(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		order, files, want := random.Perm(8), map[string]string{}, map[string][]string{}
		for i, n := range order {
			name, text := fmt.Sprint("s", n), anOutput+"\n"
			for _, m := range order[:i] {
				if from := fmt.Sprint("s", m); random.IntN(3) == 0 {
					text += reading(from, from)
					want[name] = append(want[name], from)
				}
			}
			slices.Sort(want[name])
			files[name+"/main.tf"] = text
		}
		l, got := find(t, write(t, files)), map[string][]string{}
		for i, s := range l.Stacks {
			layer := 0
			for _, edge := range s.Upstream {
				got[s.Name] = append(got[s.Name], edge.From.Name)
				layer = max(layer, edge.From.Layer+1)
				if slices.Index(l.Stacks, edge.From) > i {
					t.Errorf("seed %d: %s is before %s", seed, s.Name, edge.From.Name)
				}
			}
			if s.Layer != layer {
				t.Errorf("seed %d: %s is in layer %d, want %d", seed, s.Name, s.Layer, layer)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || len(l.Stacks) != len(order) {
			t.Errorf("seed %d: %d stacks\n%s", seed, len(l.Stacks), diff)
		}
	}
}

func TestOutputsThatAreRead(t *testing.T) {
	const up = "data.terraform_remote_state.up"
	for locals, want := range map[string]string{
		`x = 1`:                                  "[] false",
		`x = [UP.outputs.b, UP.outputs["a"].id]`: "[a b] false",
		"x = UP\ny = local.x.outputs\nz = local.y.a":         "[a] false",
		"x = UP.outputs\ny = keys(local.x)":                  "[] true",
		"x = UP.outputs[local.y]\ny = \"a\"":                 "[] true",
		`x = lookup(UP.outputs, "a")`:                        "[] true",
		`x = "%{for v in UP.outputs.a}${v}%{endfor}"`:        "[a] false",
		"x = UP.outputs\n}\noutput \"o\" {\nvalue = local.x": "[] true",
	} {
		text := reading("up", "up") + "locals {\n" + strings.ReplaceAll(locals, "UP", up) + "\n}\n"
		edge := find(t, write(t, map[string]string{"up/main.tf": anOutput, "down/main.tf": text})).Stacks[1].Upstream[0]
		if got := fmt.Sprint(edge.Outputs, edge.AnyOutput); got != want {
			t.Errorf("%s: got %s, want %s", locals, got, want)
		}
	}
}

func TestReadInAnInstalledModule(t *testing.T) {
	l := find(t, write(t, map[string]string{
		"up/main.tf":                           anOutput,
		"down/main.tf":                         `module "m" { source = "git::https://127.0.0.1/m.git" }`,
		"down/.terraform/modules/m/main.tf":    reading("up", "up"),
		"down/.terraform/modules/modules.json": `{"Modules": [{"Key": "m", "Source": "git::https://127.0.0.1/m.git", "Dir": ".terraform/modules/m"}]}`,
	}))
	if down := l.Stacks[1]; len(down.Upstream) != 1 || down.Uninstalled != nil || down.Modules != nil {
		t.Errorf("got %+v", down)
	}
}

// declared has the folders a and b, where b has the variable v.
func declared(t testing.TB, file string) *sys.Env {
	return write(t, map[string]string{FileName: file, "a/main.tf": anOutput, "b/main.tf": "variable \"v\" {}\n" + anOutput, "empty/notes.txt": ""})
}

const keyed = "stack \"a\" {\nfor_each = [\"x\", \"y\"]\nworkspace = each.key\n}\n"

var mistakes = map[string]string{
	"version = 2\nfuture {}":                                   "reads version 1",
	`stacks "a" {}`:                                            `Did you mean "stack"`,
	`stack "a" { var_file = [] }`:                              `Did you mean "var_files"`,
	`stack "a" { var_files = "x" }`:                            "must be a list of string",
	`stack "a" { var_files = [null] }`:                         "must be a list of string",
	`stack "c" {}`:                                             "not a folder",
	`stack "a" { dir = ".." }`:                                 "or below it",
	`stack "empty" {}`:                                         "no .tf files",
	`stack "" { dir = "a" }`:                                   "cannot name a stack",
	`stack "b" { dir = "a" }`:                                  "Two stacks with one name",
	"stack \"a\" {}\nstack \"a\" {}":                           "Duplicate stack block",
	`stack "a" { workspace = "x/y" }`:                          "cannot name a workspace",
	`stack "a" { workspace = uuid() }`:                         "the same in every run",
	`stack "a" { workspace = stack.b.outputs.a }`:              "Only inputs and after",
	`stack "a" { env = { TF_WORKSPACE = "x" } }`:               "the workspace argument",
	`stack "a" { env = { A = sensitive("x") } }`:               "cannot be sensitive",
	`stack "a" { for_each = 2 }`:                               "must be a map",
	`stack "a" { after = ["a"] }`:                              "a follows a",
	`stack "a" { after = ["c"] }`:                              `No stack is named "c"`,
	`stack "b" { inputs = { w = 1 } }`:                         `no variable "w"`,
	`stack "b" { inputs = { v = 1, v = 2 } }`:                  "Duplicate input",
	`stack "b" { inputs = merge() }`:                           "cannot be computed",
	`stack "b" { inputs = { v = stack.a.id } }`:                "Write .outputs.id",
	`stack "b" { inputs = { v = keys(stack) } }`:               "Name one",
	`stack "b" { inputs = { v = each.key } }`:                  `no variable named "each"`,
	keyed + `stack "b" { inputs = { v = stack.a.outputs.a } }`: "has for_each",
	keyed + `stack "b" { after = [stack.a.z] }`:                `No stack is named "a:z"`,
	`exclude = ["[a"]`:                                         "not a pattern",
	`exclude = ["../a"]`:                                       "not a pattern",
	"locals {\nx = local.y\ny = local.x\n}":                    "depends on itself",
	"stack \"a\" {\nfor_each = [\"x\", \"y\"]\nworkspace = each.key\nenv = { TF_DATA_DIR = \"d\" }\n}": "one data directory",
	`stack "a" { for_each = [for p in setproduct(range(101), range(100)) : join("-", p)] }`:            "may declare 10000",
}

func TestMistakesInTheFile(t *testing.T) {
	for file, want := range mistakes {
		l, diags := Find(t.Context(), declared(t, file))
		if !diags.HasErrors() || !strings.Contains(diags[0].Error(), want) || l.Stacks != nil {
			t.Errorf("%s\ngot %v, want %q", file, diags, want)
		}
	}
}

func TestInputs(t *testing.T) {
	stacks := map[string]cty.Value{}
	for _, name := range []string{"a:x", "a:y"} {
		stacks[name] = cty.ObjectVal(map[string]cty.Value{"outputs": cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal(name)})})
	}
	ctx := &hcl.EvalContext{Variables: map[string]cty.Value{"stack": cty.ObjectVal(stacks)}}
	for expr, want := range map[string]struct {
		value string
		edges int
	}{
		`stack.a.x.outputs.id`:                         {"a:x", 1},
		`stack.a[local.key].outputs.id`:                {"a:y", 1},
		`upper(stack["a:${local.key}"].outputs.id)`:    {"A:Y", 1},
		`join(",", [for s in stack.a : s.outputs.id])`: {"a:x,a:y", 2},
		`join("", [for stack in ["own"] : stack])`:     {"own", 0},
		`{ stack = "key" }["stack"]`:                   {"key", 0},
	} {
		b := find(t, declared(t, keyed+"locals { key = \"y\" }\nstack \"b\" { inputs = { v = "+expr+" } }")).byName["b"]
		got, diags := b.Inputs["v"].Value(ctx)
		if !got.RawEquals(cty.StringVal(want.value)) || len(b.Upstream) != want.edges || len(b.Inputs["v"].Variables()) != want.edges {
			t.Errorf("%s: got %#v with %d edges (%v), want %v", expr, got, len(b.Upstream), diags, want)
		}
	}
}

func TestDeclaredChangesOnlyWithItsOwnStack(t *testing.T) {
	digest := func(prefix, other string) string {
		file := fmt.Sprintf("%slocals {\nprefix = %q\nother = %q\n}\nstack \"b\" { inputs = { v = \"${local.prefix}${stack.a.x.outputs.a}\" } }", keyed, prefix, other)
		return find(t, declared(t, file)).byName["b"].Declared
	}
	if first := digest("p", "o"); first != digest("p", "changed") || first == digest("changed", "o") {
		t.Error("the digest does not follow the locals that the stack uses")
	}
}

func TestNamed(t *testing.T) {
	l := find(t, declared(t, keyed))
	got, diags := l.Named([]string{"b", "*:y", "b"})
	if !slices.Equal(names(got), []string{"a:y", "b"}) || diags != nil {
		t.Errorf("got %v, %v", names(got), diags)
	}
	if _, diags := l.Named([]string{"a:z"}); !diags.HasErrors() {
		t.Error("a name that no stack has was accepted")
	}
}

// FuzzFile also gives each text to a root module, whose files are read past their errors.
func FuzzFile(f *testing.F) {
	for file := range mistakes {
		f.Add(file)
	}
	f.Add(keyed)
	f.Add(reading("up", "a") + "module \"m\" {\nsource = \"../a\"\ncount = var.n\n}\nlocals { x = module.m[0].a")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{FileName, "b/more.tf"} {
			l, diags := Find(t.Context(), write(t, map[string]string{name: text, "a/main.tf": anOutput, "b/main.tf": anOutput}))
			if diags.HasErrors() && l.Stacks != nil {
				t.Errorf("stacks beside %v", diags)
			}
			for i, s := range l.Stacks {
				if slices.ContainsFunc(s.Upstream, func(e Edge) bool { return !slices.Contains(l.Stacks[:i], e.From) }) {
					t.Errorf("%s is before a stack that it follows", s.Name)
				}
			}
		}
	})
}

// BenchmarkFind has 500 stacks, each with an s3 backend, a remote state and a call of one module of 20 resources.
func BenchmarkFind(b *testing.B) {
	module := "variable \"name\" {}\n"
	for i := range 20 {
		module += fmt.Sprintf("resource \"terraform_data\" \"r%d\" {\n input = { name = \"${var.name}-%[1]d\" }\n}\n", i)
	}
	files := map[string]string{"modules/m/main.tf": module}
	for i := range 500 {
		files[fmt.Sprintf("s%d/main.tf", i)] = fmt.Sprintf(`
terraform {
  backend "s3" {
    bucket = "states"
    key    = "s%d"
  }
}
data "terraform_remote_state" "up" {
  backend = "s3"
  config  = { bucket = "states", key = "s%d" }
}
module "m" {
  source = "../modules/m"
  name   = data.terraform_remote_state.up.outputs.name
}
`, i, i/10)
	}
	env := write(b, files)
	for b.Loop() {
		if l := find(b, env); len(l.Stacks) != 500 {
			b.Fatal(len(l.Stacks))
		}
	}
}

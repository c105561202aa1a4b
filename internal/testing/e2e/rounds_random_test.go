//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// TestRoundsMatchTargets gives random configurations to one apply of plinth, and to a sequence of OpenTofu's with -target.
func TestRoundsMatchTargets(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			main, blocks := keyedByOutputs(rand.New(rand.NewPCG(seed, 0)))
			reference, subject := tofu.newProject(t), plinth.newProject(t)
			for _, p := range []*project{reference, subject} {
				p.write("main.tf", []byte(main))
				p.write("one/main.tf", []byte(oneOutput))
				p.init()
			}
			for _, names := range []string{`-var=names=["a","b"]`, `-var=names=["b","c"]`} {
				if !strings.Contains(subject.must("apply", "-auto-approve", names), "deferred") {
					t.Fatalf("nothing was deferred in\n%s", main)
				}
				for _, block := range blocks {
					reference.must("apply", "-auto-approve", names, "-target="+block)
				}
				reference.must("apply", "-auto-approve", names)
				for _, command := range [][]string{{"state", "list"}, {"output", "-raw", "all"}} {
					got, want := strings.Fields(subject.must(command...)), strings.Fields(reference.must(command...))
					slices.Sort(got)
					slices.Sort(want)
					if !slices.Equal(got, want) {
						t.Errorf("%s gives %s, and OpenTofu gives %s, for\n%s", command, got, want, main)
					}
				}
			}
		})
	}
}

const oneOutput = `
variable "input" {}
resource "terraform_data" "one" { input = var.input }
output "output" { value = terraform_data.one.output }
`

// keyedByOutputs gives blocks whose keys are the outputs of an earlier one, and lists in order those that others wait for.
func keyedByOutputs(random *rand.Rand) (main string, awaited []string) {
	main = "variable \"names\" { type = list(string) }\n" +
		"resource \"terraform_data\" \"b0\" { input = var.names }\nlocals { b0 = terraform_data.b0.output }\n"
	blocks, isAwaited := []string{"terraform_data.b0"}, map[int]bool{}
	for i := 1; i <= 4; i++ {
		from := random.IntN(i)
		isAwaited[from] = true
		repeat, key := fmt.Sprintf("for_each = toset(local.b%d)", from), "each.key"
		if random.IntN(2) == 0 {
			repeat, key = fmt.Sprintf("count = length(toset(local.b%d))", from), fmt.Sprintf("local.b%d[count.index]", from)
		}
		header, block := fmt.Sprintf(`resource "terraform_data" "b%d" {`, i), fmt.Sprint("terraform_data.b", i)
		if random.IntN(2) == 0 {
			header, block = fmt.Sprintf("module \"b%d\" {\nsource = \"./one\"", i), fmt.Sprint("module.b", i)
		}
		main += fmt.Sprintf("%s\n%s\ninput = \"${%s}%d\"\n}\nlocals { b%[4]d = [for one in %s : one.output] }\n", header, repeat, key, i, block)
		blocks = append(blocks, block)
	}
	for i, block := range blocks {
		if isAwaited[i] {
			awaited = append(awaited, block)
		}
	}
	return main + "output \"all\" { value = jsonencode([local.b1, local.b2, local.b3, local.b4]) }\n", awaited
}

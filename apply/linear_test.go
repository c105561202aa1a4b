package apply_test

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/plinth-iac/plinth/graph"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/plan"
)

// In a shape, SIZE stands for N, and a new IMAGE replaces everything.
const (
	counted = `
resource "cloud_thing" "a" {
  count = SIZE
  name  = "a${count.index}"
  image = IMAGE
}`
	keyed = `
resource "cloud_thing" "a" {
  for_each = { for i, _ in split("", format("%SIZEs", "")) : "k${i}" => i }
  name     = each.key
  image    = IMAGE
}`
	// pair is a module of two things.
	pair = `
variable "holds" { default = [] }
variable "size" { default = 1 }
resource "cloud_thing" "a" {
  count = var.size
  name  = "a"
  image = IMAGE
  holds = var.holds
}
resource "cloud_thing" "b" {
  count = var.size
  name  = "b"
  holds = [cloud_thing.a[count.index].id]
}
output "id" { value = cloud_thing.b[0].id }`
)

func thingB(arguments ...string) string {
	return "\nresource \"cloud_thing\" \"b\" {\n  name = \"b\"\n  " + strings.Join(arguments, "\n  ") + "\n}\n"
}

func pairCall(name string, arguments ...string) string {
	return fmt.Sprintf("\nmodule %q {\n  source = \"./pair\"\n  %s\n}\n", name, strings.Join(arguments, "\n  "))
}

func fixed(text string) func(int) string { return func(int) string { return text } }

var shapes = map[string]func(n int) string{
	"chain": func(n int) string { return chain(n, "IMAGE") },
	"fan-in of blocks": func(n int) string {
		var blocks, ids string
		for i := range n {
			blocks += fmt.Sprintf("resource \"cloud_thing\" \"a%d\" {\n  name = \"a\"\n  image = IMAGE\n}\n", i)
			ids += fmt.Sprintf("cloud_thing.a%d.id, ", i)
		}
		return blocks + thingB("holds = ["+ids+"]")
	},
	"fan-in":        fixed(counted + thingB("holds = cloud_thing.a[*].id")),
	"indexed pairs": fixed(counted + thingB("count = SIZE", "holds = [cloud_thing.a[count.index].id]")),
	"create before destroy": fixed(counted + thingB("count = SIZE", "holds = [cloud_thing.a[count.index].id]",
		"lifecycle { create_before_destroy = true }")),
	"element and length": fixed(counted + thingB("count = length(cloud_thing.a)", "note = length(cloud_thing.a[*].id)",
		"holds = [element(cloud_thing.a[*].id, count.index)]")),
	"lookup": fixed(keyed + "\nlocals { ids = { for k, a in cloud_thing.a : k => a.id } }" +
		thingB("count = SIZE", `holds = [lookup(local.ids, "k${count.index}", "none")]`)),
	"for_each over a resource": fixed(keyed + thingB("for_each = cloud_thing.a", "holds = [each.value.id, cloud_thing.a[each.key].id]")),
	"module instances": fixed(counted + pairCall("m", "count = SIZE", "holds = [cloud_thing.a[count.index].id]") +
		thingB("count = SIZE", "holds = [module.m[count.index].id]")),
	"depends_on between large modules":    fixed(pairCall("m", "size = SIZE") + pairCall("n", "size = SIZE", "depends_on = [module.m]")),
	"depends_on between repeated modules": fixed(pairCall("m", "count = SIZE") + pairCall("n", "count = SIZE", "depends_on = [module.m]")),
}

// cost is one count, under a name such as "destroy: plan bytes".
type cost struct {
	name  string
	count uint64
}

func allocated(name string, work func()) []cost {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	// Bytes too, since a quadratic copy can be a single allocation.
	return []cost{{name + " allocations", after.Mallocs - before.Mallocs}, {name + " bytes", after.TotalAlloc - before.TotalAlloc}}
}

// lifetime creates a shape, leaves it alone, replaces all of it and destroys it.
func lifetime(t *testing.T, shape string, n int) []cost {
	p := newProject(t, "")
	var costs []cost
	for _, stage := range []struct {
		name, image string
		mode        plan.Mode
		action      func(plan.Action) bool
	}{
		{"create", "1", plan.Normal, plan.Action.Creates},
		{"keep", "1", plan.Normal, func(a plan.Action) bool { return a == plan.NoOp }},
		{"replace", "2", plan.Normal, plan.Action.IsReplace},
		{"destroy", "2", plan.Destroy, plan.Action.Deletes},
	} {
		fill := strings.NewReplacer("SIZE", strconv.Itoa(n), "IMAGE", stage.image).Replace
		must(t, p.write(map[string]string{"main.tf": fill(shape), "pair/main.tf": fill(pair)}))
		var made *plan.Plan
		var err error
		costs = append(costs, allocated(stage.name+": plan", func() { made, err = p.plan(plan.Options{Mode: stage.mode}) })...)
		must(t, err)
		if len(made.Changes) < n || slices.ContainsFunc(made.Changes, func(c *plan.Change) bool { return !stage.action(c.Action) }) {
			t.Fatalf("the plan does not %s %d objects or more", stage.name, n)
		}
		walk, diags := made.Schedule(t.Context(), nil, eval.Options{}, func(*plan.Change) graph.Task { return nil })
		must(t, errorOf(diags))
		nodes, edges := walk.Graph.Size()
		costs = append(costs, cost{stage.name + ": nodes", uint64(nodes)}, cost{stage.name + ": edges", uint64(edges)})
		costs = append(costs, allocated(stage.name+": apply", func() { diags = p.apply(t.Context(), made, 10) })...)
		must(t, errorOf(diags))
	}
	return costs
}

// growthLimit is how much more a cost may be at 4N than at N. A quadratic cost gives 16.
func growthLimit(name string) float64 {
	switch {
	case strings.Contains(name, "apply"):
		return 5.2 // the store's B-tree, at one commit for each link of a chain, gives 4.7
	case strings.HasSuffix(name, "bytes"):
		return 4.7 // slices and maps grow in steps
	default:
		return 4.3
	}
}

func TestCostIsLinear(t *testing.T) {
	if testing.Short() {
		t.Skip("it applies thousands of objects")
	}
	const n = 60
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) { checkGrowth(t, lifetime(t, shape(n), n), lifetime(t, shape(4*n), 4*n)) })
	}
}

func checkGrowth(t *testing.T, small, large []cost) {
	for i, c := range small {
		growth := float64(large[i].count) / float64(max(c.count, 1))
		report := t.Logf
		if growth > growthLimit(c.name) {
			report = t.Errorf
		}
		report("%s: %d at N, %d at 4N, %.2f times", c.name, c.count, large[i].count, growth)
	}
}

// deferredShapes take several rounds. LATE is SIZE, once the first thing exists.
var deferredShapes = map[string]string{
	"three layers": counted + thingB("count = LATE", "holds = [cloud_thing.a[count.index].id]") +
		pairCall("m", `count = cloud_thing.b[0].id == "" ? 0 : SIZE`, "holds = [cloud_thing.b[count.index].id]"),
	"unknown keys in each module instance": counted + pairCall("m", "count = SIZE", `size = cloud_thing.a[count.index].id == "" ? 0 : 1`),
	"readers of many modules": counted + thingB("count = LATE") + pairCall("m", "count = SIZE") + `
locals { ids = module.m[*].id }
resource "cloud_thing" "c" {
  count = SIZE
  name  = "c"
  holds = [local.ids[count.index], cloud_thing.a[count.index].id]
  uses  = [cloud_thing.b[count.index].id]
}`,
}

// costOfRounds creates a shape, and replaces all of it.
func costOfRounds(t *testing.T, shape string, n int) (costs []cost) {
	p := newProject(t, "")
	shape = strings.ReplaceAll(shape, "LATE", `cloud_thing.a[0].id == "" ? 0 : SIZE`)
	for _, image := range []string{"1", "2"} {
		fill := strings.NewReplacer("SIZE", strconv.Itoa(n), "IMAGE", image).Replace
		must(t, p.write(map[string]string{"main.tf": fill(shape), "pair/main.tf": fill(pair)}))
		opts := plan.Options{Defer: true}
		for round, complete := 1, false; !complete; round++ {
			var made *plan.Plan
			var err error
			stage := fmt.Sprintf("image %s, round %d: ", image, round)
			costs = append(costs, allocated(stage+"plan", func() { made, err = p.plan(opts) })...)
			must(t, err)
			costs = append(costs, allocated(stage+"apply", func() { err = errorOf(p.apply(t.Context(), made, 10)) })...)
			must(t, err)
			opts, complete = made.NextRound(), made.Complete()
			if complete && round == 1 {
				t.Fatal("nothing was deferred")
			}
		}
	}
	return costs
}

func TestCostOfRoundsIsLinear(t *testing.T) {
	if testing.Short() {
		t.Skip("it applies thousands of objects")
	}
	const n = 40
	for name, shape := range deferredShapes {
		t.Run(name, func(t *testing.T) { checkGrowth(t, costOfRounds(t, shape, n), costOfRounds(t, shape, 4*n)) })
	}
}

func TestSharedModuleArgumentIsConvertedOnce(t *testing.T) {
	planning := func(n int) uint64 {
		p := newProject(t, "")
		must(t, p.write(map[string]string{
			"main.tf":      pairCall("m", fmt.Sprintf("count = %d", n), fmt.Sprintf(`table = { for i in range(%d) : "k${i}" => { id = i } }`, n)),
			"pair/main.tf": `variable "table" { type = map(object({ id = string, note = optional(string, "") })) }`,
		}))
		var err error
		costs := allocated("plan", func() { _, err = p.plan(plan.Options{}) })
		must(t, err)
		return costs[0].count
	}
	if small, large := planning(50), planning(200); large > 5*small {
		t.Errorf("%d allocations at N, and %d at 4N", small, large)
	}
}

package apply_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/plan"
)

// TestCostIsLinear covers the cost of tracing, in its "replace" stage. This covers depth, and saving and showing the result.
func TestLongChainOfCauses(t *testing.T) {
	const depth = 5000
	var costs [2][]cost
	for i, n := range []int{depth / 4, depth} {
		text := func(image string) map[string]string {
			var b strings.Builder
			b.WriteString("resource \"cloud_thing\" \"a\" {\n  name = \"a\"\n  image = local.l" + strconv.Itoa(n) + "\n}\nlocals {\n  l0 = " + image + "\n")
			for i := range n {
				b.WriteString("  l" + strconv.Itoa(i+1) + " = max(local.l" + strconv.Itoa(i) + ", local.l" + strconv.Itoa(i) + ")\n")
			}
			return map[string]string{"main.tf": b.String() + "}\n"}
		}
		p := newProject(t, text("1")["main.tf"])
		must(t, errorOf(p.apply(t.Context(), p.mustPlan(t), 1)))
		must(t, p.write(text("2")))
		var saved plan.Saved
		var shown strings.Builder
		costs[i] = allocated("explaining", func() {
			path := filepath.Join(p.dir, "saved")
			must(t, plan.WriteFile(path, plan.Saved{Plan: p.mustPlan(t)}, nil))
			var err error
			saved, err = plan.ReadFile(path, nil)
			must(t, err)
			must(t, render.Plan(&shown, saved.Plan, render.Style{}))
		})
		if chain := saved.Plan.Changes[0].Causes[0].Chain(); len(chain) != n+2 || chain[0].Text != "local.l0" {
			t.Errorf("the chain has %d links from %s, want %d from local.l0", len(chain), chain[0].Text, n+2)
		}
		if got := shown.String(); strings.Count(got, "\n") > 60 || !strings.Contains(got, "more links") || !strings.Contains(got, "image forces replacement") {
			t.Errorf("the chain is not abridged to its ends:\n%.4000s", got)
		}
	}
	for i, small := range costs[0] {
		growth := float64(costs[1][i].count) / float64(small.count)
		if t.Logf("%s: %d at N, %d at 4N, %.2f times", small.name, small.count, costs[1][i].count, growth); growth > 5.2 {
			t.Error("that is more than linear")
		}
	}
}

func TestChangesShareTheirRootCause(t *testing.T) {
	const n = 20
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "")
			var made *plan.Plan
			for _, image := range []string{"1", "2"} {
				fill := strings.NewReplacer("SIZE", strconv.Itoa(n), "IMAGE", image).Replace
				must(t, p.write(map[string]string{"main.tf": fill(shape(n)), "pair/main.tf": fill(pair)}))
				if made = p.mustPlan(t); image == "1" {
					must(t, errorOf(p.apply(t.Context(), made, 10)))
				}
			}
			roots := map[string]bool{}
			for _, link := range made.Links() {
				if link.Because != nil {
					continue
				}
				if roots[link.Text] || !strings.HasPrefix(link.Text, "image as written in ") {
					t.Errorf("the root %q is repeated, or is not the edit", link.Text)
				}
				roots[link.Text] = true
			}
			for _, c := range made.Changes {
				if len(c.Causes) == 0 {
					t.Errorf("%s has no cause", c.Addr)
				}
			}
		})
	}
}

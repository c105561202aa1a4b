//go:build unix

package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/plinth-iac/plinth/internal/testing/bench/shapes"
)

const (
	sizeFactor    = 10
	growthLimit   = 13
	planPeakLimit = 2 << 30
	savedPlan     = "saved.plan"
)

// usualSizes holds the smaller size of the workloads in which n is a depth, or the size of one value.
var usualSizes = map[string]int{"set": 100, "chain": 500}

const indexedOutput = `output "first" { value = terraform_data.vm[0].input.name }` + "\n"

// lifeOf lists the steps that one project goes through, in order.
func lifeOf(workload string) []step {
	steps := []step{
		{name: planStep.name, args: walk("plan", "-out="+savedPlan), want: planStep.want},
		{name: "show text", args: []string{"show", "-no-color", savedPlan}, want: planStep.want},
		{name: "show JSON", args: []string{"show", "-json", savedPlan}, want: `"resource_changes"`},
		{name: "show Markdown", args: []string{"show", "-format=markdown", savedPlan}, want: "Digest: "},
		{name: "show HTML", args: []string{"show", "-format=html", savedPlan}, want: "</html>"},
		applyStep,
		emptyPlanStep,
	}
	if workload == "indexed" {
		steps = append(steps,
			step{name: "apply one change", args: walk("apply", "-auto-approve", "-var", "rev=b"), want: "0 added, 1 changed, 0 destroyed"},
			step{name: "state show", args: []string{"state", "show", "terraform_data.vm[0]"}, want: `"vm-0"`},
			step{name: "output", args: []string{"output", "-no-color"}, want: `"vm-0"`})
	}
	return append(steps, step{name: "destroy", args: walk("destroy", "-auto-approve"), want: "Destroy complete!"})
}

type sized struct {
	workload string
	n        int
}

// parseSized reads NAME or NAME:N.
func parseSized(text string, n int) (sized, error) {
	name, size, given := strings.Cut(text, ":")
	if fixedRaces[name] != nil {
		return sized{}, fmt.Errorf("%s has only one size", name)
	}
	if n = cmp.Or(usualSizes[name], n); given {
		var err error
		if n, err = strconv.Atoi(size); err != nil {
			return sized{}, fmt.Errorf("the size in %q is not a number", text)
		}
	}
	return sized{name, n}, shapes.Check(".", name)
}

func scale(l *lab, args []string) error {
	flags := flag.NewFlagSet("scale", flag.ContinueOnError)
	list := flags.String("workloads", "indexed,splat,modules,plugin,blocks,chain,foreach,depends,rounds,set", "each NAME or NAME:N, with commas between")
	n := flags.Int("n", 2000, "the smaller size, except for set (100) and chain (500); the larger is ten times that")
	rounds := flags.Int("rounds", 3, "the rounds at the smaller size")
	largeRounds := flags.Int("large-rounds", 1, "the rounds at the larger size")
	if err := parse(flags, args, n, rounds, largeRounds); err != nil {
		return err
	}
	var chosen []sized
	for text := range strings.SplitSeq(*list, ",") {
		s, err := parseSized(text, *n)
		if err != nil {
			return err
		}
		chosen = append(chosen, s)
	}

	fmt.Printf("Medians of %d and %d rounds. Memory is the peak of the largest process, plinth or plugin. Limits: growth of %d×, and %d GiB for a plan.\n\n",
		*rounds, *largeRounds, growthLimit, planPeakLimit>>30)
	printHeader("Workload", "Sizes", "Command", "Seconds", "Growth", "MiB", "Growth")
	for _, s := range chosen {
		if err := l.grow(s, inTurn(s.n, *rounds, s.n*sizeFactor, *largeRounds)); err != nil {
			return err
		}
	}
	return nil
}

// inTurn spreads the rounds of the larger size among those of the smaller, because a machine's speed drifts.
func inTurn(small, smallRounds, large, largeRounds int) []int {
	sizes := slices.Repeat([]int{small}, smallRounds)
	for i := largeRounds; i > 0; i-- {
		sizes = slices.Insert(sizes, i*smallRounds/(largeRounds+1), large)
	}
	return sizes
}

// grow takes a fresh project of each size through its life, all of them a step at a time.
func (l *lab) grow(s sized, sizes []int) error {
	var projects []*project
	for _, n := range sizes {
		p, err := l.newProject(l.plinth, s.workload, n)
		if err == nil && s.workload == "indexed" {
			err = os.WriteFile(filepath.Join(p.dir, "outputs.tf"), []byte(indexedOutput), 0o644)
		}
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(p.dir) }()
		projects = append(projects, p)
	}
	for _, step := range lifeOf(s.workload) {
		costs := map[int][]cost{}
		for i, n := range sizes {
			took, output, err := projects[i].run(step)
			if err != nil {
				return err
			}
			if step.name == planStep.name && s.workload != "set" && s.workload != "rounds" && added(output) < n {
				return fmt.Errorf("%s at size %d adds only %d objects", s.workload, n, added(output))
			}
			costs[n] = append(costs[n], took)
		}
		printGrowth(s, step.name, median(costs[s.n]), median(costs[s.n*sizeFactor]))
	}
	return nil
}

func printGrowth(s sized, command string, small, large cost) {
	slower, larger := large.over(small)
	tooLarge := strings.HasSuffix(command, planStep.name) && large.Peak > planPeakLimit
	printRow("`"+s.workload+"`", fmt.Sprintf("%d → %d", s.n, s.n*sizeFactor), command,
		small.seconds()+" → "+large.seconds(), marked(times(slower), slower > growthLimit),
		marked(small.mebibytes()+" → "+large.mebibytes(), tooLarge), marked(times(larger), larger > growthLimit))
}

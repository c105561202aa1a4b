//go:build unix

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/plinth-iac/plinth/internal/testing/scenario"
	"github.com/plinth-iac/plinth/internal/testing/testproviders"
)

var orderSeeds = flag.Uint64("order-seeds", 2, "how many graphs TestOrderAcrossStacks tries")

// TestOrderAcrossStacks splits a random graph over stacks, and edits it. The cloud refuses
// to delete what is in use, so the apply succeeds only in an order that one root module could have had.
func TestOrderAcrossStacks(t *testing.T) {
	mirror, err := testproviders.Mirror()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for seed := range *orderSeeds {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("seed%d.txtar", seed)), []byte(orderScenario(seed)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: dir, Setup: func(env *testscript.Env) error { return isolate(env, mirror) }, Cmds: scenario.Commands(nil),
	})
}

const (
	orderStacks     = 3
	thingsEachStack = 3
)

// thing is an object of the graph. It uses an earlier one, or none if parent is negative.
type thing struct {
	parent, version int
	gone            bool
}

func orderScenario(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	before := make([]thing, orderStacks*thingsEachStack)
	after := make([]thing, len(before))
	for i := range before {
		before[i].parent = random.IntN(i+1) - 1
		after[i] = before[i]
		switch random.IntN(5) {
		case 0:
			after[i].gone = true
		case 1:
			after[i].version++
		case 2:
			after[i].parent = random.IntN(i+1) - 1
		}
		for after[i].parent >= 0 && after[after[i].parent].gone {
			after[i].parent--
		}
	}
	createsFirst := seed%2 == 1
	var steps, edits, files strings.Builder
	for s := range orderStacks {
		fmt.Fprintf(&steps, "plinth -chdir=s%d init\n", s)
		fmt.Fprintf(&edits, "cp s%d.txt s%[1]d/main.tf\n", s)
		fmt.Fprintf(&files, "-- s%d/main.tf --\n%s-- s%[1]d.txt --\n%[3]s", s, orderStack(s, before, createsFirst), orderStack(s, after, createsFirst))
	}
	const apply = "plinth apply -all -auto-approve\n"
	steps.WriteString(apply + edits.String() + apply)
	for i := range after {
		if after[i].gone || after[i].version > 0 {
			fmt.Fprintf(&steps, "! exists cloud/t%d-0.json\n", i)
		}
		if !after[i].gone {
			fmt.Fprintf(&steps, "exists cloud/t%d-%d.json\n", i, after[i].version)
		}
	}
	return steps.String() + "-- cloud/strict --\n" + files.String()
}

// orderStack exports only what is used, and reads only what it needs, so that outputs and edges go with their last use.
// Where objects delete first, their users are replaced with them, since no order could update one in time.
func orderStack(s int, things []thing, createsFirst bool) string {
	text := providersFile + "provider \"fw\" { dir = \"../cloud\" }\n"
	argument := map[bool]string{false: "zone", true: "value"}[createsFirst]
	read, exported := map[int]bool{}, map[int]bool{}
	for i, o := range things {
		if o.gone {
			continue
		}
		home, parentHome := i/thingsEachStack, o.parent/thingsEachStack
		if o.parent >= 0 && parentHome == s && home != s && !exported[o.parent] {
			exported[o.parent] = true
			text += fmt.Sprintf("output \"t%d\" { value = fw_thing.t%[1]d.id }\n", o.parent)
		}
		if home != s {
			continue
		}
		used := "null"
		if o.parent >= 0 && parentHome == s {
			used = fmt.Sprintf("fw_thing.t%d.id", o.parent)
		} else if o.parent >= 0 {
			used = fmt.Sprintf("data.terraform_remote_state.s%d.outputs.t%d", parentHome, o.parent)
			if !read[parentHome] {
				text += fmt.Sprintf("data \"terraform_remote_state\" \"s%d\" {\n  backend = \"local\"\n  config = { path = \"../s%[1]d/terraform.tfstate\" }\n}\n", parentHome)
			}
			read[parentHome] = true
		}
		text += fmt.Sprintf("resource \"fw_thing\" \"t%d\" {\n  name = \"t%[1]d-%d\"\n  %s = %s\n  lifecycle { create_before_destroy = %t }\n}\n", i, o.version, argument, used, createsFirst)
	}
	return text
}

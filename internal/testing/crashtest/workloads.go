package crashtest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// workload is a configuration, and the steps of a cycle, which begins and ends with nothing.
type workload struct {
	config string
	steps  []step
}

// step is a command, whose last argument sets the variable, and the number of calls among which a kill may fall.
type step struct {
	args  []string
	calls int
	// lag is the longest that a kill may come after its call.
	lag time.Duration
}

// A short lag makes most kills fall in a call. A long one lets them fall between rounds too.
const (
	inCall  = 1500 * time.Microsecond
	anytime = 15 * time.Millisecond
)

func (s step) variable() string { return s.args[len(s.args)-1] }

// mixed names each object TYPE.BLOCK.INDEX.GENERATION, so that whatever is in the cloud tells its address.
// A new generation replaces or updates nearly everything.
var mixed = workload{
	config: `
terraform {
  required_providers {
    fw  = { source = "plinth/fw" }
    sdk = { source = "plinth/sdk" }
  }
}
provider "fw" { dir = "../cloud" }
provider "sdk" { dir = "../cloud" }

variable "gen" { type = number }

resource "fw_ticket" "net" {
  count = 3
  name  = "fw_ticket.net.${count.index}.${var.gen}"
  lifecycle { create_before_destroy = true }
}
resource "fw_ticket" "pinned" {
  count = 3
  name  = "fw_ticket.pinned.${count.index}.${var.gen}"
  id    = "fw_ticket.pinned.${count.index}.${var.gen}"
  value = fw_ticket.net[count.index].id
  lifecycle { create_before_destroy = true }
}
resource "fw_ticket" "slotted" {
  count = 3
  name  = "fw_ticket.slotted.${count.index}.${var.gen}"
  slot  = "fw_ticket.slotted.${count.index}.${var.gen}"
}
resource "fw_ticket" "vm" {
  count = 3
  name  = "fw_ticket.vm.${count.index}.${var.gen}"
  value = fw_ticket.net[count.index].id
}
resource "sdk_thing" "dns" {
  count = 3
  name  = "sdk_thing.dns.${count.index}.0"
  value = "${fw_ticket.vm[count.index].id} ${fw_ticket.slotted[count.index].id}"
}
resource "terraform_data" "note" {
  triggers_replace = fw_ticket.pinned[0].id
}
resource "fs_directory" "out" { path = "../out" }
resource "fs_file" "host" {
  count   = 3
  path    = "${fs_directory.out.path}/${count.index}"
  content = fw_ticket.vm[count.index].id
}
`,
	steps: []step{
		{[]string{"apply", "-var=gen=1"}, 15, inCall},
		{[]string{"apply", "-var=gen=2"}, 27, inCall},
		{[]string{"apply", "-destroy", "-var=gen=2"}, 15, inCall},
	},
}

// deferred takes three rounds, and is named as mixed is. In a new generation, the old networks outlive the objects that wait.
var deferred = workload{
	config: `
terraform {
  required_providers {
    fw = { source = "plinth/fw" }
  }
}
provider "fw" { dir = "../cloud" }

variable "gen" { type = number }

resource "fw_ticket" "net" {
  count = 2
  name  = "fw_ticket.net.${count.index}.${var.gen}"
  lifecycle { create_before_destroy = true }
}
resource "fw_ticket" "vm" {
  count = length(toset(fw_ticket.net[*].id))
  name  = "fw_ticket.vm.${count.index}.${var.gen}"
  value = fw_ticket.net[count.index].id
  lifecycle { create_before_destroy = true }
}
resource "fw_ticket" "dns" {
  count = length(toset(fw_ticket.vm[*].id))
  name  = "fw_ticket.dns.${count.index}.0"
  value = fw_ticket.vm[count.index].id
}
`,
	steps: []step{
		{[]string{"apply", "-var=gen=1"}, 6, anytime},
		{[]string{"apply", "-var=gen=2"}, 10, anytime},
		{[]string{"apply", "-destroy", "-var=gen=2"}, 0, anytime},
	},
}

// wide has over twice as many quick creates as a run may name ahead.
var wide = workload{
	config: `
variable "n" { type = number }

resource "fs_file" "many" {
  count   = var.n
  path    = "../many/${count.index}"
  content = count.index
}
`,
	steps: []step{
		{[]string{"apply", "-var=n=600"}, 600, inCall},
		{[]string{"apply", "-destroy", "-var=n=600"}, 0, inCall},
	},
}

// progress gives a function that counts the calls that have taken effect from now on.
func (l *lab) progress() func() int {
	count := func() int { return len(l.calls()) + len(l.files("many")) }
	start := count()
	return func() int { return count() - start }
}

func (l *lab) calls() []string {
	log, _ := os.ReadFile(l.path("cloud/calls.log")) // there is none at first
	return slices.Collect(strings.Lines(string(log)))
}

// files lists a folder, which may not exist, without the files that were still being written.
func (l *lab) files(folder string) []string {
	dir, err := os.Open(l.path(folder))
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	names, _ := dir.Readdirnames(0) // a run may be removing it
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, ".draft") })
}

// existing gives the address of each real object, by its id.
func (l *lab) existing() map[string]string {
	objects := map[string]string{}
	for _, name := range l.files("cloud") {
		if id, ok := strings.CutSuffix(name, ".json"); ok {
			parts := strings.Split(id, ".")
			objects[id] = fmt.Sprintf("%s.%s[%s]", parts[0], parts[1], parts[2])
		}
	}
	if _, err := os.Stat(l.path("out")); err == nil {
		objects["../out"] = "fs_directory.out"
	}
	for folder, block := range map[string]string{"out": "host", "many": "many"} {
		for _, name := range l.files(folder) {
			objects["../"+folder+"/"+name] = fmt.Sprintf("fs_file.%s[%s]", block, name)
		}
	}
	return objects
}

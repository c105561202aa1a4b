//go:build unix

package main

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"
	"time"

	"github.com/plinth-iac/plinth/internal/testing/bench/shapes"
)

const (
	// readers is how many stacks read each stack.
	readers = 4
	// The aims: how many times faster than Terragrunt, and in how many MiB.
	speedAim, memoryAim = 8, 2048
)

// awsStack takes the backend's settings, moto's address, the stack's name and a prefix for its objects.
const awsStack = `
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
  backend "s3" {
    key = "%[3]s"
    %[1]s
  }
}
provider "aws" {
  region                      = "us-east-1"
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
  endpoints {
    sns = %[2]q
    ssm = %[2]q
  }
}
resource "aws_sns_topic" "events" { name = "%[4]s-%[3]s" }
resource "aws_ssm_parameter" "upstream" {
  name  = "/%[4]s/%[3]s"
  type  = "String"
  value = local.upstream
}
output "id" { value = aws_sns_topic.events.arn }
`

const builtinStack = `
module "shared" {
  source = "../modules/shared"
  input  = local.upstream
}
resource "terraform_data" "own" { input = "before" }
output "id" { value = module.shared.id }
`

const sharedModule = `
variable "input" {}
resource "terraform_data" "items" {
  count = 10
  input = { from = var.input, text = file("${path.module}/text.txt") }
}
output "id" { value = terraform_data.items[0].id }
`

func stacks(l *lab, args []string) error {
	flags := flag.NewFlagSet("stacks", flag.ContinueOnError)
	list := flags.String("workloads", "aws,terragrunt,changed", "the workloads, with commas between")
	n := flags.Int("n", 20, "the number of AWS stacks")
	rounds := flags.Int("rounds", 3, "the rounds of each timed command")
	if err := parse(flags, args, n, rounds); err != nil {
		return err
	}
	wanted := strings.Split(*list, ",")
	for _, name := range wanted {
		if !slices.Contains([]string{"aws", "terragrunt", "changed"}, name) {
			return fmt.Errorf("no workload is called %q; there are aws, terragrunt and changed", name)
		}
	}
	if slices.Contains(wanted, "changed") {
		if err := l.printChanged(500, *rounds); err != nil {
			return err
		}
	}
	if beside := slices.Contains(wanted, "terragrunt"); beside || slices.Contains(wanted, "aws") {
		return l.printAWS(*n, *rounds, beside)
	}
	return nil
}

func stackName(i int) string { return fmt.Sprintf("s%03d", i) }

func upstreamOf(i int) string { return stackName((i - 1) / readers) }

// writeEstate writes a tree of n stacks. stateOf gives the arguments with which terraform_remote_state reads one.
func (l *lab) writeEstate(files fstest.MapFS, n int, config, stateOf func(name string) string) (*project, error) {
	for i := range n {
		text := "locals { upstream = \"none\" }\n"
		if i > 0 {
			text = "locals { upstream = data.terraform_remote_state.up.outputs.id }\ndata \"terraform_remote_state\" \"up\" {\n" + stateOf(upstreamOf(i)) + "\n}\n"
		}
		files[stackName(i)+"/main.tf"] = &fstest.MapFile{Data: []byte(text + config(stackName(i)))}
	}
	dir, err := os.MkdirTemp(l.scratch, "estate")
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	p := &project{l.plinth, strconv.Itoa(n) + " stacks", dir}
	for _, s := range []step{{name: "init", args: []string{"init", "-all"}, want: fmt.Sprintf("%d of %[1]d", n)}, {name: "apply", args: walk("apply", "-all", "-auto-approve")}} {
		if err == nil {
			_, _, err = p.run(s)
		}
	}
	return p, err
}

func (p *project) medianOf(rounds int, s step, env ...string) (cost, error) {
	var costs []cost
	for range rounds {
		took, _, err := p.run(s, env...)
		if err != nil {
			return cost{}, err
		}
		costs = append(costs, took)
	}
	return median(costs), nil
}

func (l *lab) printChanged(n, rounds int) error {
	files := fstest.MapFS{"modules/shared/main.tf": {Data: []byte(sharedModule)}, "modules/shared/text.txt": {}, ".gitignore": {Data: []byte("plinth.db*\n")}}
	p, err := l.writeEstate(files, n, func(string) string { return builtinStack }, func(name string) string {
		return fmt.Sprintf("backend = \"local\"\nconfig = { path = \"../%s/terraform.tfstate\" }", name)
	})
	if err != nil {
		return err
	}
	for _, args := range []string{"init -q", "add .", "-c user.name=bench -c user.email=bench@example.com commit -qm stacks"} {
		git := exec.Command("git", strings.Fields(args)...)
		git.Dir = p.dir
		if output, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args, err, output)
		}
	}
	// It is in the middle of the tree, with stacks upstream and downstream.
	changed := stackName(readers + 1)
	if err := os.WriteFile(filepath.Join(p.dir, changed, "more.tf"), []byte(`resource "terraform_data" "more" {}`), 0o644); err != nil {
		return err
	}
	alone, err := p.medianOf(rounds, step{name: "plan", args: walk("-chdir="+changed, "plan"), want: "1 to add"})
	if err != nil {
		return err
	}
	all, err := p.medianOf(rounds, step{name: "plan -changed", args: walk("plan", "-all", "-changed=HEAD"), want: "1 to add"})
	if err != nil {
		return err
	}
	limit := cost{Time: 2*alone.Time + time.Second}
	fmt.Printf("%d stacks, of which one has changed. Medians of %d, in seconds.\n\n", n, rounds)
	printHeader("Its own plan", "`plan -all -changed`", "Limit")
	printRow(alone.seconds(), all.seconds(), marked(limit.seconds(), all.Time > limit.Time))
	fmt.Println()
	return nil
}

func (l *lab) newAWSEstate(n int) (*project, error) {
	moto, err := shapes.Moto()
	if err != nil {
		return nil, err
	}
	bucket, err := newBucket(moto)
	if err != nil {
		return nil, err
	}
	settings := s3Settings(bucket, moto.String()) + "\nregion = \"us-east-1\"\naccess_key = \"test\"\nsecret_key = \"test\""
	prefix := "b" + strings.ToLower(rand.Text())
	return l.writeEstate(fstest.MapFS{}, n, func(name string) string { return fmt.Sprintf(awsStack, settings, moto, name, prefix) },
		func(name string) string {
			return fmt.Sprintf("backend = \"s3\"\nconfig = {\nkey = %q\n%s\n}", name, settings)
		})
}

// printAWS has both tools plan the same folders and states. Either exits with 0 only if no stack has changes.
func (l *lab) printAWS(n, rounds int, besideTerragrunt bool) error {
	p, err := l.newAWSEstate(n)
	if err != nil {
		return err
	}
	fmt.Printf("An empty plan of %d AWS stacks. Medians of %d. Memory is that of all processes together, in a run of its own.\n\n", n, rounds)
	printHeader("Command", "Seconds", "MiB, shared pages once", "MiB, sum of resident sizes")
	ours, err := p.printRow("`plinth plan -all`", rounds, memoryAim, step{name: "empty plan", args: walk("plan", "-all", "-detailed-exitcode")})
	if err != nil || !besideTerragrunt {
		return err
	}
	theirs, err := l.printTerragrunt(*p, n, rounds)
	if err != nil {
		return err
	}
	ratio, _ := theirs.over(ours)
	fmt.Printf("\nplinth is %s faster. The aim is %d×.\n", marked(times(ratio), ratio < speedAim), speedAim)
	return nil
}

// printTerragrunt initialises every stack first, with one plugin cache.
func (l *lab) printTerragrunt(p project, n, rounds int) (none cost, err error) {
	if p.binary, err = findBinary("terragrunt"); err != nil {
		return none, err
	}
	units := fstest.MapFS{stackName(0) + "/terragrunt.hcl": {}}
	for i := 1; i < n; i++ {
		units[stackName(i)+"/terragrunt.hcl"] = &fstest.MapFile{Data: fmt.Appendf(nil, "dependencies { paths = [\"../%s\"] }\n", upstreamOf(i))}
	}
	if err := os.CopyFS(p.dir, units); err != nil {
		return none, err
	}
	cache, err := os.MkdirTemp(l.scratch, "plugins")
	if err != nil {
		return none, err
	}
	env := []string{"TG_TF_PATH=tofu", "TG_NON_INTERACTIVE=true", "TG_NO_COLOR=true", "TG_NO_AUTO_PROVIDER_CACHE_DIR=true", "TF_PLUGIN_CACHE_DIR=" + cache,
		"TG_TELEMETRY_TRACE_EXPORTER=none", "TG_TELEMETRY_METRIC_EXPORTER=none"}
	_, output, err := p.run(step{name: "init", args: []string{"run", "--all", "--", "init"}}, env...)
	if done := strings.Count(output, "successfully initialized"); err == nil && done != n {
		err = fmt.Errorf("terragrunt initialised %d of %d stacks", done, n)
	}
	if err != nil {
		return none, err
	}
	plan := step{name: "empty plan", args: []string{"run", "--all", "--", "plan", "-detailed-exitcode"}, want: "No changes."}
	return p.printRow("`terragrunt run --all plan`", rounds, 0, plan, env...)
}

// printRow marks a use of memory above limit, unless that is 0.
func (p *project) printRow(name string, rounds, limit int, s step, env ...string) (cost, error) {
	peak, err := peakFootprint(func() error {
		_, _, err := p.run(s, env...)
		return err
	})
	if err != nil {
		return cost{}, err
	}
	took, err := p.medianOf(rounds, s, env...)
	if err == nil {
		cell := func(size int) string { return marked(strconv.Itoa(size), limit > 0 && size > limit) }
		printRow(name, took.seconds(), cell(peak.proportional), cell(peak.resident))
	}
	return took, err
}

//go:build e2e

package e2e

import "testing"

// TestStacksAgreeWithEachToolAlone applies new stacks from one plan, in which the outputs upstream are unknown or sensitive.
func TestStacksAgreeWithEachToolAlone(t *testing.T) {
	t.Parallel()
	const backend = "terraform {\n  backend \"local\" {}\n}\n"
	p := plinth.newProject(t)
	p.write("network/main.tf", []byte(backend+`
resource "terraform_data" "vpc" { input = ["a", "b"] }
output "zones" { value = terraform_data.vpc.output }
output "key" {
  value     = "key-of-${terraform_data.vpc.id}"
  sensitive = true
}
`))
	p.write("app/main.tf", []byte(backend+`
data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }
}
resource "terraform_data" "server" {
  for_each = toset(data.terraform_remote_state.network.outputs.zones)
  input    = data.terraform_remote_state.network.outputs.key
}
output "servers" { value = keys(terraform_data.server) }
`))
	dirs := []string{"-chdir=network", "-chdir=app"}
	for _, dir := range dirs {
		p.must(dir, "init")
	}
	p.must("apply", "-all", "-auto-approve")
	for _, e := range []engine{plinth, terraform, tofu} {
		alone := *p
		alone.engine = e
		for _, dir := range dirs {
			alone.must(dir, "init")
			alone.must(dir, "plan", "-detailed-exitcode")
		}
	}
}

//go:build e2e

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

const (
	pageNetwork = `
resource "terraform_data" "subnet" {}
output "subnet" { value = terraform_data.subnet.id }`
	// pageApp has a block whose keys only the network's apply will tell.
	pageApp = `
data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }
}
resource "terraform_data" "web" { input = data.terraform_remote_state.network.outputs.subnet }
resource "terraform_data" "route" {
  for_each = toset([data.terraform_remote_state.network.outputs.subnet])
  input    = "known"
}`
)

func TestPageOfSeveralStacks(t *testing.T) {
	t.Parallel()
	p := plinth.newProject(t)
	p.write("network/main.tf", []byte(pageNetwork))
	p.write("app/main.tf", []byte(pageApp))
	b := openInBrowser(t, p.planPage("-all"))
	b.want(".tag.stack", "network", "app")
	b.eval(`document.getElementById("stack").focus()`)
	b.press(kb.ArrowDown)
	b.want(".subject", "terraform_data.web")
	b.click("#clear", "")
	b.click("#tab-deferred", "")
	b.want(".tag.stack", "app")
	b.want(".deferred[open] .subject", "terraform_data.route[*]")
	b.wantTrue(`document.querySelector(".diff").textContent.includes('"known"')`)
	b.click("#tab-stacks", "")
	b.want(".subject", "network", "app")
}

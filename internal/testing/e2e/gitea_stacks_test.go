//go:build e2e && unix

package e2e

import (
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/plinth-iac/plinth/internal/testing/backendtest"
)

// exampleStacks gives the files of examples/stacks, as open takes them, with each state on a server of its own.
func exampleStacks(t *testing.T) (files []string) {
	example := plinth.newProject(t)
	example.copyConfiguration("examples/stacks")
	servers := map[string]string{}
	serve := func(path string) string {
		if servers[path] == "" {
			server := httptest.NewServer(&backendtest.Server{})
			t.Cleanup(server.Close)
			servers[path] = server.URL
		}
		return strings.ReplaceAll("address = URL\nlock_address = URL\nunlock_address = URL", "URL", `"`+servers[path]+`"`)
	}
	files = []string{"infra/modules/service/main.tf", example.read("modules/service/main.tf")}
	for _, stack := range []string{"staging/network", "staging/data", "staging/app", "production/network", "production/data", "production/app"} {
		text := strings.ReplaceAll(example.read(stack+"/main.tf"), `"local"`, `"http"`)
		files = append(files, "infra/"+stack+"/main.tf", regexp.MustCompile(`path = ".*"`).ReplaceAllStringFunc(text, serve))
	}
	return files
}

// testManyStacks takes examples/stacks from nothing through a change that crosses stacks, whose job is cancelled.
func testManyStacks(t *testing.T, r *repository) {
	first := r.open("stacks", exampleStacks(t)...)
	first.plan(true, "Posted the plan")
	first.wantComment("staging/network", "production/app")
	first.wantStatus("plan", "success: Plan: 9 to add")
	first.merge()
	first.apply(true, "Posted the result")
	first.wantComment("### Applied", "9 added")

	edited := func(file, old, now string) []string {
		return []string{file, strings.Replace(r.clone.read(file), old, now, 1)}
	}
	const network = "infra/staging/network/main.tf"
	subnet := r.open("subnet", edited(network, "10.1.0.0", "10.1.1.0")...)
	subnet.plan(true, "Posted the plan")
	subnet.wantComment("staging/app", "module.web.terraform_data.server[0]", "in stack staging/network", "/src/commit/"+subnet.head+"/"+network+"#L", "!production")
	subnet.wantStatus("plan", "success: Plan: 2 to add, 0 to change, 2 to destroy")
	subnet.merge()

	// The next merge changes another stack, and its job does the work of both.
	scale := r.open("scale", edited("infra/production/app/main.tf", "= 2", "= 3")...)
	scale.plan(true, "Posted the plan")
	scale.wantComment("production/app", "!staging")
	scale.merge()
	scale.apply(true, "Posted the result")
	for _, pull := range []*giteaPull{subnet, scale} {
		result, _, _ := strings.Cut(pull.wantComment("### Applied", "3 added, 0 changed, 2 destroyed"), "plinth-result-end")
		if !strings.Contains(result, "staging/app") || !strings.Contains(result, "production/app") {
			t.Errorf("the result does not name each stack:\n%s", result)
		}
		pull.wantStatus("apply", "success: Applied")
	}
}

func TestTerraformPlansTheExampleStacks(t *testing.T) {
	t.Parallel()
	p := plinth.newProject(t)
	p.home = "terraform"
	p.copyConfiguration("examples/stacks")
	p.must("-chdir=staging", "init", "-all")
	p.must("-chdir=staging", "apply", "-all", "-auto-approve")
	p.engine = terraform
	for _, stack := range []string{"network", "data", "app"} {
		p.must("-chdir=staging/"+stack, "init")
		p.must("-chdir=staging/"+stack, "plan", "-detailed-exitcode")
	}
}

//go:build e2e && unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func worldFile(name, content string) string {
	return fmt.Sprintf("resource \"fs_file\" %q {\n  path    = \"${var.world}/%[1]s\"\n  content = %q\n}\n", name, content)
}

func secretFile(name string) string {
	return strings.Replace(worldFile(name, ""), `""`, "var.secret", 1)
}

func (r *repository) wantWorld(name, content string) {
	r.t.Helper()
	if got := r.world.read(name); got != content {
		r.t.Fatalf("%s holds %q, want %q", name, got, content)
	}
}

// testReviewLoop takes a pull request through a bad day.
func testReviewLoop(t *testing.T, r *repository) {
	const database = "resource \"terraform_data\" \"database\" {\n  triggers_replace = %d\n}\n"
	first := r.open("first", "infra/database.tf", fmt.Sprintf(database, 1))
	first.plan(true, "Posted the plan")
	first.wantStatus("plan", "success: Plan: 1 to add")
	first.merge()
	first.apply(true, "Apply complete! Resources: 1 added")

	pull := r.open("day", "infra/app.tf", worldFile("app", "one"))
	pull.plan(true, "Posted the plan")
	pull.wantComment("fs_file.app")

	// The second push breaks a rule, and does not get by with removing it.
	const secret = "correct-horse-battery"
	late := `variable "secret" {
  default   = "` + secret + `"
  sensitive = true
}
resource "fs_file" "late" {
  path       = "${var.world}/folder/${var.secret}"
  content    = "late"
  depends_on = [fs_file.app, terraform_data.database]
}
`
	rules := r.clone.read("policy/rules.plinth.hcl")
	pull.push("infra/database.tf", fmt.Sprintf(database, 2), "infra/late.tf", late, "policy/rules.plinth.hcl", "")
	pull.plan(false, "Updated the plan")
	pull.wantComment("keep_data", "This holds data", "/ops/hub/src/commit/"+pull.head+"/infra/")
	pull.wantStatus("plan", "failure: Rule failures: 1")

	pull.push("policy/rules.plinth.hcl", rules, "infra/waivers.txt", "# Agreed.\r\n\r\nkeep_data:terraform_data.database\r\n")
	pull.plan(true, "Updated the plan")
	_, reviewed, _ := strings.Cut(pull.wantComment("keep_data", "aived"), "-->\n\n")
	pull.wantStatus("plan", "success")
	pull.merge()

	// The last file's folder is missing.
	pull.apply(false, "Posted the result")
	r.wantWorld("app", "one")
	pull.wantComment("### Failed", "with fs_file.late", "2 added", reviewed, "!"+secret)
	pull.wantStatus("apply", "failure: Failed: Parent directory does not exist")

	check(t, os.Mkdir(filepath.Join(r.world.dir, "folder"), 0o700))
	pull.apply(true, "Apply complete! Resources: 1 added")
	r.wantWorld("folder/"+secret, "late")
	applied := pull.wantComment("### Applied", reviewed, "!### Failed")
	pull.wantStatus("apply", "success: Applied")

	// The pair of commands of the first release reads the same comment.
	released := r.applyJob
	released.steps = append(released.steps[:1:1], jobStep{script: `PATH=$RUNNER_TEMP/bin:$PATH; plinth review -digest -all`})
	pull.applyWith(released, true, regexp.MustCompile("Digest: `(.*)`").FindStringSubmatch(reviewed)[1]+"\n")
	pull.apply(true, "0 added, 0 changed, 0 destroyed")
	if pull.wantComment() != applied {
		t.Error("a job that ran again changed the result")
	}
}

// testQuickMerges has GitHub run the first job of three, cancel the second, and run the third.
// All three were planned before any was merged, and c is far behind its base.
func testQuickMerges(r *repository, c *giteaPull) {
	a := r.open("a", "infra/a.tf", secretFile("a"))
	b := r.open("b", "infra/app.tf", worldFile("app", "two"), "infra/b.tf", secretFile("b"))
	for _, pull := range []*giteaPull{a, b, c} {
		pull.plan(true, "Posted the plan")
	}
	c.wantStatus("plan", "success: Plan: 1 to add, 0 to change, 0 to destroy")
	a.merge()
	a.apply(true, "Apply complete! Resources: 1 added")
	b.merge()
	c.merge()

	// A workflow that checks out its own commit must not apply it now.
	early := r.applyJob
	early.ref = ""
	b.applyWith(early, true, "Nothing was changed: this checkout lacks")
	r.wantWorld("app", "one")

	// Someone edits by hand what the second changes.
	r.world.write("app", []byte("by hand"))
	c.apply(false, "Posted the result")
	r.wantWorld("app", "by hand")
	b.wantComment("### Refused", "fs_file.app", "content")
	b.wantStatus("apply", "failure: Refused")
	a.wantComment("### Applied")

	r.world.write("app", []byte("one"))
	c.apply(true, "Apply complete! Resources: 2 added, 1 changed")
	r.wantWorld("app", "two")
	for _, pull := range []*giteaPull{a, b, c} {
		pull.wantComment("### Applied", "!### Refused")
		pull.wantStatus("apply", "success")
	}
}

// testOutOfOrder has a branch that is behind its base, and a job that starts after that of a later merge.
func testOutOfOrder(t *testing.T, r *repository) {
	first := r.open("first", "infra/first.tf", worldFile("first", "one"))
	behind := r.open("behind", "infra/behind.tf", worldFile("behind", "one"))
	first.plan(true, "Posted the plan")
	first.merge()
	first.apply(true, "Apply complete! Resources: 1 added")
	behind.plan(true, "Posted the plan")
	behind.wantComment("fs_file.behind", "!fs_file.first")
	behind.merge()

	// The next takes it back before it is applied, so its plan has no changes.
	revert := r.open("revert", "infra/behind.tf", "")
	revert.plan(true, "gets no comment")
	revert.wantStatus("plan", "success: No changes")
	revert.merge()
	revert.apply(true, "Posted the result")
	behind.wantComment("### Applied", "Nothing was left to change")
	revert.wantStatus("apply", "success")
	behind.apply(true, "0 added, 0 changed, 0 destroyed")
	if _, err := os.Stat(filepath.Join(r.world.dir, "behind")); err == nil || len(revert.comments()) > 0 {
		t.Errorf("the older commit undid the newer (%v), or a plan with no changes has the comments %q", err, revert.comments())
	}
}

// testRemovedRule has a pull request remove a rule that its review could not yet decide.
func testRemovedRule(r *repository) {
	const file = "policy/rules.plinth.hcl"
	r.git(r.clone.dir, "fetch", "--quiet", "origin", "main")
	r.git(r.clone.dir, "checkout", "--quiet", "--detach", "FETCH_HEAD")
	others := r.clone.read(file)
	r.clone.write(file, []byte(others+`rule "closed" {
  resources = ["fs_file.door"]
  condition = self.content != "open"
}
`))
	r.commit("main")
	door := strings.Replace(worldFile("door", ""), `""`, "terraform_data.text.output", 1)
	pull := r.open("door", file, others, "infra/door.tf", door+`resource "terraform_data" "text" { input = "open" }`)
	pull.plan(true, "not yet known: closed")
	pull.merge()
	pull.apply(false, "Rule closed failed")
}

//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// TestParity runs each case through OpenTofu and plinth, step by step. parityCase describes the format.
func TestParity(t *testing.T) { runCases(t, tofu, nil) }

// TestParityWithTerraform is TestParity for a project whose home tool is Terraform.
func TestParityWithTerraform(t *testing.T) { runCases(t, terraform, terraformDifferences) }

// terraformDifferences are left out of every case. docs/compatibility.md lists them.
var terraformDifferences = []string{
	"*.terraform_version", "plan.relevant_attributes", "stdout.*.deprecation_message",
	"*].identity", "*].identity_schema_version", "*].change.before_identity", "*].change.after_identity",
	// What OpenTofu's format has in addition, and so the first release had.
	"plan.configuration.*.variables.*.type", "plan.configuration.*.variables.*.required",
	"plan.configuration.*.ephemeral", "plan.configuration.*.deprecated",
}

func runCases(t *testing.T, tool engine, ignore []string) {
	paths, err := filepath.Glob(filepath.Join(repositoryRoot, "testdata", "parity", "*.txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			c, err := readCase(path, tool.name)
			if err != nil {
				t.Fatal(err)
			}
			if c.skip != "" {
				t.Skip(c.skip)
			}
			c.ignore = append(c.ignore, ignore...)
			c.run(t, tool)
		})
	}
}

func (c *parityCase) run(t *testing.T, tool engine) {
	reference, subject := tool.newProject(t), plinth.newProject(t)
	if tool == terraform { // a new project has no sign of it
		subject.home = tool.name
	}
	c.use(reference, "")
	c.use(subject, "")
	comparer := newComparer(c.ignore...)
	reported := map[string]bool{} // a difference tends to recur in each later step
	for i, s := range c.steps {
		for _, d := range comparer.compare("", c.observe(reference, s), c.observe(subject, s)) {
			if !reported[d.path] {
				reported[d.path] = true
				t.Errorf("step %d, `%s`: %s", i+1, s.line, d)
			}
		}
	}
}

func (c *parityCase) use(p *project, prefix string) {
	for name, data := range c.under(prefix) {
		p.write(name, data)
	}
	p.init()
}

// observe takes a step, and returns what must be the same in both engines.
func (c *parityCase) observe(p *project, s step) map[string]any {
	seen := map[string]any{}
	var last result
	switch s.verb {
	case "use":
		c.use(p, s.args[0]+"/")
	case "write":
		p.write(s.args[0], c.files[s.args[1]])
	case "rm":
		p.remove(s.args[0])
	case "run", "stdout":
		last = p.run(s.args...)
		seen["exit_code"] = last.exitCode
	case "plan", "apply":
		last = planAndApply(p, s, seen)
	}
	if failed := last.exitCode == 1; failed != s.mustFail {
		p.t.Fatalf("`%s`: %s exited with %d\n%s%s", s.line, p.name, last.exitCode, last.stdout, last.stderr)
	}
	switch s.verb {
	case "apply", "run":
		seen["state"], seen["log"] = p.stateJSON(), p.read("log")
	case "stdout":
		seen["stdout"] = last.stdout
		if doc, err := decodeJSON(last.stdout); err == nil {
			seen["stdout"] = doc
		}
	}
	return seen
}

// planAndApply returns the result of the last command that it ran. How far a
// failed plan gets depends on timing, so only its exit code is compared.
func planAndApply(p *project, s step, seen map[string]any) result {
	if s.mustFail && p.name == plinth.name { // the tools fail where plinth would defer
		s.args = append([]string{"-defer=false"}, s.args...)
	}
	planned := p.plan(s.args...)
	seen["plan_exit_code"] = planned.exitCode
	if planned.exitCode == 1 {
		return planned
	}
	seen["plan"], seen["plan_summary"] = p.planJSON(), planned.summary()
	if s.verb == "plan" {
		return planned
	}
	var args []string
	if strings.Contains(planned.stdout, "(deposed object") {
		// OpenTofu's summary counts two objects of one address as one if their calls overlap.
		args = append(args, "-parallelism=1")
	}
	applied := p.apply(args...)
	seen["apply_exit_code"], seen["apply_summary"] = applied.exitCode, applied.summary()
	return applied
}

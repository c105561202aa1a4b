//go:build e2e

package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// commandTimeout only stops a hang; it says nothing about speed.
const commandTimeout = 5 * time.Minute

const savedPlan = "saved.plan"

var (
	panicked    = regexp.MustCompile(`(?m)^(panic:|goroutine \d+ \[)`)
	summaryLine = regexp.MustCompile(`(?m)^(Plan:|No changes\.|Apply complete!|Destroy complete!).*$`)
)

// engine is tofu, terraform or plinth.
type engine struct {
	name, binary, cliConfig string
	// home, if set, is the home tool that plinth is told of.
	home string
	// variables holds NAME=VALUE entries, parted by spaces, that override the environment.
	variables string
}

// project is a fresh folder in which one engine works.
type project struct {
	engine
	t   testing.TB
	dir string
}

func (e engine) newProject(t testing.TB) *project {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &project{e, t, dir}
}

func (p *project) write(name string, data []byte) {
	p.t.Helper()
	path := filepath.Join(p.dir, filepath.FromSlash(name))
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
		p.t.Fatal(err)
	}
}

// read gives "" for a file that does not exist.
func (p *project) read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, filepath.FromSlash(name)))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		p.t.Fatal(err)
	}
	return p.portable(string(data))
}

func (p *project) remove(name string) {
	p.t.Helper()
	if err := os.Remove(filepath.Join(p.dir, filepath.FromSlash(name))); err != nil {
		p.t.Fatal(err)
	}
}

// portable hides the folder's name, which differs between the engines.
func (p *project) portable(text string) string { return strings.ReplaceAll(text, p.dir, "$WORK") }

type result struct {
	stdout, stderr string
	exitCode       int
}

// summary is the line that tools match on, or "".
func (r result) summary() string { return summaryLine.FindString(r.stdout) }

// run fails the test if the engine cannot start, hangs or panics. Arguments that end in "<", FILE give it that input.
func (p *project) run(args ...string) result {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), commandTimeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, p.binary, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.dir, p.environment(), &stdout, &stderr, 10*time.Second
	if n := len(args); n > 2 && args[n-2] == "<" {
		cmd.Args, cmd.Stdin = cmd.Args[:n-1], strings.NewReader(p.read(args[n-1]))
	}
	err := cmd.Run()
	if err != nil && cmd.ProcessState.ExitCode() <= 0 || panicked.MatchString(stderr.String()) {
		p.t.Fatalf("%s %s: %v\n%s", p.name, strings.Join(args, " "), err, &stderr)
	}
	return result{p.portable(stdout.String()), stderr.String(), cmd.ProcessState.ExitCode()}
}

// environment drops the developer's own TF_ settings.
func (e engine) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TF_") })
	env = append(env, strings.Fields(e.variables)...)
	return append(env, "TF_CLI_CONFIG_FILE="+e.cliConfig, "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true", "PLINTH_HOME_TOOL="+e.home)
}

// must returns the stdout of a command that has to succeed.
func (p *project) must(args ...string) string {
	p.t.Helper()
	r := p.run(args...)
	if r.exitCode != 0 {
		p.t.Fatalf("%s %s: exit code %d\n%s", p.name, strings.Join(args, " "), r.exitCode, r.stderr)
	}
	return r.stdout
}

func (p *project) init() {
	p.t.Helper()
	p.must("init", "-no-color", "-input=false")
}

// plan writes savedPlan. Its exit code is 0 for no changes, 1 for an error and 2 for changes.
func (p *project) plan(args ...string) result {
	p.t.Helper()
	return p.run(append([]string{"plan", "-no-color", "-input=false", "-detailed-exitcode", "-out=" + savedPlan}, args...)...)
}

// apply applies savedPlan.
func (p *project) apply(args ...string) result {
	p.t.Helper()
	return p.run(slices.Concat([]string{"apply", "-no-color", "-input=false"}, args, []string{savedPlan})...)
}

// planJSON shows savedPlan, ready for a comparer.
func (p *project) planJSON() any {
	p.t.Helper()
	return p.show(savedPlan)
}

// stateJSON shows the state, ready for a comparer.
func (p *project) stateJSON() any {
	p.t.Helper()
	return p.show()
}

func (p *project) show(args ...string) any {
	p.t.Helper()
	return p.comparable(p.must(append([]string{"show", "-json"}, args...)...))
}

// comparable decodes plan or state JSON, and leaves out what the engines need not share.
func (p *project) comparable(text string) any {
	p.t.Helper()
	doc, err := decodeJSON(text)
	if err != nil {
		p.t.Fatalf("%s show -json: %v", p.name, err)
	}
	if top, ok := doc.(map[string]any); ok {
		delete(top, "plinth") // what plinth adds to OpenTofu's format
		dropForgotten(top)
		if p.name != terraform.name && p.home != terraform.name { // OpenTofu lacks these
			delete(top, "applyable")
			delete(top, "complete")
		}
	}
	normalise(doc)
	return doc
}

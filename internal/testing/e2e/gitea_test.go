//go:build e2e && unix

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const giteaSettings = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
DOMAIN = 127.0.0.1
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
`

// gitea is a real server with two accounts: ops, which owns the repositories, and plinth.
type gitea struct {
	t                          *testing.T
	home, api, owner, botToken string
}

func startGitea(t *testing.T) *gitea {
	t.Helper()
	home, err := os.MkdirTemp("", "plinth-gitea") // another user could not reach t.TempDir
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	command := giteaCommands(t, home, listener.Addr().(*net.TCPAddr).Port)
	run := func(args ...string) string {
		output, err := command(args...).CombinedOutput()
		if err != nil {
			t.Fatalf("gitea %v: %v\n%s", args, err, output)
		}
		return string(output)
	}
	account := func(name, scopes string) string {
		said := run("admin", "user", "create", "--username", name, "--email", name+"@example.com", "--random-password",
			"--must-change-password=false", "--access-token", "--access-token-scopes", scopes)
		return regexp.MustCompile(`\b[0-9a-f]{40}\b`).FindString(said)
	}
	run("migrate")
	g := &gitea{t, home, "http://" + listener.Addr().String() + "/api/v1", account("ops", "all"), account("plinth", "read:user,write:repository,write:issue")}

	check(t, listener.Close())
	server := command("web")
	var log bytes.Buffer
	server.Stdout, server.Stderr, server.WaitDelay = &log, &log, time.Second
	check(t, server.Start())
	t.Cleanup(func() {
		_, _ = server.Process.Kill(), server.Wait()
		if t.Failed() {
			t.Logf("the end of Gitea's log:\n%s", log.Bytes()[max(0, log.Len()-2000):])
		}
	})
	g.await(func() error { return g.try("GET", "/version", nil, nil) })
	return g
}

// giteaCommands runs Gitea in home. It refuses to run as root, so root runs a copy as nobody.
func giteaCommands(t *testing.T, home string, port int) func(...string) *exec.Cmd {
	binary, err := findBinary("gitea")
	check(t, err)
	settings := filepath.Join(home, "app.ini")
	check(t, os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, port), 0o600))
	var attributes syscall.SysProcAttr
	if os.Getuid() == 0 {
		const nobody = 65534
		program, err := os.ReadFile(binary)
		binary, attributes.Credential = filepath.Join(home, "gitea"), &syscall.Credential{Uid: nobody, Gid: nobody}
		// A child forked meanwhile would hold the copy open for writing, so that it could not be run.
		syscall.ForkLock.RLock()
		err = errors.Join(err, os.WriteFile(binary, program, 0o755))
		syscall.ForkLock.RUnlock()
		check(t, errors.Join(err, os.Chown(home, nobody, nobody), os.Chown(settings, nobody, nobody)))
	}
	return func(args ...string) *exec.Cmd {
		cmd := exec.Command(binary, append([]string{"--work-path", home, "--config", settings}, args...)...)
		cmd.Dir, cmd.SysProcAttr, cmd.Env = home, &attributes, []string{"HOME=" + home, "USER=gitea", "PATH=" + os.Getenv("PATH")}
		return cmd
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fields = map[string]any

// try calls the API as the repository's owner.
func (g *gitea) try(method, path string, body fields, result any) error {
	data, err := json.Marshal(body)
	check(g.t, err)
	request, err := http.NewRequestWithContext(g.t.Context(), method, g.api+path, bytes.NewReader(data))
	check(g.t, err)
	request.Header = http.Header{"Authorization": {"token " + g.owner}, "Content-Type": {"application/json"}}
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Body.Close() }()
	if data, err = io.ReadAll(answer.Body); err != nil || answer.StatusCode/100 != 2 {
		return errors.Join(err, fmt.Errorf("%s %s: %s: %s", method, path, answer.Status, data))
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(data, result)
}

func (g *gitea) call(method, path string, body fields, result any) {
	g.t.Helper()
	check(g.t, g.try(method, path, body, result))
}

// await waits for what Gitea does in the background.
func (g *gitea) await(done func() error) {
	g.t.Helper()
	for deadline := time.Now().Add(time.Minute); done() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			check(g.t, done())
			return
		}
	}
}

// outsideCI keeps a CI job that runs these tests from lending them its forge and its token.
func outsideCI() []string {
	return slices.DeleteFunc(plinth.environment(), regexp.MustCompile(`^(GITHUB|GITLAB|GITEA|CI)_`).MatchString)
}

func runIn(t *testing.T, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(outsideCI(), env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func TestGitea(t *testing.T) {
	t.Parallel()
	g := startGitea(t)
	t.Run("GitHub workflow", func(t *testing.T) {
		r := g.newRepository(t, "hub", "merge", githubJob)
		behind := r.open("behind", "infra/c.tf", worldFile("c", "c"))
		testReviewLoop(t, r)
		testQuickMerges(r, behind)
		testRemovedRule(r)
	})
	t.Run("many stacks", func(t *testing.T) {
		r := g.newRepository(t, "many", "merge", githubJob)
		r.stateURL = ""
		r.clone.remove("infra/main.tf")
		r.clone.remove("infra/variables.tf")
		r.commit("main")
		testManyStacks(t, r)
	})
	t.Run("GitLab workflow", func(t *testing.T) {
		r := g.newRepository(t, "lab", "squash", gitlabJob)
		testOutOfOrder(t, r)
		testRemovedRule(r)
		testComments(t, r)
	})
}

func testComments(t *testing.T, g *repository) {
	// Without write access, the account may comment but not set statuses.
	g.call("DELETE", g.path+"/collaborators/plinth", nil, nil)
	pull, p := g.open("comments", "README", "one"), plinth.newProject(t)
	summary := filepath.Join(p.dir, "summary.md")
	review := func(token, want string, args ...string) {
		t.Helper()
		command := []string{plinth.binary, "review", "-forge=gitea", "-api-url=" + g.api, "-repo=" + g.name, fmt.Sprint("-pr=", pull.Number)}
		said, _ := runIn(t, p.dir, []string{"GITEA_TOKEN=" + token, "GITHUB_STEP_SUMMARY=" + summary}, append(command, args...)...)
		if !strings.Contains(said, want) || strings.Contains(said, token) {
			t.Fatalf("want %q and no token in:\n%s", want, said)
		}
	}
	p.write("main.tf", []byte(`resource "terraform_data" "kept" {}`+"\n"+`resource "terraform_data" "dropped" {}`))
	p.plan()
	review("wrong-token", "status 401", savedPlan)
	if !strings.Contains(p.read("summary.md"), "terraform_data.kept") {
		t.Error("the job summary needs no token, but is missing")
	}
	review(g.botToken, "Posted", "-stack=other", savedPlan)
	review(g.botToken, "Cannot set the commit status", savedPlan)
	review(g.owner, "Posted", savedPlan) // the same marker from another account
	first := pull.comments()

	old := pull.head
	pull.push("README", "two")
	p.write("main.tf", []byte(`resource "terraform_data" "kept" {}`))
	p.plan()
	review(g.botToken, "moved on", "-commit="+old, savedPlan)
	review(g.owner, "Updated", savedPlan)
	review(g.owner, "up to date", savedPlan)
	got := pull.comments()
	if len(got) != 3 || got[0] != first[0] || got[1] != first[1] || got[2] == first[2] || !strings.Contains(got[2], "terraform_data.dropped") {
		t.Fatalf("only the last comment should change, and name what is no longer planned:\n%s", strings.Join(got, "\n-----\n"))
	}

	p.write("main.tf", []byte("resource \"terraform_data\" \"many\" {\n  count = 1000\n  input = \"é ${sha512(count.index)}\"\n}"))
	p.plan()
	review(g.botToken, "Updated", savedPlan)
	if size := len(pull.comments()[1]); size > 65535 {
		t.Errorf("the comment has %d bytes", size)
	}
}

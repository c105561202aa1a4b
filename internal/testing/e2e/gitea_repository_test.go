//go:build e2e && unix

package e2e

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plinth-iac/plinth/internal/testing/backendtest"
)

// plainGit keeps the machine's own settings from git.
var plainGit = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}

// repository is examples/ci on Gitea, with a workflow, an http backend and a developer's clone.
type repository struct {
	gitea
	name, path, url, stateURL, mergeStyle string
	planJob, applyJob                     job
	clone                                 *project
	// world is the folder that the stack manages, as var.world.
	world *project
}

func (g *gitea) newRepository(t *testing.T, name, mergeStyle string, read func(*testing.T, string) job) *repository {
	backend := httptest.NewServer(&backendtest.Server{})
	t.Cleanup(backend.Close)
	r := &repository{
		gitea: *g, name: "ops/" + name, path: "/repos/ops/" + name, stateURL: backend.URL, mergeStyle: mergeStyle,
		url:     strings.TrimSuffix(g.api, "api/v1") + "ops/" + name,
		planJob: read(t, "plan"), applyJob: read(t, "apply"), clone: plinth.newProject(t), world: plinth.newProject(t),
	}
	r.t = t
	r.call("POST", "/user/repos", fields{"name": name, "default_branch": "main"}, nil)
	// Each hook starts Gitea anew. These two only guard branches, which are not protected here.
	for _, hook := range []string{"pre-receive", "update"} {
		check(t, os.Remove(filepath.Join(g.home, "data/gitea-repositories", r.name+".git", "hooks", hook)))
	}
	r.call("PUT", r.path+"/collaborators/plinth", fields{"permission": "write"}, nil)
	r.clone.copyConfiguration("examples/ci")
	waivers, err := os.ReadFile(workflows + "infra/waivers.txt")
	check(t, err)
	r.clone.write("infra/waivers.txt", waivers)
	r.clone.write("infra/main.tf", []byte(strings.Split(r.clone.read("infra/main.tf"), "resource ")[0]))
	r.clone.write("infra/variables.tf", fmt.Appendf(nil, "variable \"world\" {\n  default = %q\n}\n", r.world.dir))
	r.git(r.clone.dir, "init", "--quiet", "--initial-branch=main")
	r.git(r.clone.dir, "remote", "add", "origin", r.url)
	r.commit("main")
	return r
}

func (r *repository) git(dir string, args ...string) string {
	r.t.Helper()
	command := []string{"git", "-c", "user.name=ops", "-c", "user.email=ops@example.com", "-c", "http.extraHeader=Authorization: token " + r.owner}
	said, err := runIn(r.t, dir, plainGit, append(command, args...)...)
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, said)
	}
	return strings.TrimSpace(said)
}

// commit pushes the clone's files, and returns the commit.
func (r *repository) commit(branch string) string {
	r.git(r.clone.dir, "add", "--all")
	r.git(r.clone.dir, "commit", "--quiet", "--message=Change "+branch)
	r.git(r.clone.dir, "push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
	return r.git(r.clone.dir, "rev-parse", "HEAD")
}

type giteaPull struct {
	*repository
	Number               int
	branch, head, merged string
	// before is the commit of main that the merge followed.
	before string
}

// open makes a pull request from main as it is now. files are names and contents in turn.
func (r *repository) open(branch string, files ...string) *giteaPull {
	r.git(r.clone.dir, "fetch", "--quiet", "origin", "main")
	p := &giteaPull{repository: r, branch: branch, head: r.git(r.clone.dir, "rev-parse", "FETCH_HEAD")}
	p.push(files...)
	p.await(func() error {
		return p.try("POST", r.path+"/pulls", fields{"base": "main", "head": branch, "title": branch}, p)
	})
	return p
}

func (p *giteaPull) push(files ...string) {
	p.git(p.clone.dir, "checkout", "--quiet", "--detach", p.head)
	for file := range slices.Chunk(files, 2) {
		p.clone.write(file[0], []byte(file[1]))
	}
	p.head = p.commit(p.branch)
	if p.Number == 0 {
		return
	}
	p.await(func() error {
		var ref []struct{ Object struct{ SHA string } }
		if p.call("GET", fmt.Sprintf("%s/git/refs/pull/%d/head", p.path, p.Number), nil, &ref); ref[0].Object.SHA != p.head {
			return errors.New("the pull request has not seen the push")
		}
		return nil
	})
}

func (p *giteaPull) merge() {
	p.before = strings.Fields(p.git(p.clone.dir, "ls-remote", "origin", "refs/heads/main"))[0]
	path := fmt.Sprintf("%s/pulls/%d", p.path, p.Number)
	p.await(func() error { return p.try("POST", path+"/merge", fields{"Do": p.mergeStyle}, nil) })
	var pull struct {
		Commit string `json:"merge_commit_sha"`
	}
	p.call("GET", path, nil, &pull)
	p.merged = pull.Commit
}

// plan runs the job that a push to the pull request starts.
func (p *giteaPull) plan(succeeds bool, want string) {
	p.t.Helper()
	event := fmt.Sprintf(`{"pull_request":{"number":%d,"head":{"sha":%q}}}`, p.Number, p.head)
	said, err := p.planJob.run(p.repository, p.head, event, "GITHUB_BASE_REF=main", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main")
	p.wantJob(said, err, succeeds, want)
}

// apply runs the job that the merge started.
func (p *giteaPull) apply(succeeds bool, want string) {
	p.t.Helper()
	p.applyWith(p.applyJob, succeeds, want)
}

func (p *giteaPull) applyWith(j job, succeeds bool, want string) {
	p.t.Helper()
	said, err := j.run(p.repository, p.merged, "{}", "GITHUB_REF_NAME=main", "CI_COMMIT_BRANCH=main", j.before+"="+p.before)
	p.wantJob(said, err, succeeds, want)
}

func (p *giteaPull) wantJob(said string, err error, succeeds bool, want string) {
	p.t.Helper()
	if (err == nil) != succeeds || !strings.Contains(said, want) {
		p.t.Fatalf("the job of %s ended with %v; want success %t, and %q in:\n%s", p.branch, err, succeeds, want, said)
	}
}

func (p *giteaPull) comments() (bodies []string) {
	var comments []struct{ Body string }
	p.call("GET", fmt.Sprintf("%s/issues/%d/comments", p.path, p.Number), nil, &comments)
	for _, c := range comments {
		bodies = append(bodies, c.Body)
	}
	return bodies
}

// wantComment checks that there is one comment, and that it has each text, or lacks one that begins with "!".
func (p *giteaPull) wantComment(texts ...string) string {
	p.t.Helper()
	comments := p.comments()
	if len(comments) != 1 {
		p.t.Fatalf("%s has the comments %q", p.branch, comments)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(comments[0], text) == absent {
			p.t.Fatalf("absent should be %t for %q in the comment of %s:\n%s", absent, text, p.branch, comments[0])
		}
	}
	return comments[0]
}

// wantStatus checks how the status of a step begins, as "STATE: TEXT", on the pull request's last commit.
func (p *giteaPull) wantStatus(step, want string) {
	p.t.Helper()
	var combined struct {
		Statuses []struct{ Context, Status, Description string }
	}
	p.call("GET", p.path+"/commits/"+p.head+"/status", nil, &combined)
	for _, s := range combined.Statuses {
		if s.Context == "plinth/"+step+": infra/**" && strings.HasPrefix(s.Status+": "+s.Description, want) {
			return
		}
	}
	p.t.Fatalf("%s lacks the %s status %q among %v", p.branch, step, want, combined.Statuses)
}

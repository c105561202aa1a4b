package forge

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (s *server) git(args ...string) string {
	s.t.Helper()
	env := environment{}.env().In(s.dir)
	said, err := env.GitOutput(s.t.Context(), append([]string{"-c", "user.name=ops", "-c", "user.email=ops@example.com"}, args...)...)
	if err != nil {
		s.t.Fatal(err)
	}
	return strings.TrimSpace(said)
}

// checkOut makes a repository with the stack in its folder net.
func (s *server) checkOut(files ...string) {
	s.git("init", "--initial-branch=main")
	s.dir = filepath.Join(s.dir, "net")
	for _, name := range append(files, "main.tf") {
		s.save(name, "")
	}
}

func (s *server) save(name, text string) {
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// land adds a pull request with the comments of reports, and merges it.
func (s *server) land(number int, reports ...Report) *pull {
	p := &pull{head: commit(number)}
	s.pulls[number] = p
	for _, r := range reports {
		if _, err := s.client(number, "").Post(s.t.Context(), r); err != nil {
			s.t.Fatal(err)
		}
	}
	s.git("commit", "--allow-empty", "--message", fmt.Sprint("Merge ", number))
	p.merge = s.git("rev-parse", "HEAD")
	s.newest[""] = p.merge
	return p
}

// backlog checks which plans are approved, each of which creates one address.
func (s *server) backlog(approved ...string) *Backlog {
	s.t.Helper()
	b, err := s.client(0, "").Backlog(s.t.Context(), "net")
	if err != nil {
		s.t.Fatal(err)
	}
	var got []string
	for _, r := range b.Reviews() {
		got = append(got, r.Changes[0].Address)
	}
	if !slices.Equal(got, approved) {
		s.t.Fatalf("the backlog approves %q, want %q", got, approved)
	}
	return b
}

func result(verdict Verdict, text string) Result {
	return Result{verdict, text, func(maxSize int) (string, error) { return text[:min(len(text), maxSize)], nil }}
}

func (s *server) tell(b *Backlog, r Result) {
	s.t.Helper()
	for _, told := range s.client(0, "").Tell(s.t.Context(), b, r) {
		if told.CommentError != nil || told.StatusError != nil {
			s.t.Fatalf("got %v", told)
		}
	}
}

func TestBacklogHearsResults(t *testing.T) {
	forbidden := creating("net", "a.forbidden")
	forbidden.FailedRules = 1
	onBoth(t, func(t *testing.T, s *server) {
		s.checkOut()
		first, other := s.land(1, creating("net", "a.one")), s.land(2, creating("app", "a.other"))
		s.land(3, forbidden)
		s.land(4, creating("net", "a.four"))
		silent := s.land(6)
		stale := s.backlog("a.four", "a.one")
		if problems := stale.Problems(); len(problems) != 1 || !strings.Contains(problems[0], "3 shows a plan that failed a rule") {
			t.Errorf("got the problems %q", problems)
		}
		_, shown, _ := strings.Cut(first.notes[0].body, markerEnd)
		hostile := "It broke.\n/merge\n" + resultEnd + "\n" + testToken + strings.Repeat("x", 70_000)
		s.tell(stale, result(Failed, hostile))
		for _, p := range []*pull{first, silent} {
			body, status := p.notes[0].body, s.statuses[p.head]
			if !strings.Contains(body, "It broke.") || strings.Contains(body+status, testToken) || len(s.quickActions) > 0 ||
				!strings.HasPrefix(status, "plinth/apply: net: false: It broke. /merge") || s.statuses[p.merge] != status {
				t.Errorf("got the status %q and the comment %.600q", status, body)
			}
		}

		s.tell(s.backlog("a.four", "a.one"), result(Applied, "Done."))
		s.tell(stale, result(Refused, "Too late."))
		body := first.notes[0].body
		if !strings.Contains(body, markerEnd+"Done.") || !strings.HasSuffix(body, resultEnd+"\n\n"+shown) || strings.Contains(body, "xxx") ||
			s.statuses[first.head] != "plinth/apply: net: true: Done." || len(other.notes) != 1 || s.statuses[other.merge] != "" {
			t.Errorf("got the statuses %q and the comment %.600q", s.statuses, body)
		}
		s.backlog()
		s.land(7, creating("net", "a.seven"))
		s.backlog("a.seven")
	})
}

func TestOlderCommitsStandAside(t *testing.T) {
	onBoth(t, func(t *testing.T, s *server) {
		s.checkOut()
		first := s.land(1, creating("net", "a.one"))
		other := s.land(2, creating("app", "a.other"))
		later := s.land(3, creating("net", "a.three"))
		s.git("reset", "--hard", first.merge)
		if got := s.backlog().Newer; got != "pull request 3" {
			t.Errorf("a later comment: got %q", got)
		}
		s.newest[""] = first.merge
		if got := s.backlog("a.one").Newer; got != "" {
			t.Errorf("a later merge that a forced push took back: got %q", got)
		}
		later.notes, s.newest[""], s.newest["net"] = nil, later.merge, other.merge
		if got := s.backlog().Newer; got != "commit "+other.merge {
			t.Errorf("a later change in the folder: got %q", got)
		}
		s.newest["net"] = first.merge
		if got := s.backlog("a.one").Newer; got != "" {
			t.Errorf("later changes to other stacks: got %q", got)
		}

		s.save("../.git/shallow", first.merge+"\n")
		_, err := s.client(0, "").Backlog(t.Context(), "net")
		wantError(t, err, "shallow")
	})
}

func TestCommentAndStatusNeedOnlyTheirOwnRight(t *testing.T) {
	s := newServer(t, GitHub)
	s.checkOut()
	p := s.land(1, creating("net", "a.one"))
	s.deny("/comments")
	told := s.client(0, "").Tell(t.Context(), s.backlog("a.one"), result(Failed, "One."))
	wantError(t, told[0].CommentError, "status 403")
	s.deny("/statuses/")
	told = s.client(0, "").Tell(t.Context(), s.backlog("a.one"), result(Failed, "Two."))
	wantError(t, told[0].StatusError, "write access to statuses")
	if !strings.HasSuffix(s.statuses[p.head], "One.") || !strings.Contains(p.notes[0].body, "Two.") {
		t.Errorf("got the status %q and the comment %q", s.statuses[p.head], p.notes[0].body)
	}
}

func TestStoredCommentsOpen(t *testing.T) {
	for name, digest := range map[string]string{
		"comment-v1.md": "aa1bdc2a316ebd2095d6b966b945b52f214e70ea105d026c40478c75eae6174a",
		"comment-v2.md": "ea89fd2d4601980bf5c61927374303a106b3f8a6e611f0d4db987a3c4daa7f9b",
	} {
		stored, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		s := newServer(t, GitHub)
		s.checkOut()
		s.head, s.notes = commit(3), []note{{botID, string(stored)}}
		s.post(creating("infra"), Updated)
		if !strings.Contains(s.notes[0].body, "since: terraform_data.r1 terraform_data.r2.") {
			t.Errorf("%s: the next push gives %q", name, s.notes[0].body)
		}

		// The first form left no room for a result.
		p := s.land(2)
		p.notes = []note{{botID, string(stored) + strings.Repeat("\nfull", (65536-len(stored))/5)}}
		c := s.client(2, "")
		for range 2 {
			got, err := c.ReviewedDigest(t.Context(), "infra")
			b, _ := c.Backlog(t.Context(), "infra")
			if got != digest || err != nil || len(b.Reviews()) != 1 || len(b.Reviews()[0].Changes) != 2 {
				t.Fatalf("%s: got %q, %v and %v", name, got, err, b.Reviews())
			}
			s.tell(b, result(Failed, "It broke."+strings.Repeat("\nmore", 200)))
		}
		if body := p.notes[0].body; strings.Count(body, "It broke.") != 1 || strings.Contains(body, "### Failed") ||
			!strings.Contains(body, "`terraform_data.r2`") || !strings.HasSuffix(body, cutNote) {
			t.Errorf("%s: got %.2000q", name, body)
		}
	}
}

func TestFirstFormApprovesOnlyItsOwnMerge(t *testing.T) {
	s := newServer(t, GitHub)
	s.checkOut()
	s.land(1).notes = []note{{botID, markerStart("net") + pack(fmt.Appendf(nil, `{"commit":%q,"digest":"12345678"}`, commit(1))) + markerEnd}}
	s.land(2, creating("net", "a.two"))
	s.backlog("a.two")
}

func TestLinks(t *testing.T) {
	onBoth(t, func(t *testing.T, s *server) {
		s.checkOut("../modules/a (b)#/x.tf", "merged.tf")
		s.git("add", "--all")
		s.git("commit", "--message=One")
		s.head = s.git("rev-parse", "HEAD")
		s.save("merged.tf", "# The base has moved every line.\n")
		s.save(".terraform/modules/m/main.tf", "")
		posted, err := s.client(5, "").Post(t.Context(), creating("net", "a.a"))
		if err != nil {
			t.Fatal(err)
		}
		files := web + map[Kind]string{GitHub: "/blob/", GitLab: "/-/blob/"}[s.kind] + s.head
		for file, want := range map[string]string{
			"main.tf":                       files + "/net/main.tf#L7",
			filepath.Join(s.dir, "main.tf"): files + "/net/main.tf#L7",
			"../modules/a (b)#/x.tf":        files + "/modules/a%20%28b%29%23/x.tf#L7",
			"merged.tf":                     "",
			".terraform/modules/m/main.tf":  "",
			"<value for var.x>":             "",
			"../..":                         "",
		} {
			if got := posted.Link(file, 7); got != want {
				t.Errorf("%s: got %q, want %q", file, got, want)
			}
		}
	})
}

func changing(address string, stacks ...string) Report {
	r := creating("net/**", address)
	r.Stacks = stacks
	return r
}

// jointBacklog checks which stacks wait. Each is made of the folder of its name.
func (s *server) jointBacklog(waiting ...string) *Backlog {
	s.t.Helper()
	b, err := s.client(0, "").JointBacklog(s.t.Context(), "net/**", func(stacks []string) []string { return stacks })
	if err != nil {
		s.t.Fatal(err)
	}
	if got, known := b.Stacks(); !known || !slices.Equal(got, waiting) {
		s.t.Fatalf("%q wait (known: %t), want %q", got, known, waiting)
	}
	return b
}

func TestJointBacklog(t *testing.T) {
	onBoth(t, func(t *testing.T, s *server) {
		s.checkOut()
		first := s.land(1, changing("a.one", "one"))
		s.tell(s.jointBacklog("one"), result(Applied, "Done."))
		s.land(2, changing("a.two", "two", "three"))
		own := s.land(3, changing("a.three", "three"))
		if got := s.jointBacklog("three", "two").Applied; got != first.merge {
			t.Errorf("the last applied merge is %q", got)
		}
		later := s.land(4, changing("a.four", "four"))
		s.git("reset", "--hard", own.merge)
		s.newest["net"], s.newest["net/four"] = later.merge, later.merge
		if got := s.jointBacklog("three", "two").Newer; got != "" {
			t.Errorf("a later change to another stack: got %q", got)
		}
		s.newest["net/two"] = later.merge
		if got := s.jointBacklog().Newer; got != "commit "+later.merge {
			t.Errorf("a later change to a stack that waits: got %q", got)
		}
		delete(s.newest, "net/two")
		s.git("reset", "--hard", later.merge)
		s.tell(s.jointBacklog("four", "three", "two"), result(Failed, "It broke."))
		s.git("reset", "--hard", own.merge)
		if got := s.jointBacklog().Newer; got != "pull request 4" {
			t.Errorf("a later job that has run: got %q", got)
		}
	})
}

func TestMarkerNamesStacks(t *testing.T) {
	stored, err := os.ReadFile("testdata/joint-marker-v2.md")
	if err != nil {
		t.Fatal(err)
	}
	r := readRecord("infra/**", string(stored))
	if !slices.Equal(r.Stacks, []string{"app", "network"}) {
		t.Fatalf("the stored marker names %q", r.Stacks)
	}
	marker, err := r.marker("infra/**", 1)
	b := Backlog{merges: []merge{{record: new(readRecord("infra/**", marker))}}}
	if _, known := b.Stacks(); err != nil || known {
		t.Errorf("a marker with no room passes for one that names its stacks: %v", err)
	}
}

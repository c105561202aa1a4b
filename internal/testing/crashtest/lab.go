// Package crashtest ends runs with SIGKILL, recovers as a user would, and checks after each kill that every real
// object is recorded or named, and that none was made twice. It needs Linux, where the plugins end with their run.
//
// The seed fixes its choices, though not the scheduler's.
package crashtest

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/plinth-iac/plinth/internal/testing/testproviders"
)

const parallelism = 4

// Options say what to kill, and how often.
type Options struct {
	// Binary is plinth.
	Binary string
	Kills  int
	Seed   uint64
	// Deferring chooses a configuration whose applies take several rounds.
	Deferring bool
}

// lab is a project that is killed again and again. Its root holds the runner's folder, and beside that the real objects.
type lab struct {
	*testing.T
	Options
	root   string
	env    []string
	random *rand.Rand
	// remote is nil with local state.
	remote *remote
	config string
	kills  int
	tally  map[string]int
}

// OnOneMachine kills runs that keep their folder, and their state in it.
func OnOneMachine(t *testing.T, opts Options) {
	l := newLab(t, opts)
	w := mixed
	if opts.Deferring {
		w = deferred
	}
	l.config = w.config
	l.checkOut()
	for l.kills < l.Kills {
		l.cycle(w)
	}
	l.report()
	if caught := l.tally["kills that left an intent"]; caught*2 < l.kills && !opts.Deferring {
		t.Errorf("only %d of %d kills fell in a call", caught, l.kills)
	}
}

func newLab(t *testing.T, opts Options) *lab {
	l := &lab{T: t, Options: opts, root: t.TempDir(), random: rand.New(rand.NewPCG(opts.Seed, 0)), tally: map[string]int{}}
	mirror, err := testproviders.Mirror()
	l.check(err)
	// Killed plugins leave their sockets behind, and a socket's path must be short.
	sockets, err := os.MkdirTemp("", "kills")
	l.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	l.env = []string{
		"PATH=" + os.Getenv("PATH"), "GORACE=" + os.Getenv("GORACE"), "GOGC=" + os.Getenv("GOGC"), "AWS_EC2_METADATA_DISABLED=true",
		"HOME=" + l.path("runner/home"), "TMPDIR=" + sockets, "TF_CLI_CONFIG_FILE=" + l.path("cli.tfrc"),
	}
	l.write("cli.tfrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror))
	return l
}

// checkOut throws away the folder, its data directory and the home, and starts again from the configuration.
func (l *lab) checkOut() {
	l.check(os.RemoveAll(l.path("runner")))
	l.check(os.MkdirAll(l.path("runner/home"), 0o755))
	l.write("runner/main.tf", l.config)
	l.run(0, "init")
}

func (l *lab) cycle(w workload) {
	for _, s := range w.steps {
		l.survive(s)
	}
	if left := l.existing(); len(left) > 0 {
		l.failf("destroy left %v", left)
	}
	l.check(os.RemoveAll(l.path("cloud")))
	l.tally["cycles"]++
}

// survive carries out one step, killing it and its recovery runs.
func (l *lab) survive(s step) {
	applying := slices.Concat(s.args, []string{"-auto-approve", "-parallelism=" + strconv.Itoa(parallelism)})
	done := l.progress()
	for attempt := 0; l.kills < l.Kills; attempt++ {
		at, ok := l.choose(s, done(), attempt)
		if !ok || !l.kill(applying, at, s.lag, done) {
			break
		}
		l.kills++
		if attempt > 0 {
			l.tally["kills of a recovery run"]++
		}
		l.recover(applying, s.variable())
	}
	l.run(0, applying...)
	if l.remote != nil {
		l.checkOut()
	}
	if left := l.checkNothingLost().Intents; len(left) > 0 {
		l.failf("a run that succeeded left an intent for %s", left[0].Object.Addr)
	}
	l.run(0, slices.Concat([]string{"plan", "-detailed-exitcode"}, s.args[1:])...)
}

func (l *lab) report() {
	var lines strings.Builder
	for _, what := range slices.Sorted(maps.Keys(l.tally)) {
		fmt.Fprintf(&lines, "\n%6d %s", l.tally[what], what)
	}
	l.Logf("seed %d, %d kills:%s", l.Seed, l.kills, &lines)
}

func (l *lab) failf(format string, args ...any) {
	l.Helper()
	l.Fatalf("seed %d, after %d kills: %s", l.Seed, l.kills, fmt.Sprintf(format, args...))
}

func (l *lab) check(err error) {
	l.Helper()
	if err != nil {
		l.failf("%s", err)
	}
}

func (l *lab) path(name string) string { return filepath.Join(l.root, name) }

func (l *lab) write(name, text string) { l.check(os.WriteFile(l.path(name), []byte(text), 0o644)) }

// process is one run of plinth.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (p *process) String() string {
	return fmt.Sprintf("plinth %s: %s\n%.6000s\n%.6000s", p.Args[1:], p.ProcessState, &p.stdout, &p.stderr)
}

func (l *lab) command(args ...string) *process {
	p := &process{Cmd: exec.Command(l.Binary, args...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = l.path("runner"), l.env, &p.stdout, &p.stderr
	return p
}

func (l *lab) run(code int, args ...string) *process {
	l.Helper()
	p := l.command(args...)
	if err := p.Run(); p.ProcessState.ExitCode() != code {
		l.failf("want exit status %d (%v) of %s", code, err, p)
	}
	return p
}

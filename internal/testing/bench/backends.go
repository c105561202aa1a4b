//go:build unix

package main

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plinth-iac/plinth/internal/testing/backendtest"
	"github.com/plinth-iac/plinth/internal/testing/bench/shapes"
)

const (
	requestDelay = 50 * time.Millisecond
	// trafficLimit is how many times OpenTofu's bytes, and its versions, plinth may use.
	trafficLimit = 3
)

var remoteKinds = []string{"http", "s3"}

// slowShapes have creates of 100 ms, and a limit on how many times longer they may take than with local state.
var slowShapes = []struct {
	name, config string
	creates      int
	limit        float64
}{
	{"independent", "resource \"time_sleep\" \"s\" {\n  count = 1000\n  create_duration = \"100ms\"\n}\n", 1000, 1.3},
	{"chain", slowChain(100), 100, 1.6},
}

func slowChain(n int) string {
	var config strings.Builder
	previous := `""`
	for i := range n {
		fmt.Fprintf(&config, "resource \"time_sleep\" \"s%d\" {\n  create_duration = \"100ms\"\n  triggers = { previous = %s }\n}\n", i, previous)
		previous = fmt.Sprintf("time_sleep.s%d.id", i)
	}
	return config.String()
}

// largeState has 5 MB that never change, beside n small and slow creates.
const largeState = `
variable "n" { default = 0 }
resource "terraform_data" "old" {
  count            = 25
  triggers_replace = format("%0200000d", count.index)
}
resource "time_sleep" "s" {
  count           = var.n
  create_duration = "500ms"
}
`

func backends(l *lab, args []string) error {
	flags := flag.NewFlagSet("backends", flag.ContinueOnError)
	list := flags.String("workloads", "independent,chain,traffic", "the workloads, with commas between")
	rounds := flags.Int("rounds", 3, "the rounds of each timed workload")
	if err := parse(flags, args, rounds); err != nil {
		return err
	}
	wanted := strings.Split(*list, ",")
	for _, name := range wanted {
		if !slices.Contains([]string{"independent", "chain", "traffic"}, name) {
			return fmt.Errorf("no workload is called %q; there are independent, chain and traffic", name)
		}
	}
	if err := l.printDelays(wanted, *rounds); err != nil || !slices.Contains(wanted, "traffic") {
		return err
	}
	return l.printTraffic()
}

// printDelays has the backends take turns, so that a change in the machine's speed strikes all.
func (l *lab) printDelays(wanted []string, rounds int) error {
	fmt.Printf("Creates of 100 ms, %s added to each request, parallelism %d. Medians of %d.\n\n", requestDelay, parallelism, rounds)
	printHeader("Workload", "Backend", "Seconds", "Local state, seconds", "Ratio", "Limit", "Most writes to a key in a second")
	for _, shape := range slowShapes {
		if !slices.Contains(wanted, shape.name) {
			continue
		}
		apply := step{name: "apply", args: applyStep.args, want: fmt.Sprintf("Resources: %d added", shape.creates)}
		costs, busiest := map[string][]cost{}, map[string]int{}
		for range rounds {
			for _, kind := range append([]string{""}, remoteKinds...) {
				took, used, err := l.measure(l.plinth, kind, requestDelay, shape.config, apply)
				if err != nil {
					return err
				}
				costs[kind], busiest[kind] = append(costs[kind], took), max(busiest[kind], used.busiest)
			}
		}
		local := median(costs[""])
		for _, kind := range remoteKinds {
			remote := median(costs[kind])
			ratio, _ := remote.over(local)
			printRow("`"+shape.name+"`", "`"+kind+"`", remote.seconds(), local.seconds(), fmt.Sprintf("%.2f×", ratio),
				marked(times(shape.limit), ratio > shape.limit), marked(strconv.Itoa(busiest[kind]), busiest[kind] > 1))
		}
	}
	return nil
}

func (l *lab) printTraffic() error {
	tofu, err := findBinary("tofu")
	if err != nil {
		return err
	}
	grow := step{name: "apply", args: slices.Concat(applyStep.args, []string{"-var=n=60", "-parallelism=1"}), want: "Resources: 60 added"}
	fmt.Printf("\n60 creates of 500 ms in turn, beside 5 MB of state. plinth / OpenTofu; the limit is %d×.\n\n", trafficLimit)
	printHeader("Backend", "MB", "Ratio", "Versions", "Ratio", "Writes to other keys", "Most writes to a key in a second")
	pair := func(ours, theirs int) string { return fmt.Sprintf("%d / %d", ours, theirs) }
	ratio := func(ours, theirs int) string {
		return marked(times(float64(ours)/float64(theirs)), ours > trafficLimit*theirs)
	}
	for _, kind := range remoteKinds {
		_, ours, err := l.measure(l.plinth, kind, 0, largeState, applyStep, grow)
		if err != nil {
			return err
		}
		_, theirs, err := l.measure(tofu, kind, 0, largeState, applyStep, grow)
		if err != nil {
			return err
		}
		printRow("`"+kind+"`", fmt.Sprintf("%.1f / %.1f", float64(ours.bytes)/1e6, float64(theirs.bytes)/1e6), ratio(ours.bytes, theirs.bytes),
			pair(ours.versions, theirs.versions), ratio(ours.versions, theirs.versions),
			pair(ours.others, theirs.others), marked(pair(ours.busiest, theirs.busiest), ours.busiest > 1))
	}
	return nil
}

// measure runs steps in a new project, on a new backend unless kind is "", and returns the figures of the last.
func (l *lab) measure(binary, kind string, delay time.Duration, config string, steps ...step) (took cost, used traffic, err error) {
	m := &meter{delay: delay, writes: map[string][]time.Time{}}
	front := httptest.NewServer(m)
	defer front.Close()
	block, err := m.standFor(kind, front.URL)
	if err != nil {
		return took, used, err
	}
	dir, err := os.MkdirTemp(l.scratch, "backend")
	if err != nil {
		return took, used, err
	}
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(block+config), 0o644); err != nil {
		return took, used, err
	}
	p := &project{binary, "the backend " + strconv.Quote(kind), dir}
	for _, s := range append([]step{initStep}, steps...) {
		took, _, err = p.run(s)
		if err != nil {
			return took, used, err
		}
		used = m.take()
	}
	if kind != "" && used.versions == 0 {
		err = errors.New("no snapshot was seen to reach " + p.workload)
	}
	return took, used, err
}

// standFor gives the meter a server of this kind, and returns the block that uses it.
func (m *meter) standFor(kind, address string) (string, error) {
	var settings string
	switch kind {
	case "":
		return "", nil
	case "http":
		m.server = &backendtest.Server{}
		settings = fmt.Sprintf("address = %[1]q\nlock_address = %[1]q\nunlock_address = %[1]q", address+stateKey)
	case "s3":
		moto, err := shapes.Moto()
		if err != nil {
			return "", err
		}
		m.server = httputil.NewSingleHostReverseProxy(moto)
		bucket, err := newBucket(moto)
		if err != nil {
			return "", err
		}
		settings = fmt.Sprintf("key = %q\n%s", stateKey[1:], s3Settings(bucket, address))
	}
	return fmt.Sprintf("terraform {\nbackend %q {\n%s\n}\n}\n", kind, settings), nil
}

func newBucket(moto *url.URL) (string, error) {
	bucket, answer := "bench"+strings.ToLower(rand.Text()), httptest.NewRecorder()
	httputil.NewSingleHostReverseProxy(moto).ServeHTTP(answer, httptest.NewRequest(http.MethodPut, moto.JoinPath(bucket).String(), nil))
	if answer.Code != http.StatusOK {
		return "", fmt.Errorf("moto made no bucket: %d %s", answer.Code, answer.Body)
	}
	return bucket, nil
}

func s3Settings(bucket, address string) string {
	return fmt.Sprintf(`bucket = %q
endpoints = { s3 = %q }
use_path_style = true
use_lockfile = true
skip_credentials_validation = true
skip_requesting_account_id = true`, bucket, address)
}

//go:build unix

package plugin

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/providers"
)

func TestFailedStarts(t *testing.T) {
	const hang = "\nexec sleep 600"
	for commands, phrases := range map[string][]string{
		"printf 'no licence' >&2; exit 3":            {"exit status 3", "no licence"},
		"echo hello" + hang:                          {"hello"},
		"echo '1|4|unix|/nowhere|grpc'" + hang:       {"version"},
		"echo '1|6|pigeon|x|grpc'" + hang:            {"address type"},
		"echo '1|6|unix|'$HERE/none'|netrpc'" + hang: {"netrpc"},
	} {
		opts, _ := script(t, commands)
		_, diags := open(t, opts).Catalog(t.Context())
		wantError(t, diags, append(phrases, "hashicorp/odd")...)
	}

	// A certificate that nobody asked for makes go-plugin panic.
	server := httptest.NewTLSServer(nil)
	server.Close()
	opts, _ := script(t, `echo "1|6|unix|$PLUGIN_UNIX_SOCKET_DIR/s|grpc|`+base64.RawStdEncoding.EncodeToString(server.Certificate().Raw)+`"`+hang)
	wantError(t, open(t, opts).Configure(t.Context(), cty.NilVal), "hashicorp/odd", "handshake")

	opts, here := script(t, serve)
	if err := os.Chmod(opts.Executable, 0o600); err != nil {
		t.Fatal(err)
	}
	wantError(t, open(t, opts).Configure(t.Context(), cty.NilVal), "hashicorp/odd", "permission denied")
	opts.Executable = filepath.Join(here, "missing")
	wantError(t, open(t, opts).Configure(t.Context(), cty.NilVal), "hashicorp/odd", "plinth init")
}

const notePID = `echo $$ >"$HERE/tmp"; mv "$HERE/tmp" "$HERE/pid"; `

func pidIn(t *testing.T, path string) int {
	t.Helper()
	awaitFile(t, path)
	pid, err := strconv.Atoi(strings.TrimSpace(readFile(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

// alive counts out a zombie, which a container may never reap.
func alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func TestHangingStart(t *testing.T) {
	opts, _ := script(t, "exec sleep 600")
	p := open(t, opts)
	p.startTimeout = 50 * time.Millisecond
	_, diags := p.Catalog(t.Context())
	wantError(t, diags, "hashicorp/odd", "timeout")

	opts, here := script(t, "echo thinking >&2; "+notePID+"exec sleep 600")
	p = open(t, opts)
	done := make(chan hcl.Diagnostics)
	go func() { done <- p.Configure(context.Background(), cty.NilVal) }()
	pid := pidIn(t, filepath.Join(here, "pid"))
	if err := p.Stop(t.Context()); err != nil || alive(pid) {
		t.Errorf("Stop gave %v; alive: %v", err, alive(pid))
	}
	wantError(t, <-done, "interrupted", "thinking")
}

// talkative starts a plugin that has printed a line, and waits until that has been read.
func talkative(t *testing.T, variables string) (p *provider, here string) {
	t.Helper()
	opts, here := script(t, "echo thinking >&2; "+notePID+variables+" "+serve)
	p = open(t, opts)
	proc, err := p.running(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "its output", func() bool { return proc.Output() != "" })
	return p, here
}

func TestHangingBeforeItsSchemas(t *testing.T) {
	for _, method := range []string{"GetSchema", "GetResourceIdentitySchemas"} {
		p, here := talkative(t, "HANG_ON="+method)
		p.schemaTimeout = 50 * time.Millisecond
		_, diags := p.Catalog(t.Context())
		wantError(t, diags, "hashicorp/odd", "did not give its schemas", "thinking")
		if alive(pidIn(t, filepath.Join(here, "pid"))) {
			t.Error("the plugin is alive")
		}
	}

	p, here := talkative(t, "HANG_ON=GetSchema")
	done := make(chan hcl.Diagnostics)
	go func() { done <- p.Configure(context.Background(), cty.NilVal) }()
	awaitFile(t, filepath.Join(here, "calls"))
	_ = p.Stop(t.Context()) // which this plugin lacks
	wantError(t, <-done, "hashicorp/odd", "interrupted", "thinking")
}

func TestNonsenseComesWithTheLog(t *testing.T) {
	for typeName, phrase := range map[string]string{"odd": "invalid object", "broken": "invalid type"} {
		p, _ := talkative(t, "")
		_, diags := p.Apply(t.Context(), providers.ApplyRequest{Type: typeName})
		wantError(t, diags, "hashicorp/odd", phrase, "thinking")
	}
}

func TestStopAndCloseStartNothing(t *testing.T) {
	p := open(t, testOptions(t, "fw"))
	if p.Stop(t.Context()) != nil || p.Close() != nil || p.launch != nil {
		t.Error("a process was wanted")
	}
}

const noteSockets = `printf %s "$PLUGIN_UNIX_SOCKET_DIR" >"$HERE/sockets"; `

func wantGone(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !os.IsNotExist(err) {
		t.Errorf("%s remains: %v", path, err)
	}
}

func TestIsolationAndClose(t *testing.T) {
	for name, frozen := range map[string]bool{"healthy": false, "frozen": true} {
		t.Run(name, func(t *testing.T) {
			opts, here := script(t, noteSockets+notePID+serve)
			long := filepath.Join(here, strings.Repeat("long", 40))
			if err := os.Mkdir(long, 0o755); err != nil {
				t.Fatal(err)
			}
			t.Setenv("TMPDIR", long)
			p := open(t, opts)
			catalogOf(t, p)
			pid, sockets := pidIn(t, filepath.Join(here, "pid")), readFile(t, filepath.Join(here, "sockets"))
			if info, err := os.Stat(sockets); err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("socket folder: %v, %v", info, err)
			}
			if group, _ := syscall.Getpgid(pid); group != pid {
				t.Errorf("plugin %d is in group %d", pid, group)
			}
			if frozen {
				_ = syscall.Kill(pid, syscall.SIGSTOP)
			}
			if _ = p.Close(); alive(pid) {
				t.Error("the plugin is alive")
			}
			wantGone(t, sockets)
		})
	}
}

func TestCrashEndsThePluginsChildren(t *testing.T) {
	opts, here := script(t, `sleep 600 & echo $! >"$HERE/child"; `+notePID+serve)
	p := open(t, opts)
	catalogOf(t, p)
	_ = syscall.Kill(pidIn(t, filepath.Join(here, "pid")), syscall.SIGKILL)
	wantError(t, p.Configure(t.Context(), cty.EmptyObjectVal), "signal: killed")
	child := pidIn(t, filepath.Join(here, "child"))
	eventually(t, "the child to end", func() bool { return !alive(child) })
}

func TestSocketOutsideThePrivateFolderGetsTLS(t *testing.T) {
	shared, err := os.MkdirTemp("/tmp", "plinth")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(shared) }()
	opts, here := script(t, `printf %s "$PLUGIN_CLIENT_CERT" >"$HERE/cert"; PLUGIN_UNIX_SOCKET_DIR=`+shared+" "+serve)
	p := open(t, opts)
	noErrors(t, p.Configure(t.Context(), cty.EmptyObjectVal))
	_ = p.Close()
	if left, _ := os.ReadDir(shared); len(left) > 0 || !strings.Contains(readFile(t, filepath.Join(here, "cert")), "CERTIFICATE") {
		t.Errorf("no TLS, or sockets left: %v", left)
	}
}

func TestPluginOutlivesTheThreadThatWantedIt(t *testing.T) {
	config := fill(catalogOf(t, open(t, testOptions(t, "fw"))).Config.Block, nil)
	p := open(t, testOptions(t, "fw"))
	for range 20 {
		done := make(chan hcl.Diagnostics)
		go func() {
			runtime.LockOSThread() // never unlocked, so the thread ends too
			done <- p.ValidateConfig(t.Context(), config)
		}()
		noErrors(t, <-done)
	}
}

func hostForever(executable string) {
	_, diags := New(Options{Executable: executable}).Catalog(context.Background())
	fmt.Println(len(diags))
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	opts, here := script(t, `sleep 600 & echo $! >"$HERE/child"; `+noteSockets+notePID+serve)
	host := exec.Command(os.Args[0], opts.Executable)
	host.Env = append(os.Environ(), "PLINTH_TEST_ROLE=host")
	_, _ = host.StdinPipe()
	stdout, _ := host.StdoutPipe()
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	_ = host.Process.Kill()
	_ = host.Wait()
	if line != "0\n" {
		t.Fatalf("the host said %q: %v", line, err)
	}
	plugin, child, sockets := pidIn(t, filepath.Join(here, "pid")), pidIn(t, filepath.Join(here, "child")), readFile(t, filepath.Join(here, "sockets"))
	eventually(t, "the plugin, its child and its socket to go", func() bool {
		_, err := os.Lstat(sockets)
		return !alive(plugin) && !alive(child) && os.IsNotExist(err)
	})
}

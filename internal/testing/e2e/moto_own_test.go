//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

const motoAccount = "123456789012"

var (
	motoAddress = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)
	// The provider is told not to ask which its account is. So it asks for the VPCs of an empty
	// owner, and takes a group that a rule names for another account's.
	groupOwner = regexp.MustCompile(`(<referencedGroupInfo>.*?)<userId>` + motoAccount + `</userId>`)
	emptyOwner = regexp.MustCompile(`(Name=owner-id&Filter\.\d+\.Value\.1=)&`)
)

// motoProgram finds a program that was installed with moto.
func motoProgram(t *testing.T, name string) string {
	t.Helper()
	folder := os.Getenv("PLINTH_TEST_MOTO_BIN")
	if folder == "" {
		t.Fatal("PLINTH_TEST_MOTO_BIN is not set; run `make e2e`")
	}
	return filepath.Join(folder, name)
}

// startMoto is for a test that must be alone in its account.
func startMoto(t *testing.T) moto {
	t.Helper()
	server := exec.CommandContext(t.Context(), motoProgram(t, "moto_server"), "-H", "127.0.0.1", "-p", "0")
	server.Env = append(os.Environ(), "PYTHONUNBUFFERED=1", "MOTO_IAM_LOAD_MANAGED_POLICIES=false")
	log, err := server.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })

	var said bytes.Buffer
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		if found := motoAddress.FindStringSubmatch(lines.Text()); found != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return moto{t, frontMoto(t, found[1])}
		}
	}
	t.Fatalf("moto did not start:\n%s", &said)
	return moto{}
}

// frontMoto returns the address of a server that hands every request to moto, whatever
// host it was meant for. It makes up for the provider's not knowing its account.
func frontMoto(t *testing.T, address string) string {
	target, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	front := httptest.NewServer(&httputil.ReverseProxy{
		// One request at a time, since moto does not lock its objects.
		Transport: &http.Transport{DisableKeepAlives: true, MaxConnsPerHost: 1},
		ModifyResponse: func(r *http.Response) error {
			body, err := io.ReadAll(r.Body)
			_ = r.Body.Close()
			if groupOwner.Match(body) {
				body = groupOwner.ReplaceAll(body, []byte("$1"))
				r.Header.Del("Content-Length")
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			return err
		},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host // a queue's URL is made of it
			if r.Out.Body == nil {
				return
			}
			body, _ := io.ReadAll(r.Out.Body) // moto refuses one that was cut short
			body = emptyOwner.ReplaceAll(body, []byte("${1}"+motoAccount+"&"))
			r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		},
	})
	t.Cleanup(front.Close)
	return front.URL
}

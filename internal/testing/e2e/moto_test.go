//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
)

// moto reaches the AWS mock directly, behind the back of both engines.
type moto struct {
	t        *testing.T
	endpoint string
}

func findMoto(t *testing.T) moto {
	t.Helper()
	endpoint := os.Getenv("AWS_ENDPOINT_URL")
	if parsed, err := url.Parse(endpoint); err != nil || !net.ParseIP(parsed.Hostname()).IsLoopback() {
		t.Fatalf("AWS_ENDPOINT_URL is %q, and must be a moto on a loopback address; run `make e2e`", endpoint)
	}
	m := moto{t, endpoint}
	m.send("s3", http.MethodGet, "/", "") // the provider would retry a dead endpoint for minutes
	return m
}

// override is a file that keeps the provider on moto's own address. Otherwise S3 puts the
// bucket's name in front of the host, and S3 Control the account's number, if it is known.
// The proxy settings send any other stray request to moto too.
func (m moto) override() []byte {
	return fmt.Appendf(nil, `
provider "aws" {
  access_key                  = "test"
  secret_key                  = "test"
  s3_use_path_style           = true
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  http_proxy                  = %[1]q
  https_proxy                 = %[1]q
}
`, m.endpoint)
}

// send returns the XML of a response that must succeed.
func (m moto) send(service, method, path, payload string) string {
	m.t.Helper()
	request, err := http.NewRequestWithContext(m.t.Context(), method, m.endpoint+path, strings.NewReader(payload))
	if err != nil {
		m.t.Fatal(err)
	}
	if method == http.MethodPost && !strings.HasPrefix(payload, "<") {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	// Moto routes by the credential's scope, and checks no signature.
	request.Header.Set("Authorization",
		"AWS4-HMAC-SHA256 Credential=test/20250101/us-east-1/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		m.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 300 {
		m.t.Fatalf("%s %s %s: %s, %v\n%s", service, path, payload, response.Status, err, body)
	}
	return string(body)
}

// call makes a request of the EC2, IAM or RDS query API. Parameters are names and values in turn.
func (m moto) call(service, action string, parameters ...string) string {
	m.t.Helper()
	versions := map[string]string{"ec2": "2016-11-15", "iam": "2010-05-08", "rds": "2014-10-31"}
	form := url.Values{"Action": {action}, "Version": {versions[service]}}
	for i := 0; i < len(parameters); i += 2 {
		form.Set(parameters[i], parameters[i+1])
	}
	return m.send(service, http.MethodPost, "/", form.Encode())
}

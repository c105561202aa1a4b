//go:build unix

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/testing/manual"
	"github.com/plinth-iac/plinth/internal/testing/scenario"
	"github.com/plinth-iac/plinth/internal/testing/testproviders"
	"github.com/plinth-iac/plinth/internal/testing/testregistry"
)

// TestScriptManual runs the scenarios in testdata/manual, which run the manual's own text with shown and paste.
// A local registry is the default one, and has acme/widget, which cannot be started. Beside digest there is:
//
//	pipeline    become the job of a merge request on a local GitLab
func TestScriptManual(t *testing.T) {
	mirror, err := testproviders.Mirror()
	if err != nil {
		t.Fatal(err)
	}
	registry := testregistry.New(t).ServeProviders()
	standIn := fstest.MapFS{"terraform-provider-widget": {}}
	registry.Publish(testregistry.Release{Name: "acme/widget", Version: "1.0.0", Packages: map[string]fs.FS{"linux_amd64": standIn, "darwin_arm64": standIn}})
	files, _ := filepath.Glob(filepath.Join("testdata", "manual", "*.txtar")) // the pattern is sound
	testscript.Run(t, testscript.Params{
		Files:              append(files, scenarioInContributing(t)),
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SSL_CERT_FILE", registry.CertFile)
			for name := range pipelineVariables("", "") {
				env.Setenv(name, "") // so that start passes it on
			}
			if err := isolate(env, mirror); err != nil {
				return err
			}
			return os.WriteFile(env.Getenv("TF_CLI_CONFIG_FILE"), []byte(registry.HostBlock(addr.DefaultHost)), 0o644)
		},
		Cmds: scenario.Commands(map[string]scenario.Command{
			"digest":   scenario.Needs(1, keepDigest),
			"pipeline": scenario.Needs(0, startPipeline),
		}),
	})
}

func scenarioInContributing(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "contributing.txtar")
	block, err := manual.Find("CONTRIBUTING.md", []string{"-- main.tf --"})
	if err == nil {
		err = os.WriteFile(path, []byte(block.Text), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

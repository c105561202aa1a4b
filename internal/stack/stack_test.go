//go:build unix

package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/install"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/internal/testing/testproviders"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// Every path and address is the same in each stack, so one that strays meets another's.
const sameEverywhere = `
terraform {
  required_providers {
    sdk = { source = "plinth/sdk" }
  }
  backend "local" {}
}
variable "name" {}

resource "sdk_thing" "a" {
  name  = "a"
  value = var.name
  provisioner "local-exec" {
    command = "echo $NAME$OF_THE_HOST > provisioned"
  }
}
resource "fs_file" "note" {
  path    = "note"
  content = "${file("name")} ${fileexists(var.name)} ${fileexists("stack.go")} ${terraform.workspace} ${path.cwd}"
}
`

// testUI keeps what a stack reports, and calls planned between its plan and its apply.
type testUI struct {
	diags   hcl.Diagnostics
	planned func()
}

func (u *testUI) Diagnostics(diags hcl.Diagnostics)   { u.diags = append(u.diags, diags...) }
func (*testUI) Say(string)                            {}
func (*testUI) Notice(string)                         {}
func (*testUI) Quote(map[string]*hcl.File)            {}
func (u *testUI) Progress(int) Progress               { return u }
func (*testUI) Observe(plan.Event)                    {}
func (*testUI) Counts() render.Counts                 { return render.Counts{} }
func (*testUI) Close()                                {}
func (*testUI) Resuming(*plan.Plan)                   {}
func (*testUI) Round(*plan.Plan) error                { return nil }
func (*testUI) Applied(plan.Mode, render.Counts)      {}
func (*testUI) Outputs(map[string]state.Output) error { return nil }

func (u *testUI) Planned(*plan.Plan) error {
	u.planned()
	return nil
}

func (*testUI) Ask(context.Context, string, bool) (string, error) {
	return "", errors.New("nobody is there")
}

func TestStacksRunAtOnceInOneProcess(t *testing.T) {
	mirror, err := testproviders.Mirror()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("OF_THE_HOST", "leaked")
	t.Setenv("TF_VAR_name", "leaked")

	const stacks = 4
	var running, planning sync.WaitGroup
	planning.Add(stacks)
	for i := range stacks {
		name := fmt.Sprint("stack", i)
		env := sys.NewEnv(t.TempDir(), []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "NAME=" + name, "TF_VAR_name=" + name, "TF_WORKSPACE=" + name,
		})
		// No stack applies until all hold their locks, and have planned.
		arrive := sync.OnceFunc(planning.Done)
		ui := &testUI{planned: func() {
			arrive()
			planning.Wait()
		}}
		running.Go(func() {
			defer arrive()
			if err := runStack(t.Context(), env, ui, mirror); err != nil {
				t.Errorf("%s: %v\n%v", name, err, ui.diags.Errs())
			}
			checkFiles(t, env, name)
		})
	}
	running.Wait()
}

func runStack(ctx context.Context, env *sys.Env, ui UI, mirror string) error {
	name := env.Get("NAME")
	files := map[string]string{"main.tf": sameEverywhere, "name": name, name: "", "login.sh": "echo $NAME$OF_THE_HOST > plugin"}
	for path, text := range files {
		if err := env.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	planning := PlanOptions{Parallelism: 2}
	commands := []func(*Stack) error{
		func(s *Stack) error {
			return s.Init(InitOptions{Backend: true, Get: true, Providers: install.Options{PluginDirs: []string{mirror}}})
		},
		func(s *Stack) error { return s.Apply("apply", ApplyOptions{PlanOptions: planning, Approved: true}) },
		func(s *Stack) error {
			made, err := s.Plan(planning, "", "")
			if err == nil && made.HasChanges() {
				return errors.New("a second plan has changes")
			}
			return err
		},
	}
	for _, command := range commands {
		s, err := Open(ctx, Options{Env: env, UI: ui, Secrets: &secrets.Redactor{}})
		if err != nil {
			return err
		}
		if err := errors.Join(command(s), s.Close()); err != nil {
			return err
		}
	}
	return nil
}

func checkFiles(t *testing.T, env *sys.Env, name string) {
	for path, want := range map[string]string{
		"plugin":      name,
		"provisioned": name,
		"note":        fmt.Sprintf("%s true false %[1]s %s", name, env.Dir()),
	} {
		if got, err := env.ReadFile(path); strings.TrimSpace(string(got)) != want {
			t.Errorf("%s: %s holds %q (%v), want %q", name, path, got, err, want)
		}
	}
	for _, path := range []string{"cloud/a.json", workspaceFile(name, tfstateName)} {
		if got, err := env.ReadFile(path); !strings.Contains(string(got), `"`+name+`"`) {
			t.Errorf("%s: %s holds %q (%v), without the stack's name", name, path, got, err)
		}
	}
}

package stack

import (
	"context"
	"errors"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/internal/testing/backendtest"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

const twoRounds = `
resource "terraform_data" "seed" { input = "a" }
resource "terraform_data" "item" { for_each = toset([terraform_data.seed.output]) }
`

// roundsUI calls between once a later round has been planned, and saying with each message.
type roundsUI struct {
	testUI
	between func()
	saying  func(string)
}

func (u *roundsUI) Say(text string) { u.saying(text) }

func (u *roundsUI) Round(*plan.Plan) error {
	u.between()
	return nil
}

func openTwoRounds(ctx context.Context, t *testing.T, settings string) (*Stack, *roundsUI) {
	t.Helper()
	env := sys.NewEnv(t.TempDir(), []string{"HOME=" + t.TempDir()})
	if err := env.WriteFile("main.tf", []byte(settings+twoRounds), 0o600); err != nil {
		t.Fatal(err)
	}
	ui := &roundsUI{testUI{planned: func() {}}, func() {}, func(string) {}}
	open := func() *Stack {
		s, err := Open(ctx, Options{Env: env, UI: ui, Secrets: &secrets.Redactor{}})
		if err != nil {
			t.Fatal(err, ui.diags)
		}
		t.Cleanup(func() { _ = s.Close() })
		return s
	}
	if err := open().Init(InitOptions{Backend: true}); err != nil {
		t.Fatal(err, ui.diags)
	}
	return open(), ui
}

var inRounds = ApplyOptions{PlanOptions: PlanOptions{Defer: true}, Approved: true}

func TestAnUploadBetweenRoundsMakesNoPlanStale(t *testing.T) {
	server := httptest.NewServer(&backendtest.Server{})
	defer server.Close()
	s, ui := openTwoRounds(t.Context(), t, "terraform {\n backend \"http\" { address = \""+server.URL+"\" }\n}")
	advanced := errors.New("there was no second round")
	ui.between = func() { advanced = s.session.Write(state.Batch{Advance: true}) }
	if err := errors.Join(s.Apply("apply", inRounds), advanced); err != nil {
		t.Fatal(err, ui.diags.Errs())
	}
}

func TestAnInterruptBetweenRoundsSaysWhatIsLeft(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s, ui := openTwoRounds(ctx, t, "")
	ui.saying = func(text string) {
		if strings.Contains(text, "Round 1 is done") {
			interrupt()
		}
	}
	err := s.Apply("apply", inRounds)
	if !errors.Is(err, ErrReported) || s.Outcome().Result != Failed || len(ui.diags) != 1 {
		t.Fatalf("got %v, %+v and %v; want one reported failure", err, s.Outcome(), ui.diags.Errs())
	}
	if said := ui.diags[0].Detail; !strings.Contains(said, "interrupted") || !strings.Contains(said, "terraform_data.item[*]") {
		t.Errorf("the error says %q", said)
	}
}

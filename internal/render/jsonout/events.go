package jsonout

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// Events writes the machine-readable UI of -json, one message a line, and never a
// sensitive value. Its methods may be called from many goroutines. It ignores
// write errors, so that a closed pipe never stops an apply.
type Events struct {
	// mu and encoder are shared by the Events of all stacks.
	mu      *sync.Mutex
	encoder *json.Encoder
	stack   string
	// secrets are kept out of messages. Addresses and the values of outputs stay
	// whole: programs act on them, and would take a placeholder for the real thing.
	secrets *secrets.Redactor
}

// message is one line. Its type decides which of the optional members it has.
type message struct {
	Level     string `json:"@level"`
	Text      string `json:"@message"`
	Module    string `json:"@module"`
	Timestamp string `json:"@timestamp"`
	Stack     string `json:"stack,omitempty"`
	*versions
	Change     *resourceChange        `json:"change,omitempty"`
	Changes    *changeSummary         `json:"changes,omitempty"`
	Deferral   *deferral              `json:"deferral,omitempty"`
	Diagnostic *diagnostic            `json:"diagnostic,omitempty"`
	Hook       *hook                  `json:"hook,omitempty"`
	Outputs    map[string]outputEvent `json:"outputs,omitzero"`
	Rule       *ruleResult            `json:"rule,omitempty"`
	Result     *stackResult           `json:"result,omitempty"`
	Digest     string                 `json:"digest,omitempty"`
	listMembers
	Type string `json:"type"`
}

// versions gives the language version under the key of either tool's clients.
type versions struct {
	Plinth    string `json:"plinth"`
	Terraform string `json:"terraform"`
	Tofu      string `json:"tofu"`
	UI        string `json:"ui"`
}

// NewEvents begins a stream with its version message. release is plinth's own version.
func NewEvents(w io.Writer, release string, hidden *secrets.Redactor) *Events {
	e := &Events{mu: &sync.Mutex{}, encoder: json.NewEncoder(w), secrets: hidden}
	release = strings.TrimPrefix(release, "v")
	e.send(message{Type: "version", Text: "plinth " + release, versions: &versions{release, LanguageVersion, LanguageVersion, "1.2"}})
	return e
}

func (e *Events) send(m message) {
	if m.Level == "" {
		m.Level = "info"
	}
	m.Stack = e.stack
	e.mu.Lock()
	defer e.mu.Unlock()
	m.Module, m.Timestamp = "tofu.ui", time.Now().Format("2006-01-02T15:04:05.000000Z07:00")
	_ = e.encoder.Encode(m)
}

// Say sends text that is meant for people, unless it is blank.
func (e *Events) Say(text string) {
	if text = strings.TrimSpace(text); text != "" {
		e.send(message{Type: "log", Text: text})
	}
}

// Diagnose sends a message for each diagnostic. files gives the source for snippets.
func (e *Events) Diagnose(diags hcl.Diagnostics, files map[string]*hcl.File) {
	for _, d := range diags {
		level, label := "warn", "Warning: "
		if d.Severity == hcl.DiagError {
			level, label = "error", "Error: "
		}
		described := describeDiagnostic(d, files, e.secrets.Set())
		e.send(message{Type: "diagnostic", Level: level, Text: label + described.Summary, Diagnostic: &described})
	}
}

type resourceAddress struct {
	Addr            string          `json:"addr"`
	Module          string          `json:"module"`
	Resource        string          `json:"resource"`
	ImpliedProvider string          `json:"implied_provider"`
	Type            string          `json:"resource_type"`
	Name            string          `json:"resource_name"`
	Key             json.RawMessage `json:"resource_key"`
}

func describeAddress(at addr.Instance) resourceAddress {
	local := addr.Instance{Resource: at.Resource, Key: at.Key}
	provider, _, _ := strings.Cut(at.Type, "_")
	described := resourceAddress{at.String(), at.Module.String(), local.String(), provider, at.Type, at.Name, nil}
	if !at.Key.IsZero() && at.Key != addr.AnyKey() {
		described.Key = appendInstanceKey(nil, at.Key)
	}
	return described
}

type resourceChange struct {
	Resource       resourceAddress  `json:"resource"`
	Previous       *resourceAddress `json:"previous_resource,omitempty"`
	Action         string           `json:"action"`
	Reason         string           `json:"reason,omitempty"`
	Import         *importing       `json:"importing,omitempty"`
	DeleteDeferred bool             `json:"delete_deferred,omitempty"`
	DeleteTurn     string           `json:"delete_turn,omitempty"`
}

// eventReasons holds the reasons that events spell otherwise than plan JSON does.
var eventReasons = map[plan.Reason]string{
	plan.ReplaceTainted:      "tainted",
	plan.ReplaceCannotUpdate: "cannot_update",
	plan.ReplaceRequested:    "requested",
	plan.ReplaceTriggered:    "replace_triggered_by",
}

func eventAction(action plan.Action) string {
	switch {
	case action.IsReplace():
		return "replace"
	case action == plan.Forget:
		return "remove"
	case action == plan.NoOp:
		return "noop"
	default:
		return string(action)
	}
}

func (e *Events) describeChange(c *plan.Change, moved bool) *resourceChange {
	described := &resourceChange{Resource: describeAddress(c.Addr.Instance), Action: eventAction(c.Action), Reason: string(c.Reason)}
	described.DeleteTurn = deleteTurn(c)
	described.DeleteDeferred = change.NotesOf(c).DeleteDeferred && !change.GoesLast(c)
	if reason, ok := eventReasons[c.Reason]; ok {
		described.Reason = reason
	}
	if described.Import = describeImport(c); c.Adopts() && c.Action == plan.NoOp {
		described.Action = "import"
	}
	if render.ImportIsHidden(c, e.secrets.Set()) {
		described.Import = &importing{ID: secrets.Placeholder}
	} else if from := described.Import; from != nil {
		from.ID = e.secrets.Set().Redact(from.ID)
		from.Identity = e.redact(from.Identity)
	}
	if moved {
		described.Previous = new(describeAddress(c.Stored.Addr.Instance))
		if c.Action == plan.NoOp {
			described.Action = "move"
		}
	}
	return described
}

// Planned sends a new plan's drift, changes, summary and outputs. It never fails.
func (e *Events) Planned(p *plan.Plan) error {
	for _, c := range p.Changes {
		if drift := driftOf(c, p.Mode); drift != nil {
			change := e.describeChange(drift, drift.Moved())
			e.send(message{Type: "resource_drift", Text: change.Resource.Addr + ": Drift detected (" + change.Action + ")", Change: change})
		}
	}
	e.changes(p, true)
	e.summary("plan", render.Summary(p), render.Count(p), len(p.Review().Deferrals))
	outputs := make(map[string]outputEvent, len(p.Outputs))
	for _, o := range p.Outputs {
		if p.Mode != plan.Destroy || o.Action != plan.NoOp {
			outputs[o.Name] = outputEvent{Sensitive: o.BeforeSensitive || o.AfterSensitive, Action: eventAction(o.Action)}
		}
	}
	if len(outputs) > 0 {
		e.outputs(outputs)
	}
	return nil
}

// Resuming sends what opens the apply of a saved plan: its changes, but for mere moves.
func (e *Events) Resuming(p *plan.Plan) { e.changes(p, false) }

func (e *Events) changes(p *plan.Plan, withMoves bool) {
	for _, u := range p.Unknowns {
		e.send(message{Type: "outcome_unknown", Text: e.secrets.Set().RedactQuoted(u.Addr.String() + ": " + render.Unknown(u))})
	}
	for _, c := range p.Changes {
		moved := c.Moved() && p.Mode != plan.Destroy
		if inResourceChanges(c) && (c.Action != plan.NoOp || moved && withMoves || c.Adopts()) {
			change := e.describeChange(c, moved)
			e.send(message{Type: "planned_change", Text: change.Resource.Addr + ": Plan to " + change.Action, Change: change})
		}
	}
	e.deferrals(p)
	e.rules(p.Rules)
}

type changeSummary struct {
	Add       int    `json:"add"`
	Change    int    `json:"change"`
	Import    int    `json:"import"`
	Remove    int    `json:"remove"`
	Forget    int    `json:"forget"`
	Deferred  int    `json:"deferred,omitempty"`
	Operation string `json:"operation"`
}

func (e *Events) summary(operation, text string, n render.Counts, deferred int) {
	changes := &changeSummary{Add: n.Add, Change: n.Change, Import: n.Import, Remove: n.Destroy, Forget: n.Forget, Deferred: deferred, Operation: operation}
	e.send(message{Type: "change_summary", Text: text, Changes: changes})
}

// Applied sends the summary that ends a successful apply.
func (e *Events) Applied(mode plan.Mode, n render.Counts) {
	operation := "apply"
	if mode == plan.Destroy {
		operation = "destroy"
	}
	e.summary(operation, n.Applied(mode), n, 0)
}

type outputEvent struct {
	Sensitive bool            `json:"sensitive"`
	Type      *cty.Type       `json:"type,omitempty"`
	Value     json.RawMessage `json:"value,omitempty"`
	Action    string          `json:"action,omitempty"`
}

// Outputs sends the outputs in state, the sensitive ones without their values.
func (e *Events) Outputs(stored map[string]state.Output) error {
	outputs := make(map[string]outputEvent, len(stored))
	for name, o := range stored {
		event := outputEvent{Sensitive: o.Sensitive, Type: new(o.Value.Type())}
		if !o.Sensitive {
			var err error
			event.Value, err = plain(o.Value)
			if err != nil {
				return fmt.Errorf("output %q: %w", name, err)
			}
		}
		outputs[name] = event
	}
	e.outputs(outputs)
	return nil
}

func (e *Events) redact(value json.RawMessage) json.RawMessage {
	r := redactor{secrets: e.secrets.Set()}
	if r.secrets.Empty() || value == nil {
		return value
	}
	decoded, _ := decodeExactly(bytes.NewReader(value)) // this package wrote it
	shown, _, redacted := r.output(decoded, false, []cty.Type{cty.DynamicPseudoType})
	if redacted {
		value, _ = json.Marshal(shown)
	}
	return value
}

func (e *Events) outputs(outputs map[string]outputEvent) {
	e.send(message{Type: "outputs", Text: fmt.Sprintf("Outputs: %d", len(outputs)), Outputs: outputs})
}

package stack

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/plan"
)

const localBackend = "local"

// stateBackend is where a root module keeps its states.
type stateBackend struct {
	backend.Backend
	// kind is "" where there is no backend block.
	kind string
}

func (s *Stack) openBackend(kind string, settings map[string]cty.Value) (*stateBackend, error) {
	b := &stateBackend{kind: kind}
	if kind == "" {
		kind = localBackend
	}
	var err error
	if b.Backend, err = backend.New(kind, settings, s.env); err != nil {
		return nil, err
	}
	s.cleanups.add(func() { _ = b.Close() }) // every lock has been released by then
	return b, nil
}

// place tells one backend from another.
func (b *stateBackend) place() string {
	place := ""
	for _, workspace := range []string{defaultWorkspace, "other"} {
		if slot, err := b.Slot(workspace); err == nil {
			place += slot.Place() + "\n"
		}
	}
	return place
}

// placeOf is for Saved.Backend.
func (b *stateBackend) placeOf(made *plan.Plan) string {
	if b.kind == "" || made.State.Lineage != "" {
		return ""
	}
	return b.String()
}

func (b *stateBackend) String() string {
	if slot, err := b.Slot(defaultWorkspace); err == nil && b.kind != "" {
		return slot.Place()
	}
	return storeName
}

// currentBackend refuses a backend that is not the one init set up, since an empty state would plan to create everything again.
func (s *Stack) currentBackend() (_ *stateBackend, err error) {
	if s.backend == nil {
		s.backend, err = s.findBackend()
	}
	return s.backend, err
}

func (s *Stack) findBackend() (*stateBackend, error) {
	c, configDiags := s.rootConfig()
	block := c.Tree.Root.Backend
	setup, err := s.readBackendSetup()
	switch {
	case err != nil:
		return nil, s.unreadableSetup(err)
	case block == nil && setup.Type == "" && c.Tree.Root.Unreadable && s.opts.Member != nil && configDiags.HasErrors():
		// The error may hide a backend, and the other stacks would take this one for empty.
		return nil, s.report(configDiags)
	case block == nil && (setup.Type == "" || c.Tree.Root.Unreadable): // a syntax error may hide the block
		return s.backendOf(setup, nil)
	case block != nil && setup.Type == "":
		return nil, s.needsInit(block, "The %q backend has not been set up in this directory. Run `%s`.", block.Type, s.initCommand())
	}
	now, diags := s.configuredSetup(setup)
	if err := s.report(diags); err != nil {
		return nil, err
	}
	current, err := s.backendOf(now, block)
	if err != nil {
		return nil, err
	}
	if !s.isBackend(setup, current) {
		return nil, s.needsInit(block, "The configuration keeps state in %s, and this directory was set up for another place, with the %q backend. "+
			"Run `%s -migrate-state` to copy the state over, or `%[3]s -reconfigure` to use what is there.", current, setup.Type, s.initCommand())
	}
	if !s.isExpected(now) {
		return nil, s.needsInit(block, "This stack was set up for %s, and its backend_config now names another place. "+
			"Run `plinth init -all -migrate-state` to copy the state over, or `plinth init -all -reconfigure` to use what is there.", current)
	}
	if err := s.checkLaterInit(setup, current); err != nil {
		return nil, err
	}
	left, err := s.storeLeftBehind(setup, current)
	if err != nil {
		return nil, err
	}
	if left != "" {
		return nil, s.needsInit(block, "Another tool set up the backend, and could not bring along the state in %s. Run `%s`.", left, s.initCommand())
	}
	return current, nil
}

// initCommand is the one that sets this stack up. A plain init knows nothing of plinth.hcl.
func (s *Stack) initCommand() string {
	if s.opts.Member != nil {
		return "plinth init -all"
	}
	return "plinth init"
}

func (s *Stack) isBackend(setup backendSetup, b *stateBackend) bool {
	other, err := s.openBackend(setup.Type, setup.Settings)
	return err == nil && other.place() == b.place()
}

func (s *Stack) needsInit(block *tree.Backend, detail string, args ...any) error {
	if block == nil {
		return s.fail("Backend initialization required", detail, args...)
	}
	if err := backend.CheckKind(block.Type); err != nil {
		return s.report(backendError(err, block))
	}
	return s.report(diag.Error(&block.Range, "Backend initialization required", detail, args...))
}

func (s *Stack) backendOf(setup backendSetup, block *tree.Backend) (*stateBackend, error) {
	b, err := s.openBackend(setup.Type, setup.Settings)
	if err != nil {
		return nil, s.report(backendError(err, block))
	}
	return b, nil
}

// backendError points at the block's first line only, since a setting's may hold a secret.
func backendError(err error, block *tree.Backend) hcl.Diagnostics {
	var at *hcl.Range
	if block != nil {
		at = &block.Range
	}
	return diag.Error(at, "Invalid backend configuration", "%s", err)
}

// configuredSetup evaluates the backend block, and lays over it the overrides of an earlier setup of its type.
func (s *Stack) configuredSetup(earlier backendSetup) (backendSetup, hcl.Diagnostics) {
	c, _ := s.rootConfig()
	block := c.Tree.Root.Backend
	if block == nil {
		return backendSetup{}, nil
	}
	if err := backend.CheckKind(block.Type); err != nil {
		return backendSetup{}, backendError(err, block)
	}
	settings, diags := evaluateSettings(c, block.Body)
	overrides := map[string]cty.Value{}
	if earlier.Type == block.Type {
		overrides = earlier.beyond(settings)
	}
	maps.Copy(settings, overrides)
	return backendSetup{Type: block.Type, Settings: settings, Overrides: overrides}, diags
}

func evaluateSettings(c *config.Config, body hcl.Body) (map[string]cty.Value, hcl.Diagnostics) {
	settings := map[string]cty.Value{}
	content, diags := settingsIn(body)
	for _, block := range content.Blocks {
		nested, found := evaluateSettings(c, block.Body)
		diags = append(diags, found...)
		if _, twice := settings[block.Type]; twice {
			diags = append(diags, diag.Error(&block.DefRange, "Invalid backend configuration", "There can be only one %s block.", block.Type)...)
		}
		settings[block.Type] = cty.ObjectVal(nested)
	}
	attributes := content.Attributes
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		value, found := c.EarlyValue(attributes[name].Expr)
		diags = append(diags, found...)
		if !found.HasErrors() && !value.IsWhollyKnown() {
			diags = append(diags, diag.Error(&attributes[name].NameRange, "Invalid backend configuration", "The value of %s must be known before planning.", name)...)
		}
		settings[name] = marks.Strip(value)
	}
	return settings, diags
}

// settingsIn takes any argument, and the one block that a backend has: the kubernetes backend's exec.
func settingsIn(body hcl.Body) (*hcl.BodyContent, hcl.Diagnostics) {
	attributes, diags := body.JustAttributes()
	if !diags.HasErrors() {
		return &hcl.BodyContent{Attributes: attributes}, diags
	}
	schema := &hcl.BodySchema{}
	for name := range attributes {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
	}
	if attributes["exec"] == nil {
		schema.Blocks = []hcl.BlockHeaderSchema{{Type: "exec"}}
	}
	content, others := body.Content(schema)
	if others.HasErrors() {
		return &hcl.BodyContent{Attributes: attributes}, diags
	}
	return content, others
}

func (s *Stack) unreadableSetup(err error) error {
	return s.fail("Cannot tell which backend is set up", "%s. Run `plinth init -reconfigure`.", err)
}

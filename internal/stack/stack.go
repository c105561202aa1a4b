// Package stack runs plinth's commands on one root module in one workspace. It joins the
// configuration, variables, plugins and state, so that a front end only parses, prompts and prints.
//
// A Stack has its folder, its variables and its UI as values, and never asks the process for them.
// So any number can run at once in one process, though each is for one goroutine.
//
// Nothing writes state without its lock, and no command reports success until the backend has the results.
package stack

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/install"
	"github.com/plinth-iac/plinth/internal/lang/tool"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/internal/storage/share"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// Options are all that a Stack knows of the world outside it.
type Options struct {
	// Env is the root module's folder, and the variables that plinth, plugins and provisioners see.
	Env *sys.Env
	UI  UI
	// Secrets is told of each secret as it becomes known. Hiding them is the UI's job.
	Secrets *secrets.Redactor
	// Build is plinth's version, which states and saved plans record.
	Build string
	// Inputs are the -var and -var-file options, in order.
	Inputs []config.InputFlag
	// RuleFiles and Waivers are the -rules and -waive options.
	RuleFiles  []string
	Waivers    []rules.Waiver
	StateFiles StateFiles
	// MayAsk allows prompts.
	MayAsk bool
	// HideDeprecations keeps such warnings out of saved plans.
	HideDeprecations bool
	Logs             Logs
	// Member is nil for a stack that runs alone.
	Member *Member
}

// Stack is one root module in one workspace. It remembers what it has read, so open a new one for each command.
type Stack struct {
	// ctx ends when the caller's does, or with stop.
	ctx      context.Context
	stop     context.CancelFunc
	env      *sys.Env
	ui       UI
	opts     Options
	cleanups *cleanups

	installation install.Project
	workspace    string
	inputs       config.Inputs
	ruleFiles    []config.RuleFile
	readsQueries bool
	// evidence tells the home tool. backendOptions, which only Init has, may be needed to reach the state in it.
	evidence       evidence
	backendOptions BackendOptions

	// config is nil until it is loaded, or taken from a saved plan.
	config *config.Config
	// homeTool is that of the last reading of the configuration.
	homeTool tool.Home
	// ignoredTofuFile is one that that reading left out although it declares something, and the user chose no home tool.
	ignoredTofuFile string
	// preview is the configuration as Init found it before fetching modules, if it had to look.
	preview *config.Config
	// lenient and its diagnostics are rootConfig's.
	lenient      *config.Config
	lenientDiags hcl.Diagnostics

	// backend and encrypted are nil until currentBackend and encryption are called.
	backend   *stateBackend
	encrypted *encryptionResult
	// followed is the state that StateFiles lead to. It is nil without those, and until it is needed.
	followed *share.State
	// session is nil until state is locked.
	session *share.Session
	// unlockState uploads what is left. A command calls it before it reports success. A failure fails the run, whoever calls.
	unlockState func() error

	// feed is nil for a stack that runs alone. part and baseCommit are PlanPart's.
	feed       *upstream.Feed
	part       *Part
	baseCommit *BaseCommit
	// savedVariables, if not nil, are those of a saved plan that is being made again.
	savedVariables map[string]cty.Value

	// generating is set while imports are looked up in order to write their configuration.
	generating bool

	// reported keeps a later round from repeating a warning.
	reported *diag.Collector
	// outcome and firstError are for Outcome.
	outcome    Outcome
	firstError *hcl.Diagnostic
}

func newStack(ctx context.Context, opts Options) *Stack {
	s := &Stack{env: opts.Env, ui: opts.UI, opts: opts, cleanups: &cleanups{}, reported: &diag.Collector{}, unlockState: func() error { return nil }}
	s.ctx, s.stop = context.WithCancel(ctx)
	s.cleanups.add(s.stop)
	if opts.Member != nil {
		s.feed = &upstream.Feed{}
	}
	s.installation = install.Project{Env: s.env, DataDir: DataDir(s.env)}
	return s
}

// Open finds the selected workspace, and reads the variables' values and the CLI configuration.
// The end of ctx interrupts any command, which then waits for its calls in flight.
func Open(ctx context.Context, opts Options) (*Stack, error) {
	s := newStack(ctx, opts)
	err := s.readSettings()
	if err == nil {
		err = s.readRuleFiles()
	}
	if err != nil {
		return nil, cmp.Or(err, s.Close())
	}
	return s, nil
}

func (s *Stack) readSettings() (err error) {
	s.workspace, err = SelectedWorkspace(s.env)
	if err != nil {
		return s.fail("Cannot tell which workspace is selected", "%s.", err)
	}
	s.evidence, err = s.gatherEvidence()
	if err != nil {
		return err
	}
	var diags, found hcl.Diagnostics
	s.installation.CLI, diags = install.ReadCLIConfig(s.env, s.presumedHome().Tool)
	s.inputs, found = config.ReadInputsIn(s.env, s.opts.Inputs)
	s.takeConstants()
	return s.report(slices.Concat(diags, found))
}

// DataDir holds what Init installs and records.
func DataDir(env *sys.Env) string { return cmp.Or(env.Get("TF_DATA_DIR"), ".terraform") }

// OnClose adds to what Close does.
func (s *Stack) OnClose(do func()) { s.cleanups.add(do) }

// Close ends the plugins, and unlocks state. It fails if results could not be uploaded.
// It may be called from any goroutine, and more than once.
func (s *Stack) Close() error {
	s.cleanups.run()
	return s.unlockState()
}

// Abandon is Close for a process that is about to exit in the middle of a command. A stalled plugin does not keep the
// state locked, but Abandon may itself never return. It reports whether it knows the state to be uploaded and unlocked.
func (s *Stack) Abandon() bool {
	s.cleanups.runTogether()
	return s.session != nil && s.unlockState() == nil
}

// cleanups holds what must happen when a Stack is closed.
type cleanups struct {
	mu   sync.Mutex
	list []func()
}

func (c *cleanups) add(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.list = append(c.list, do)
}

// run does each once, latest first. A second caller waits for the first.
func (c *cleanups) run() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, do := range slices.Backward(c.list) {
		do()
	}
	c.list = nil
}

// runTogether is run with none waiting for another.
func (c *cleanups) runTogether() {
	c.mu.Lock()
	defer c.mu.Unlock()
	var group sync.WaitGroup
	for _, do := range c.list {
		group.Go(do)
	}
	group.Wait()
	c.list = nil
}

// exists errs towards true.
func (s *Stack) exists(path string) bool {
	_, err := s.env.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

package stack

import (
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// PlanOptions are what the user asks of a plan.
type PlanOptions struct {
	Locking
	Mode                      plan.Mode
	SkipRefresh, RetryUnknown bool
	// Defer leaves to later rounds what cannot be planned yet.
	Defer             bool
	Parallelism       int
	Replace           []addr.Instance
	Targets, Excludes []addr.Target
	// Base is the git reference of -base.
	Base string
	// WriteMoved, if not "", is the new file in which Plan puts the renames that it finds.
	WriteMoved string
	// Unshown keeps the plan from UI.Planned.
	Unshown bool
}

// precious matches the files that a slip in -out must not overwrite.
var precious = regexp.MustCompile(`(\.(tf|tofu|tfvars)(\.json)?|\.tfstate|\.lock\.hcl|plinth\.db)$`)

// CheckOut refuses a name that a saved plan must not have.
func CheckOut(out string) hcl.Diagnostics {
	if precious.MatchString(out) {
		return diag.Error(nil, "Invalid -out option", "%s is the name of a configuration or state file. Choose another for the plan.", out)
	}
	return nil
}

// Plan plans, and saves the plan in out if that is not "". If generated is not "", the blocks that
// import targets lack are first written to that file. Beside an error it may return an errored plan.
func (s *Stack) Plan(f PlanOptions, out, generated string) (*plan.Plan, error) {
	if err := s.report(CheckOut(out)); err != nil {
		return nil, err
	}
	if err := s.checkWriteMoved(f, out); err != nil {
		return nil, err
	}
	if err := s.loadGenerating(f, generated); err != nil {
		return nil, err
	}
	if out != "" { // planning would be wasted if the plan could not be encrypted
		if _, err := s.PlanCipher(); err != nil {
			return nil, err
		}
	}
	snapshot, err := s.readIdleState(f.Locking)
	if err != nil {
		return nil, err
	}
	made, found, diags, err := s.planAndShow(f, snapshot)
	if err := s.writeMoved(f.WriteMoved, made); err != nil {
		return made, err
	}
	if made == nil || out == "" || s.ctx.Err() != nil {
		return made, err
	}
	// A plan that failed is saved too, so that it can be shown. It cannot be applied.
	if err := s.savePlan(out, made, diags, snapshot, found); err != nil {
		return nil, err
	}
	if err == nil && made.HasChanges() && s.env.Get("TF_IN_AUTOMATION") == "" {
		actions := "exactly these actions"
		if !made.Complete() {
			actions = "these actions, and go on to what is deferred"
		}
		s.say("\nSaved the plan to: %s\n\nTo perform %s, run:\n    plinth apply %q", out, actions, out)
	}
	return made, err
}

// loadToPlan comes before state is locked, so that a run in the wrong directory leaves no store there.
func (s *Stack) loadToPlan(mode plan.Mode) error {
	err := s.report(s.load(config.Options{}))
	if err != nil || !s.config.Empty() || mode == plan.Destroy {
		return err
	}
	detail := s.NoConfiguration()
	if slices.ContainsFunc([]string{storeName, storesDir, tfstateName, tfstatesDir}, s.exists) {
		detail += " To destroy everything in state, run `plinth destroy`."
	} else if s.opts.Member == nil {
		detail += " To work on every stack below this folder, pass -all."
	}
	return s.fail("No configuration files", "%s", detail)
}

// planAndShow reports the plan and its diagnostics. Beside an error it may return a plan that is errored, or that a rule refuses.
func (s *Stack) planAndShow(f PlanOptions, snapshot *state.Snapshot) (*plan.Plan, plugins, hcl.Diagnostics, error) {
	if snapshot.IsEmpty() {
		s.NoteIfEmpty() // only a destroy gets here without files
	}
	made, found, diags := s.makePlan(f.Base, plan.Options{
		State: snapshot, Mode: f.Mode, SkipRefresh: f.SkipRefresh, RetryUnknown: f.RetryUnknown, Defer: f.Defer,
		Replace: f.Replace, Targets: f.Targets, Excludes: f.Excludes, Parallelism: f.Parallelism,
	})
	if made == nil {
		return nil, found, diags, s.report(diags)
	}
	if err := s.checkIgnoredTofuFiles(made, snapshot.Objects); err != nil {
		return nil, found, diags, err
	}
	diags = append(diags, f.unmatched(made, snapshot)...)
	if !f.Unshown && s.ctx.Err() == nil && (!made.Errored || made.HasChanges()) {
		if err := s.ui.Planned(made); err != nil {
			return nil, found, diags, s.fail("Cannot show the plan", "%s.", err)
		}
	}
	if err := s.report(diags); err != nil {
		return made, found, diags, err
	}
	return made, found, diags, s.enforceRules(made, f.Unshown)
}

// makePlan is the set-up of every plan, an import's and a status's included. To opts, which have the
// state and the mode, it adds the configuration, plugins, variables, and the commit base if that is not "".
func (s *Stack) makePlan(base string, opts plan.Options) (*plan.Plan, plugins, hcl.Diagnostics) {
	objects := opts.State.WithIntents()
	if opts.Mode == plan.Adopt || opts.Survey {
		objects = opts.State.Objects
	}
	found, diags := s.findPlugins(objects)
	if diags.HasErrors() {
		return nil, found, diags
	}
	if opts.Mode != plan.Adopt { // the plan that follows an import has the same warnings
		_ = s.report(diags)
	}
	opts.Config, opts.Pool, opts.Workspace = s.config, found.Pool, s.workspace
	opts.DigestKey = s.digestKey(opts.State)
	opts.Waivers = s.opts.Waivers
	opts.Variables, diags = s.planValues()
	if base != "" && !diags.HasErrors() {
		var reading hcl.Diagnostics
		opts.Base, reading = s.loadBase(base)
		diags = append(diags, reading...)
	}
	if diags.HasErrors() {
		return nil, found, diags
	}
	s.addStoredSecrets(opts.State, found.Pool)
	made, planning := s.observePlan(opts)
	return made, found, append(diags, planning...)
}

// observePlan shows the progress of a plan, and learns its secrets.
func (s *Stack) observePlan(opts plan.Options) (*plan.Plan, hcl.Diagnostics) {
	if !opts.Survey {
		progress := s.ui.Progress(s.expectedImports(opts))
		defer progress.Close()
		opts.Observer = progress.Observe
	}
	made, diags := plan.Make(upstream.With(s.ctx, s.feed), opts)
	s.feed.ExplainDropped(diags)
	if made != nil {
		s.opts.Secrets.AddFunc(made.Secrets)
	}
	return made, diags
}

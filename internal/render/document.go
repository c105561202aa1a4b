package render

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

// DefaultMaxSize is the most that GitHub takes in one comment.
const DefaultMaxSize = 65536

// DocumentOptions adjusts Markdown and HTML.
type DocumentOptions struct {
	// Diagnostics stand in for the plan's own. With a joint plan, they are those that concern no one stack.
	Diagnostics hcl.Diagnostics
	// Files is the source that they quote, where there is no plan to hold it. StackFiles is that of each stack of a joint plan.
	Files      map[string]*hcl.File
	StackFiles map[string]map[string]*hcl.File
	// Secrets are kept out of them, beside the plan's own.
	Secrets *secrets.Set

	// The rest is for Markdown. MaxSize is in bytes, so the document fits however a host counts characters. 0 means DefaultMaxSize.
	MaxSize int
	// Title names the stack, or the folder of a joint plan.
	Title string
	// Since is what changed since the previous push; nil if unknown.
	Since []plan.Difference
	// Link, if set, gives the address of a line of the source, or "" if it has none. It must be safe within a Markdown link.
	Link func(file string, line int) string
}

// document is what a comment or a page shows. A single plan is one stack that has no name.
type document struct {
	stacks []*shownStack
	// joint is nil for a single plan.
	joint   *joint.Plan
	options DocumentOptions
	errored bool
	digest  func() string
}

// shownStack is one plan of a document.
type shownStack struct {
	*differ
	// name and dir are "" for a single plan, and for what concerns no one stack of a joint plan.
	name, dir   string
	diagnostics hcl.Diagnostics
	files       map[string]*hcl.File
}

// newDocument takes from p what o leaves to it. A nil p is a run that failed before there was a plan.
func newDocument(p *plan.Plan, o DocumentOptions) *document {
	s := newShownStack(p, o.Diagnostics, o.Files)
	o.Secrets = secrets.Union(s.secrets, o.Secrets)
	return &document{stacks: []*shownStack{s}, options: o, errored: s.plan.Errored, digest: s.plan.Digest}
}

// newJointDocument is newDocument for several stacks. It hides the secrets of each in all.
func newJointDocument(p *joint.Plan, o DocumentOptions) *document {
	if p == nil {
		return newDocument(nil, o)
	}
	hidden := JointSecrets(p)
	o.Secrets = secrets.Union(hidden, o.Secrets)
	whole := newShownStack(&plan.Plan{Mode: p.Mode, Diagnostics: p.Diagnostics}, o.Diagnostics, o.Files)
	d := &document{stacks: []*shownStack{whole}, joint: p, options: o, errored: p.Errored() || whole.diagnostics.HasErrors(), digest: p.Digest}
	for _, part := range p.Stacks {
		s := newShownStack(part.Plan, part.Diagnostics, o.StackFiles[part.Name])
		s.name, s.dir = part.Name, part.Dir
		d.stacks = append(d.stacks, s)
	}
	for _, s := range d.stacks {
		s.secrets = hidden
	}
	return d
}

func newShownStack(p *plan.Plan, diags hcl.Diagnostics, files map[string]*hcl.File) *shownStack {
	if p == nil {
		p = &plan.Plan{Errored: true}
	}
	if diags == nil {
		diags = p.Diagnostics
	}
	if p.Config != nil {
		files = secrets.Quotable(p.Config.Files, p.Config.Tree.Modules())
	}
	return &shownStack{differ: newDiffer(p), diagnostics: diags, files: files}
}

func (d *document) plans() []*plan.Plan {
	plans := make([]*plan.Plan, len(d.stacks))
	for i, s := range d.stacks {
		plans[i] = s.plan
	}
	return plans
}

// has reports whether something is so of any stack's plan.
func (d *document) has(so func(*plan.Plan) bool) bool { return slices.ContainsFunc(d.plans(), so) }

// ruleReport is that of all the stacks.
func (d *document) ruleReport() rules.Report {
	var all rules.Report
	for _, s := range d.stacks {
		all.Results = append(all.Results, s.plan.Rules.Results...)
		all.Passed += s.plan.Rules.Passed
	}
	return all
}

func isPartial(p *plan.Plan) bool { return len(p.Targets)+len(p.Excludes) > 0 }

func isIncomplete(p *plan.Plan) bool { return !p.Complete() }

func failsRule(p *plan.Plan) bool { return p.Rules.Failed() }

// fromTop gives a path in the stack's plan from where the run started.
func (s *shownStack) fromTop(file string) string {
	if s.dir == "" || filepath.IsAbs(file) {
		return file
	}
	return path.Join(s.dir, filepath.ToSlash(file))
}

// located puts a stack, if it has a name, before an address in it.
func located(stack, address string) string {
	if stack == "" {
		return address
	}
	return joint.Address(stack, address)
}

// linkCopy is equal for the copies that several stacks have of one link of a chain.
type linkCopy struct {
	stack, text, file string
	line              int
	because           *plan.Cause
}

// sharedLinks lets one link stand for its copies, so that a line leads to its effects in all stacks.
type sharedLinks map[linkCopy]*plan.Cause

// first takes the link before this one as first has given it.
func (shared sharedLinks) first(s *shownStack, link, because *plan.Cause) *plan.Cause {
	if s.name == "" {
		return link
	}
	text, upstream, _ := strings.Cut(link.Text, inStack)
	key := linkCopy{cmp.Or(upstream, s.name), text, s.fromTop(link.File), link.Line, because}
	if because == nil && link.File != "" {
		key.stack = "" // a line of a shared module is one cause
	}
	if shared[key] == nil {
		shared[key] = link
	}
	return shared[key]
}

// inStack comes before the name at the end of a link that was copied from a stack upstream.
const inStack = " in stack "

package generate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/providers"
)

// search looks for the fewest arguments that are valid, leave an object
// unchanged, and would create it again.
type search struct {
	*instance
	ctx    context.Context
	client resource.Client
	prior  providers.Object
	all    []*argument

	// defaults are the values that a new object has been seen to get by itself.
	defaults leaves

	// best is the outcome of the arguments that are written now.
	best outcome
	// creatable means that the provider also plans a new object from them.
	creatable bool
	// failure is set once the provider cannot be asked. From then on every trial fails.
	failure error
}

func (s *search) guess() {
	for _, a := range s.all {
		a.written = a.required || a.settable && a.promising()
	}
}

func (s *search) run() {
	s.best = s.repair(s.tryUpdate, nil)
	s.closeDifferences()
	if !s.best.valid() {
		return
	}
	s.makeCreatable()
	s.dropDefaults()
	s.dropNeedless()
}

// promising reports whether an optional argument is worth starting with.
func (a *argument) promising() bool {
	switch {
	case a.deprecated:
		return false
	case a.nesting != "":
		return len(a.elements) > 0
	case a.computed && a.parent == nil && slices.Contains(resource.Handles, a.name):
		return false
	case a.computed && isText(a, "default"):
		return false
	default:
		return !conform.IsZero(a.value)
	}
}

// The standings, lowest first.
const (
	ofBlock = iota
	ofComputed
	ofOptional
	ofReference
	ofIdentifier
)

func (s *search) rank(others *targets) {
	var identifiers []string
	if s.prior.Identity != cty.NilVal && s.prior.Identity.IsWhollyKnown() {
		identifiers = conform.Texts(s.prior.Identity)
	}
	if s.Import != nil {
		identifiers = append(identifiers, s.Import.ID)
	}
	for _, a := range s.all {
		holds := func(wanted func(string) bool) bool { return slices.ContainsFunc(conform.Texts(a.value), wanted) }
		refers := func(text string) bool {
			_, _, ok := others.find(s.instance, spot{argument: a, name: a.name}, text)
			return ok
		}
		switch {
		case a.nesting != "" || !a.settable:
			a.standing = ofBlock
		case holds(func(text string) bool { return text != "" && slices.Contains(identifiers, text) }):
			a.standing = ofIdentifier
		case holds(refers):
			a.standing = ofReference
		case a.computed:
			a.standing = ofComputed
		default:
			a.standing = ofOptional
		}
	}
}

// try validates the written arguments, and only then plans them: providers crash on what they would have rejected.
func (s *search) try(priors ...providers.Object) []outcome {
	outcomes := make([]outcome, len(priors))
	config := s.body.config()
	var validity outcome
	s.ask(&validity, func() hcl.Diagnostics { return s.client.Validate(s.ctx, config) })
	for i, prior := range priors {
		o := &outcomes[i]
		if *o = validity; !o.valid() {
			continue
		}
		s.ask(o, func() (diags hcl.Diagnostics) {
			o.planned, diags = s.client.Propose(s.ctx, prior, config)
			return diags
		})
		if !o.valid() {
			o.planned = cty.NilVal
		} else if !prior.Value.IsNull() {
			o.compare(prior.Value)
		}
	}
	return outcomes
}

func (s *search) ask(o *outcome, call func() hcl.Diagnostics) {
	if s.failure == nil {
		s.failure = s.ctx.Err()
	}
	if s.failure != nil {
		o.errors = hcl.Diagnostics{{Severity: hcl.DiagError}}
		return
	}
	for _, d := range call() {
		if d.Severity != hcl.DiagError {
			o.warnings = append(slices.Clip(o.warnings), d)
			continue
		}
		o.errors = append(o.errors, d)
		if detail, _ := hcl.DiagnosticExtra[providers.Detail](d); detail.Unanswered {
			s.failure = fmt.Errorf("while trying a configuration for %s: %s", s.client.Addr, Message(d))
		}
	}
	// Providers report in map order.
	slices.SortStableFunc(o.errors, func(a, b *hcl.Diagnostic) int { return strings.Compare(complaint(a), complaint(b)) })
}

func (s *search) tryUpdate() outcome { return s.try(s.prior)[0] }
func (s *search) tryCreate() outcome { return s.try(s.client.Null())[0] }

// pick lists the optional arguments that have a value and that wanted accepts.
func (s *search) pick(wanted func(*argument) bool) []*argument {
	return slices.DeleteFunc(slices.Clone(s.all), func(a *argument) bool { return !a.settable || a.required || !wanted(a) })
}

// checkpoint returns a function that puts back which arguments are written.
func (s *search) checkpoint() (restore func()) {
	written := make([]bool, len(s.all))
	for i, a := range s.all {
		written[i] = a.written
	}
	return func() {
		for i, a := range s.all {
			a.written = written[i]
		}
	}
}

func toggle(arguments []*argument) {
	for _, a := range arguments {
		a.written = !a.written
	}
}

// within reports whether column is outer or lies inside it.
func within(column, outer string) bool {
	return column == outer || strings.HasPrefix(column, outer+".")
}

// closeDifferences brings back what the first guess left out and the plan misses, such as a
// false where the default is true. Failing that, it leaves out what the provider would rewrite.
func (s *search) closeDifferences() {
	for _, top := range s.body.arguments {
		differs := func(a *argument) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(s.best.differing)), func(column string) bool { return within(column, a.column) })
		}
		for _, wanted := range []func(*argument) bool{
			func(a *argument) bool { return !a.written && !a.deprecated && differs(a) },
			func(a *argument) bool { return !a.written },
			func(a *argument) bool { return a.written && a.nesting == "" && differs(a) },
		} {
			if !differs(top) && (len(s.best.differing) > 0 || !slices.Contains(s.best.unknown, top.name)) {
				break
			}
			group := s.pick(func(a *argument) bool { return within(a.column, top.column) && wanted(a) })
			if len(group) == 0 {
				continue
			}
			restore := s.checkpoint()
			toggle(group)
			if o := s.repair(s.tryUpdate, top); o.betterThan(s.best) {
				s.best = o
			} else {
				restore()
			}
		}
	}
}

// makeCreatable mends what a provider minds only in a new object.
func (s *search) makeCreatable() {
	if s.creatable = s.tryCreate().valid(); s.creatable {
		return
	}
	restore := s.checkpoint()
	if s.repair(s.tryCreate, nil).valid() {
		if o := s.tryUpdate(); o.asGoodAs(s.best) {
			s.best, s.creatable = o, true
			return
		}
	}
	restore()
}

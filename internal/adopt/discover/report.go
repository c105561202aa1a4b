package discover

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// Report is what a search found. It marshals to the JSON of `plinth discover`, and holds no secret.
type Report struct {
	FormatVersion string `json:"format_version"`
	// Complete is false if a type failed, unless the ignore file accepts that.
	Complete  bool      `json:"complete"`
	Summary   Summary   `json:"summary"`
	Unmanaged []*Object `json:"unmanaged"`
	SetApart  []*Object `json:"set_apart"`
	// Interrupted has the creates whose outcome is unknown, of the types that were listed.
	Interrupted []Interrupted `json:"interrupted"`
	Failed      []Failure     `json:"failed"`
	// NotListed has the types that were wanted, and that no listing was tried for.
	NotListed []NotListed `json:"not_listed"`

	search *Search
	claims claimIndex
}

// Summary counts objects, each once, apart from Types.
type Summary struct {
	// Types counts those whose listings all ended well.
	Types     int `json:"types_listed"`
	Unmanaged int `json:"unmanaged"`
	Managed   int `json:"managed"`
	SetApart  int `json:"set_apart"`
	Ignored   int `json:"ignored"`
}

// Origin is a provider configuration. Stack is "" unless there are several.
type Origin struct {
	Stack    string `json:"stack,omitempty"`
	Provider string `json:"provider"`
}

// Object is one that no stack manages.
type Object struct {
	Type string `json:"type"`
	Origin
	Name     string            `json:"name"`
	ID       string            `json:"id,omitempty"`
	Identity map[string]string `json:"identity,omitempty"`
	// Reason says why it is set apart.
	Reason string `json:"reason,omitempty"`
	// Owned means that it carries a stack's owner tags. Owners names the stacks, if there are several.
	Owned  bool     `json:"has_owner_tags,omitempty"`
	Owners []string `json:"owner_stacks,omitempty"`
	// MayBe has the addresses of the interrupted creates that may have made it.
	MayBe []string `json:"may_be,omitempty"`
	// Address is where a generated file imports it to, and LeftOut says why that file lacks it.
	Address string `json:"address,omitempty"`
	LeftOut string `json:"left_out,omitempty"`

	found *object
}

// Interrupted is a create whose outcome is unknown.
type Interrupted struct {
	Stack   string `json:"stack,omitempty"`
	Address string `json:"address"`
	// Matches counts the unmanaged objects that fit it.
	Matches int `json:"matches"`
	// Import is the block that settles it, or "" unless one object is certain.
	Import string `json:"import,omitempty"`
}

// Status is the way in which a listing failed.
type Status string

// The statuses, as JSON spells them.
const (
	Denied   Status = "denied"
	Failed   Status = "failed"
	TimedOut Status = "timed_out"
	NotAsked Status = "not_asked"
)

// Failure is a type whose objects may be missing from the report. With no Type, it is all those of a provider configuration.
type Failure struct {
	Type string `json:"type,omitempty"`
	Origin
	Status  Status `json:"status"`
	Message string `json:"message"`
	// Accepted means that the ignore file allows it.
	Accepted bool `json:"accepted"`
}

// NotListed is the types of one provider that were not listed for one reason.
type NotListed struct {
	Provider string   `json:"provider"`
	Reason   string   `json:"reason"`
	Types    []string `json:"types"`
}

// Report compares what was listed with what is managed. It is nil beside errors.
func (s *Search) Report() (*Report, hcl.Diagnostics) {
	if diags := s.checkAsked(); diags.HasErrors() {
		return nil, diags
	}
	r := s.sortOut()
	r.Summary.Types = s.countListed()
	r.Interrupted, r.Failed, r.NotListed = s.interrupted(), s.failures(), s.notListed()
	r.Complete = !slices.ContainsFunc(r.Failed, func(f Failure) bool { return !f.Accepted })
	return r, slices.Concat(s.warnings, s.doubts(), s.providerWarnings())
}

// sortOut is the part of a report that is about objects.
func (s *Search) sortOut() *Report {
	r := &Report{FormatVersion: "1.0", Unmanaged: []*Object{}, SetApart: []*Object{}, search: s, claims: s.compare()}
	for o := range s.objects() {
		if o.first == o && o.of.wanted && !o.absent && o.orAbove(s.hasTags) {
			r.add(o)
		}
	}
	for _, objects := range [][]*Object{r.Unmanaged, r.SetApart} {
		slices.SortStableFunc(objects, func(a, b *Object) int { return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name)) })
	}
	r.Summary.Unmanaged, r.Summary.SetApart = len(r.Unmanaged), len(r.SetApart)
	return r
}

func (r *Report) add(o *object) {
	s := r.search
	switch reason := o.whyApart(); {
	case o.claim != nil:
		r.Summary.Managed++
	case o.orAbove(s.opts.Ignore.covers):
		r.Summary.Ignored++
	case reason != "":
		shown := s.show(o)
		shown.Reason = reason
		r.SetApart = append(r.SetApart, shown)
	default:
		r.Unmanaged = append(r.Unmanaged, s.show(o))
	}
}

// hide takes out of a text the secrets of the run, and those of an object and of all above it. Those of other
// objects stay, or a parameter that holds a network's id would hide that id.
func (s *Search) hide(o *object) func(string) string {
	own, run := secrets.Of(), s.opts.Secrets.Set()
	o.orAbove(func(o *object) bool {
		own.Add("", o.value)
		return false
	})
	return func(text string) string { return run.Redact(own.Redact(text)) }
}

func (s *Search) show(o *object) *Object {
	hide := s.hide(o)
	owners := s.owners.of(o.tags)
	shown := &Object{
		Type: o.of.name, Origin: s.origin(o.of.from), Name: hide(cmp.Or(o.display, o.id)), ID: hide(o.id), Identity: textsOf(o.identity),
		Owned: len(owners) > 0, Owners: slices.DeleteFunc(owners, func(name string) bool { return name == "" }), found: o,
	}
	for name, text := range shown.Identity {
		shown.Identity[name] = hide(text)
	}
	for _, c := range o.madeBy {
		shown.MayBe = append(shown.MayBe, s.address(c))
	}
	return shown
}

func (s *Search) origin(from *source) Origin {
	return Origin{Stack: from.stack, Provider: s.opts.Secrets.Set().RedactQuoted(from.name)}
}

func (s *Search) address(c *create) string {
	return s.opts.Secrets.Set().RedactQuoted(c.intent.Object.Addr.String())
}

func (s *Search) interrupted() []Interrupted {
	all := []Interrupted{}
	for _, c := range s.creates {
		if !c.listed {
			continue
		}
		one := Interrupted{Stack: c.stack, Address: s.address(c), Matches: len(c.matches)}
		if o := c.certain(); o != nil {
			one.Import = s.hide(o)(importBlock(c.intent.Object.Addr.Instance, o))
		}
		all = append(all, one)
	}
	return all
}

func (s *Search) countListed() int {
	listed, failed := map[string]bool{}, map[string]bool{}
	for _, from := range s.sources {
		for _, l := range from.listings {
			listed[l.name] = listed[l.name] || l.wanted
			failed[l.name] = failed[l.name] || l.problem != nil
		}
	}
	maps.DeleteFunc(listed, func(name string, wanted bool) bool { return !wanted || failed[name] })
	return len(listed)
}

func (s *Search) failures() []Failure {
	all, ignore := []Failure{}, s.opts.Ignore
	for _, from := range s.sources {
		if p := from.problem; p != nil {
			all = append(all, Failure{Origin: s.origin(from), Status: p.status, Message: p.message, Accepted: ignore.accepts(from.name)})
		}
		for _, l := range from.ordered() {
			if p := l.problem; p != nil && l.wanted {
				accepted := ignore.accepts(l.name) || ignore.accepts(p.cause) || ignore.accepts(from.name)
				all = append(all, Failure{Type: l.name, Origin: s.origin(from), Status: p.status, Message: p.message, Accepted: accepted})
			}
		}
	}
	for i, f := range all {
		all[i].Message = s.allSecrets().Redact(f.Message)
	}
	return all
}

// openDoubts are those of a wanted listing that the ignore file does not accept.
func (s *Search) openDoubts(l *listing) []doubt {
	if !l.wanted || s.opts.Ignore.accepts(l.name) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.doubts), func(d doubt) bool { return s.opts.Ignore.accepts(d.cause) })
}

// doubts warns once of each listing of owners that failed.
func (s *Search) doubts() (diags hcl.Diagnostics) {
	for _, from := range s.sources {
		for _, l := range from.ordered() {
			for _, d := range s.openDoubts(l) {
				diags = append(diags, diag.Warning(nil, "Cannot tell which objects to set apart",
					"Some objects of %s that are shown as unmanaged may be %s. %s", l.name, d.reason, s.allSecrets().Redact(d.message))...)
			}
		}
	}
	return diags
}

// providerWarnings gives each listing's distinct warnings, since one may tell of an object that is missing from it.
func (s *Search) providerWarnings() (diags hcl.Diagnostics) {
	for _, from := range s.sources {
		for _, l := range from.ordered() {
			for _, message := range slices.Compact(slices.Sorted(slices.Values(l.warnings))) {
				diags = append(diags, diag.Warning(nil, "The listing of "+l.name+" gave a warning", "%s", s.allSecrets().Redact(message))...)
			}
		}
	}
	return diags
}

// gatherSecrets is for the providers' errors, which may quote any object, or their settings.
func (s *Search) gatherSecrets() *secrets.Set {
	hidden := secrets.Of()
	for _, from := range s.sources {
		hidden.Add("", from.settings)
	}
	for o := range s.objects() {
		hidden.Add("", o.value)
	}
	return secrets.Union(hidden, s.opts.Secrets.Set())
}

func (s *Search) notListed() []NotListed {
	groups := map[[2]string][]string{}
	for _, from := range s.sources {
		for name, reason := range from.unlisted {
			key := [2]string{from.at.Provider.Type, reason}
			groups[key] = append(groups[key], name)
		}
	}
	all := []NotListed{}
	for key, names := range groups {
		slices.Sort(names)
		all = append(all, NotListed{Provider: key[0], Reason: key[1], Types: slices.Compact(names)})
	}
	slices.SortFunc(all, func(a, b NotListed) int {
		return cmp.Or(strings.Compare(a.Provider, b.Provider), len(b.Types)-len(a.Types), strings.Compare(a.Reason, b.Reason))
	})
	return all
}

// Package discover finds the objects that exist and that no state manages.
//
// A Search asks providers for all that they can list, and then compares that with what stacks claim. It knows
// no provider: what schemas do not tell comes from package known. It writes nothing, and takes no lock.
//
// A type is never taken for empty unless its listing ended well. Otherwise the Report names it.
package discover

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

// DefaultTimeout is the usual Options.Timeout.
const DefaultTimeout = 2 * time.Minute

// Options say what to look for.
type Options struct {
	// Types has patterns, in which * stands for any text. With none, every type is wanted.
	Types []string
	// Tags has, for each key that an object must have, the values that will do.
	Tags map[string][]string
	// Where sets arguments of the listings. Only the types that take them all are wanted.
	Where  map[string]string
	Ignore Ignore
	// Timeout is how long a listing may go without a result.
	Timeout time.Duration
	// Secrets has those of the run. It is told of any that the providers' settings draw on.
	Secrets *secrets.Redactor
	// Progress, if set, is called as a stack's listings begin, and then now and again. The calls do not overlap.
	Progress func(Progress)
}

// Search gathers what exists and what is managed. Call Ask and Subtract in any order, one at a time, and then Report.
type Search struct {
	opts     Options
	patterns []*regexp.Regexp
	// query is nil unless list blocks choose the listings.
	query *Query

	// sources are in the order in which they were asked.
	sources  []*source
	claims   []*claim
	owners   owners
	creates  []*create
	warnings hcl.Diagnostics
	// allSecrets may be called once all has been listed.
	allSecrets func() *secrets.Set
}

// New returns a Search that has found nothing yet.
func New(opts Options) *Search {
	s := &Search{opts: opts, owners: owners{}}
	s.allSecrets = sync.OnceValue(s.gatherSecrets)
	for _, pattern := range opts.Types {
		s.patterns = append(s.patterns, tree.Glob(pattern))
	}
	return s
}

// Ask lists through each of a stack's provider configurations, and subtracts what that stack manages.
// It uses the configuration, state, pool, variables, workspace and parallelism of opts. A stack that runs alone has no name.
func (s *Search) Ask(ctx context.Context, stack string, opts plan.Options) hcl.Diagnostics {
	site, diags := s.evaluate(ctx, stack, opts)
	if diags.HasErrors() {
		return diags
	}
	if !site.walk.Failed() && ctx.Err() == nil {
		s.claimRecords(stack, opts.Config, opts.State)
		s.list(ctx, site)
	}
	diags = append(diags, site.walk.Close()...)
	if ctx.Err() != nil {
		return diag.Error(nil, "Operation cancelled", "The search was interrupted, so it has no result. Nothing was changed.")
	}
	return diags
}

// wants reports whether -type leaves a type in.
func (s *Search) wants(typeName string) bool {
	return len(s.patterns) == 0 || slices.ContainsFunc(s.patterns, func(p *regexp.Regexp) bool { return p.MatchString(typeName) })
}

// checkAsked refuses a search that could only have found nothing.
func (s *Search) checkAsked() (diags hcl.Diagnostics) {
	reasons := map[string]string{}
	for _, from := range s.sources {
		maps.Copy(reasons, from.unlisted)
	}
	for _, from := range s.sources {
		for _, name := range from.wanted {
			reasons[name] = ""
		}
	}
	names := slices.Sorted(maps.Keys(reasons))
	listable := func(name string) bool { return reasons[name] == "" || reasons[name] == ignoredReason }
	if len(names) == 0 && len(s.opts.Where) > 0 {
		return diag.Error(nil, "Invalid -where option", "No listing of a wanted type takes %s.", strings.Join(slices.Sorted(maps.Keys(s.opts.Where)), " and "))
	}
	if len(s.patterns) == 0 && !slices.ContainsFunc(names, listable) {
		return diag.Error(nil, "No provider can list", "%s", s.whyNoProvider())
	}
	for i, pattern := range s.patterns {
		given := s.opts.Types[i]
		matched := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !pattern.MatchString(name) })
		switch {
		case len(matched) == 0 && len(s.opts.Where) > 0:
			diags = append(diags, diag.Error(nil, "No resource type matches "+given, "No such type has a listing that takes all that -where sets.")...)
		case len(matched) == 0:
			diags = append(diags, diag.Error(nil, "No resource type matches "+given,
				"None of the configuration's providers has such a type. In a pattern, * stands for any text.%s", diag.Suggest(given, s.typeNames))...)
		case !slices.ContainsFunc(matched, listable):
			diags = append(diags, diag.Error(nil, "Nothing that "+given+" matches can be listed",
				"%s is not listed: %s. To adopt such objects, give their ids to `plinth import -from`.", matched[0], reasons[matched[0]])...)
		}
	}
	return diags
}

func (s *Search) whyNoProvider() string {
	var names []string
	for _, from := range s.sources {
		names = append(names, from.at.Provider.Short())
	}
	if len(names) == 0 {
		return "The configuration has no provider. Add a provider block, and run `plinth init`."
	}
	slices.Sort(names)
	return "None of these offers a listing that plinth can use: " + strings.Join(slices.Compact(names), ", ") +
		". A newer version may. Otherwise, give the objects' ids to `plinth import -from`."
}

func (s *Search) typeNames(yield func(string) bool) {
	for _, from := range s.sources {
		for name := range from.catalog.Types {
			if name.Mode == addr.Managed && !yield(name.Name) {
				return
			}
		}
	}
}

package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plinth-iac/plinth/internal/adopt/known"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	"github.com/plinth-iac/plinth/providers"
)

// listing is the objects of one type that one provider configuration finds.
type listing struct {
	from   *source
	name   string
	facts  *known.Type
	schema *providers.Schema
	// wanted is false for one that only serves another, as a parent, a whole or an owner.
	wanted bool
	// fetched and related each do their step once, and let others wait for it.
	fetched, related func()

	// objects are in order of uniqueKey, and each comes once.
	objects []*object
	// problem is set if there may be others, or if their wholes may be missing. fetchProblem is as it was once fetched.
	problem, fetchProblem *problem
	// doubts has the owners that could not be listed.
	doubts []doubt
	// warnings are the provider's, which may be of objects that it passed over. They may hold secrets.
	warnings []string
}

// problem is why a listing is not whole.
type problem struct {
	status Status
	// message may hold secrets.
	message string
	// cause is the type whose listing failed: this one, or one that it needs.
	cause string
}

// doubt is a reason for setting objects apart that could not be checked.
type doubt struct {
	reason string
	*problem
}

// The protocol has no code for a refusal, so it is told by its words.
var refusal = regexp.MustCompile(`(?i)access.?denied|permission.?denied|unauthori[sz]ed|not authori[sz]ed|authori[sz]ation(failed|error)|forbidden|status ?(code)?:? 40[13]\b`)

var errSilent = errors.New("no result came in time")

func messagesOf(diags hcl.Diagnostics, severity hcl.DiagnosticSeverity) (messages []string) {
	for _, d := range diags {
		if d.Severity == severity {
			messages = append(messages, strings.TrimSuffix(d.Summary+": "+strings.TrimSpace(d.Detail), ": "))
		}
	}
	return messages
}

// problemOf is nil unless diags hold an error.
func problemOf(cause string, diags hcl.Diagnostics) *problem {
	messages := messagesOf(diags, hcl.DiagError)
	if len(messages) == 0 {
		return nil
	}
	p := &problem{status: Failed, message: strings.Join(slices.Compact(messages), "\n"), cause: cause}
	if !slices.ContainsFunc(messages, func(message string) bool { return !refusal.MatchString(message) }) {
		p.status = Denied
	}
	return p
}

// call is one request of a listing, with its answer.
type call struct {
	arguments known.Arguments
	// parent is nil unless the arguments come from one.
	parent   *object
	objects  []*object
	problem  *problem
	warnings []string
}

// fetch makes a listing's calls, side by side.
func (r *run) fetch(l *listing, owner *known.Owner) {
	if l.schema == nil || l.from.offers[l.name] == nil {
		l.problem = &problem{Failed, "The provider cannot list " + l.name + ".", l.name}
		return
	}
	calls := r.callsOf(l, owner)
	// Once one call has timed out, the rest would each take as long.
	ctx, giveUp := context.WithCancelCause(r.ctx)
	defer giveUp(nil)
	var group sync.WaitGroup
	for _, c := range calls {
		r.slots <- struct{}{}
		group.Go(func() {
			defer func() { <-r.slots }()
			r.send(ctx, giveUp, l, c)
		})
	}
	group.Wait()
	l.gather(calls)
	if why := l.facts.Blind(l.from.settings); why != "" && l.problem == nil && len(l.objects) == 0 {
		l.problem = &problem{Failed, "It gave nothing, which may be untrue: " + why + ".", l.name}
	}
	if errors.Is(context.Cause(ctx), errSilent) {
		l.problem = &problem{TimedOut, fmt.Sprintf("The provider gave no result for %s. It may be retrying an error, which fewer retries in its settings would show. To wait longer, raise -timeout.", r.opts.Timeout), l.name}
	}
}

func (r *run) callsOf(l *listing, owner *known.Owner) (calls []*call) {
	if owner != nil {
		return []*call{{arguments: owner.Arguments()}}
	}
	above := l.from.parentOf(l.name)
	if above == nil {
		for _, arguments := range l.facts.Listings() {
			calls = append(calls, &call{arguments: arguments})
		}
		if calls == nil {
			calls = []*call{{}}
		}
		return calls
	}
	parents := r.listing(l.from, listingKey{typeName: above.typeName})
	parents.related()
	l.needs(parents)
	for _, o := range parents.objects {
		if arguments := above.arguments(o.value); o.value.IsNull() {
			l.problem = &problem{Failed, "The provider did not describe each " + parents.name + ", so their children cannot be listed.", parents.name}
		} else if arguments != nil && !o.orAbove(r.opts.Ignore.covers) {
			calls = append(calls, &call{arguments: arguments, parent: o})
		}
	}
	return calls
}

// needs passes on the problem of a listing that this one depends on.
func (l *listing) needs(other *listing) {
	if p := other.problem; p != nil && l.problem == nil {
		l.problem = &problem{p.status, p.message, p.cause}
		if p.cause == other.name {
			l.problem.message = "It needs the listing of " + other.name + ". " + p.message
		}
	}
}

func (r *run) send(ctx context.Context, giveUp context.CancelCauseFunc, l *listing, c *call) {
	if ctx.Err() != nil {
		return
	}
	config, err := l.config(c.arguments)
	if err != nil {
		c.problem = &problem{Failed, fmt.Sprintf("The listing does not take the arguments that it was given: %s.", err), l.name}
		return
	}
	request := lists.Request{Type: l.name, Config: config, IncludeObjects: true, Lineage: r.site.State.Lineage}
	silence := time.AfterFunc(r.opts.Timeout, func() { giveUp(errSilent) })
	defer silence.Stop()
	if len(l.from.given) > 0 {
		if c.problem = problemOf(l.name, l.from.lister.ValidateList(ctx, request)); c.problem != nil {
			return
		}
	}
	diags := l.from.lister.List(ctx, request, func(result lists.Result) bool {
		silence.Reset(r.opts.Timeout)
		o := l.newObject(result)
		if c.parent != nil {
			o.above = []*object{c.parent}
		}
		c.objects = append(c.objects, o)
		r.found.Add(1)
		return true
	})
	c.problem, c.warnings = problemOf(l.name, diags), messagesOf(diags, hcl.DiagWarning)
}

// config fits arguments, and those that -where gives, to the listing's schema.
func (l *listing) config(arguments known.Arguments) (cty.Value, error) {
	block := l.from.offers[l.name]
	all := map[string]cty.Value{}
	maps.Copy(all, arguments)
	for name := range all {
		if !block.ImpliedType().HasAttribute(name) { // a conversion would drop it, and so widen the listing
			return cty.NilVal, errors.New("it has no argument " + name)
		}
	}
	for name, text := range l.from.given {
		if block.Attributes[name] != nil {
			all[name] = cty.StringVal(text)
		}
	}
	config, err := convert.Convert(cty.ObjectVal(all), allOptional(block.ImpliedType()))
	if err != nil {
		return cty.NilVal, err
	}
	return conform.Normalize(block, config), nil
}

func allOptional(t cty.Type) cty.Type {
	switch {
	case t.IsListType():
		return cty.List(allOptional(t.ElementType()))
	case t.IsSetType():
		return cty.Set(allOptional(t.ElementType()))
	case t.IsObjectType():
		attributes := map[string]cty.Type{}
		for name, attribute := range t.AttributeTypes() {
			attributes[name] = allOptional(attribute)
		}
		return cty.ObjectWithOptionalAttrs(attributes, slices.Collect(maps.Keys(attributes)))
	}
	return t
}

// gather keeps the first of each object, and the first problem.
func (l *listing) gather(calls []*call) {
	byKey, ids := map[string]*object{}, map[string]int{}
	for _, c := range calls {
		l.problem = cmp.Or(l.problem, c.problem)
		l.warnings = append(l.warnings, c.warnings...)
		for _, o := range c.objects {
			if byKey[o.uniqueKey] == nil {
				byKey[o.uniqueKey] = o
				ids[o.id]++
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		o := byKey[key]
		o.sharesID = ids[o.id] > 1
		l.objects = append(l.objects, o)
	}
}

// relate links each part to its whole, and sets apart what its owners claim.
func (r *run) relate(l *listing) {
	l.fetched()
	if len(l.objects) == 0 {
		return
	}
	if part := l.facts.Part; part != nil && r.canList(l.from, part.Whole) {
		wholes := r.listing(l.from, listingKey{typeName: part.Whole})
		wholes.related()
		l.needs(wholes)
		l.linkWholes(wholes)
	}
	r.askOwners(l, l.from)
}

// askOwners sets apart the objects that their owners claim, listing those through from.
func (r *run) askOwners(l *listing, from *source) {
	for _, owner := range l.facts.Owners {
		if !r.canList(from, owner.Type) {
			continue
		}
		key := listingKey{typeName: owner.Type}
		if owner.Arguments() != nil {
			key.owner = owner
		}
		owners := r.listing(from, key)
		owners.fetched()
		l.setApart(owner, owners)
	}
}

func (l *listing) linkWholes(wholes *listing) {
	byID := map[string]*object{}
	for _, whole := range wholes.objects {
		byID[whole.id] = whole
	}
	for _, o := range l.objects {
		if whole := byID[l.facts.Part.WholeID(o.value)]; whole != nil && !slices.Contains(o.above, whole) {
			o.above = append(o.above, whole)
		}
	}
}

func (l *listing) setApart(owner *known.Owner, owners *listing) {
	if p := owners.fetchProblem; p != nil {
		l.doubts = append(l.doubts, doubt{owner.Reason, p})
		if owner.Unlisted {
			return
		}
	}
	values := make([]cty.Value, len(owners.objects))
	for i, o := range owners.objects {
		values[i] = o.value
	}
	owns := owner.Owns(values)
	for _, o := range l.objects {
		if o.apart == "" && owns(o.value) {
			o.apart = owner.Reason
		}
	}
}

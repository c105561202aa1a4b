package generate

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// inHalves offers all the columns to accept at once and, where it refuses, each half in turn.
func inHalves(columns [][]*argument, accept func([]*argument) bool) {
	if len(columns) == 0 || accept(slices.Concat(columns...)) || len(columns) == 1 {
		return
	}
	inHalves(columns[:len(columns)/2], accept)
	inHalves(columns[len(columns)/2:], accept)
}

// dropDefaults leaves out the values that the provider would fill in for a new object. The plan
// for the existing one cannot tell: it keeps a computed value whether or not it is a default.
func (s *search) dropDefaults() {
	var defaults []*argument
	s.defaults = leaves{}
	for _, computed := range []bool{true, false} { // apart, since the first may be derived from the second
		candidates := s.pick(func(a *argument) bool { return a.shown() && a.nesting == "" && a.computed == computed })
		switch {
		case s.creatable:
			defaults = append(defaults, s.filledIn(candidates)...)
		case !computed:
			defaults = candidates
		}
	}
	s.drop(defaults, func(created leaves, a *argument) bool { return created.holds(a) })
}

// filledIn picks the candidates whose values a new object has without them.
func (s *search) filledIn(candidates []*argument) (filled []*argument) {
	inHalves(byColumn(candidates), func(group []*argument) bool {
		toggle(group)
		o := s.tryCreate()
		toggle(group)
		if o.valid() {
			created := leavesOf(o.planned, "")
			maps.Copy(s.defaults, created.at(group))
			filled = append(filled, slices.DeleteFunc(group, func(a *argument) bool { return !created.holds(a) })...)
		}
		return o.valid()
	})
	return filled
}

// dropNeedless leaves out what is blank or draws a warning of deprecation, unless the plan then differs.
func (s *search) dropNeedless() {
	warned := map[string]bool{}
	for _, d := range s.best.warnings {
		if strings.Contains(strings.ToLower(Message(d)), "deprecat") {
			warned[blamed(d)] = true
		}
	}
	for _, a := range s.all {
		a.spare = a.spare || a.deprecated || warned[a.column]
	}
	always := func(leaves, *argument) bool { return true }
	for _, plain := range []bool{true, false} {
		s.drop(s.pick(func(a *argument) bool {
			return a.shown() && (a.nesting == "") == plain && (a.blank() || a.deprecated || warned[a.column])
		}), always)
	}
}

// drop leaves out as many candidates as it can without a worse plan. spared
// reports whether a new object, as planned without an argument, does not miss it.
func (s *search) drop(candidates []*argument, spared func(created leaves, a *argument) bool) {
	inHalves(byColumn(candidates), func(group []*argument) bool {
		toggle(group)
		update, fine := s.tryWithout(group, spared)
		if fine {
			s.best = update
		} else {
			toggle(group)
		}
		return fine
	})
}

func (s *search) tryWithout(group []*argument, spared func(leaves, *argument) bool) (update outcome, fine bool) {
	if !s.creatable {
		update = s.tryUpdate()
		return update, update.asGoodAs(s.best)
	}
	both := s.try(s.prior, s.client.Null())
	if !both[0].asGoodAs(s.best) || !both[1].valid() {
		return both[0], false
	}
	created := leavesOf(both[1].planned, "")
	return both[0], !slices.ContainsFunc(group, func(a *argument) bool { return !spared(created, a) })
}

// normaliseJSON gives each JSON document the text that jsonencode would, if the provider takes the two for one.
func (s *search) normaliseJSON() {
	for _, a := range s.all {
		if !a.shown() || !a.settable || a.secret || a.value.Type() != cty.String {
			continue
		}
		original := a.value
		if _, encoded, ok := parseJSON(original.AsString()); ok && encoded != original.AsString() {
			a.value = cty.StringVal(encoded)
			if o := s.tryUpdate(); o.asGoodAs(s.best) && o.differing[a.column] == 0 {
				s.best = o
			} else {
				a.value = original
			}
		}
	}
}

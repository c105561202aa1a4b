package generate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/plinth-iac/plinth/internal/value/marks"
)

// lessonRounds is how many objects of one shape may teach the rest.
const lessonRounds = 4

// lesson is what the search for one object found, to be tried on others of its shape.
type lesson struct {
	// choices are in the order of search.all.
	choices []choice
	// defaults are the values that a new object got for the arguments that it was not given.
	defaults leaves
}

type choice struct{ written, spare, isDefault bool }

// chooseArguments decides which arguments each block has. Of the objects that are alike, the first
// is searched in full. The others try its result, which takes three calls where a search takes dozens.
func (g *generator) chooseArguments() error {
	var waiting []*search
	for _, i := range g.instances() {
		waiting = append(waiting, &search{instance: i})
	}
	err := inParallel(g, waiting, g.prepare)
	for round := 0; err == nil && len(waiting) > 0; round++ {
		teachers := map[[sha256.Size]byte]*search{}
		var searching, learning []*search
		for _, s := range waiting {
			if first := teachers[s.shape]; first != nil && round < lessonRounds {
				s.teacher, learning = first, append(learning, s)
				continue
			}
			s.teacher, teachers[s.shape], searching = nil, s, append(searching, s)
		}
		if err = inParallel(g, searching, finish); err != nil {
			break
		}
		var ready []*search
		waiting = nil
		for _, s := range learning {
			if l := s.teacher.lesson; l == nil || l.suits(s) {
				ready = append(ready, s)
			} else {
				waiting = append(waiting, s)
			}
		}
		err = inParallel(g, ready, finish)
	}
	return err
}

// prepare gives a search its object, and its first guess.
func (g *generator) prepare(ctx context.Context, s *search) (err error) {
	i := s.instance
	if s.client, err = g.client(i); err != nil {
		return err
	}
	prior, diags := s.client.WithValue(ctx, i.Prior, marks.Strip(i.Before))
	if diags.HasErrors() {
		return diags
	}
	i.body = newBody(s.client.Schema.Block, prior.Value, nil)
	s.prior, s.all = prior, i.body.descendants()
	for _, a := range i.body.arguments {
		if slices.Contains(i.apart, a.name) && !a.required {
			a.settable = false
		}
	}
	markSecrets(s.all, i.Before)
	s.rank(g.targets)
	s.guess()

	shape := sha256.New()
	_, _ = fmt.Fprintln(shape, i.Provider, i.Addr.Type) // a hash never fails
	for _, a := range s.all {
		_, _ = fmt.Fprintln(shape, a.column, a.settable, a.written, a.blank(), a.standing, len(a.elements))
	}
	shape.Sum(s.shape[:0])
	return nil
}

func finish(ctx context.Context, s *search) error {
	s.ctx = ctx
	if s.teacher == nil || !s.follow(s.teacher.lesson) {
		s.run()
		s.lesson = s.teach()
	}
	if s.best.valid() {
		s.normaliseJSON()
		s.replaceEmpty()
	}
	s.outcome = s.best
	return s.failure
}

// teach is nil unless the search ended well.
func (s *search) teach() *lesson {
	if s.teacher != nil || !s.creatable || !s.best.valid() || s.best.distance() > 0 {
		return nil
	}
	l := &lesson{defaults: s.defaults}
	for _, a := range s.all {
		l.choices = append(l.choices, choice{a.written, a.spare, l.isDefault(a)})
	}
	return l
}

func (l *lesson) isDefault(a *argument) bool {
	return a.settable && a.nesting == "" && l.defaults.holds(a)
}

// suits reports whether an object has the default in the same arguments as the teacher. It
// passes over the computed ones that were left out, which may follow from others, as tags_all does.
func (l *lesson) suits(s *search) bool {
	for n, a := range s.all {
		if c := l.choices[n]; a.written && (c.written || !a.computed) && c.isDefault != l.isDefault(a) {
			return false
		}
	}
	return true
}

// follow takes a lesson's arguments, if they leave the object unchanged and would create it again.
func (s *search) follow(l *lesson) bool {
	if l == nil {
		return false
	}
	restore := s.checkpoint()
	var dropped []*argument
	for n, a := range s.all {
		if c := l.choices[n]; a.shown() && !c.written && !c.spare && !a.blank() {
			dropped = append(dropped, a)
		}
		a.written = l.choices[n].written
	}
	both := s.try(s.prior, s.client.Null())
	if both[0].valid() && both[0].distance() == 0 && both[1].valid() {
		created := leavesOf(both[1].planned, "")
		if !slices.ContainsFunc(dropped, func(a *argument) bool { return !created.holds(a) }) {
			s.best = both[0]
			return true
		}
	}
	restore()
	return false
}

package generate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/plinth-iac/plinth/internal/adopt/known"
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

// pupil is an instance that waits for its arguments. It holds no search, since thousands of those take much memory.
type pupil struct {
	*instance
	// shape is the same for objects whose first guesses differ only in their values.
	shape [sha256.Size]byte
	// teacher, if not nil, has the same shape and goes first. lesson is what this one has for others.
	teacher *pupil
	lesson  *lesson
}

// chooseArguments decides which arguments each block has. Of the objects that are alike, the first
// is searched in full. The others try its result, which takes three calls where a search takes dozens.
func (g *generator) chooseArguments() error {
	var waiting []*pupil
	for _, i := range g.instances() {
		waiting = append(waiting, &pupil{instance: i})
	}
	err := inParallel(g, waiting, g.findShape)
	for round := 0; err == nil && len(waiting) > 0; round++ {
		teachers := map[[sha256.Size]byte]*pupil{}
		var first, second []*pupil
		for _, p := range waiting {
			p.teacher = teachers[p.shape]
			if p.teacher != nil && round < lessonRounds {
				second = append(second, p)
				continue
			}
			p.teacher, teachers[p.shape], first = nil, p, append(first, p)
		}
		err = inParallel(g, first, g.choose)
		if err == nil {
			err = inParallel(g, second, g.choose)
		}
		waiting = slices.DeleteFunc(second, func(p *pupil) bool { return p.body != nil })
	}
	return err
}

// newSearch makes the first guess for an instance.
func (g *generator) newSearch(ctx context.Context, i *instance) (*search, error) {
	client, err := g.client(i)
	if err != nil {
		return nil, err
	}
	s := &search{instance: i, ctx: ctx, client: client}
	prior, diags := s.client.WithValue(ctx, i.Prior, marks.Strip(i.Before))
	if diags.HasErrors() {
		return nil, diags
	}
	i.body = newBody(s.client.Schema.Block, prior.Value, nil)
	s.prior, s.all = prior, i.body.descendants()
	leftOut := slices.Concat(i.apart, known.Of(i.Addr.Type).Derived(i.Before))
	for _, a := range i.body.arguments {
		if slices.Contains(leftOut, a.name) && !a.required {
			a.settable = false
		}
	}
	markSecrets(s.all, i.Before)
	s.rank(g.targets)
	s.guess()
	return s, nil
}

func (g *generator) findShape(ctx context.Context, p *pupil) error {
	s, err := g.newSearch(ctx, p.instance)
	if err != nil {
		return err
	}
	shape := sha256.New()
	_, _ = fmt.Fprintln(shape, p.Provider, p.Addr.Type) // a hash never fails
	for _, a := range s.all {
		_, _ = fmt.Fprintln(shape, a.column, a.settable, a.written, a.blank(), a.standing, len(a.elements))
	}
	shape.Sum(p.shape[:0])
	p.body = nil
	return nil
}

// choose gives a pupil its body, unless it needs another teacher.
func (g *generator) choose(ctx context.Context, p *pupil) error {
	s, err := g.newSearch(ctx, p.instance)
	switch {
	case err != nil:
		return err
	case p.teacher == nil:
		s.run()
		p.lesson = s.teach()
	case p.teacher.lesson != nil && !p.teacher.lesson.suits(s):
		p.body = nil
		return nil
	case !s.follow(p.teacher.lesson):
		s.run()
	}
	if s.best.valid() {
		s.normaliseJSON()
		s.replaceEmpty()
		s.ignoreUnread()
	}
	p.outcome = s.best
	p.shrink()
	return s.failure
}

// shrink lets go of what only the search needed.
func (i *instance) shrink() {
	if i.problem() != "" {
		return
	}
	i.outcome = outcome{}
	if i.Addr.Key.IsZero() { // the instances of one block are compared argument by argument
		i.body.arguments = slices.DeleteFunc(i.body.arguments, func(a *argument) bool { return !a.written && !a.unread })
	}
}

// teach is nil unless the search ended well.
func (s *search) teach() *lesson {
	if !s.creatable || !s.best.valid() || s.best.distance() > 0 {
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

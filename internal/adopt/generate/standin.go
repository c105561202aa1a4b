package generate

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// standInText is the default of a variable for a value that the provider does not reveal.
const standInText = "unknown"

// replaceEmpty deals with an empty string that is written only because the provider wants one of several
// arguments, and reveals none, as with a function's code. One of them gets a stand-in, whose changes are ignored.
func (s *search) replaceEmpty() {
	for _, empty := range s.pick(func(a *argument) bool { return a.parent == nil && a.written && isText(a, "") }) {
		empty.written = false
		var named []string
		for _, d := range s.tryUpdate().errors {
			named = append(named, word.FindAllString(Message(d), -1)...)
		}
		rivals := slices.DeleteFunc(slices.Clone(s.body.arguments), func(a *argument) bool {
			return a.written || a.computed || a.value.Type() != cty.String || !a.blank() || !slices.Contains(named, a.name)
		})
		// An argument that only needs another beside it is one of a pair, and not of a choice.
		if len(rivals) < 2 || !slices.ContainsFunc(rivals, s.tryStandIn) {
			empty.written = true
		}
	}
}

func (s *search) tryStandIn(a *argument) bool {
	was, block := *a, s.client.Block
	a.value, a.settable, a.written, a.standIn = cty.StringVal(standInText), true, true, true
	s.ignore(a)
	if o := s.tryUpdate(); o.asGoodAs(s.best) {
		s.best = o
		return true
	}
	*a, s.client.Block = was, block
	return false
}

// ignoreUnread deals with arguments that the provider does not read from an object, such as how long it
// should wait for one. If their defaults are all that the plan would change, their changes are ignored.
func (s *search) ignoreUnread() {
	unread := slices.DeleteFunc(slices.Clone(s.body.arguments), func(a *argument) bool {
		return s.best.differing[a.name] == 0 || a.written || a.secret || !a.value.IsNull()
	})
	if len(unread) == 0 || len(unread) < len(s.best.differing) {
		return
	}
	block := s.client.Block
	s.ignore(unread...)
	o := s.tryUpdate()
	if !o.valid() || o.distance() > 0 {
		s.client.Block = block
		return
	}
	s.best = o
	for _, a := range unread {
		a.unread = true
	}
}

// ignore makes the trials ignore changes to top-level arguments.
func (s *search) ignore(arguments ...*argument) {
	block := *s.client.Block
	for _, a := range arguments {
		block.Lifecycle.IgnoreChanges = append(slices.Clip(block.Lifecycle.IgnoreChanges), hcl.Traversal{hcl.TraverseAttr{Name: a.name}})
	}
	s.client.Block = &block
}

func (b *body) unread() (names []string) {
	for _, a := range b.arguments {
		if a.unread {
			names = append(names, a.name)
		}
	}
	return names
}

func (b *body) standIns() (names []string) {
	for _, a := range b.arguments {
		if a.standIn {
			names = append(names, a.name)
		}
	}
	return names
}

// declareStandIns writes a variable for each stand-in of a block, and returns its lifecycle block.
func (w *writer) declareStandIns(d *draft) string {
	var ignored []string
	for _, i := range d.instances {
		ignored = append(ignored, i.body.unread()...)
		for _, a := range i.body.arguments {
			if !a.standIn {
				continue
			}
			name := w.newVariable(i.Addr.String() + "_" + a.name)
			a.source, ignored = atom("var."+name), append(ignored, a.name)
			w.block("variable %q {\ntype = string\ndefault = %q\n}", name, standInText)
		}
	}
	if ignored == nil {
		return ""
	}
	return fmt.Sprintf("lifecycle {\nignore_changes = [%s]\n}\n", listOf(ignored))
}

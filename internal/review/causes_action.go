package review

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
)

// why gives the last links of the chains that explain a change's action.
func (e *explainer) why(c *change.Change) []*eval.Link {
	links, done := e.reasons[c]
	if done {
		return links
	}
	e.reasons[c] = nil // stored deleted_with parents can form a cycle
	switch earlier := change.NotesOf(c).Earlier; {
	case earlier != nil:
		links = e.root(c.Addr.String()+" was "+pastTense(earlier.Action)+" in an earlier round", e.source(c))
	case c.Addr.Mode == addr.Data:
		links = e.whyRead(c)
	case c.Action == change.Create && c.Stored == nil:
		links = e.root(c.Addr.String()+" is new", e.source(c))
	case c.Action == change.Create:
		links = then(e.discrepancy(c, gone), c.Addr.String()+" is created again", e.source(c))
	case c.Action == change.Update:
		links = e.differingAttributes(c)
	case c.Action.IsReplace():
		links = e.whyReplaced(c)
	case c.Action == change.Delete:
		links = then(e.whyAbsent(c), c.Addr.String()+" is destroyed", hcl.Range{})
	case c.Action == change.Forget:
		links = then(e.whyAbsent(c), c.Addr.String()+" is forgotten", hcl.Range{})
	}
	e.reasons[c] = links
	return links
}

func pastTense(action change.Action) string {
	switch {
	case action.IsReplace():
		return "replaced"
	case action == change.Create:
		return "created"
	}
	return "changed"
}

// whyRead explains a data source's new result. It continues a chain only through an input that is known to change.
func (e *explainer) whyRead(c *change.Change) []*eval.Link {
	text := c.Addr.String() + " gives a new result"
	switch {
	case c.Action == change.Read && c.Reason != change.ReadInCheck:
		text = c.Addr.String() + " is not read until apply"
	case c.After.IsNull():
		return then(e.whyAbsent(c), c.Addr.String()+" is no longer read", hcl.Range{})
	}
	var links []*eval.Link
	for _, name := range slices.Sorted(maps.Keys(c.After.Type().AttributeTypes())) {
		was, now := eval.Part{name}.Of(e.lastSeen(c)), eval.Part{name}.Of(c.After)
		if !eval.Differs(was, now, false) {
			continue
		}
		part := eval.Narrowest(was, now).IntoJSON(was, now)
		if found := e.tracer.Argument(c.Addr.Instance, name, part, ctyfast.WhollyKnown(now)); found.Proven || c.Stored != nil {
			links = eval.Join(links, then(found.Links, text, found.Source)...)
		}
	}
	if len(links) == 0 {
		return e.root(text, e.source(c))
	}
	return links
}

func (e *explainer) whyReplaced(c *change.Change) []*eval.Link {
	at, source := c.Addr.String(), e.source(c)
	var links []*eval.Link
	switch {
	case c.Prior.Care.IsDeleting():
		links = e.root("an earlier run began to delete "+at, hcl.Range{})
	case c.Reason == change.ReplaceTainted:
		links = e.root(at+" is tainted", hcl.Range{})
	case c.Reason == change.ReplaceRequested:
		links = e.root("the -replace option", hcl.Range{})
	}
	links = then(links, at+" is replaced", source)
	if c.Reason == change.ReplaceTriggered {
		links = eval.Join(links, e.triggers(c)...)
	}
	if change.NotesOf(c).ParentReplaced {
		parent := e.changes[c.Prior.Care.DeletedWith.Current()]
		links = eval.Join(links, then(e.why(parent), "deleted_with forces replacement of "+at, source)...)
	}
	if len(c.ReplacePaths) > 0 {
		links = eval.Join(links, e.differingAttributes(c)...)
	}
	if len(links) == 0 {
		return then(e.root("the provider of "+c.Addr.Block().String(), source), at+" is replaced", source)
	}
	return links
}

// triggers follows the entry of replace_triggered_by that fired.
func (e *explainer) triggers(c *change.Change) []*eval.Link {
	fired := change.NotesOf(c).Trigger
	if fired == nil {
		return e.root("replace_triggered_by fired in an earlier apply, which deferred "+c.Addr.String(), hcl.Range{})
	}
	links, done := e.watched[fired.Watched]
	switch {
	case !fired.Whole:
		watched := e.changes[fired.Watched.Current()]
		links = nil
		if fired.Attribute != "" {
			links = e.attribute(watched, fired.Attribute)
		}
		if len(links) == 0 {
			links = e.why(watched)
		}
	case !done:
		for _, watched := range e.instances[fired.Watched] {
			if watched.Action == change.Update || watched.Action.IsReplace() {
				links = eval.Join(links, e.why(watched)...)
			}
		}
		e.watched[fired.Watched] = links
	}
	if len(links) == 0 {
		links = e.root(fired.Watched.String()+" changes", hcl.Range{})
	}
	return then(links, "replace_triggered_by forces replacement of "+c.Addr.String(), fired.Source)
}

// whyAbsent explains why the configuration has no such instance.
func (e *explainer) whyAbsent(c *change.Change) []*eval.Link {
	switch {
	case e.Destroy:
		return e.root("everything is to be destroyed", hcl.Range{})
	case c.Addr.Deposed != "":
		return e.root("an earlier replacement of "+c.Addr.Instance.String()+" left the old object", hcl.Range{})
	}
	if _, removed := e.Config.Tree.Removal(c.Addr.Block()); removed != nil && e.Config.Tree.Resource(c.Addr.Block()) == nil {
		return e.root("the removed block for "+removed.From.String(), removed.Range)
	}
	block, argument, found := e.tracerOf(c).Absence(c.Addr.Instance)
	switch {
	case argument != "" && len(found.Links) > 0:
		return e.shared(found, argument+" of "+block)
	case argument != "":
		return e.root(argument+" of "+block, found.Source)
	case found.Source != hcl.Range{}:
		return e.root(block+" gained or lost count or for_each", found.Source)
	case c.Moved():
		return e.root("a moved block leads to "+block+", which is not declared", hcl.Range{})
	default:
		return e.root(block+" was removed from the configuration", hcl.Range{})
	}
}

// shared continues chains with a link that all the instances of a block have in common.
func (e *explainer) shared(found eval.Finding, text string) []*eval.Link {
	links := make([]*eval.Link, len(found.Links))
	for i, link := range found.Links {
		key := continuation{link, text}
		if e.continued[key] == nil {
			e.continued[key] = link.Then(text, found.Source)
		}
		links[i] = e.continued[key]
	}
	return links
}

type continuation struct {
	from *eval.Link
	text string
}

package holds

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/internal/storage/depset"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/plan"
)

// holder is an object that has the name of one in another stack.
type holder struct {
	*plan.Change
	stack *stack
	// keptIn is an argument that will still have the name after the plan, or "".
	keptIn string
}

func (h *holder) String() string { return h.stack.describe(h.Change) }

// changes reports whether the run may change the object.
func (h *holder) changes() bool { return h.Action == plan.Update || mayBeDeleted(h.Change) }

// findHolders adds the stack's objects to the names that they hold.
func (ns names) findHolders(s *stack) {
	sources := map[string][]*name{}
	reading := readers{}
	for _, c := range s.objects() {
		if isForgotten(c) {
			continue
		}
		had := ns.mentionedBy(c.Before)
		if len(had) == 0 {
			continue
		}
		will := ns.mentionedBy(c.After)
		for _, text := range slices.Sorted(maps.Keys(had)) {
			// A plain word is in many objects by chance. It counts only where it can have come from another stack.
			if !isDistinctive(text) && len(s.Inputs) == 0 && !reading.has(c.Prior.Dependencies) {
				continue
			}
			if _, known := sources[text]; !known {
				sources[text] = s.sourcesAmong(ns.byText[text])
			}
			h := &holder{Change: c, stack: s}
			if !change.NotesOf(c).Kept {
				h.keptIn = s.firstWritten(c, will[text])
			}
			for _, n := range sources[text] {
				n.offer(h)
			}
		}
	}
}

// mentionedBy lists, for each name in an object, the attributes that have it.
func (ns names) mentionedBy(object cty.Value) map[string][]string {
	object = marks.Strip(object)
	if object.IsNull() || !object.IsKnown() {
		return nil
	}
	found := map[string][]string{}
	for attribute, value := range object.AsValueMap() {
		isLabel := slices.Contains(resource.Tagging, attribute) || attribute == resource.ID || attribute == resource.GivenName
		for text := range mentions(value) {
			if len(ns.byText[text]) > 0 && (!isLabel || isDistinctive(text) && !slices.Contains(resource.Tagging, attribute)) {
				found[text] = append(found[text], attribute)
			}
		}
	}
	return found
}

// sourcesAmong picks the stacks whose objects a value in s may name. Environments have the same names, so those upstream come first.
func (s *stack) sourcesAmong(all []*name) []*name {
	own := slices.IndexFunc(all, func(n *name) bool { return n.stack == s })
	others := slices.DeleteFunc(slices.Clone(all), func(n *name) bool { return n.stack == s })
	if upstream := slices.DeleteFunc(slices.Clone(others), func(n *name) bool { return !s.follows(n.stack) }); len(upstream) > 0 {
		others = upstream
	} else if own >= 0 {
		return nil
	}
	return slices.DeleteFunc(others, func(n *name) bool {
		return !n.stack.deletes || own >= 0 && all[own].hasTypeOf(n)
	})
}

// hasTypeOf reports whether both stacks have an object of one type under the name. Then each stack means its own.
func (n *name) hasTypeOf(other *name) bool {
	return n.typeName == other.typeName
}

// offer adds a holder, if there is enough to show that it is one.
func (n *name) offer(h *holder) {
	downstream := h.stack.follows(n.stack)
	// After a failed run, or once the last use is removed, no output or edge is left. An object that lets go of the value still shows the hold.
	letsGo := h.changes() && h.keptIn == "" && n.mayGo()
	switch {
	case downstream && (n.output != "" || isDistinctive(n.text) || letsGo):
	case downstream || !letsGo || !h.stack.follow(n.stack):
		return
	}
	if n.holders == nil {
		n.stack.held = append(n.stack.held, n)
	}
	n.holders = append(n.holders, h)
}

// firstWritten picks an attribute that c's block sets. What a provider computed is stale in a plan, and says nothing.
func (s *stack) firstWritten(c *plan.Change, attributes []string) string {
	block := s.plan.Config.Tree.Resource(c.Addr.Block())
	schema := s.plan.Schemas.Resource(c.Provider.Provider, c.Addr.Resource)
	slices.Sort(attributes)
	for _, attribute := range slices.Compact(attributes) {
		if block == nil || schema == nil || schema.Block.Blocks[attribute] != nil {
			return attribute
		}
		content, _, _ := block.Body.Syntax.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: attribute}}}) // planning has decoded it
		if len(content.Attributes) > 0 {
			return attribute
		}
	}
	return ""
}

// readers remembers which sets of dependencies have a remote state.
type readers map[depset.ID]bool

func (r readers) has(set *depset.Set) bool {
	if set == nil {
		return false
	}
	found, known := r[set.ID()]
	if !known {
		found = slices.ContainsFunc(set.Blocks, upstream.IsRemoteState) || slices.ContainsFunc(set.Includes, r.has)
		r[set.ID()] = found
	}
	return found
}

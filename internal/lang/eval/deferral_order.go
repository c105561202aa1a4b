package eval

import (
	"cmp"
	"slices"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

// prerequisite names a deferred block that the instance needs, or is "".
func (i *Instance) prerequisite() string {
	r, block := i.Of, i.Of.Config
	from := reading{r.in, r.item, i.context(), block.ForEach, i.Addr.Key}
	if first := cmp.Or(r.follows(), from.keysFollow(block), from.origin(otherRefs(block)).prerequisite()); first != "" {
		return first
	}
	body := from.origin(block.Body.Refs)
	if body.deferred == "" {
		return body.follows
	}
	// An expression may name a deferred block in a branch that it does not take.
	arguments, diags := i.Arguments()
	if diags.HasErrors() {
		return body.prerequisite()
	}
	return body.of(arguments).prerequisite()
}

// follows names a deferred block that comes before all the instances, whatever their arguments are.
func (r *Resource) follows() string {
	w, lifecycle := r.in.walk, r.Config.Lifecycle
	return w.origins.get(originKey{r.in.slot(r.item), "follows"}, func() origin {
		from := reading{in: r.in, reader: r.item}
		first := cmp.Or(r.in.follows(), from.ordering(r.Config.DependsOn),
			w.providerOrigin(r.Config.Provider.Config).prerequisite(),
			reading{in: w.root, reader: r.item}.origin(controlRefs(lifecycle.Controls, true)).prerequisite())
		for _, trigger := range lifecycle.ReplaceTriggeredBy {
			if watched := r.in.module.resources[trigger.Resource]; watched != r.item {
				first = cmp.Or(first, r.in.slot(watched).resource.deferredName())
			}
		}
		if parent := lifecycle.DeletedWith; parent != nil {
			first = cmp.Or(first, r.in.slot(w.program.resource(parent.Block)).resource.deferredName())
		}
		return origin{follows: first}
	}).follows
}

// keysFollow names a deferred block that must come first because an instance has its key from it.
func (r reading) keysFollow(block *tree.Resource) string {
	one, found := r.counterpart()
	switch {
	case !found:
		return r.in.walk.origins.get(originKey{r.in.slot(r.reader), "keys"}, func() origin {
			return reading{in: r.in, reader: r.reader}.origin(repetitionRefs(block.Repetition))
		}).follows
	case one.Kind == tree.RefModule && slices.ContainsFunc(block.Body.Refs, isEachValue): // which tells what it needs of the module
		return ""
	}
	return r.originOf(one).prerequisite()
}

// ordering names a deferred block among those that refs, taken as depends_on, put first. It is "" if there is none.
func (r reading) ordering(refs []tree.Ref) string {
	for _, ref := range refs {
		var first string
		switch target := r.reader.resolve(r.in.module, ref); {
		case target == nil || target == r.reader:
		case target.kind == resourceItem:
			first = r.in.slot(target).resource.deferredName()
		case target.kind == endItem:
			first = r.in.callNamed(ref.Name).deferredWithin(ref.Key)
		default:
			first = r.originOf(ref).prerequisite()
		}
		if first != "" {
			return first
		}
	}
	return ""
}

// follows names a deferred block that the module's depends_on, or that of one around it, puts first.
func (in *moduleInstance) follows() string {
	if in.call == nil {
		return ""
	}
	return in.call.follows()
}

func (c *call) follows() string {
	return c.in.walk.origins.get(originKey{slot: c.in.slot(c.item)}, func() origin {
		r := reading{in: c.in, reader: c.item}
		return origin{follows: cmp.Or(r.ordering(c.item.child.config.Call.DependsOn), r.origin(c.item.refs).follows, c.in.follows())}
	}).follows
}

// deferredWithin names a deferred block in one instance of a module that is done or, given the zero key, in any.
func (c *call) deferredWithin(key addr.Key) string {
	if c.deferral != nil {
		return c.shownAddr().String()
	}
	keys := c.keys
	if c.instances[key] != nil {
		keys = []addr.Key{key}
	}
	return c.in.walk.origins.get(originKey{c.in.slot(c.item), "within" + key.String()}, func() origin {
		first := c.follows()
		for _, key := range keys {
			first = cmp.Or(first, c.instances[key].firstDeferred())
		}
		return origin{follows: first}
	}).follows
}

func (in *moduleInstance) firstDeferred() (first string) {
	for _, it := range in.module.items {
		switch s := &in.slots[it.slot]; {
		case first != "":
			return first
		case s.call != nil:
			first = s.call.deferredWithin(addr.Key{})
		case s.resource != nil && it.resource.Check == nil: // nothing waits for a check
			first = s.resource.deferredName()
		}
	}
	return first
}

package generate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/known"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/object/resource"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// companion is an object that may configure another, as a policy does its bucket.
type companion struct {
	// instance has a Prior if the object exists, and is more than a default.
	instance
	whole *instance
	part  *known.Part
	// fingerprint is what its arguments say of which object it is.
	fingerprint string
	unreadable  bool
}

// Companions warns of those that a plan's imports leave behind. It is for a command that may not add targets.
func Companions(ctx context.Context, p *plan.Plan, pool *providers.Pool, parallelism int) hcl.Diagnostics {
	g, diags := newGenerator(ctx, Options{Plan: p, Pool: pool, Parallelism: parallelism})
	if diags.HasErrors() {
		return diag.AsWarnings(diags)
	}
	diags, err := g.findCompanions()
	if err != nil {
		return diag.Warning(nil, "Cannot look for the object's other parts", "%s", err)
	}
	return diags
}

// findCompanions looks up those that no address has. It keeps the drafts', and warns
// of the others: a block that the user wrote is not for plinth to add to.
func (g *generator) findCompanions() (hcl.Diagnostics, error) {
	held := g.indexParts()
	var sought []*companion
	for _, whole := range g.objects {
		if whole.isDraft() || whole.Import != nil && whole.block != nil {
			sought = append(sought, g.possibleCompanions(whole, held)...)
		}
	}
	if err := inParallel(g, sought, g.lookUp); err != nil {
		return nil, err
	}
	var left []string
	for _, c := range sought {
		if c.Prior != nil && (held.hasCompanion(c) || g.Others != nil && g.Others.Omits(c.part.Type, c.Import.ID, c.Before)) {
			c.Prior = nil
		}
		what := fmt.Sprintf("%s with the id %q", c.part.Type, c.Import.ID)
		switch {
		case c.unreadable && c.whole.isDraft():
			c.whole.notes = append(c.whole.notes, note{summary: "Cannot read " + c.part.Type, text: "its " + what + " could not be read, and is not imported. It may exist."})
		case c.unreadable:
			left = append(left, fmt.Sprintf("%s: %s could not be read", c.whole.Addr, what))
		case c.Prior != nil && c.whole.isDraft():
			g.companions = append(g.companions, c)
		case c.Prior != nil:
			left = append(left, fmt.Sprintf("%s: %s", c.whole.Addr, what))
		}
	}
	g.setApart(held, sought)
	if left == nil {
		return nil, nil
	}
	return diag.Warning(nil, "Parts of an object are not imported",
		"These settings are resources of their own, and nothing here manages them:\n\n  %s\n\n"+
			"To adopt them, put each type and id in a row of a list, and run `plinth import -from=LIST.csv`.", strings.Join(left, "\n  ")), nil
}

func (g *generator) possibleCompanions(whole *instance, held parts) (all []*companion) {
	for _, part := range known.Of(whole.Addr.Type).Parts {
		if !part.Companion() || part.Inline || whole.block.Body.SetsAny(part.Duplicates) || !g.hasType(whole.Provider.Provider, part.Type) {
			continue
		}
		if part.SharesID && len(held.of(whole, part)) > 0 {
			continue
		}
		for _, id := range part.IDs(whole.Before) {
			if len(held.under(whole, part.Type, byID+id)) > 0 {
				continue
			}
			c := &companion{whole: whole, part: part}
			c.Addr.Resource = addr.Resource{Type: part.Type, Name: whole.Addr.Name}
			c.Provider, c.Import = whole.Provider, &plan.Import{ID: id}
			c.block = &tree.Resource{Body: tree.Body{Syntax: &hclsyntax.Body{}}, Draft: true, Range: whole.block.Range}
			all = append(all, c)
		}
	}
	return all
}

func (g *generator) lookUp(ctx context.Context, c *companion) error {
	client, err := g.client(&c.instance)
	if err != nil {
		return err
	}
	found, diags := client.Find(ctx, resource.Lookup{ID: c.Import.ID})
	if resource.Unanswered(diags) {
		return diags
	}
	if !diags.HasErrors() && !found.Value.IsNull() && !known.Of(c.part.Type).IsDefault(found.Value) {
		c.Before, c.fingerprint = found.Value, fingerprint(client.Schema, found.Value)
		c.Prior, diags = client.Record(state.Object{}, found)
	}
	c.unreadable = diags.HasErrors()
	return ctx.Err()
}

// setApart keeps out of each whole's block what other blocks say, since the two would undo each other.
func (g *generator) setApart(held parts, sought []*companion) {
	type pair struct {
		whole *instance
		part  *known.Part
	}
	// What cannot be read apart is better written inline than lost.
	unread := map[pair]bool{}
	for _, c := range sought {
		if c.unreadable {
			unread[pair{c.whole, c.part}] = true
		}
	}
	for _, c := range g.companions {
		delete(unread, pair{c.whole, c.part})
	}
	for _, whole := range g.instances() {
		blocks := map[string]int{}
		for _, part := range known.Of(whole.Addr.Type).Parts {
			count := len(held.of(whole, part))
			if g.Others != nil {
				count += g.Others.Parts(part, whole.Before)
			}
			sure := part.Companion() && !part.Inline && g.hasType(whole.Provider.Provider, part.Type) && !unread[pair{whole, part}]
			if sure || count > 0 {
				whole.apart = append(whole.apart, part.Duplicates...)
			}
			for _, name := range part.Duplicates {
				if count > 0 && !part.Companion() {
					blocks[name] += count
				}
			}
		}
		whole.noteUncovered(blocks)
		whole.noteUnseen(held)
	}
}

// noteUnseen names the kinds of part that leave no sign on their whole, so that plinth cannot look for them.
func (i *instance) noteUnseen(held parts) {
	unseen := slices.DeleteFunc(slices.Clone(known.Of(i.Addr.Type).Unseen), func(typeName string) bool {
		return len(held.of(i, &known.Part{Type: typeName})) > 0
	})
	if len(unseen) > 0 {
		i.notes = append(i.notes, note{text: "it does not tell whether it has any " + listOf(unseen) + ". Import those that exist."})
	}
}

// noteUncovered names the arguments that have more entries than there are blocks for them.
func (i *instance) noteUncovered(blocks map[string]int) {
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		entries, _ := conform.Member(i.Before, name)
		entries, _ = entries.Unmark()
		if !entries.IsNull() && entries.CanIterateElements() && entries.LengthInt() > blocks[name] {
			i.notes = append(i.notes, note{summary: "Parts of an object are not managed", text: fmt.Sprintf(
				"%s is left out, since it is managed apart. But it has %d entries, and the blocks for it number %d. Import the others too.",
				name, entries.LengthInt(), blocks[name])})
		}
	}
}

// addCompanions names them after their wholes, and gives each a draft and an import.
func (g *generator) addCompanions() {
	used := map[addr.Resource]bool{}
	for _, d := range g.drafts {
		used[d.addr] = true
	}
	named := make([]*Named, len(g.companions))
	for n, c := range g.companions {
		whole := &Named{Type: c.whole.Addr.Type, Value: c.whole.Before, Addr: c.whole.Addr.Resource}
		if !c.whole.Addr.Key.IsZero() {
			whole.Addr.Name += "_" + c.whole.Addr.Key.String()
		}
		named[n] = &Named{Type: c.part.Type, Key: c.Import.ID + " " + c.Provider.String(), Display: c.Import.ID, Value: c.Before, Parent: whole}
	}
	Name(named, func(at addr.Resource) bool { return used[at] || g.Taken[at] && !g.Unnamed[at] })
	for n, c := range g.companions {
		c.Addr.Resource = named[n].Addr
		g.drafts = append(g.drafts, &draft{c.Addr.Resource, []*instance{&c.instance}})
		g.Imports = append(g.Imports, config.GivenImport{To: c.Addr.Instance, ID: c.Import.ID})
	}
	slices.SortFunc(g.drafts, func(a, b *draft) int { return a.addr.Compare(b.addr) })
}

// The kinds of key by which parts are indexed.
const (
	byID          = "id "
	byWhole       = "whole "
	byFingerprint = "arguments "
	// byEffect is the only kind that has no type.
	byEffect = "effect "
)

type partKey struct{ typeName, key string }

// parts indexes the parts and wholes that have an address.
type parts map[partKey][]*instance

func (g *generator) indexParts() parts {
	all := parts{}
	for _, i := range g.objects {
		facts := known.Of(i.Addr.Type)
		for _, effect := range facts.Effects(i.Before) {
			key := partKey{"", byEffect + effect}
			all[key] = append(all[key], i)
		}
		if facts.Part == nil && facts.Parts == nil {
			continue
		}
		keys := []string{byID + resource.UnmarkedText(i.Before, resource.ID)}
		if i.Import != nil {
			keys = append(keys, byID+i.Import.ID)
		}
		if facts.Part != nil {
			keys = append(keys, byWhole+facts.Part.WholeID(i.Before), byFingerprint+fingerprint(g.schema(i), i.Before))
		}
		for _, key := range keys {
			if key != byID && key != byWhole && key != byFingerprint {
				all[partKey{i.Addr.Type, key}] = append(all[partKey{i.Addr.Type, key}], i)
			}
		}
	}
	return all
}

// fingerprint knows a part again whose id, as that of an attachment may, depends on how it came into state.
func fingerprint(schema *providers.Schema, object cty.Value) string {
	if schema == nil {
		return ""
	}
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(schema.Block.Attributes)) {
		if text := resource.UnmarkedText(object, name); text != "" && (schema.Block.Attributes[name].Required || name == resource.GivenName) {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\x00")
}

// under lists the parts that have a key. One under another provider configuration counts
// too, unless that has a whole of the same id, as another account may.
func (all parts) under(whole *instance, typeName, key string) []*instance {
	twins := all[partKey{whole.Addr.Type, byID + resource.UnmarkedText(whole.Before, resource.ID)}]
	return slices.DeleteFunc(slices.Clone(all[partKey{typeName, key}]), func(part *instance) bool {
		return part.Provider != whole.Provider && slices.ContainsFunc(twins, func(twin *instance) bool { return twin.Provider == part.Provider })
	})
}

// of lists a whole's parts of one type.
func (all parts) of(whole *instance, part *known.Part) []*instance {
	return all.under(whole, part.Type, byWhole+resource.UnmarkedText(whole.Before, resource.ID))
}

func (all parts) hasCompanion(c *companion) bool {
	for _, effect := range known.Of(c.part.Type).Effects(c.Before) {
		if len(all.under(c.whole, "", byEffect+effect)) > 0 {
			return true
		}
	}
	return slices.ContainsFunc([]string{byID + resource.UnmarkedText(c.Before, resource.ID), byFingerprint + c.fingerprint}, func(key string) bool {
		return len(all.under(c.whole, c.part.Type, key)) > 0
	})
}

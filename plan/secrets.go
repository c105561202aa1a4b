package plan

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/providers"
)

// Secrets gathers what no rendering of p may show: the sensitive parts of every
// version of every object and deferral, sensitive variables and outputs, other stacks' too, whatever stood
// earlier where one of those stands now, and their checksums. The caller must not add to it.
func (p *Plan) Secrets() *secrets.Set { return p.derive().secrets() }

// history is the versions of an object or output, oldest first.
type history struct {
	address  string
	versions []cty.Value
	// schema is nil for an output.
	schema *providers.Schema
}

// origin names a version, for the digest to tell one secret from another. An earlier one sorts after all that are current.
func (h history) origin(version int) string {
	if version < len(h.versions)-1 {
		return "~" + h.address
	}
	return h.address
}

func (p *Plan) gatherSecrets() *secrets.Set {
	set := secrets.Of()
	p.addVariableSecrets(set)
	p.upstreamSecrets.AddTo(set)
	histories := make([]history, 0, len(p.Changes)+len(p.Outputs))
	for _, c := range p.Changes {
		h := history{c.SummaryAddress(), p.versions(c), p.Schemas.Resource(c.Provider.Provider, c.Addr.Resource)}
		histories = append(histories, h)
		set.Add(h.address+" identity", change.NotesOf(c).Identity)
	}
	for _, d := range p.deferrals {
		histories = append(histories, p.deferredHistories(d)...)
	}
	for _, o := range p.Outputs {
		histories = append(histories, history{o.SummaryAddress(), []cty.Value{markedIf(o.BeforeSensitive, o.Before), markedIf(o.AfterSensitive, o.After)}, nil})
	}
	for _, h := range histories {
		for i, v := range h.versions {
			set.Add(h.origin(i), v)
		}
	}
	addFormer(set, histories)
	addHashes(set, histories)
	return set
}

// deferredHistories takes a deferral's arguments for the next version of each object that it keeps.
func (p *Plan) deferredHistories(d *change.Deferral) []history {
	c := d.Change
	own := history{c.SummaryAddress(), p.versions(c), p.Schemas.Resource(c.Provider.Provider, c.Addr.Resource)}
	histories := []history{own}
	if c.Action != Create || !marks.Contains(c.After, marks.Sensitive) {
		return histories
	}
	for _, kept := range d.KeptIn(p.Changes) {
		if kept.Addr.Type == c.Addr.Type {
			histories = append(histories, history{own.address, slices.Concat(p.versions(kept), own.versions), own.schema})
		}
	}
	return histories
}

// addFormer, like addHashes, finds all before it adds any, so that the order of changes does not matter.
func addFormer(set *secrets.Set, histories []history) {
	former := make([][]string, len(histories))
	for n, h := range histories {
		for i, before := range h.versions {
			for _, after := range h.versions[i+1:] {
				former[n] = append(former[n], set.Former(before, after)...)
			}
		}
	}
	for n, h := range histories {
		set.AddFormer("~~"+h.address, former[n])
	}
}

func addHashes(set *secrets.Set, histories []history) {
	var hashes []secrets.Hash
	for _, h := range histories {
		for i, v := range h.versions {
			hashes = append(hashes, set.Hashes(h.origin(i), v, h.schema)...)
		}
	}
	set.AddHashes(hashes)
}

func (p *Plan) addVariableSecrets(set *secrets.Set) {
	if p.Config == nil {
		return
	}
	variables := p.Config.Tree.Root.Variables
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		// A plan file has no ephemeral values, and must give the same set as the plan it was made from.
		if variables[name].Sensitive && !variables[name].Ephemeral {
			set.AddWhole("var."+name, p.Variables[name])
		}
	}
}

// versions lists the values of c's object, oldest first, with all that state and schema call sensitive marked.
func (p *Plan) versions(c *Change) []cty.Value {
	schema := p.Schemas.Resource(c.Provider.Provider, c.Addr.Resource)
	recorded := c.Recorded
	switch {
	case c.Stored == nil:
	case recorded == cty.NilVal || recorded.IsNull():
		recorded, _ = c.Stored.Value(schema) // a data source's last result, which may not fit today's schema
	default:
		recorded = markMissing(recorded, c.Stored.Sensitive)
	}
	all := []cty.Value{recorded, c.Before, c.After}
	if c.Held != nil {
		all = append(all, c.Held.After)
	}
	all = slices.DeleteFunc(all, func(v cty.Value) bool { return v == cty.NilVal || v.IsNull() })
	all = slices.CompactFunc(all, ctyfast.RawEquals)
	for i, v := range all {
		if schema != nil {
			all[i] = markMissing(v, conform.Secrets(schema, marks.Strip(v)))
		}
	}
	return all
}

// markMissing marks the values at paths. Marking copies all of v, and they are nearly always marked or null already.
func markMissing(v cty.Value, paths []cty.Path) cty.Value {
	var missing []cty.Path
	for _, path := range paths {
		if at, err := path.Apply(v); err != nil || !at.IsMarked() && !at.IsNull() {
			missing = append(missing, path)
		}
	}
	return marks.Apply(v, marks.Sensitive, missing)
}

func markedIf(sensitive bool, v cty.Value) cty.Value {
	if sensitive && v != cty.NilVal {
		return v.Mark(marks.Sensitive)
	}
	return v
}

package plan

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/conform"
	"github.com/plinth-iac/plinth/internal/ctyfast"
	"github.com/plinth-iac/plinth/internal/marks"
	"github.com/plinth-iac/plinth/internal/secrets"
)

// Secrets gathers what no rendering of p may show: the sensitive parts of every
// version of every object, sensitive variables and outputs, and whatever stood
// earlier where one of those stands now. The caller must not add to it.
func (p *Plan) Secrets() *secrets.Set {
	if p.derived == nil {
		return p.gatherSecrets()
	}
	return p.derived.secrets()
}

func (p *Plan) gatherSecrets() *secrets.Set {
	set := secrets.Of()
	p.addVariableSecrets(set)
	histories := make([][]cty.Value, 0, len(p.Changes)+len(p.Outputs))
	for _, c := range p.Changes {
		histories = append(histories, p.versions(c))
		set.Add(c.identity)
	}
	for _, o := range p.Outputs {
		histories = append(histories, []cty.Value{markedIf(o.BeforeSensitive, o.Before), markedIf(o.AfterSensitive, o.After)})
	}
	for _, versions := range histories {
		set.Add(versions...)
	}
	// These are added last, so that the result does not depend on the order of changes.
	var former []cty.Value
	for _, versions := range histories {
		for i, before := range versions {
			for _, after := range versions[i+1:] {
				former = append(former, set.Former(before, after)...)
			}
		}
	}
	for _, v := range former {
		set.AddWhole(v)
	}
	return set
}

func (p *Plan) addVariableSecrets(set *secrets.Set) {
	if p.Config == nil {
		return
	}
	for name, declared := range p.Config.Tree.Root.Variables {
		// A plan file has no ephemeral values, and must give the same set as the plan it was made from.
		if declared.Sensitive && !declared.Ephemeral {
			set.AddWhole(p.Variables[name])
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

package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/internal/storage/wire"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// fileWriter and fileReader mirror each other, field by field.
type fileWriter struct{ *wire.Writer }

func encodeSaved(s Saved) ([]byte, error) {
	p := s.Plan
	if p == nil || p.Config == nil {
		return nil, errors.New("the plan has no configuration")
	}
	w := fileWriter{&wire.Writer{AnyKeys: true}}
	w.Text(s.Build)
	w.Text(s.Backend)
	wire.WriteMap(w.Writer, s.Providers, w.Text)
	w.blob(json.Marshal(p.Config.Snapshot()))
	w.Uint(uint64(p.Mode))
	w.Flags(p.Errored)
	w.Text(p.Workspace)
	w.Text(p.State.Lineage)
	w.Uint(p.State.Serial)
	w.blob(p.Timestamp.MarshalBinary())
	w.variables(p)
	wire.WriteList(w.Writer, p.Targets, w.target)
	wire.WriteList(w.Writer, p.Excludes, w.target)
	w.changes(p.Changes)
	w.interrupted(p.Unknowns)
	wire.WriteList(w.Writer, p.Outputs, w.output)
	wire.WriteList(w.Writer, p.Checks, w.check)
	wire.WriteList(w.Writer, p.Relevant, w.attribute)
	wire.WriteList(w.Writer, p.modules, w.ModuleInstance)
	w.schemas(p.Schemas)
	w.causes(p)
	wire.WriteList(w.Writer, p.Diagnostics, w.diagnostic)
	wire.WriteList(w.Writer, p.GivenEphemeral, w.Text)
	w.Text(s.StateChecksum)
	for _, c := range p.Changes {
		w.Text(change.NotesOf(c).ImportID)
	}
	w.Bytes(p.digestKey)
	wire.WriteList(w.Writer, p.usedDigests, w.Text)
	w.rules(p)
	w.reviewNotes(p)
	w.deferrals(p)
	w.upstream(p)
	return w.Finish()
}

func (w fileWriter) rules(p *Plan) {
	for _, c := range p.Changes {
		wire.WriteList(w.Writer, change.NotesOf(c).UnknownArguments, w.Text)
	}
	wire.WriteList(w.Writer, slices.Concat(p.Rules.Waivers, p.Rules.Unused), func(waiver Waiver) {
		w.Text(waiver.Rule)
		w.Instance(waiver.Addr)
	})
}

func (w fileWriter) blob(data []byte, err error) {
	w.Fail(err)
	w.Bytes(data)
}

func (w fileWriter) variables(p *Plan) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(p.Variables)), func(name string) bool {
		declared := p.Config.Tree.Root.Variables[name]
		return declared != nil && declared.Ephemeral
	})
	wire.WriteList(w.Writer, names, func(name string) {
		w.Text(name)
		w.Value(p.Variables[name])
		w.Blame(func() string { return "var." + name })
	})
}

func (w fileWriter) target(t addr.Target) { w.Instance(addr.Instance(t)) }

func (w fileWriter) changes(changes []*Change) {
	// Changes name their objects by number, from 1, which keeps shared pointers shared.
	var objects []*state.Object
	numbers := map[*state.Object]uint64{nil: 0}
	for _, c := range changes {
		for _, o := range [...]*state.Object{c.Stored, c.Prior} {
			if _, ok := numbers[o]; !ok {
				objects = append(objects, o)
				numbers[o] = uint64(len(objects))
			}
		}
	}
	w.blob(state.MarshalObjects(objects))
	wire.WriteList(w.Writer, changes, func(c *Change) {
		w.Object(c.Addr)
		w.ProviderConfig(c.Provider)
		w.Text(string(c.Action))
		w.Text(string(c.Reason))
		w.Flags(c.Unplanned, c.CreateBeforeDestroy, c.Import != nil, c.Awaits, c.Held != nil, c.DeletedWith != addr.Instance{}, c.Tags != nil, relationsOf(c) != nil)
		w.Uint(numbers[c.Stored])
		w.Uint(numbers[c.Prior])
		w.Values(c.Recorded, c.Before, c.After, change.NotesOf(c).Identity)
		wire.WriteList(w.Writer, c.ReplacePaths, w.Path)
		w.Bytes(c.DeletePrivate)
		if i := c.Import; i != nil {
			w.Text(i.ID)
			w.Value(i.Identity)
			w.Flags(i.Missing, i.Reclaims)
			w.Text(i.MissingWhen)
		}
		w.lifecycle(c)
		if relationsOf(c) != nil {
			w.relations(relationsOf(c).Before)
			w.relations(relationsOf(c).After)
			wire.WriteList(w.Writer, c.TakesAlong, w.Text)
		}
		w.Blame(c.Addr.String)
	})
}

func (w fileWriter) interrupted(interrupted []*change.Interrupted) {
	records := make([]*state.Object, len(interrupted))
	for i, u := range interrupted {
		records[i] = u.Intent.Object
	}
	w.blob(state.MarshalObjects(records))
	for _, u := range interrupted {
		w.Object(u.Addr)
		w.Text(string(u.Fate))
		w.Text(string(u.Intent.Operation))
		w.Text(u.Intent.ImportID)
		w.Int(u.Intent.Since.Unix())
	}
}

func (w fileWriter) lifecycle(c *Change) {
	if h := c.Held; h != nil {
		w.Text(string(h.Why))
		w.Text(string(h.Action))
		w.Text(string(h.Reason))
		w.Value(h.After)
		wire.WriteList(w.Writer, h.ReplacePaths, w.Path)
	}
	if c.DeletedWith != (addr.Instance{}) {
		w.Instance(c.DeletedWith)
	}
	if c.Tags != nil {
		wire.WriteMap(w.Writer, c.Tags, func(actions map[string]string) { wire.WriteMap(w.Writer, actions, w.Text) })
	}
}

func (w fileWriter) relations(r native.Relations) {
	w.Text(r.Name)
	w.Text(r.Key)
	wire.WriteList(w.Writer, r.Provides, w.Text)
	wire.WriteList(w.Writer, r.Needs, w.Text)
}

func (w fileWriter) output(o *OutputChange) {
	w.Text(o.Name)
	w.Text(string(o.Action))
	w.Flags(o.BeforeSensitive, o.AfterSensitive, o.Unplanned)
	w.Values(o.Before, o.After)
	w.Blame(func() string { return fmt.Sprintf("output %q", o.Name) })
}

func (w fileWriter) check(c *Check) {
	w.Text(c.Kind)
	w.Module(c.Module)
	w.Resource(c.Resource)
	w.Text(c.Name)
	w.Text(string(c.Status))
	wire.WriteList(w.Writer, c.Instances, func(i CheckInstance) {
		w.ModuleInstance(i.Module)
		w.Key(i.Key)
		w.Text(string(i.Status))
		wire.WriteList(w.Writer, i.Problems, w.Text)
	})
}

func (w fileWriter) attribute(a Attribute) {
	w.Instance(a.Resource)
	w.Path(a.Path)
}

func (w fileWriter) schemas(schemas providers.Schemas) {
	keys := slices.SortedFunc(maps.Keys(schemas), func(a, b providers.SchemaKey) int {
		return cmp.Or(strings.Compare(a.Provider.String(), b.Provider.String()), cmp.Compare(a.Mode, b.Mode), strings.Compare(a.Name, b.Name))
	})
	keys = slices.DeleteFunc(keys, func(key providers.SchemaKey) bool { return schemas[key] == nil })
	wire.WriteList(w.Writer, keys, func(key providers.SchemaKey) {
		w.Provider(key.Provider)
		w.Mode(key.Mode)
		w.Text(key.Name)
		w.blob(json.Marshal(schemas[key]))
	})
}

// causes writes each link once, and refers to it by number from 1, which keeps shared links shared.
func (w fileWriter) causes(p *Plan) {
	numbers := map[*Cause]uint64{}
	wire.WriteList(w.Writer, p.Links(), func(c *Cause) {
		w.Text(c.Text)
		w.Text(c.File)
		w.Int(int64(c.Line))
		w.Uint(numbers[c.Because])
		numbers[c] = uint64(len(numbers) + 1)
	})
	for _, c := range p.Changes {
		w.Text(string(c.Origin))
		wire.WriteList(w.Writer, c.Causes, func(last *Cause) { w.Uint(numbers[last]) })
	}
}

// diagnostic leaves out the expression and its scope, which may hold ephemeral values.
func (w fileWriter) diagnostic(d *hcl.Diagnostic) {
	about, _ := hcl.DiagnosticExtra[diag.About](d)
	w.Flags(d.Severity == hcl.DiagWarning, d.Subject != nil)
	w.Text(d.Summary)
	w.Text(d.Detail)
	w.Text(about.Address)
	if d.Subject != nil {
		w.source(*d.Subject)
	}
}

func (w fileWriter) source(source hcl.Range) {
	w.Text(source.Filename)
	for _, at := range []hcl.Pos{source.Start, source.End} {
		for _, n := range []int{at.Line, at.Column, at.Byte} {
			w.Uint(uint64(max(n, 0)))
		}
	}
}

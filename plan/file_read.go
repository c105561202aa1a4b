package plan

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/funcs"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/internal/storage/wire"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// fileReader relies on Go evaluating the calls in an expression from left to right.
type fileReader struct{ *wire.Reader }

func decodeSaved(env *sys.Env, message []byte, format uint32) (Saved, error) {
	r := fileReader{wire.NewReader(message)}
	r.AnyKeys = format >= 5
	p := &Plan{}
	s := Saved{Plan: p, Build: r.Text(), Backend: r.Text(), Providers: wire.ReadMap(r.Reader, r.Text)}
	var snapshot tree.Snapshot
	r.Fail(json.Unmarshal(r.Bytes(), &snapshot))
	p.Mode = Mode(r.Below(int(RefreshOnly)+1, "planning mode"))
	r.Flags(&p.Errored)
	p.Workspace = r.Text()
	p.State = state.Version{Lineage: r.Text(), Serial: r.Uint()}
	r.Fail(p.Timestamp.UnmarshalBinary(r.Bytes()))
	p.Variables = wire.ReadMap(r.Reader, r.Value)
	p.Targets = wire.ReadList(r.Reader, r.target)
	p.Excludes = wire.ReadList(r.Reader, r.target)
	p.Changes = r.changes()
	p.Unknowns = r.interrupted()
	p.Outputs = wire.ReadList(r.Reader, r.output)
	p.Checks = wire.ReadList(r.Reader, r.check)
	p.Relevant = wire.ReadList(r.Reader, r.attribute)
	p.modules = wire.ReadList(r.Reader, r.ModuleInstance)
	p.Schemas = r.schemas()
	r.causes(p)
	p.Diagnostics = wire.ReadList(r.Reader, r.diagnostic)
	if format >= 2 {
		p.GivenEphemeral = wire.ReadList(r.Reader, r.Text)
	}
	if format >= 3 {
		s.StateChecksum = r.Text()
		for _, c := range p.Changes {
			change.NotesOf(c).ImportID = r.Text()
		}
	}
	if format >= 4 {
		p.digestKey, p.usedDigests = r.Bytes(), wire.ReadList(r.Reader, r.Text)
		r.rules(p)
		r.reviewNotes(p)
	}
	if format >= 5 {
		r.deferrals(p)
	}
	if format >= 6 {
		r.upstream(p)
	}
	if err := r.Finish(); err != nil {
		return Saved{}, damagedFile(err)
	}
	loaded, diags := p.loadConfig(env, &snapshot, nil)
	if diags.HasErrors() {
		return Saved{}, fmt.Errorf("the configuration that plinth %q saved in it does not load: %w", s.Build, diags)
	}
	p.Config = loaded
	if !p.Errored {
		p.judge(p.Rules.Unused)
	}
	return s, nil
}

func (p *Plan) loadConfig(env *sys.Env, snapshot *tree.Snapshot, more []config.RuleFile) (*config.Config, hcl.Diagnostics) {
	return config.Load(config.Options{
		Env: env, Snapshot: snapshot, RuleFiles: more, Workspace: p.Workspace, Functions: funcs.Table(funcs.Options{Env: env, Pure: true}),
	})
}

// rules reads what the results of rules follow from, beside the configuration and the changes. Until the plan is judged, no waiver is in use.
func (r fileReader) rules(p *Plan) {
	for _, c := range p.Changes {
		change.NotesOf(c).UnknownArguments = wire.ReadList(r.Reader, r.Text)
	}
	p.Rules.Unused = wire.ReadList(r.Reader, func() Waiver { return Waiver{Rule: r.Text(), Addr: r.Instance()} })
}

func (r fileReader) target() addr.Target { return addr.Target(r.Instance()) }

func (r fileReader) action() Action {
	switch action := Action(r.Text()); action {
	case NoOp, Create, Read, Update, Delete, Forget, DeleteThenCreate, CreateThenDelete, ForgetThenCreate:
		return action
	default:
		r.Fail(fmt.Errorf("unknown action %q", action))
		return NoOp
	}
}

func (r fileReader) changes() []*Change {
	objects, err := state.UnmarshalObjects(r.Bytes())
	r.Fail(err)
	objects = append([]*state.Object{nil}, objects...)
	object := func() *state.Object { return objects[r.Below(len(objects), "reference to an object")] }
	return wire.ReadList(r.Reader, func() *Change {
		c := &Change{Addr: r.Object(), Provider: r.ProviderConfig(), Action: r.action(), Reason: Reason(r.Text())}
		var imports, held, hasParent, tagged, related bool
		r.Flags(&c.Unplanned, &c.CreateBeforeDestroy, &imports, &c.Awaits, &held, &hasParent, &tagged, &related)
		c.Stored, c.Prior = object(), object()
		r.Values(&c.Recorded, &c.Before, &c.After, &change.NotesOf(c).Identity)
		c.ReplacePaths = wire.ReadList(r.Reader, r.Path)
		c.DeletePrivate = r.Bytes()
		if imports {
			c.Import = &Import{ID: r.Text(), Identity: r.Value()}
			r.Flags(&c.Import.Missing, &c.Import.Reclaims)
			c.Import.MissingWhen = r.Text()
		}
		if held {
			c.Held = &Held{Why: Hold(r.Text()), Action: r.action(), Reason: Reason(r.Text()), After: r.Value(), ReplacePaths: wire.ReadList(r.Reader, r.Path)}
		}
		if hasParent {
			c.DeletedWith = r.Instance()
		}
		if tagged {
			c.Tags = wire.ReadMap(r.Reader, func() map[string]string { return wire.ReadMap(r.Reader, r.Text) })
		}
		if related {
			change.NotesOf(c).Relations = &change.Relations{Before: r.relations(), After: r.relations()}
			c.TakesAlong = wire.ReadList(r.Reader, r.Text)
		}
		return c
	})
}

func (r fileReader) relations() native.Relations {
	return native.Relations{Name: r.Text(), Key: r.Text(), Provides: wire.ReadList(r.Reader, r.Text), Needs: wire.ReadList(r.Reader, r.Text)}
}

func (r fileReader) interrupted() []*change.Interrupted {
	records, err := state.UnmarshalObjects(r.Bytes())
	r.Fail(err)
	var interrupted []*change.Interrupted
	for _, record := range records {
		interrupted = append(interrupted, &change.Interrupted{Addr: r.Object(), Fate: change.Resolution(r.Text()), Intent: &state.Intent{
			Object: record, Operation: state.Operation(r.Text()), ImportID: r.Text(), Since: time.Unix(r.Int(), 0).UTC(),
		}})
	}
	return interrupted
}

func (r fileReader) output() *OutputChange {
	o := &OutputChange{Name: r.Text(), Action: r.action()}
	r.Flags(&o.BeforeSensitive, &o.AfterSensitive, &o.Unplanned)
	r.Values(&o.Before, &o.After)
	return o
}

func (r fileReader) check() *Check {
	return &Check{
		Kind: r.Text(), Module: r.Module(), Resource: r.Resource(), Name: r.Text(), Status: CheckStatus(r.Text()),
		Instances: wire.ReadList(r.Reader, func() CheckInstance {
			return CheckInstance{
				Module: r.ModuleInstance(), Key: r.Key(), Status: CheckStatus(r.Text()), Problems: wire.ReadList(r.Reader, r.Text),
			}
		}),
	}
}

func (r fileReader) attribute() Attribute { return Attribute{Resource: r.Instance(), Path: r.Path()} }

func (r fileReader) schemas() providers.Schemas {
	schemas := providers.Schemas{}
	for n := r.Count(); n > 0 && r.Err() == nil; n-- {
		key := providers.SchemaKey{Provider: r.Provider(), TypeName: providers.TypeName{Mode: r.Mode(), Name: r.Text()}}
		schemas[key] = r.schema()
	}
	return schemas
}

func (r fileReader) schema() *providers.Schema {
	// cty panics on a type that calls an absent attribute optional.
	defer func() {
		if recover() != nil {
			r.Invalid("schema")
		}
	}()
	schema := &providers.Schema{}
	r.Fail(json.Unmarshal(r.Bytes(), schema))
	if !isWholeBlock(schema.Block) || schema.Identity != nil && !isWholeBlock(schema.Identity.Block) {
		r.Invalid("schema")
	}
	return schema
}

// isWholeBlock reports whether a decoded block has all the parts that its users take for granted.
func isWholeBlock(b *providers.Block) bool {
	if b == nil {
		return false
	}
	for _, a := range b.Attributes {
		if a == nil || a.Nested == nil && a.Type == cty.NilType || a.Nested != nil && !isWholeBlock(a.Nested.Block) {
			return false
		}
	}
	for _, nested := range b.Blocks {
		if nested == nil || !isWholeBlock(nested.Block) {
			return false
		}
	}
	return true
}

func (r fileReader) causes(p *Plan) {
	links := []*Cause{nil}
	link := func() *Cause { return links[r.Below(len(links), "reference to a cause")] }
	for n := r.Count(); n > 0 && r.Err() == nil; n-- {
		links = append(links, &Cause{Text: r.Text(), File: r.Text(), Line: int(r.Int()), Because: link()})
	}
	for _, c := range p.Changes {
		switch c.Origin = Origin(r.Text()); c.Origin {
		case "", OriginBranch, OriginDrift, OriginBase:
		default:
			r.Fail(fmt.Errorf("unknown origin %q", c.Origin))
		}
		c.Causes = wire.ReadList(r.Reader, func() *Cause {
			last := link()
			if last == nil {
				r.Invalid("cause")
			}
			return last
		})
	}
}

func (r fileReader) diagnostic() *hcl.Diagnostic {
	var warning, located bool
	r.Flags(&warning, &located)
	d := &hcl.Diagnostic{Severity: hcl.DiagError, Summary: r.Text(), Detail: r.Text()}
	if warning {
		d.Severity = hcl.DiagWarning
	}
	if address := r.Text(); address != "" {
		d.Extra = diag.About{Address: address}
	}
	if located {
		d.Subject = new(r.source())
	}
	return d
}

func (r fileReader) source() hcl.Range {
	return hcl.Range{Filename: r.Text(), Start: r.position(), End: r.position()}
}

func (r fileReader) position() hcl.Pos {
	number := func() int { return r.Below(1<<30, "place in a file") }
	return hcl.Pos{Line: number(), Column: number(), Byte: number()}
}

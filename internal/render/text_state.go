package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// State writes every object and output in snap.
func State(w io.Writer, snap *state.Snapshot, schemas providers.Schemas, s Style) error {
	p, r := newPrinter(w, s), reader{}
	p.Secrets = secrets.Union(s.Secrets, secrets.OfState(snap, schemas))
	if len(snap.Objects)+len(snap.Outputs) == 0 {
		p.put("The state file is empty. It records no objects.\n")
	}
	objects := secrets.HiddenLast(p.Secrets, snap.Objects, func(o *state.Object) string { return o.Addr.String() })
	for i, o := range objects {
		if i > 0 {
			p.put("\n")
			if o.Addr.Module != objects[i-1].Addr.Module {
				p.put("\n")
			}
		}
		if err := p.stored(r, o, schemas.Resource(o.Provider.Provider, o.Addr.Resource)); err != nil {
			return err
		}
	}
	if len(snap.Outputs) > 0 {
		p.put("\n\nOutputs:\n\n")
	}
	for _, name := range slices.Sorted(maps.Keys(snap.Outputs)) {
		c := readOutput(snap.Outputs[name].Value, snap.Outputs[name].Sensitive)
		conceal(p.Secrets, c)
		n := diff(c, c)
		p.put(attributeName(name), " = ")
		p.value(&n, place{})
		p.put("\n")
	}
	return p.out.Flush()
}

// Object writes one object as State does. It hides copies of the secrets in s.
func Object(w io.Writer, o *state.Object, schema *providers.Schema, s Style) error {
	p := newPrinter(w, s)
	if err := p.stored(reader{}, o, schema); err != nil {
		return err
	}
	return p.out.Flush()
}

func (p *printer) stored(r reader, o *state.Object, schema *providers.Schema) error {
	if schema == nil {
		return errNoSchema(o.Addr)
	}
	v, err := o.Value(schema)
	if err != nil {
		return fmt.Errorf("cannot show %s: %w", inert(o.Addr.String()), err)
	}
	p.put("# ", p.address(o.Addr.Instance.String()), ":")
	switch {
	case o.Addr.Deposed != "":
		p.put(" (deposed object ", inert(o.Addr.Deposed), ")")
	case o.Tainted:
		p.put(" (tainted)")
	}
	p.put("\n")
	if o.Adopted.From != "" {
		p.put("# (adopted on ", o.Adopted.At.Format(time.RFC3339), " from ", inert(p.Secrets.Redact(o.Adopted.From)), ")\n")
	}
	c := r.object(v, schema)
	conceal(p.Secrets, c)
	body := diffObjects(c, c)
	p.resource(o.Addr.Resource, &body, place{whole: true})
	return nil
}

// Outputs writes a "name = value" line for each output, and hides the sensitive ones, and each of known in the rest.
func Outputs(w io.Writer, outputs map[string]state.Output, known *secrets.Set) error {
	p := newPrinter(w, Style{})
	p.outputs(outputs, known)
	return p.out.Flush()
}

func (p *printer) outputs(outputs map[string]state.Output, known *secrets.Set) {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		text := valueWriter{known}.text(outputs[name].Value, "")
		if outputs[name].Sensitive || text == secrets.Placeholder {
			text = "<sensitive>"
		}
		p.put(inert(name), " = ", text, "\n")
	}
}

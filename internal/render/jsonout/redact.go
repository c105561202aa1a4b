package jsonout

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"

	"github.com/plinth-iac/plinth/internal/marks"
	"github.com/plinth-iac/plinth/internal/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// RedactedPlan writes `show -json -redact PLAN`: Plan's document, with a placeholder for each secret.
func RedactedPlan(w io.Writer, p *plan.Plan) error {
	r := &redactor{secrets: p.Secrets(), masks: map[objectKey][]any{}}
	return r.rewrite(w, func(w io.Writer) error { return Plan(w, p) }, func(doc jsonObject) {
		for name, v := range objectAt(doc, "variables") {
			declared := p.Config.Tree.Root.Variables[name]
			r.member(asObject(v), "value", declared.Sensitive || declared.Ephemeral)
		}
		r.changes(doc)
		r.values(objectAt(doc, "planned_values"))
		r.values(objectAt(objectAt(doc, "prior_state"), "values"))
		r.configuration(objectAt(doc, "configuration"), sensitiveNames(p.Schemas))
		r.prose(doc["checks"])
		r.prose(doc["plinth"])
		r.prose(doc["relevant_attributes"])
	})
}

// RedactedState writes `show -json -redact`.
func RedactedState(w io.Writer, snap *state.Snapshot, schemas providers.Schemas) error {
	// A record may be older than the schema that calls an attribute sensitive.
	marked := *snap
	marked.Objects = make([]*state.Object, len(snap.Objects))
	for i, o := range snap.Objects {
		own := *o
		if schema := schemas.Resource(o.Provider.Provider, o.Addr.Resource); schema != nil {
			_, own.Sensitive, _ = marks.Split(secrets.Marked(o, schema))
		}
		marked.Objects[i] = &own
	}
	r := &redactor{secrets: secrets.OfState(snap, schemas)}
	return r.rewrite(w, func(w io.Writer) error { return State(w, &marked, schemas) },
		func(doc jsonObject) { r.values(objectAt(doc, "values")) })
}

// redactor edits a finished document, so that the two forms cannot differ in anything else.
type redactor struct {
	secrets *secrets.Set
	// masks says where any version of an object is sensitive.
	masks map[objectKey][]any
	// outputs has the names of those that are sensitive on either side.
	outputs map[string]bool
}

type objectKey struct{ address, deposed string }

// keyOf takes the name of the deposed key's member, which differs between changes and state.
func keyOf(resource jsonObject, deposedMember string) objectKey {
	address, _ := resource["address"].(string)
	deposed, _ := resource[deposedMember].(string)
	return objectKey{address, deposed}
}

type jsonObject = map[string]any

func asObject(v any) jsonObject {
	o, _ := v.(jsonObject)
	return o
}

func objectAt(o jsonObject, key string) jsonObject { return asObject(o[key]) }

func objectsAt(o jsonObject, key string) []jsonObject {
	elements, _ := o[key].([]any)
	objects := make([]jsonObject, len(elements))
	for i, element := range elements {
		objects[i] = asObject(element)
	}
	return objects
}

func (r *redactor) rewrite(w io.Writer, write func(io.Writer) error, edit func(jsonObject)) error {
	var whole bytes.Buffer
	if err := write(&whole); err != nil {
		return err
	}
	decoder := json.NewDecoder(&whole)
	decoder.UseNumber()
	var doc jsonObject
	if err := decoder.Decode(&doc); err != nil {
		return err
	}
	edit(doc)
	return json.NewEncoder(w).Encode(doc)
}

func (r *redactor) noteMasks(resource jsonObject) {
	key, change := keyOf(resource, "deposed"), objectAt(resource, "change")
	r.masks[key] = append(r.masks[key], change["before_sensitive"], change["after_sensitive"])
}

// changes comes before values, which draws on the masks and outputs that it notes.
func (r *redactor) changes(doc jsonObject) {
	resources := slices.Concat(objectsAt(doc, "resource_drift"), objectsAt(doc, "resource_changes"))
	for _, resource := range resources {
		r.noteMasks(resource)
	}
	for _, resource := range resources {
		masks, change := r.masks[keyOf(resource, "deposed")], objectAt(resource, "change")
		r.attributes(change, "before", "before_sensitive", masks)
		r.attributes(change, "after", "after_sensitive", masks)
		r.member(objectAt(change, "importing"), "id", false)
		r.member(objectAt(change, "importing"), "identity", false)
		r.prose(change["replace_paths"])
		r.labels(resource)
	}
	r.outputs = map[string]bool{}
	for name, v := range objectAt(doc, "output_changes") {
		change := asObject(v)
		r.outputs[name] = change["after_sensitive"] == true
		for _, side := range []string{"before", "after"} {
			if value, ok := change[side]; ok {
				change[side], change[side+"_sensitive"] = r.hide(value, change[side+"_sensitive"], nil)
			}
		}
		change["after_unknown"] = r.trimUnknown(change["after_unknown"], change["after"])
	}
}

// labels redacts what stands beside a resource's values: addresses, a key, and text of plinth's own.
func (r *redactor) labels(resource jsonObject) {
	for key, v := range resource {
		switch key {
		case "change", "values", "sensitive_values", "mode", "type", "name", "provider_name":
		case "index":
			if _, named := v.(string); named {
				r.member(resource, key, false)
			}
		default:
			resource[key] = r.prose(v)
		}
	}
}

// prose redacts messages and the keys within addresses and paths.
func (r *redactor) prose(v any) any {
	switch v := v.(type) {
	case string:
		return r.secrets.RedactQuoted(v)
	case []any:
		for i, element := range v {
			if text, ok := element.(string); ok && r.secrets.In(text) && r.secrets.RedactQuoted(text) == text {
				v[i] = r.secrets.Redact(text)
			} else {
				v[i] = r.prose(element)
			}
		}
	case jsonObject:
		for key, member := range v {
			if text, ok := member.(string); ok && (key == "message" || key == "instance_key") {
				v[key] = r.secrets.Redact(text)
			} else {
				v[key] = r.prose(member)
			}
		}
	}
	return v
}

func (r *redactor) values(values jsonObject) {
	for name, v := range objectAt(values, "outputs") {
		output := asObject(v)
		value, ok := output["value"]
		if !ok {
			continue
		}
		if _, mask := r.hide(value, output["sensitive"] == true || r.outputs[name], nil); isSet(mask) && value != nil {
			// An output is sensitive whole or not at all, and its type spells out its keys.
			output["value"], output["type"], output["sensitive"] = secrets.Placeholder, "string", true
		}
	}
	r.module(objectAt(values, "root_module"))
}

func (r *redactor) module(module jsonObject) {
	for _, resource := range objectsAt(module, "resources") {
		r.attributes(resource, "values", "sensitive_values", r.masks[keyOf(resource, "deposed_key")])
		r.labels(resource)
	}
	for _, child := range objectsAt(module, "child_modules") {
		child["address"] = r.prose(child["address"])
		r.module(child)
	}
}

// attributes redacts one version of a resource. Its own keys come from the schema, and are no secret.
func (r *redactor) attributes(holder jsonObject, key, maskKey string, masks []any) {
	if members := objectAt(holder, key); members != nil {
		holder[maskKey] = r.hideMembers(members, holder[maskKey], masks)
		if unknown := objectAt(holder, "after_unknown"); key == "after" {
			for name, member := range unknown {
				unknown[name] = r.trimUnknown(member, members[name])
			}
		}
	}
}

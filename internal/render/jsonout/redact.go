package jsonout

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// RedactedPlan writes `show -json -redact PLAN`: Plan's document, with a placeholder for each secret, and for those known.
func RedactedPlan(w io.Writer, p *plan.Plan, known *secrets.Set) error {
	r := &redactor{secrets: secrets.Union(p.Secrets(), known), masks: map[objectKey][]any{}, types: map[objectKey][]cty.Type{}, keeps: map[objectKey][]objectKey{}}
	for _, c := range p.Changes {
		r.noteTypes(objectKey{c.Addr.Instance.String(), c.Addr.Deposed}, c.Recorded, c.Before, c.After)
	}
	r.noteRemoteStates(p)
	for _, d := range p.Review().Deferrals {
		key := objectKey{d.Change.Addr.Instance.String(), d.Change.Addr.Deposed}
		r.noteTypes(key, d.Change.After)
		for _, at := range d.Kept {
			r.keeps[key] = append(r.keeps[key], objectKey{at.Instance.String(), at.Deposed})
		}
	}
	for _, o := range p.Outputs {
		r.noteTypes(outputKey(o.Name), o.Before, o.After)
	}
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
		r.hiddenLast(objectAt(doc, "plinth"), "deferrals")
		r.prose(doc["plinth"])
		r.prose(doc["relevant_attributes"])
	})
}

// RedactedState writes `show -json -redact`. It hides known as well as the state's own secrets.
func RedactedState(w io.Writer, snap *state.Snapshot, schemas providers.Schemas, known *secrets.Set) error {
	// A record may be older than the schema that calls an attribute sensitive.
	r := &redactor{secrets: secrets.Union(known, secrets.OfState(snap, schemas)), types: map[objectKey][]cty.Type{}}
	marked := *snap
	marked.Objects = make([]*state.Object, len(snap.Objects))
	for i, o := range snap.Objects {
		own := *o
		if schema := schemas.Resource(o.Provider.Provider, o.Addr.Resource); schema != nil {
			value := secrets.Marked(o, schema)
			_, own.Sensitive, _ = marks.Split(value)
			r.noteTypes(objectKey{o.Addr.Instance.String(), o.Addr.Deposed}, value)
		}
		marked.Objects[i] = &own
	}
	for name, output := range snap.Outputs {
		r.noteTypes(outputKey(name), output.Value)
	}
	return r.rewrite(w, func(w io.Writer) error { return State(w, &marked, schemas) },
		func(doc jsonObject) { r.values(objectAt(doc, "values")) })
}

// redactor edits a finished document, so that the two forms cannot differ in anything else.
type redactor struct {
	secrets *secrets.Set
	// masks says where any version of an object is sensitive.
	masks map[objectKey][]any
	// keeps lists the objects of each deferral, whose arguments are their next version.
	keeps map[objectKey][]objectKey
	// types has those of each version of an object or output, since JSON does not tell a set from a list.
	types map[objectKey][]cty.Type
	// outputs has the names of those that are sensitive on either side.
	outputs map[string]bool
}

type objectKey struct{ address, deposed string }

func outputKey(name string) objectKey { return objectKey{address: name} }

func (r *redactor) noteTypes(key objectKey, versions ...cty.Value) {
	for _, v := range versions {
		if v != cty.NilVal {
			r.types[key] = append(r.types[key], v.Type())
		}
	}
}

// noteRemoteStates masks other stacks' sensitive outputs, which have no marks and may be too short to be found.
func (r *redactor) noteRemoteStates(p *plan.Plan) {
	hidden := p.Review().UpstreamSecrets
	if len(hidden) == 0 {
		return
	}
	for _, c := range p.Changes {
		outputs := eval.Part{"outputs"}.Of(c.After).Type()
		if c.Addr.Mode != addr.Data || !outputs.IsObjectType() {
			continue
		}
		key, mask := objectKey{address: c.Addr.Instance.String()}, jsonObject{}
		for name := range outputs.AttributeTypes() {
			if hidden.Holds(key.address, name) {
				mask[name] = true
			}
		}
		r.masks[key] = append(r.masks[key], jsonObject{"outputs": mask})
	}
}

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
	doc, err := decodeExactly(&whole)
	if err != nil {
		return err
	}
	edit(asObject(doc))
	return json.NewEncoder(w).Encode(doc)
}

// decodeExactly keeps numbers as they are written.
func decodeExactly(from io.Reader) (doc any, err error) {
	decoder := json.NewDecoder(from)
	decoder.UseNumber()
	err = decoder.Decode(&doc)
	return doc, err
}

// hiddenLast orders a list of things with addresses so that their places tell nothing of a secret in a key.
func (r *redactor) hiddenLast(holder jsonObject, key string) {
	if list, ok := holder[key].([]any); ok {
		holder[key] = secrets.HiddenLast(r.secrets, list, func(item any) string {
			return scalarText(asObject(item)["address"]) + scalarText(objectAt(asObject(item), "resource_change")["address"])
		})
	}
}

func (r *redactor) noteMasks(resource jsonObject) {
	key, change := keyOf(resource, "deposed"), objectAt(resource, "change")
	r.masks[key] = append(r.masks[key], change["before_sensitive"], change["after_sensitive"])
	for _, kept := range r.keeps[key] {
		r.masks[kept] = append(r.masks[kept], change["after_sensitive"])
	}
}

// changes comes before values, which draws on the masks and outputs that it notes.
func (r *redactor) changes(doc jsonObject) {
	r.hiddenLast(doc, "resource_drift")
	r.hiddenLast(doc, "resource_changes")
	r.hiddenLast(doc, "deferred_changes")
	resources := slices.Concat(objectsAt(doc, "resource_drift"), objectsAt(doc, "resource_changes"))
	for _, deferred := range objectsAt(doc, "deferred_changes") {
		resources = append(resources, objectAt(deferred, "resource_change"))
	}
	for _, resource := range resources {
		r.noteMasks(resource)
	}
	for _, resource := range resources {
		object, change := keyOf(resource, "deposed"), objectAt(resource, "change")
		r.attributes(change, "before", "before_sensitive", object)
		r.attributes(change, "after", "after_sensitive", object)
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
		change["after_unknown"] = trimUnknown(change["after_unknown"], change["after"])
		r.arrange(trio{change["before"], change["before_sensitive"], nil}, r.types[outputKey(name)])
		r.arrange(trio{change["after"], change["after_sensitive"], change["after_unknown"]}, r.types[outputKey(name)])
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
		if shown, ty, redacted := r.output(value, output["sensitive"] == true || r.outputs[name], r.types[outputKey(name)]); redacted {
			output["value"], output["type"], output["sensitive"] = shown, ty, true
		}
	}
	r.module(objectAt(values, "root_module"))
}

// output redacts an output's value. Its type is then that of what is left, since the real one spells out its keys.
func (r *redactor) output(value any, sensitive bool, types []cty.Type) (shown any, ty cty.Type, redacted bool) {
	shown, mask := r.hide(value, sensitive, nil)
	if redacted = r.arrange(trio{value: shown, mask: mask}, types); value == nil || !redacted {
		return value, cty.NilType, false
	}
	text, _ := json.Marshal(shown)    // it was read from JSON
	ty, _ = ctyjson.ImpliedType(text) // and any JSON has a type
	return shown, ty, true
}

func (r *redactor) module(module jsonObject) {
	r.hiddenLast(module, "resources")
	r.hiddenLast(module, "child_modules")
	for _, resource := range objectsAt(module, "resources") {
		r.attributes(resource, "values", "sensitive_values", keyOf(resource, "deposed_key"))
		r.labels(resource)
	}
	for _, child := range objectsAt(module, "child_modules") {
		child["address"] = r.prose(child["address"])
		r.module(child)
	}
}

// attributes redacts one version of a resource. Its own keys come from the schema, and are no secret.
func (r *redactor) attributes(holder jsonObject, key, maskKey string, object objectKey) {
	members := objectAt(holder, key)
	if members == nil {
		return
	}
	holder[maskKey] = r.hideMembers(members, holder[maskKey], r.masks[object])
	whole := trio{value: members, mask: holder[maskKey]}
	if unknown := objectAt(holder, "after_unknown"); key == "after" {
		for name, member := range unknown {
			unknown[name] = trimUnknown(member, members[name])
		}
		whole.unknown = unknown
	}
	for _, name := range whole.keys() {
		r.arrange(whole.at(name), typesAt(r.types[object], name))
	}
}

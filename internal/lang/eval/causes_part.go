package eval

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
)

// Part is a path into a value, with indexes in decimal. It may hold secret keys, so is never shown.
type Part []string

// anyStep stands for every element. No cty string is invalid UTF-8.
const anyStep = "\xff"

// jsonStep leads from a string into the JSON object that it holds.
const jsonStep = "\xfd"

// IsName reports whether a step of a Part stands for one element.
func IsName(step string) bool { return step != anyStep && step != jsonStep }

func (p Part) key() string { return strings.Join(p, "\xfe") }

func (p Part) under(steps ...string) Part { return slices.Concat(steps, p) }

func (p Part) split() (first string, rest Part) {
	if len(p) == 0 {
		return anyStep, nil
	}
	return p[0], p[1:]
}

func stepOf(key cty.Value) string {
	key, _ = key.Unmark()
	switch {
	case key == cty.NilVal || !key.IsKnown() || key.IsNull():
	case key.Type() == cty.String:
		return key.AsString()
	case key.Type() == cty.Number:
		if n, accuracy := key.AsBigFloat().Int64(); accuracy == 0 {
			return strconv.FormatInt(n, 10)
		}
	}
	return anyStep
}

func partOf(steps hcl.Traversal) Part {
	part := make(Part, len(steps))
	for i, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			part[i] = step.Name
		case hcl.TraverseAttr:
			part[i] = step.Name
		case hcl.TraverseIndex:
			part[i] = stepOf(step.Key)
		default:
			part[i] = anyStep
		}
	}
	return part
}

// pick takes the instance key, if the block has keys, off the front of a part.
func (e *expansion) pick(part Part) (key addr.Key, every bool, rest Part) {
	if e.shape != counted && e.shape != keyed {
		return addr.Key{}, false, part
	}
	step, rest := part.split()
	if e.shape == keyed && step != anyStep {
		return addr.StringKey(step), false, rest
	}
	if n, err := strconv.Atoi(step); err == nil {
		return addr.IntKey(n), false, rest
	}
	return addr.Key{}, true, rest
}

// Of follows p as far as v allows. What v lacks is null.
func (p Part) Of(v cty.Value) cty.Value {
	for _, step := range p {
		v, _ = v.Unmark()
		if step == anyStep || !hasSteps(v) {
			break
		}
		v = element(v, step)
	}
	v, _ = v.Unmark()
	return v
}

func hasSteps(v cty.Value) bool {
	return v.IsKnown() && !v.IsNull() && v.CanIterateElements() && !v.Type().IsSetType()
}

func element(v cty.Value, step string) cty.Value {
	switch t := v.Type(); {
	case t.IsObjectType():
		if t.HasAttribute(step) {
			return v.GetAttr(step)
		}
	case t.IsMapType():
		if key := cty.StringVal(step); v.HasIndex(key).True() {
			return v.Index(key)
		}
	default:
		if n, err := strconv.Atoi(step); err == nil && n >= 0 && n < v.LengthInt() {
			return v.Index(cty.NumberIntVal(int64(n)))
		}
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// Differs reports whether now is not what it was. With knownOnly it passes over
// what is unknown now, which cannot have led to a known result.
func Differs(was, now cty.Value, knownOnly bool) bool {
	was, _ = was.Unmark()
	now, _ = now.Unmark()
	switch {
	case !now.IsKnown():
		return !knownOnly
	case was.IsNull() || now.IsNull():
		return was.IsNull() != now.IsNull()
	case hasSteps(was) && hasSteps(now):
		return was.LengthInt() != now.LengthInt() || len(differing(was, now, knownOnly, 1)) > 0
	case !ctyfast.WhollyKnown(now):
		return !knownOnly
	default:
		return !ctyfast.RawEquals(was, now)
	}
}

// differing lists up to limit of the steps at which two collections differ.
func differing(was, now cty.Value, knownOnly bool, limit int) []string {
	var steps []string
	for key, value := range now.Elements() {
		if step := stepOf(key); Differs(element(was, step), value, knownOnly) {
			steps = append(steps, step)
			if len(steps) == limit {
				return steps
			}
		}
	}
	for key, value := range was.Elements() {
		if step := stepOf(key); !value.IsNull() && element(now, step).RawEquals(cty.NullVal(cty.DynamicPseudoType)) && !slices.Contains(steps, step) {
			steps = append(steps, step)
			if len(steps) == limit {
				return steps
			}
		}
	}
	return steps
}

// Narrowest is the smallest part that holds all the difference between two values.
func Narrowest(was, now cty.Value) Part {
	var part Part
	for {
		was, _ = was.Unmark()
		now, _ = now.Unmark()
		if !hasSteps(was) || !hasSteps(now) {
			return part
		}
		steps := differing(was, now, false, 2)
		if len(steps) != 1 {
			return part
		}
		part, was, now = append(part, steps[0]), element(was, steps[0]), element(now, steps[0])
	}
}

// IntoJSON narrows p further, if what it leads to is a JSON object in both values. Of still stops at the text.
func (p Part) IntoJSON(was, now cty.Value) Part {
	was, now = jsonObject(p.Of(was)), jsonObject(p.Of(now))
	inner := Narrowest(was, now)
	// An array may have been a set, whose order is not the one that was written.
	if n := len(inner) - 1; n >= 0 && inner[:n].Of(now).Type().IsTupleType() && !hasSteps(inner.Of(now)) {
		inner = inner[:n]
	}
	if len(inner) == 0 {
		return p
	}
	return slices.Concat(p, Part{jsonStep}, inner)
}

// jsonObject is unknown unless text is a string that holds one.
func jsonObject(text cty.Value) cty.Value {
	if text.Type() != cty.String || !text.IsKnown() || text.IsNull() || !strings.HasPrefix(text.AsString(), "{") {
		return cty.DynamicVal
	}
	var object ctyjson.SimpleJSONValue
	if err := json.Unmarshal([]byte(text.AsString()), &object); err != nil {
		return cty.DynamicVal
	}
	return object.Value
}

// Overwrites reports whether the step from found to planned changes a part that the step from recorded to found has changed.
func Overwrites(recorded, found, planned cty.Value) bool {
	recorded, _ = recorded.Unmark()
	found, _ = found.Unmark()
	if !hasSteps(recorded) || !hasSteps(found) {
		return Differs(recorded, found, false) && Differs(found, planned, false)
	}
	return slices.ContainsFunc(differing(recorded, found, false, -1), func(step string) bool {
		return Overwrites(element(recorded, step), element(found, step), Part{step}.Of(planned))
	})
}

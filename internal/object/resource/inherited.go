package resource

import (
	"github.com/zclconf/go-cty/cty"
)

// mergedInto names the attributes into which providers merge a setting of another name.
var mergedInto = map[string][]string{
	"default_tags":   {"tags_all"},
	"default_labels": {"effective_labels", "terraform_labels"},
}

// WithoutGuesses makes unknown what a new object takes from a setting of its provider that is not known yet,
// such as its region. The provider took the setting for unset, and planned whatever the environment gave.
func (c Client) WithoutGuesses(planned cty.Value, in Input, settings cty.Value) cty.Value {
	planned, whole := planned.Unmark()
	attributes := planned.AsValueMap()
	for setting, value := range settings.AsValueMap() {
		if value.IsWhollyKnown() {
			continue
		}
		for _, name := range append([]string{setting}, mergedInto[setting]...) {
			if attribute := c.Schema.Block.Attributes[name]; attribute != nil && attribute.Computed && in.plain.GetAttr(name).IsNull() {
				attributes[name] = cty.UnknownVal(attributes[name].Type()).WithSameMarks(attributes[name])
			}
		}
	}
	return cty.ObjectVal(attributes).WithMarks(whole)
}

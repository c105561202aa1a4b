package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/ctyfast"
	"github.com/plinth-iac/plinth/internal/marks"
	"github.com/plinth-iac/plinth/internal/secrets"
)

// Value writes v much as configuration would, with conversions that show its type.
func Value(v cty.Value) string {
	var b strings.Builder
	writeValue(&b, v, "")
	return b.String()
}

func writeValue(b *strings.Builder, v cty.Value, indent string) {
	plain, _ := v.Unmark()
	switch ty := v.Type(); {
	case !plain.IsKnown():
		b.WriteString(unknownText)
	case v.HasMark(marks.Sensitive):
		b.WriteString(secrets.Placeholder)
	case v.HasMark(marks.Ephemeral):
		b.WriteString("(ephemeral value)")
	case plain.IsNull():
		b.WriteString(nullText(ty))
	case ty == cty.String:
		writeString(b, plain.AsString(), indent)
	case ty == cty.Number:
		b.WriteString(ctyfast.NumberText(plain))
	case ty == cty.Bool:
		b.WriteString(strconv.FormatBool(plain.True()))
	case ty.IsCollectionType():
		b.WriteString(conversion(ty) + "(")
		writeElements(b, plain, indent)
		b.WriteString(")")
	case ty.IsObjectType() || ty.IsTupleType():
		writeElements(b, plain, indent)
	default:
		b.WriteString("(" + ty.FriendlyName() + ")")
	}
}

func conversion(collection cty.Type) string {
	switch {
	case collection.IsListType():
		return "tolist"
	case collection.IsSetType():
		return "toset"
	default:
		return "tomap"
	}
}

func nullText(ty cty.Type) string {
	switch {
	case ty.IsPrimitiveType():
		return "to" + ty.FriendlyName() + "(null)"
	case ty.IsCollectionType():
		return conversion(ty) + "(null) /* of " + ty.ElementType().FriendlyName() + " */"
	case ty.IsObjectType() || ty.IsTupleType():
		return "null /* " + ty.FriendlyName() + " */"
	default:
		return "null"
	}
}

func writeString(b *strings.Builder, s, indent string) {
	if !strings.Contains(s, "\n") {
		b.WriteString(strconv.Quote(s))
		return
	}
	lines := strings.Split(s, "\n")
	end := "EOT"
	for slices.ContainsFunc(lines, func(line string) bool { return strings.TrimSpace(line) == end }) {
		end += "_"
	}
	b.WriteString("<<")
	if indent != "" {
		b.WriteString("-")
	}
	b.WriteString(end + "\n")
	for _, line := range lines {
		b.WriteString(indent + inert(line) + "\n")
	}
	b.WriteString(indent + end)
}

func writeElements(b *strings.Builder, v cty.Value, indent string) {
	keyed := v.Type().IsMapType() || v.Type().IsObjectType()
	brackets := "[]"
	if keyed {
		brackets = "{}"
	}
	b.WriteByte(brackets[0])
	inner, empty := indent+"  ", true
	for key, element := range ctyfast.Elements(v) {
		empty = false
		b.WriteString("\n" + inner)
		if keyed {
			b.WriteString(strconv.Quote(key.AsString()) + " = ")
		}
		writeValue(b, element, inner)
		if !keyed {
			b.WriteByte(',')
		}
	}
	if !empty {
		b.WriteString("\n" + indent)
	}
	b.WriteByte(brackets[1])
}

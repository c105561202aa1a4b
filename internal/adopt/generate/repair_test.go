package generate

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/providers"
)

func TestAConflictInsideABlockDoesNotDropIt(t *testing.T) {
	optional := &providers.Attribute{Type: cty.String, Optional: true}
	schema := &providers.Block{
		Attributes: map[string]*providers.Attribute{"image": optional},
		Blocks: map[string]*providers.Nested{"template": {
			Nesting: providers.NestList,
			Block:   &providers.Block{Attributes: map[string]*providers.Attribute{"id": optional, "name": optional}},
		}},
	}
	text := cty.StringVal("x")
	template := cty.ObjectVal(map[string]cty.Value{"id": text, "name": text})
	value := cty.ObjectVal(map[string]cty.Value{"image": text, "template": cty.ListVal([]cty.Value{template})})
	for detail, want := range map[string]string{
		`"template.0.id": conflicts with template.0.name`: "template.name",
		`"template.0.id": conflicts with image`:           "template",
	} {
		s := &search{all: newBody(schema, value, nil).descendants()}
		s.guess()
		for _, a := range s.all {
			if a.nesting == "" {
				a.standing = ofOptional
			}
		}
		if got := s.remedies(&hcl.Diagnostic{Detail: detail}, nil)[0][0].column; got != want {
			t.Errorf("%s first drops %s, want %s", detail, got, want)
		}
	}
}

package jsonout

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// These tests draw the form of a plan whose values copy secrets, and fill it in twice.

const secretCount = 3

// filling gives the values for a form's gaps.
type filling struct {
	secrets [secretCount]string
	// altered is the number of a gap that gets another word or secret, or 0.
	altered int
}

type (
	textForm  func(filling) string
	valueForm func(filling) cty.Value
)

// drawer numbers the gaps of the forms that it draws.
type drawer struct {
	*rapid.T
	// isWord says of each gap whether it is for a public word.
	isWord []bool
}

func publicWord(gap int, f filling) string {
	if gap == f.altered {
		return "ALTERED"
	}
	return fmt.Sprintf("WORD%dX", gap)
}

func (d *drawer) gap() textForm {
	which := rapid.IntRange(-2, secretCount-1).Draw(d.T, "secret")
	d.isWord = append(d.isWord, which < 0)
	gap := len(d.isWord)
	return func(f filling) string {
		switch {
		case which == -2:
			return publicWord(gap, f) + " " + secrets.Placeholder
		case which < 0:
			return publicWord(gap, f)
		case gap == f.altered:
			return f.secrets[(which+1)%secretCount]
		}
		return f.secrets[which]
	}
}

var joiners = []func(a, b string) string{
	func(a, b string) string { return "ARN::" + a + "/*," + b },
	func(a, b string) string { return string(must(json.Marshal(map[string][]string{"K" + a: {b, "Z"}}))) },
	func(a, b string) string { return "A: |\n  " + strings.ReplaceAll(a, "\n", "\n  ") + "\nB: " + b + "\n" },
	func(a, b string) string { return "?A=" + url.QueryEscape(a) + "&B=" + url.QueryEscape(b) },
	func(a, b string) string { return a + " " + base64.StdEncoding.EncodeToString([]byte("U:"+b+"!")) },
}

func (d *drawer) text(depth int) textForm {
	if depth == 0 || rapid.IntRange(0, 3).Draw(d.T, "plain") == 0 {
		return d.gap()
	}
	join, a, b := rapid.SampledFrom(joiners).Draw(d.T, "joiner"), d.text(depth-1), d.gap()
	return func(f filling) string { return join(a(f), b(f)) }
}

func (d *drawer) value() valueForm {
	a, b, shape := d.text(2), d.text(1), rapid.IntRange(0, 3).Draw(d.T, "shape")
	return func(f filling) cty.Value {
		// The suffixes keep them apart without fixing their order.
		x, y := cty.StringVal(a(f)+" 1"), cty.StringVal(b(f)+" 2")
		return [...]cty.Value{
			cty.TupleVal([]cty.Value{cty.StringVal(a(f)), cty.StringVal(b(f))}),
			cty.SetVal([]cty.Value{x, y, cty.StringVal("middle")}),
			cty.MapVal(map[string]cty.Value{x.AsString(): cty.True, y.AsString(): cty.False, "middle": cty.True}),
			cty.ObjectVal(map[string]cty.Value{"a": cty.StringVal(a(f)), "b": cty.ListVal([]cty.Value{y})}),
		}[shape]
	}
}

func copyChange(name string, key addr.Key, before, after cty.Value) *plan.Change {
	object := func(v cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{"v": v}) }
	c := &plan.Change{Provider: addr.ProviderConfig{Provider: addr.ImpliedProvider("demo")}, Action: plan.Update}
	c.Addr.Type, c.Addr.Name, c.Addr.Key = "demo_box", name, key
	c.Stored = &state.Object{Addr: c.Addr, Provider: c.Provider}
	c.Prior, c.Recorded, c.Before, c.After = c.Stored, object(before), object(before), object(after)
	return c
}

// plan also returns the number of the first gap among the new values.
func (d *drawer) plan(cfg *config.Config) (func(filling) *plan.Plan, int) {
	before, outputBefore := d.value(), d.value()
	firstNew := len(d.isWord) + 1
	after, outputAfter, key := d.value(), d.value(), d.gap()
	return func(f filling) *plan.Plan {
		p := &plan.Plan{Config: cfg, Timestamp: plannedAt, Changes: []*plan.Change{
			copyChange("copy", addr.Key{}, before(f), after(f)), copyChange("keyed", addr.StringKey("K"+key(f)), cty.False, cty.True),
			copyChange("keyed", addr.StringKey("Kmiddle"), cty.False, cty.True),
		}}
		slices.SortFunc(p.Changes, func(a, b *plan.Change) int { return a.Addr.Compare(b.Addr) })
		for i, secret := range f.secrets {
			value := cty.StringVal(secret).Mark(marks.Sensitive)
			source := copyChange("source", addr.IntKey(i), value, value)
			source.Action = plan.NoOp
			p.Changes = append(p.Changes, source)
		}
		p.Outputs = []*plan.OutputChange{{Name: "o", Action: plan.Update, Before: outputBefore(f), After: outputAfter(f)}}
		p.Schemas = providers.Schemas{{Provider: addr.ImpliedProvider("demo"), TypeName: providers.TypeName{Name: "demo_box"}}: {
			Block: &providers.Block{Attributes: map[string]*providers.Attribute{"v": {Type: cty.DynamicPseudoType, Optional: true}}},
		}}
		return p
	}, firstNew
}

func drawFilling(t *rapid.T) (f filling) {
	for i := range f.secrets {
		// The digit keeps each from being part of another.
		f.secrets[i] = rapid.StringMatching(`[a-z][a-z"\\<&%+é \n/]{4,30}[a-z]`).Draw(t, "secret") + fmt.Sprint(i) + "s"
	}
	return f
}

// renderings has all that a reviewer can be shown of p, by format.
func renderings(t *rapid.T, p *plan.Plan) map[string]string {
	var text, markdown, page, redacted, explained, outputs strings.Builder
	stored := map[string]state.Output{"o": {Value: p.Outputs[0].After}}
	if err := errors.Join(
		render.Plan(&text, p, render.Style{}), render.Markdown(&markdown, p, render.DocumentOptions{}), render.HTML(&page, p, render.DocumentOptions{}),
		RedactedPlan(&redacted, p, nil), render.Explain(&explained, p, p.Changes, render.Style{}),
		render.Outputs(&outputs, stored, p.Secrets()),
	); err != nil {
		t.Fatal(err)
	}
	return map[string]string{
		"text": text.String(), "markdown": markdown.String(), "html": page.String(), "json": redacted.String(), "explain": explained.String(),
		"outputs": outputs.String(), "summary": string(must(json.Marshal(p.Summary()))),
	}
}

func TestNothingShownDependsOnASecret(t *testing.T) {
	cfg := emptyConfig(t)
	rapid.Check(t, func(t *rapid.T) {
		form, _ := (&drawer{T: t}).plan(cfg)
		one, other := renderings(t, form(drawFilling(t))), renderings(t, form(drawFilling(t)))
		for format := range one {
			if diff := cmp.Diff(one[format], other[format]); diff != "" {
				t.Fatalf("the %s differs for other secrets:\n%s", format, diff)
			}
		}
	})
}

func TestAllButSecretsIsShownAndDigested(t *testing.T) {
	cfg := emptyConfig(t)
	rapid.Check(t, func(t *rapid.T) {
		d := &drawer{T: t}
		form, firstNew := d.plan(cfg)
		f := drawFilling(t)
		reviewed := form(f)
		f.altered = rapid.IntRange(firstNew, len(d.isWord)).Draw(t, "altered")
		applied := form(f)
		if reviewed.Digest() == applied.Digest() {
			t.Fatal("another word, or another secret, leaves the digest as it is")
		}
		var compared strings.Builder
		if differ, err := render.Comparison(&compared, reviewed, applied, render.Style{}); err != nil || !differ {
			t.Fatalf("diff finds nothing (%v)", err)
		}
		if !d.isWord[f.altered-1] {
			return
		}
		was, is := renderings(t, reviewed), renderings(t, applied)
		for _, format := range []string{"text", "markdown", "html", "json"} {
			if strings.ReplaceAll(was[format], reviewed.Digest(), "") == strings.ReplaceAll(is[format], applied.Digest(), "") {
				t.Fatalf("the %s does not show another word:\n%s", format, is[format])
			}
		}
	})
}

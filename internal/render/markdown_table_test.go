package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
)

// openPart is what a reader sees before opening anything, with names whole.
func openPart(t *testing.T, p *plan.Plan, o DocumentOptions) string {
	t.Helper()
	comment := markdownText(t, p, o)
	wantInert(t, comment)
	open, _, _ := strings.Cut(comment, "\n<details>")
	return strings.ReplaceAll(open, "`<wbr>`", "")
}

func TestEachChangeIsNamedOnce(t *testing.T) {
	retag := func(name, to string) string {
		return fmt.Sprintf(`change "demo_thing.%s" {
			action = "update"
			before = { id = %[1]q, tags = { team = "a", own = %[1]q } }
			after  = { id = %[1]q, tags = { team = %q, own = %[1]q } }
		}
		`, name, to)
	}
	p := parsePlan(t, retag("a", "b")+retag("b", "b")+retag("c", "other")+`change "demo_thing.d" {
		action  = "delete-then-create"
		replace = [["s"]]
		before  = { s = "x" }
		after   = { s = "y" }
	}
	change "demo_thing.e" {
		action = "update"
		from   = "demo_thing.old"
		before = { num = 1 }
		after  = { num = 2 }
	}
	change "demo_thing.f" {
		action = "delete"
		before = { name = "orders" }
	}
	change "demo_thing.g" {
		action = "create"
		after  = { name = "queue", id = unknown }
	}`)
	c, d, e, f, g := p.Changes[2], p.Changes[3], p.Changes[4], p.Changes[5], p.Changes[6]
	root := &plan.Cause{Text: "var.region", File: "main.tf", Line: 1}
	c.Causes, c.Origin = []*plan.Cause{{Text: "var.team", File: "fetched/main.tf", Line: 2}}, plan.OriginBase
	d.Causes, d.Origin = []*plan.Cause{{Text: "s forces replacement of demo_thing.d", File: "main.tf", Line: 9, Because: root}}, plan.OriginBranch
	f.Causes = []*plan.Cause{{Text: "demo_thing.f was removed from the configuration"}}
	p.Rules.Results = []rules.Result{
		{Rule: "keep", File: "main.tf", Line: 20, Addr: f.Addr, Status: rules.Fail, Message: "Ask @ops first."},
		{Rule: "keep", File: "main.tf", Line: 20, Addr: d.Addr, Status: rules.Fail, Waived: true, Message: "Ask first."},
		{Rule: "small", File: "/runner/temp/main.tf", Line: 3, Outside: true, Addr: e.Addr, Status: rules.Fail, Warning: true, Message: "Too large."},
		{Rule: "named", File: "main.tf", Line: 30, Addr: g.Addr, Status: rules.Unknown, Message: "Name it."},
	}
	o := DocumentOptions{
		Since: []plan.Difference{
			{Address: "demo_thing.d", Old: plan.Update, New: plan.DeleteThenCreate},
			{Address: "demo_thing.f", New: plan.Delete},
			{Address: "demo_thing.gone", Old: plan.Delete},
		},
		Link: func(file string, _ int) string { return map[string]string{"main.tf": testLink}[file] },
	}
	want := strings.NewReplacer("'", "`", "URL", testLink).Replace(`### Plan is blocked by 1 rule: 1 to destroy, 1 to replace, 1 to move, 4 to update, 1 to create

- **'keep' fails** for 1 change: Ask '@ops' first. (['main.tf:20'](URL))
- **'keep' is waived** for 1 change: Ask first. (['main.tf:20'](URL))
- **'small' warns** for 1 change: Too large. ('main.tf:3')
- **'named' is not yet known** for 1 change, and will be checked again: Name it. (['main.tf:30'](URL))
` + tableHead + `| **destroy** | 'demo_thing.f' | 'name' is '"orders"' | **fails 'keep'**<br>removed from the configuration<br>_new in this push_ |
| **replace** | 'demo_thing.d' | forced by 's': '"x"' → '"y"' | **waived: 'keep'**<br>'var.region' at ['main.tf:1'](URL)<br>_was update before this push_ |
| update | 'demo_thing.e' | moved from 'demo_thing.old'<br>'num': '1' → '2' | warning from 'small' |
| create | 'demo_thing.g' | 'name' = '"queue"' | 'named' not yet known |
| update&nbsp;×2 | 'demo_thing.a'<br>'demo_thing.b' | 'tags.team': '"a"' → '"b"' |  |
| update | 'demo_thing.c' | 'tags.team': '"a"' → '"other"' | 'var.team' at 'fetched/main.tf:2'<br>_already pending on the base_ |

Since the previous push:

- 'demo_thing.gone': no longer planned, was destroy
`)
	if got := openPart(t, p, o); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestOpeningSSHIsPlainInTheTable(t *testing.T) {
	rule := &providers.Block{Attributes: attributes{
		"a": {Type: cty.String}, "b": {Type: cty.String}, "c": {Type: cty.String}, "d": {Type: cty.String},
		"from_port": {Type: cty.Number}, "to_port": {Type: cty.Number}, "sources": {Type: cty.List(cty.String)},
	}}
	group := &providers.Block{Blocks: map[string]*providers.Nested{"ingress": {Nesting: providers.NestSet, Block: rule}}}
	// allow has other attributes and sources that come first, and could take all of the room.
	allow := func(port int64, filler, source string) cty.Value {
		text, number := cty.StringVal(filler), cty.NumberIntVal(port)
		sources := cty.ListVal([]cty.Value{cty.StringVal(filler + "1"), cty.StringVal(filler + "2"), cty.StringVal(source)})
		return cty.ObjectVal(map[string]cty.Value{"a": text, "b": text, "c": text, "d": text, "from_port": number, "to_port": number, "sources": sources})
	}
	inline := func(rules ...cty.Value) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{"ingress": cty.SetVal(rules)})
	}
	const world = "0.0.0.0/0"
	private, web, open := allow(22, "x", "10.0.0.0/8"), allow(443, "x", world), allow(22, "y", world)
	for name, c := range map[string]struct {
		schema        *providers.Block
		action        plan.Action
		before, after cty.Value
	}{
		"a new rule":            {rule, plan.Create, cty.NullVal(rule.ImpliedType()), open},
		"a rule's source":       {rule, plan.Update, private, open},
		"a rule's port":         {rule, plan.Update, web, allow(22, "x", world)},
		"a replaced rule":       {rule, plan.DeleteThenCreate, private, open},
		"a new group":           {group, plan.Create, cty.NullVal(group.ImpliedType()), inline(open)},
		"a new inline rule":     {group, plan.Update, inline(web), inline(web, open)},
		"an inline rule's port": {group, plan.Update, inline(web), inline(allow(22, "x", world))},
		"an inline source":      {group, plan.Update, inline(web, private), inline(web, allow(22, "x", world))},
	} {
		t.Run(name, func(t *testing.T) {
			p := ownBlocks(manyThings(t, 30, 0))
			object := addr.Object{Instance: instance(t, "demo_firewall.a")}
			p.Schemas[schemaKey(object.Resource)] = &providers.Schema{Block: c.schema}
			change := &plan.Change{Addr: object, Provider: demoProvider, Action: c.action, Recorded: c.before, Before: c.before, After: c.after}
			if c.action.IsReplace() {
				change.ReplacePaths = []cty.Path{cty.GetAttrPath("a"), cty.GetAttrPath("b"), cty.GetAttrPath("c"), cty.GetAttrPath("d")}
			}
			p.Changes = append(p.Changes, change)
			_, table, _ := strings.Cut(openPart(t, p, DocumentOptions{}), tableHead)
			first, _, _ := strings.Cut(table, "\n")
			if !strings.Contains(first, "port 22") || !strings.Contains(first, "**`\"0.0.0.0/0\"`**") || strings.Contains(first, "port 443") {
				t.Errorf("the first row is %s", first)
			}
		})
	}
}

func TestAnOnlyBlockNeedsNoLabel(t *testing.T) {
	setting := &providers.Block{Attributes: attributes{"mfa": {Type: cty.String}, "status": {Type: cty.String}}}
	bucket := &providers.Block{Blocks: map[string]*providers.Nested{"versioning": {Nesting: providers.NestList, Block: setting}}}
	with := func(status string) cty.Value {
		block := cty.ObjectVal(map[string]cty.Value{"mfa": cty.StringVal("off"), "status": cty.StringVal(status)})
		return cty.ObjectVal(map[string]cty.Value{"versioning": cty.ListVal([]cty.Value{block})})
	}
	p := manyThings(t, 1, 0)
	object := addr.Object{Instance: instance(t, "demo_bucket.a")}
	p.Schemas[schemaKey(object.Resource)] = &providers.Schema{Block: bucket}
	p.Changes = []*plan.Change{{Addr: object, Provider: demoProvider, Action: plan.Update, Recorded: with("on"), Before: with("on"), After: with("off")}}
	if got := openPart(t, p, DocumentOptions{}); !strings.Contains(got, "| `versioning.status`: `\"on\"` → `\"off\"` |") {
		t.Errorf("got:\n%s", got)
	}
}

func TestInstancesShareARowUnlessOneIsWide(t *testing.T) {
	p := manyThings(t, 9, 6)
	p.Changes[5].After = conform(cty.ObjectVal(map[string]cty.Value{"s": cty.StringVal("*")}), p.Changes[5].After.Type())
	want := tableHead + "| **destroy**&nbsp;×6 | `demo_thing.delete[0..5]` |  |  |\n" +
		"| create | `demo_thing.create[5]` | `s` = **`\"*\"`** |  |\n" +
		"| create&nbsp;×8 | `demo_thing.create[0..4]`<br>`demo_thing.create[6..8]` | `s` (varies) |  |\n"
	if got := openPart(t, p, DocumentOptions{}); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestProseSetsOnlyNamesAndValuesAsCode(t *testing.T) {
	for text, want := range map[string]string{
		"Don't use S3 (it's read-only),\nplease!": "Don't use S3 (it's read-only), please!",
		`Set a.b["x y"] to "on" or call uuid().`:  "Set `a.b[\"x y\"]` to `\"on\"` or call `uuid()`.",
		"Run `plinth init`, or (`a|b`) `@x` `":    "Run `plinth init`, or (`a\\u007cb`) `@x` `\\u0060`",
		"See #12, GH-3 and http://a.invalid :+1:": "See `#12`, `GH-3` and `http://a.invalid` `:+1`:",
	} {
		if got := prose(text); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestLongNamesCanWrap(t *testing.T) {
	got := wrappable("| `module.vpc.aws_route_table_association.private[2]` | `a.b` |")
	if want := "| `module.vpc.`<wbr>`aws_route_table_`<wbr>`association.private[2]` | `a.b` |"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestARenameSaysWhatAMoveWouldStillDo(t *testing.T) {
	for want, successor := range map[string]*change.Successor{
		"a `moved` block below would keep it":                    {},
		"a `moved` block below would keep it, and update `tags`": {Changes: []string{"tags"}},
		"even if moved, it is replaced because of `hash_key`":    {Changes: []string{"hash_key"}, Replaced: true},
	} {
		if got := afterMove(successor); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARowClaimsDriftOnlyIfItIsCertain(t *testing.T) {
	p := parsePlan(t, `mode = "refresh-only"
	change "demo_thing.a" {
		action   = "no-op"
		recorded = { s = "x" }
		before   = { s = "y" }
		after    = { s = "y" }
	}`)
	if got := openPart(t, p, DocumentOptions{}); !strings.Contains(got, "| drift |") || !strings.Contains(got, "| changed outside plinth |") {
		t.Errorf("drift gives:\n%s", got)
	}
	p.Changes[0].Prior = p.Changes[0].Stored
	change.NotesOf(p.Changes[0]).Discrepancies = map[string]change.Discrepancy{"s": {Why: "follows from provider.demo"}}
	got := openPart(t, p, DocumentOptions{})
	if !strings.Contains(got, "follows from `provider.demo`") || strings.Contains(got, "drift") || strings.Contains(got, "outside") {
		t.Errorf("a difference that the provider's settings explain gives:\n%s", got)
	}
}

func TestADeleteByIndexNamesItsObject(t *testing.T) {
	p := parsePlan(t, `change "demo_thing.this[0]" {
		action = "delete"
		before = { id = "audit-logs" }
	}`)
	if got := openPart(t, p, DocumentOptions{}); !strings.Contains(got, "`id` is `\"audit-logs\"`") {
		t.Errorf("got:\n%s", got)
	}
}

func TestAnEditedDefaultTagIsNotRemoved(t *testing.T) {
	tags := func(owner string) cty.Value { return cty.MapVal(map[string]cty.Value{"Owner": cty.StringVal(owner)}) }
	with := func(own, all cty.Value) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{"tags": own, "tags_all": all})
	}
	none := cty.MapValEmpty(cty.String)
	p := manyThings(t, 1, 0)
	object := addr.Object{Instance: instance(t, "demo_bucket.a")}
	p.Schemas[schemaKey(object.Resource)] = &providers.Schema{Block: &providers.Block{
		Attributes: attributes{"tags": {Type: none.Type()}, "tags_all": {Type: none.Type()}},
	}}
	before := with(tags("a"), tags("a"))
	for want, all := range map[string]cty.Value{"| `tags_all.Owner`: `\"a\"` → `\"b\"` |": tags("b"), "| `tags.Owner` (removed) |": none} {
		p.Changes = []*plan.Change{{Addr: object, Provider: demoProvider, Action: plan.Update, Recorded: before, Before: before, After: with(none, all)}}
		if got := openPart(t, p, DocumentOptions{}); !strings.Contains(got, want) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
}

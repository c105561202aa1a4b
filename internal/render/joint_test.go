package render

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/plan"
)

func withStack(p *joint.Plan, name string, made *plan.Plan) *joint.Stack {
	s := &joint.Stack{Name: name, Dir: name, Saved: plan.Saved{Plan: made}}
	p.Stacks = append(p.Stacks, s)
	return s
}

func jointComment(t interface{ Fatal(...any) }, p *joint.Plan, o DocumentOptions) string {
	var b strings.Builder
	if err := JointMarkdown(&b, p, o); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func jointText(t interface{ Fatal(...any) }, p *joint.Plan) string {
	var b strings.Builder
	if err := JointPlan(&b, p, Style{}); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func jointPage(t interface{ Fatal(...any) }, p *joint.Plan) (page string, data pageData) {
	var b strings.Builder
	if err := JointHTML(&b, p, DocumentOptions{}); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(dataElement.FindStringSubmatch(b.String())[1]), &data); err != nil {
		t.Fatal(err)
	}
	return b.String(), data
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestJointCommentFitsAndStaysInert(t *testing.T) {
	template := manyUpdates(t, 1)
	rapid.Check(t, func(t *rapid.T) {
		p := &joint.Plan{}
		name := func(i int) string {
			return strings.ReplaceAll(hostileText.Draw(t, "name"), secretWord, "") + strconv.Itoa(i)
		}
		withStack(p, name(0), drawHostilePlan(t, template))
		// This one holds the first one's secret unmarked, as one that read it from state would.
		reader := &plan.Plan{}
		addThing(reader, template, addr.IntKey(0), plan.Create, cty.NilVal, cty.StringVal("key "+secretWord))
		withStack(p, name(1), reader)
		if rapid.Bool().Draw(t, "failure") {
			withStack(p, name(2), nil).Diagnostics = diag.Error(nil, "Failed", "%s", hostileText.Draw(t, "detail"))
		}
		whole := jointComment(t, p, DocumentOptions{MaxSize: 1 << 30})
		const enoughForCounts = 1200
		size := rapid.IntRange(enoughForCounts, enoughForCounts+len(whole)).Draw(t, "size")
		comment := jointComment(t, p, DocumentOptions{MaxSize: size})
		wantInert(t, comment)
		if len(comment) > size || (comment != whole) != strings.Contains(comment, "has the rest.\n") {
			t.Fatalf("%d bytes for a limit of %d, or cut without saying so:\n%s", len(comment), size, comment)
		}
		page, _ := jointPage(t, p)
		if text := jointText(t, p); strings.Contains(whole+page+text, secretWord) || strings.ContainsAny(text, "\x1b\r\x00") {
			t.Fatalf("a secret or a control character shows:\n%s", text)
		}
	})
}

// manyStacks has stacks that each create something of their own, then idle ones, and last one that deletes.
func manyStacks(t *testing.T, creating, idle int) *joint.Plan {
	p, template := &joint.Plan{}, manyUpdates(t, 1)
	for i := range creating {
		made := &plan.Plan{}
		addThing(made, template, addr.IntKey(i), plan.Create, cty.NilVal, cty.StringVal("new"))
		withStack(p, fmt.Sprint("busy", i), made)
	}
	for i := range idle {
		withStack(p, fmt.Sprint("idle", i), &plan.Plan{})
	}
	withStack(p, "last", manyThings(t, 0, 1))
	return p
}

func TestOneDeleteLeadsHundredsOfStacks(t *testing.T) {
	const size = 4000
	comment := jointComment(t, manyStacks(t, 500, 0), DocumentOptions{MaxSize: size})
	wantInert(t, comment)
	top := "### Plan: 1 to destroy, 500 to create, in 501 stacks\n" + jointTableHead + "| **destroy** | `last` | `demo_thing.delete[0]` |"
	if !strings.HasPrefix(comment, top) || len(comment) > size {
		t.Errorf("%d bytes:\n%s", len(comment), comment)
	}
	_, data := jointPage(t, manyStacks(t, 2, 0))
	if first := data.Changes[0]; first.Stack != "last" || len(data.Stacks) != 3 {
		t.Errorf("the page begins with %+v, and has the stacks %+v", first, data.Stacks)
	}
}

func TestIdleStacksAreOnlyCounted(t *testing.T) {
	p := manyStacks(t, 0, 500)
	text := jointText(t, p)
	wantAll(t, text, "Stacks:\n  last  0 to add, 0 to change, 1 to destroy\n  (500 stacks: no changes)\n", "Digest: "+p.Digest())
	if strings.Contains(text, "idle") || strings.Count(text, "Digest") != 1 {
		t.Errorf("an idle stack or a second digest is in:\n%s", text)
	}
}

func TestAFoldedRowStillNamesEveryDelete(t *testing.T) {
	p := &joint.Plan{}
	for i := range listedStacks + 2 {
		withStack(p, fmt.Sprint("env", i), manyThings(t, 0, 2))
	}
	withStack(p, "fewer", manyThings(t, 0, 1))
	wantAll(t, jointComment(t, p, DocumentOptions{}),
		"| **destroy**&nbsp;×16 | `env0`<br>`env1`<br>`env2`<br>`env3`<br>`env4`<br>`env5` and 2 more | ",
		"| **destroy** | `fewer` | `demo_thing.delete[0]` |",
		"- `[env7] demo_thing.delete[1]`\n")
}

func TestDifferencesSinceThePushFindTheirStacks(t *testing.T) {
	comment := jointComment(t, manyStacks(t, 1, 0), DocumentOptions{Since: []plan.Difference{
		{Address: "[last] demo_thing.delete[0]", New: plan.Delete},
		{Address: "[busy0] demo_thing.old", Old: plan.Update},
		{Address: "[gone] demo_thing.old", Old: plan.Create},
	}})
	wantAll(t, comment, "`demo_thing.delete[0]` |  | _new in this push_ |",
		"- `[busy0] demo_thing.old`: no longer planned, was update\n", "- `[gone] demo_thing.old`: no longer planned, was create\n")
	if n := strings.Count(comment, "no longer planned"); n != 2 {
		t.Errorf("%d differences are listed in:\n%s", n, comment)
	}
}

func TestResultOfManyStacksFitsWithTheFailureFirst(t *testing.T) {
	r := ApplyResult{Title: "."}
	for i := range 500 {
		r.Stacks = append(r.Stacks, StackResult{Name: fmt.Sprint("ok", i), End: StackApplied, Done: Counts{Add: 1}})
	}
	r.Stacks = append(r.Stacks, StackResult{Name: "bad", End: StackFailed, Diagnostics: diag.Error(nil, "Quota exceeded", "")})
	const size = 2000
	text, err := r.Markdown(size)
	if err != nil || len(text) > size {
		t.Fatalf("%d bytes: %v", len(text), err)
	}
	wantInert(t, text)
	wantAll(t, text, "|:--|:--|\n| `bad` | failed |\n", "more stacks.\n", "In stack bad:\n\nError: Quota exceeded")
	wantAll(t, r.Line(), "Failed: [bad] Quota exceeded")
}

func TestARemovedStackIsInPlainSight(t *testing.T) {
	p := &joint.Plan{Diagnostics: diag.Warning(nil, joint.RemovedSummary, "The stack old/@app has gone.\n\nDestroy it by hand.")}
	withStack(p, "idle", &plan.Plan{})
	comment := jointComment(t, p, DocumentOptions{})
	wantInert(t, comment)
	open, _, _ := strings.Cut(comment, "<details>")
	wantAll(t, open, "### Plan: no changes, 1 removed stack, in 1 stack\n", "The stack `old/@app` has gone. Destroy it by hand.")
	wantAll(t, jointText(t, p), "(1 stack: removed, but not destroyed)")
	page, _ := jointPage(t, p)
	wantAll(t, page, "1 stack removed, but not destroyed")
}

package render

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

func markdownText(t interface{ Fatal(...any) }, p *plan.Plan, o DocumentOptions) string {
	var b strings.Builder
	if err := Markdown(&b, p, o); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// addThing appends a change like template's first, whose attribute s goes from before to after.
func addThing(p, template *plan.Plan, key addr.Key, action plan.Action, before, after cty.Value) *plan.Change {
	thing := func(s cty.Value, absent bool) cty.Value {
		if absent {
			return cty.NullVal(thingSchema.Block.ImpliedType())
		}
		return conform(cty.ObjectVal(map[string]cty.Value{"s": s}), thingSchema.Block.ImpliedType())
	}
	c := &plan.Change{Addr: template.Changes[0].Addr, Provider: demoProvider, Action: action}
	c.Addr.Key, c.Addr.Name = key, strings.ReplaceAll(string(action), "-", "_")
	c.Before, c.After = thing(before, action == plan.Create), thing(after, action == plan.Delete || action == plan.Forget)
	c.Recorded = c.Before
	p.Schemas, p.Changes = template.Schemas, append(p.Changes, c)
	return c
}

func manyThings(t testing.TB, creates, deletes int) *plan.Plan {
	p, template := &plan.Plan{}, manyUpdates(t, 1)
	for i := range creates {
		addThing(p, template, addr.IntKey(i), plan.Create, cty.NilVal, cty.StringVal(fmt.Sprint("new ", i)))
	}
	for i := range deletes {
		addThing(p, template, addr.IntKey(i), plan.Delete, cty.StringVal(fmt.Sprint("old ", i)), cty.NilVal)
	}
	return p
}

var (
	ownHTML = regexp.MustCompile("^(<details><summary>[A-Za-z:, -]+ \\(\\d+\\)</summary>|</details>)\n?$")
	// liveText is what a forge would act on outside code: markup, a mention, a reference, an emoji, a host, a commit or a quick action.
	liveText = regexp.MustCompile("[@#<>|`*_\\[\\]~%$&^\\\\/{}]|[:.!][[:alnum:]+-]|-[0-9]|[0-9a-f]{7}")
)

const testLink = "https://forge.invalid/src"

// wantInert parses a comment, and fails unless its structure is closed and none of the user's text is live.
func wantInert(t interface{ Fatalf(string, ...any) }, comment string) {
	const sentinel = "The end"
	source := []byte(comment + "\n" + sentinel + "\n")
	doc := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(mdtext.NewReader(source))
	if last := doc.LastChild(); last.Kind() != ast.KindParagraph || strings.TrimSpace(string(last.Lines().Value(source))) != sentinel {
		t.Fatalf("a block is left open in:\n%s", comment)
	}
	open, rows := false, 0
	_ = ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.CodeSpan, *ast.FencedCodeBlock:
			return ast.WalkSkipChildren, nil
		case *ast.HTMLBlock:
			html := string(n.Lines().Value(source))
			if strings.HasPrefix(html, "<!--\nDigest: ") {
				break
			}
			if !ownHTML.MatchString(html) || strings.HasPrefix(html, "</") != open {
				t.Fatalf("stray HTML %q in:\n%s", html, comment)
			}
			open = !open
		case *ast.RawHTML:
			if html := string(n.Segments.Value(source)); html != "<br>" && html != "<wbr>" {
				t.Fatalf("stray HTML %q in:\n%s", html, comment)
			}
		case *ast.Link:
			if string(n.Destination) != testLink {
				t.Fatalf("a link to %s in:\n%s", n.Destination, comment)
			}
		case *ast.Text:
			if text := strings.ReplaceAll(string(n.Value(source)), "&nbsp;", " "); liveText.MatchString(text) {
				t.Fatalf("%q is live text in:\n%s", text, comment)
			}
		case *tables.TableRow:
			rows++
		case *ast.Document, *ast.Heading, *ast.Paragraph, *ast.TextBlock, *ast.List, *ast.ListItem, *ast.Emphasis,
			*tables.Table, *tables.TableHeader, *tables.TableCell:
		default:
			t.Fatalf("a %s in:\n%s", n.Kind(), comment)
		}
		return ast.WalkContinue, nil
	})
	// A parser pads or cuts a row that has the wrong number of cells, and says nothing.
	if whole := wholeRows(comment); whole != rows {
		t.Fatalf("%d of %d rows have the cells of their head in:\n%s", whole, rows, comment)
	}
	if open || !utf8.ValidString(comment) || strings.ContainsAny(comment, "\x1b\r\x00\u202e") || strings.Contains(comment, secretWord) {
		t.Fatalf("open details, a control character or a secret in:\n%s", comment)
	}
}

// wholeRows counts the rows that have as many cells as their table's head.
func wholeRows(comment string) int {
	rows, bars := 0, 0
	for line := range strings.Lines(comment) {
		switch {
		case strings.HasPrefix(line, "|:--|"):
			bars = strings.Count(line, "|")
		case !strings.HasPrefix(line, "| "):
			bars = 0
		case strings.Count(line, "|") == bars:
			rows++
		}
	}
	return rows
}

var hostileText = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"Z", "`", "```", "\n```\n", "\n", "\n\n", "\r", " ", "~~~", "</details>", "<script>", "<!--", "@octocat", "#123", "|", "\\", `"`,
		"\x1b[2J", "\x00", "\u202e", "[Z](http://example.invalid)", "**", "é", ":tada:", "GH-1", "!2", "www.example.invalid", "a@example.invalid", "\n/merge", "0123abcd", "$x$", "&amp;", "(", ")", ".", ":", "_",
		secretWord, strings.Repeat("`", 300), strings.Repeat("Zé\n", 300),
	}), 0, 6).Draw(t, "pieces")
	return strings.Join(pieces, "")
})

func drawHostilePlan(t *rapid.T, template *plan.Plan) *plan.Plan {
	text := func() string { return hostileText.Draw(t, "text") }
	p := &plan.Plan{Errored: rapid.Bool().Draw(t, "errored"), Mode: rapid.SampledFrom([]plan.Mode{plan.Normal, plan.Normal, plan.RefreshOnly}).Draw(t, "mode")}
	addThing(p, template, addr.IntKey(0), plan.NoOp, cty.StringVal(secretWord).Mark(marks.Sensitive), cty.StringVal(secretWord))
	root := &plan.Cause{Text: "var.x[" + strconv.Quote(text()) + "]", File: strings.ReplaceAll(text(), secretWord, ""), Line: 1}
	for i := range rapid.IntRange(0, 8).Draw(t, "changes") {
		action := rapid.SampledFrom([]plan.Action{plan.Create, plan.Update, plan.Delete, plan.DeleteThenCreate, plan.Forget}).Draw(t, "action")
		c := addThing(p, template, addr.StringKey(text()+strconv.Itoa(i)), action, cty.StringVal(text()), cty.StringVal(text()))
		switch rapid.IntRange(0, 5).Draw(t, "extra") {
		case 0:
			c.Import = &plan.Import{ID: text() + "Z"}
		case 1:
			c.Stored, c.Recorded = &state.Object{Addr: c.Addr}, template.Changes[0].Before
			c.Stored.Addr.Key = addr.StringKey(text())
		case 2:
			c.Held, c.Action = &plan.Held{Why: plan.HoldPaused, Action: action, After: c.After}, plan.NoOp
		default:
			c.Causes, c.Origin = []*plan.Cause{{Text: c.Addr.String(), Because: root}}, plan.OriginDrift
			message := strings.ReplaceAll(text(), secretWord, "") // a plan holds it redacted
			p.Rules.Results = append(p.Rules.Results, rules.Result{Rule: "r", File: root.File, Addr: c.Addr, Status: rules.Fail, Message: message})
		}
	}
	p.Outputs = []*plan.OutputChange{{Name: "o", Action: plan.Update, Before: cty.StringVal(text()), After: cty.ObjectVal(map[string]cty.Value{text(): cty.True})}}
	p.Checks = []*plan.Check{{Kind: "check", Name: "c", Instances: []plan.CheckInstance{{Status: plan.CheckFail, Problems: []string{text()}}}}}
	p.Diagnostics = append(diag.Error(nil, text(), "%s", text()), diag.Warning(nil, text(), "%s", text())...)
	return p
}

func TestMarkdownFitsAndStaysInert(t *testing.T) {
	template := manyUpdates(t, 1)
	rapid.Check(t, func(t *rapid.T) {
		p := drawHostilePlan(t, template)
		title := strings.ReplaceAll(hostileText.Draw(t, "title"), secretWord, "")
		o := DocumentOptions{MaxSize: 1 << 30, Title: title, Since: []plan.Difference{{Address: title, Old: plan.Action(title), New: plan.Update}}}
		o.Link = func(string, int) string { return testLink }
		whole := markdownText(t, p, o)
		wantInert(t, whole)
		o.MaxSize = rapid.IntRange(1, len(whole)).Draw(t, "size")
		var b strings.Builder
		if err := Markdown(&b, p, o); err != nil {
			// The size that the refusal names must do.
			words := strings.Fields(err.Error())
			if o.MaxSize, _ = strconv.Atoi(words[len(words)-1]); b.Len() > 0 || o.MaxSize == 0 {
				t.Fatalf("%v, after writing %q", err, b.String())
			}
			b.WriteString(markdownText(t, p, o))
		}
		wantInert(t, b.String())
		if b.Len() > o.MaxSize || (b.String() != whole) != strings.Contains(b.String(), "has the rest.\n") {
			t.Fatalf("%d bytes for a limit of %d, or cut without saying so:\n%s", b.Len(), o.MaxSize, b.String())
		}
		var page strings.Builder
		if err := HTML(&page, p, DocumentOptions{}); err != nil || strings.Contains(page.String()+planText(t, p, Style{}), secretWord) {
			t.Fatalf("the text or the page shows the secret, or failed: %v", err)
		}
	})
}

// wantAccounted checks that the lines that match and the count left out add up to total.
func wantAccounted(t *testing.T, comment, line, noun string, total int) {
	t.Helper()
	wantInert(t, comment)
	left := fmt.Sprintf(" %d %s", total-strings.Count(comment, line), noun)
	if _, foot, _ := strings.Cut(comment, "**Left out to fit:**"); !strings.Contains(foot, left) || len(comment) > DefaultMaxSize || len(comment) < DefaultMaxSize*9/10 {
		t.Errorf("%d bytes, ending %q; want it nearly full, with%s", len(comment), foot, left)
	}
}

// ownBlocks gives each change a block of its own, so that no row stands for several.
func ownBlocks(p *plan.Plan) *plan.Plan {
	for i, c := range p.Changes {
		c.Addr.Name, c.Addr.Key = c.Addr.Name+"_"+strconv.Itoa(i), addr.Key{}
	}
	return p
}

func TestOneDeleteLeadsThousandsOfCreates(t *testing.T) {
	comment := markdownText(t, ownBlocks(manyThings(t, 3000, 1)), DocumentOptions{})
	top := "### Plan: 1 to destroy, 3000 to create\n" + tableHead + "| **destroy** | `demo_thing.delete_3000` |"
	if !strings.HasPrefix(comment, top) || !strings.Contains(comment, `- s = "old 0"`) {
		t.Errorf("the delete or its diff is missing; the comment begins:\n%s", comment[:500])
	}
	wantAccounted(t, comment, "| create | ", "lesser changes", 3000)
	if open, _, _ := strings.Cut(comment, "<details>"); strings.Count(open, "| create | ") != openRows-1 {
		t.Errorf("the open part is:\n%s", open)
	}
}

func TestDeletesCrowdOutEverythingElse(t *testing.T) {
	comment := markdownText(t, ownBlocks(manyThings(t, 5, 10_000)), DocumentOptions{})
	wantAccounted(t, comment, "| **destroy** ", "destructive changes", 10_000)
	if strings.Contains(comment, "<details>") || strings.Contains(comment, "| create") {
		t.Error("something less risky took the place of a delete")
	}
}

func TestARowOfManyDeletesNamesThemBeforeAnyCreate(t *testing.T) {
	p := manyThings(t, 5, 400)
	for i, c := range p.Changes {
		c.Addr.Key = addr.StringKey(strconv.Itoa(i))
	}
	for size, whole := range map[int]bool{5000: false, 20_000: true} {
		comment := markdownText(t, p, DocumentOptions{MaxSize: size})
		named := strings.Count(comment, "\n- `demo_thing.delete[")
		counted := strings.Contains(comment, fmt.Sprintf(" %d destructive change names", 400-named))
		if !strings.Contains(comment, "and 399 more") || (named == 400) != whole || counted == whole || strings.Contains(comment, "| create") != whole {
			t.Errorf("%d deletes are named in:\n%s", named, comment)
		}
	}
}

func TestAHugeValueCrowdsOutNothing(t *testing.T) {
	p, template := manyThings(t, 2, 0), manyUpdates(t, 1)
	addThing(p, template, addr.IntKey(0), plan.Delete, cty.StringVal(strings.Repeat("é", 1<<19)), cty.NilVal)
	addThing(p, template, addr.IntKey(0), plan.Update, cty.StringVal("a\n"), cty.StringVal(strings.Repeat("line\n", 50_000)))
	comment := markdownText(t, p, DocumentOptions{})
	wantInert(t, comment)
	for _, want := range []string{`+ s = "new 1"`, "more bytes)", "more lines)", "\n**Shortened:** 1 destructive diff, 1 other diff."} {
		if !strings.Contains(comment, want) {
			t.Errorf("no %q in:\n%s", want, comment)
		}
	}
}

func BenchmarkMarkdown(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			p := manyThings(b, n-n/10, n/10)
			for i, c := range p.Changes[:n/10] {
				c.After = conform(cty.ObjectVal(map[string]cty.Value{"password": cty.StringVal(fmt.Sprint("secret-", i))}), c.After.Type())
			}
			for b.Loop() {
				if err := Markdown(io.Discard, p, DocumentOptions{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestWhyGivesLikeInstancesOneLine(t *testing.T) {
	p, root := manyThings(t, 0, 4), &plan.Cause{Text: "var.n", File: "main.tf", Line: 1}
	for i, c := range p.Changes {
		c.Causes = []*plan.Cause{{Text: "count falls", File: "main.tf", Line: 5 + i/3, Because: root}}
	}
	want := "- **4 changes** from: `var.n` at `main.tf:1`\n" +
		"  - destroy `demo_thing.delete[0]` and 2 other instances: count falls at `main.tf:5`\n" +
		"  - destroy `demo_thing.delete[3]`: count falls at `main.tf:6`\n"
	if comment := markdownText(t, p, DocumentOptions{}); !strings.Contains(comment, want) {
		t.Errorf("no %q in:\n%s", want, comment)
	}
}

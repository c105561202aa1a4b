package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/state"
)

// A section with no claim of its own is dropped whole as soon as a comment is too long.
func TestEverySectionClaimsRoom(t *testing.T) {
	r := newComment(newDocument(&plan.Plan{}, DocumentOptions{}))
	for _, s := range r.sections {
		if !slices.Contains(r.claims(), claim{s, brief, 0}) {
			t.Errorf("%q never claims room for all of its lines", s.noun)
		}
	}
}

func TestAnUnknownOutcomeOutranksAFloodOfDeletes(t *testing.T) {
	p := ownBlocks(manyThings(t, 0, 100))
	lost := addr.Object{Instance: instance(t, "demo_thing.lost")}
	p.Unknowns = []*plan.Unknown{{Addr: lost, Fate: plan.FateUndecided, Intent: &state.Intent{Object: &state.Object{Addr: lost}, Operation: state.Create}}}
	comment := markdownText(t, p, DocumentOptions{MaxSize: 3000})
	if !strings.Contains(comment, "**Left out to fit:**") || !strings.Contains(comment, "| `demo_thing.lost` | | **outcome unknown**") {
		t.Errorf("the comment ends %q", comment[len(comment)-200:])
	}
}

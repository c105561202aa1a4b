package render

import (
	"io"

	"github.com/plinth-iac/plinth/internal/object/change"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
)

func (p *printer) deferredSection(d *differ) error {
	blocks, err := d.deferredBlocks(d.deferrals())
	if len(blocks) == 0 {
		return err
	}
	p.note(cyan, "Some changes cannot be planned yet")
	p.paragraph("The apply plans these in a later round, once it has made what they wait for. This is what is known of them:")
	for _, block := range blocks {
		p.put("\n")
		p.deferredBlock(block)
	}
	return nil
}

func (p *printer) deferredBlock(block *deferredBlock) {
	p.put("  ", p.paint(bold, "# "+block.subject), " ", deferredOutcome, "\n")
	for i, o := range block.variants {
		if i > 0 {
			p.put("\n")
		}
		p.notesAndBody(o)
	}
}

// ExplainDeferred writes why each of the given deferrals of a plan waits, and what is known of it.
func ExplainDeferred(w io.Writer, shown *plan.Plan, deferrals []*change.Deferral, s Style) error {
	out, d := newPrinter(w, s), newDifferHiding(shown, secrets.Union(shown.Secrets(), s.Secrets))
	blocks, err := d.deferredBlocks(d.ordered(deferrals))
	if err != nil {
		return err
	}
	for i, block := range blocks {
		if i > 0 {
			out.put("\n")
		}
		out.deferredBlock(block)
	}
	return out.out.Flush()
}

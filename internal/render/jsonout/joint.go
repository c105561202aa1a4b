package jsonout

import (
	"bytes"
	"io"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/plan"
)

// JointPlan writes `show -json` of a joint plan: each stack's ordinary document, in a wrapper.
func JointPlan(w io.Writer, p *joint.Plan) error { return writeJoint(w, p, Plan) }

// RedactedJointPlan is JointPlan with the secrets of every stack hidden in all.
func RedactedJointPlan(w io.Writer, p *joint.Plan) error {
	hidden := render.JointSecrets(p)
	return writeJoint(w, p, func(w io.Writer, part *plan.Plan) error { return RedactedPlan(w, part, hidden) })
}

func writeJoint(w io.Writer, p *joint.Plan, write func(io.Writer, *plan.Plan) error) error {
	s := &stream{w: w}
	s.open("", '{')
	// It has no format_version, so that a reader of single plans refuses it instead of finding no changes.
	s.text("joint_format_version", "1.0")
	if !p.Errored() {
		s.text("digest", p.Digest())
	}
	s.flag("errored", p.Errored())
	s.open("stacks", '[')
	for _, part := range p.Stacks {
		s.open("", '{')
		s.text("name", part.Name)
		s.text("dir", part.Dir)
		s.marshal("upstream", append([]string{}, part.Upstream...))
		s.text("status", render.PlanStatus(part))
		if part.Plan != nil {
			var document bytes.Buffer
			s.fail(write(&document, part.Plan))
			s.raw("plan", bytes.TrimSpace(document.Bytes()))
		}
		s.close('}')
	}
	s.close(']')
	s.close('}')
	return s.finish()
}

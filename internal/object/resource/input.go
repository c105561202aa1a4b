package resource

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/eval"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/value/ctyfast"
	"github.com/plinth-iac/plinth/internal/value/marks"
	"github.com/plinth-iac/plinth/providers"
)

// Input is an evaluated block, split into what a provider sees and what it must not.
type Input struct {
	marked, plain cty.Value
	sensitive     []cty.Path
	tags          []TagRule
}

// Known reports whether the block holds no unknown value.
func (in Input) Known() bool { return ctyfast.WhollyKnown(in.plain) }

// UnknownArguments names the arguments that are not wholly known. While a provider's own settings are not, any may change.
func (c Client) UnknownArguments(in Input) []string {
	var names []string
	for name := range in.plain.Type().AttributeTypes() {
		if c.Provider.Unknown || !ctyfast.WhollyKnown(in.plain.GetAttr(name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Prepare evaluates an instance's block, and has its provider check it.
func Prepare(ctx context.Context, i *eval.Instance) (Client, Input, hcl.Diagnostics) {
	marked, diags := i.Decode()
	if diags.HasErrors() {
		return Client{}, Input{}, diags
	}
	c, found := For(i)
	if diags = append(diags, found...); diags.HasErrors() {
		return c, Input{}, diags
	}
	rules, found := TagRules(i)
	if diags = append(diags, found...); diags.HasErrors() {
		return c, Input{}, diags
	}
	in, found := c.validate(ctx, marked, rules...)
	return c, in, append(diags, found...)
}

func (c Client) validate(ctx context.Context, marked cty.Value, rules ...TagRule) (Input, hcl.Diagnostics) {
	plain, sensitive, ephemeral := marks.Split(marked)
	if c.Addr.Mode == tree.List { // nothing of it is stored
		return Input{marked: marked, plain: plain}, c.blame(c.validateList(ctx, plain), marked)
	}
	plain, diags := c.withOwners(plain, rules)
	for _, path := range ephemeral {
		if c.Addr.Mode != addr.Ephemeral && !conform.AllowsEphemeral(c.Schema.Block, path) {
			found := diag.Error(nil, "Ephemeral value not allowed",
				"%s would be stored in state. Only a write-only attribute accepts an ephemeral value.", diag.Path(path))
			found[0].Extra = providers.Detail{Path: path}
			diags = append(diags, found...)
		}
	}
	if !diags.HasErrors() {
		diags = append(diags, c.Provider.Validate(ctx, c.Addr.Mode, c.Addr.Type, plain)...)
	}
	return Input{marked, plain, sensitive, rules}, c.blame(diags, marked)
}

// Foresee is what a block says of an object that is not planned yet. It calls no provider.
func Foresee(i *eval.Instance) (cty.Value, hcl.Diagnostics) {
	marked, diags := i.Arguments()
	switch {
	case !i.Tentative():
		diags = append(diags, i.Preconditions()...)
	case diags.HasErrors(): // it may have no instance at all
		return cty.UnknownVal(i.Of.Schema.Block.ImpliedType()), nil
	default:
		diags = nil
	}
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	return Client{Schema: i.Of.Schema}.Foreseen(Input{marked: marked}), diags
}

// Foreseen is a block's arguments in the form that Foresee gives them.
func (c Client) Foreseen(in Input) cty.Value {
	// Validation refuses an ephemeral value elsewhere than in a write-only attribute. Until then it must not be kept.
	withheld := in.marked
	if marks.Contains(withheld, marks.Ephemeral) {
		withheld, _ = cty.Transform(withheld, func(_ cty.Path, v cty.Value) (cty.Value, error) {
			if v.HasMark(marks.Ephemeral) {
				return cty.UnknownVal(v.Type()), nil
			}
			return v, nil
		})
	}
	plain, sensitive, _ := marks.Split(withheld)
	return c.mark(conform.NullWriteOnly(c.Schema.Block, plain), sensitive)
}

// Expected is what Foresee gave, but unknown where a provider would compute a value.
func Expected(schema *providers.Schema, arguments cty.Value) cty.Value {
	plain, sensitive, _ := marks.Split(arguments)
	return Client{Schema: schema}.mark(conform.PlannedData(schema.Block, plain), sensitive)
}

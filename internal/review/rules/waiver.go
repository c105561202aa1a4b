package rules

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/object/change"
)

// Waiver exempts the objects of one instance from the rules of one name. With addr.AnyKey, it exempts all that match.
type Waiver struct {
	Rule string
	Addr addr.Instance
}

// String is the waiver as ParseWaiver reads it.
func (w Waiver) String() string { return w.Rule + ":" + w.Addr.String() }

func (w Waiver) isWide() bool {
	return w.Addr.Key == addr.AnyKey() || slices.ContainsFunc(w.Addr.Module.Steps(), func(s addr.Step) bool { return s.Key == addr.AnyKey() })
}

func (w Waiver) covers(rule string, at addr.Instance) bool {
	return w.Rule == rule && w.Addr.Matches(at)
}

// ParseWaiver reads RULE:ADDRESS. A key may hold colons, and a rule's name cannot.
func ParseWaiver(text string) (Waiver, error) {
	name, address, found := strings.Cut(strings.TrimSpace(text), ":")
	if !found || !hclsyntax.ValidIdentifier(name) {
		return Waiver{}, errors.New("write a rule's name, a colon and an address, as in keep_data:aws_db_instance.old")
	}
	target, err := change.ParseDeferred(address)
	at := addr.Instance(target)
	if err == nil && target.IsModule() {
		at, err = addr.ParseInstance(address) // which says why not
	}
	if err == nil && at.Mode != addr.Managed {
		err = errors.New("rules check only managed resources")
	}
	return Waiver{name, at}, err
}

// WarnOfUnused reports the waivers that waive nothing. That is no error, since one may outlast the change that it was for.
func WarnOfUnused(unused []Waiver, all []*tree.Rule) hcl.Diagnostics {
	if len(unused) == 0 {
		return nil
	}
	var names []string
	for _, rule := range all {
		names = append(names, rule.Name)
	}
	var list strings.Builder
	for _, w := range unused {
		why := "The rule has nothing against a change of this instance."
		if !slices.Contains(names, w.Rule) {
			why = "There is no such rule." + diag.Suggest(w.Rule, slices.Values(names))
		}
		list.WriteString("\n  " + w.String() + "\n    " + why)
	}
	return diag.Warning(nil, "Waiver has no effect", "A waiver names one rule, and one instance with all its keys. These waive nothing:\n%s", list.String())
}

package upstream

import (
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/value/secrets"
)

// Secrets holds values that are secret as a whole, by the origin that names them in a digest.
// As in a plan's own secrets, an origin that starts with "~" gives way to any other.
//
// They are not marked: remote state has no marks in Terraform, and a mark would change what state holds.
type Secrets map[string]cty.Value

// Set is for whatever hides them.
func (s Secrets) Set() *secrets.Set {
	set := secrets.Of()
	s.AddTo(set)
	return set
}

// AddTo adds them to a set that is being filled.
func (s Secrets) AddTo(set *secrets.Set) {
	for origin, value := range s {
		set.AddWhole(origin, value)
	}
}

// Origin names an output of a stack that is read under a name.
func Origin(name, output string) string { return name + ".outputs." + output }

// Holds reports whether an output of a stack that is read under a name is sensitive, or was.
func (s Secrets) Holds(name, output string) bool {
	_, found := s["~"+Origin(name, output)]
	return found
}

// AddStack adds the sensitive outputs of a stack that is read under a name.
func (s Secrets) AddStack(name string, from *Stack) {
	for output, o := range from.Outputs {
		origin := Origin(name, output)
		if o.AfterSensitive {
			s[origin] = o.After
		}
		if o.BeforeSensitive || o.AfterSensitive {
			s["~"+origin] = o.Before
		}
		if len(o.Copies) > 0 {
			s["~~"+origin] = cty.TupleVal(o.Copies)
		}
	}
}

// Secrets gathers those of the inputs, and of all that has been read so far.
func (f *Feed) Secrets() Secrets {
	all := Secrets{}
	for at, from := range f.Reads() {
		all.AddStack(at.String(), from)
	}
	for _, from := range f.InputStacks {
		all.AddStack("stack."+from.Name, from)
	}
	for name, input := range f.Inputs {
		for i, path := range input.Sensitive {
			if part, err := path.Apply(input.Value); err == nil {
				all["var."+name+"#"+strconv.Itoa(i)] = part
			}
		}
	}
	return all
}

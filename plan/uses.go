package plan

import (
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/eval"
)

// uses tells which objects are used by a growing set of others, directly or not.
type uses struct {
	program *eval.Program
	users   map[scopedBlock]*Change
	mark    search
	// user is the one that is being added.
	user *Change
}

func newUses(program *eval.Program) *uses {
	u := &uses{program: program, users: map[scopedBlock]*Change{}}
	u.mark = newSearch(func(block addr.Block, within addr.ModuleInstance) bool {
		u.users[scopedBlock{block, within}] = u.user
		return false
	})
	return u
}

// add takes the configuration's dependencies too. A record that is not kept up to date may lack some.
func (u *uses) add(users []*Change) {
	for _, u.user = range users {
		dependencies := u.program.Dependencies(u.user.Addr.Block(), u.user.Provider)
		if u.user.Prior != nil {
			dependencies = merged(u.user.Prior, dependencies)
		}
		u.mark.find(dependencies, u.user.Addr.Module)
	}
}

// by gives a user of the change's object, or nil.
func (u *uses) by(c *Change) *Change {
	if by := u.of(c.Addr.Instance); by != nil || c.Stored == nil {
		return by
	}
	return u.of(c.Stored.Addr.Instance)
}

func (u *uses) of(at addr.Instance) *Change {
	for key := (scopedBlock{at.Block(), at.Module}); ; key.within, _ = key.within.Parent() {
		if u.users[key] != nil || key.within.IsRoot() {
			return u.users[key]
		}
	}
}

package stack

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/object/lifecycle"
	"github.com/plinth-iac/plinth/state"
)

// EditOptions are shared by the commands that edit state without calling a provider.
type EditOptions struct {
	Locking
	DryRun, Approved bool
	// keepHosts is for the command by which the user chooses providers' hosts.
	keepHosts bool
}

func (s *Stack) approveEdit(f EditOptions) (bool, error) {
	if f.Approved {
		return true, nil
	}
	return s.confirm(s.opts.MayAsk, "Do you want to make these changes?", "To go ahead without being asked, pass -auto-approve.")
}

// stateEdit is a change to state, with the lines to print once it is saved.
type stateEdit struct {
	state.Batch
	report []string
	// begun says that another state has its part of the edit already, so that an interrupt comes too late.
	begun bool
}

func (e *stateEdit) say(format string, args ...any) {
	e.report = append(e.report, fmt.Sprintf(format, args...))
}

// editState holds the lock from reading state until it has saved, in one commit, what decide asks for.
func (s *Stack) editState(operation string, f EditOptions, decide func(*state.Snapshot, *stateEdit) error) (err error) {
	var snapshot *state.Snapshot
	if f.DryRun {
		snapshot, err = s.readIdleState(f.Locking)
	} else {
		snapshot, err = s.lockAndRead(operation, f.Locking)
	}
	if err != nil {
		return err
	}
	var edit stateEdit
	if err := decide(snapshot, &edit); err != nil {
		return err
	}
	if !f.DryRun {
		if s.ctx.Err() != nil && !edit.begun {
			return s.fail("Interrupted", "State was not changed.")
		}
		// A file that an option names may be another configuration's.
		if edit.Len() > 0 && !f.keepHosts && s.opts.StateFiles.State == "" {
			edit.Batch = s.repairingHosts(snapshot, edit.Batch)
		}
		if err := cmp.Or(s.report(stateError(s.session.Write(edit.Batch))), s.unlockState()); err != nil {
			return err
		}
	}
	if len(edit.report) > 0 {
		s.ui.Say(strings.Join(edit.report, "\n"))
	}
	return nil
}

// Remove forgets the instances that the targets cover, without destroying them.
func (s *Stack) Remove(targets []addr.Target, f EditOptions) error {
	return s.editState("state rm", f, func(snapshot *state.Snapshot, edit *stateEdit) error {
		verb := "Removed"
		if f.DryRun {
			verb = "Would remove"
		}
		edit.Delete = coveredBy(targets, addressesOf(snapshot.Objects))
		instances := slices.CompactFunc(slices.Clone(edit.Delete), func(a, b addr.Object) bool { return a.Instance == b.Instance })
		for _, o := range instances {
			edit.say("%s %s", verb, o.Instance)
		}
		edit.dismiss(targets, snapshot.Intents, f.DryRun)
		known := AddressesCovering(addressesOf(snapshot.WithIntents()))
		unknown := known.Lacking(targets)
		switch {
		case len(unknown) == len(targets) && !f.DryRun:
			return s.fail("Invalid target address", "No matching objects found. `plinth state list` gives the addresses in state.\n\n%s",
				known.Explain(nothingInState, unknown))
		case len(unknown) == len(targets):
			edit.say("Would have removed nothing.")
		case len(instances) > 0 && !f.DryRun:
			edit.say("Successfully removed %d resource instance(s).", len(instances))
		}
		if len(unknown) == 0 {
			return nil
		}
		return s.report(diag.Warning(nil, "Unknown address", "%s", known.Explain(nothingInState, unknown)))
	})
}

// Resolve dismisses the calls, at the targets, whose outcome is unknown.
func (s *Stack) Resolve(targets []addr.Target, f EditOptions) error {
	return s.editState("state resolve", f, func(snapshot *state.Snapshot, edit *stateEdit) error {
		known := Addresses{}
		for _, intent := range snapshot.Intents {
			known.Cover(intent.Object.Addr.Instance)
		}
		if unknown := known.Lacking(targets); len(unknown) > 0 {
			return s.fail("Nothing to resolve", "%s\n\n`plinth status` lists the calls that do.", known.Explain("No call at %s has its outcome unknown.", unknown))
		}
		edit.dismiss(targets, snapshot.Intents, f.DryRun)
		return nil
	})
}

// dismiss drops the intents that the targets cover.
func (e *stateEdit) dismiss(targets []addr.Target, intents []*state.Intent, dryRun bool) {
	verb := "Dismissed"
	if dryRun {
		verb = "Would dismiss"
	}
	addresses, operations := make([]addr.Object, len(intents)), map[addr.Object]state.Operation{}
	for i, intent := range intents {
		addresses[i], operations[intent.Object.Addr] = intent.Object.Addr, intent.Operation
	}
	e.DeleteIntents = coveredBy(targets, addresses)
	for _, at := range e.DeleteIntents {
		if operations[at] == state.Create {
			e.say("%s the unknown create of %s. If it made an object, plinth does not manage it.", verb, at)
		} else {
			e.say("%s the unknown %s of %s.", verb, operations[at], at)
		}
	}
}

// SetTainted marks an instance for replacement, or takes the mark off. History records that under the name operation.
func (s *Stack) SetTainted(operation string, at addr.Instance, tainted, allowMissing bool, f EditOptions) error {
	if tainted && at.Mode != addr.Managed {
		return s.fail("Invalid address", "%s cannot be tainted, because it is not a managed resource.", at)
	}
	return s.editState(operation, f, func(snapshot *state.Snapshot, edit *stateEdit) error {
		i := slices.IndexFunc(snapshot.Objects, func(o *state.Object) bool { return o.Addr == at.Current() })
		switch {
		case i < 0 && allowMissing:
			return s.report(diag.Warning(nil, "No such resource instance", "State holds no instance %s, which -allow-missing permits.", at))
		case i < 0:
			return s.fail("No such resource instance", "%s", noInstance(at, addressesOf(snapshot.Objects)))
		case tainted:
			edit.say("Resource instance %s has been marked as tainted.", at)
		case snapshot.Objects[i].Tainted || snapshot.Objects[i].Care.OwesReplacement():
			edit.say("Resource instance %s has been successfully untainted.", at)
		default:
			return s.fail("Resource instance is not tainted", "%s has no mark to take off.", at)
		}
		next := *snapshot.Objects[i]
		next.Tainted = tainted
		next.Care = next.Care.Without(lifecycle.ReplacementOwed)
		edit.Put = append(edit.Put, &next)
		return nil
	})
}

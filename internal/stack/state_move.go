package stack

import (
	"errors"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/storage/readdress"
	"github.com/plinth-iac/plinth/internal/storage/share"
	"github.com/plinth-iac/plinth/state"
)

// Move gives an instance, a resource or a module another address in state, or in the file of -state-out.
func (s *Stack) Move(from, to addr.Target, f EditOptions) error {
	other, err := s.destination()
	if err != nil {
		return err
	}
	return s.editState("state mv", f, func(snapshot *state.Snapshot, edit *stateEdit) (err error) {
		var moves []readdress.Move
		if other == nil {
			moves, edit.Batch, err = readdress.Plan(snapshot, from, to)
			err = s.refuseMove(snapshot, from, to, err)
		} else {
			moves, edit.Batch, err = s.moveInto(*other, snapshot, from, to, f)
			edit.begun = true
		}
		if err != nil {
			return err
		}
		verb := "Move"
		if f.DryRun {
			verb = "Would move"
		}
		for _, move := range moves {
			edit.say("%s %q to %q", verb, move.From, move.To)
		}
		if !f.DryRun {
			edit.say("Successfully moved %d object(s).", len(moves))
		}
		return nil
	})
}

func (s *Stack) refuseMove(source *state.Snapshot, from, to addr.Target, why error) error {
	if why == nil {
		return nil
	}
	return s.fail("Invalid state move request", "Cannot move %s to %s: %s.%s", from, to, why,
		AddressesCovering(addressesOf(source.WithIntents())).Suggest(from))
}

// destination is nil for a move within one state.
func (s *Stack) destination() (*share.State, error) {
	f := s.opts.StateFiles
	if f.Out == "" {
		return nil, nil
	}
	source, err := s.state()
	if err != nil || source.Local && source.Slot != nil && s.isSameFile(source.Slot.Place(), f.Out) {
		return nil, err
	}
	other, err := s.stateInFile(backend.File{Path: f.Out}, f.BackupOut)
	if err != nil || s.isSameFile(source.Path, other.Path) {
		return nil, err
	}
	return &other, nil
}

// moveInto writes the objects to the other state, and only then gives the batch that takes
// them from the source. So a run that is killed may leave them in both, but never in neither.
func (s *Stack) moveInto(other share.State, source *state.Snapshot, from, to addr.Target, f EditOptions) (moves []readdress.Move, take state.Batch, err error) {
	var into *state.Snapshot
	var session *share.Session
	if f.DryRun {
		into, err = other.ReadIdle(s.ctx, f.Wait)
	} else if session, err = s.open(other, share.Options{Operation: "state mv", Wait: f.Wait}); err == nil {
		s.cleanups.add(func() { _ = session.Close() }) // after a failure, which has been reported
		into, err = session.Snapshot()
	}
	if err != nil {
		return nil, take, s.report(stateError(err))
	}
	moves, take, put, err := readdress.Across(source, into, from, to)
	if err != nil || f.DryRun {
		return moves, take, s.refuseMove(source, from, to, err)
	}
	if s.ctx.Err() != nil {
		return nil, take, s.fail("Interrupted", "State was not changed.")
	}
	return moves, take, s.report(stateError(errors.Join(session.Write(put), session.Close())))
}

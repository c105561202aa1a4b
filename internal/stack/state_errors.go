package stack

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/storage/backend"
	"github.com/plinth-iac/plinth/internal/storage/share"
	"github.com/plinth-iac/plinth/state"
)

const chooseSide = "`plinth state pull -local` prints the store's state, and `plinth state pull -shared` the other. " +
	"Choose one with `plinth state sync -keep=local` or `-keep=shared`, which saves the other in a file, and then import what it lacks."

func stateError(err error) hcl.Diagnostics {
	const locked, wait = "Error acquiring the state lock", "Try again when that run has ended, or wait for it with -lock-timeout."
	if err == nil {
		return nil
	}
	if late, ok := errors.AsType[*share.LateUploadError](err); ok {
		return diag.Error(nil, "An upload may still overwrite the state", "%s.\n\nThe results are also in %s. "+
			"Give that request a few minutes to end, and then run `plinth state sync` in this directory, before anyone else uses the state. "+
			"It puts the results back if they were overwritten.", err, late.Path)
	}
	if unshared, ok := errors.AsType[*share.UnsharedError](err); ok {
		return diag.Error(nil, "Failed to save state to the backend", "%s.\n\n%s", err, waysToSave(unshared))
	}
	if _, ok := errors.AsType[*share.JournalError](err); ok {
		return diag.Error(nil, "State is incomplete", "%s.\n\nIf this role may not read what is beside the state, run `plinth state sync` once with one that may. "+
			"If the journal is lost, `plinth state sync -keep=shared` goes on without it; then look for objects that the run made, and import them. "+
			"If an earlier snapshot was put back by mistake, `-keep=local` writes the later state that plinth last recorded.", err)
	}
	if _, ok := errors.AsType[*state.LockedError](err); ok {
		return diag.Error(nil, locked, "%s.\n\n%s", err, wait)
	}
	if held, ok := errors.AsType[*backend.LockedError](err); ok {
		if !held.Holder.LeaseEnd().IsZero() {
			return diag.Error(nil, locked, "%s.\n\n%s If it has died, a run that starts after its lease has ended takes the lock over.", err, wait)
		}
		return diag.Error(nil, locked, "%s.\n\n%s If it has died and left its lock, use `plinth force-unlock`.", err, wait)
	}
	if conflict, ok := errors.AsType[*share.ConflictError](err); ok {
		return diag.Error(nil, "State has diverged", "%s\n\nNeither was changed. %s", err, waysToSettle(conflict))
	}
	return diag.Error(nil, "Cannot use state", "%s.", err)
}

// waysToSave says where the results are that a backend lacks, and how to get them there.
func waysToSave(e *share.UnsharedError) string {
	switch {
	case strings.HasSuffix(e.Path, editStoreSuffix):
		return "The edit is not kept, so run the command again. If this file is the source of a move, the destination already has the objects: remove them here with `plinth state rm`."
	case strings.HasSuffix(e.Path, fileStoreSuffix):
		return "The latest results are only in " + e.Path + ". The next command in this folder that is given the file with -state writes them to it."
	}
	var text strings.Builder
	places := strings.Join(slices.DeleteFunc([]string{e.Rescue, e.Path}, func(path string) bool { return path == "" }), " and in ")
	if places == "" {
		text.WriteString("The results could not be saved on this machine either. The backend names each create among them as \"outcome unknown\". It lacks the latest records of:")
		for _, at := range e.Unsaved {
			text.WriteString("\n  " + at.String())
		}
		return text.String()
	}
	text.WriteString("The latest results are only on this machine, in " + places + ".")
	switch {
	case errors.Is(e, share.ErrTakenOver):
		text.WriteString(" Compare them with the shared state, and import what it lacks. If both have changed, plinth stops here until you choose one; `plinth state sync` tells.")
	case e.Path != "":
		text.WriteString(" The next plan or apply in this directory uploads them, and so does `plinth state sync`.")
	}
	if e.Rescue != "" && !errors.Is(e, share.ErrTakenOver) {
		text.WriteString(" If this machine is about to be thrown away, keep " + e.Rescue + ", and run `plinth state push` on it once the backend works.")
	} else {
		text.WriteString(" Do not delete the directory until then.")
	}
	return text.String()
}

func waysToSettle(conflict *share.ConflictError) string {
	switch {
	case conflict.NoCopy:
		restore := "restore it in the backend"
		if conflict.Gone {
			restore += ", or run `plinth state push` on a backup"
		}
		return "This machine keeps no copy of the state. If this is a mistake, " + restore + ". Otherwise `plinth state sync -keep=shared` accepts it as it is."
	case conflict.Path == "":
		return "If this is a mistake, `plinth state sync -keep=local` writes the state again as plinth last recorded it, which `plinth state pull -local` prints. " +
			"Otherwise `plinth state sync -keep=shared` accepts it as it is."
	case !conflict.Gone:
		return chooseSide
	}
	ways := "If it went by mistake, put it back. Otherwise choose one:\n" +
		"  `plinth state sync -keep=shared` starts from an empty state, and saves the store's in a file\n" +
		"  `plinth state sync -keep=local` writes it again from the store"
	if conflict.Detachable {
		ways += "\n  `plinth state sync -detach` goes on with the store alone"
	}
	return ways
}

package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/state"
)

// runPrefix makes a number that of a run, and not a serial.
const runPrefix = "run-"

func (a *app) stateDiffCommand() *cobra.Command {
	var vars variableFlags
	cmd := &cobra.Command{
		Use:     "diff [FROM [TO]]",
		Short:   "Show how state changed between two serials, or in the last run",
		Example: "  plinth state diff\n  plinth state diff 12\n  plinth state diff run-3 run-5",
		Args:    a.arguments(0, 2),
		RunE:    func(_ *cobra.Command, args []string) error { return a.diffState(vars, args) },
	}
	vars.register(cmd)
	refuseSwitch(cmd, keepsSecrets, "show-sensitive")
	return cmd
}

func (a *app) diffState(vars variableFlags, points []string) error {
	p, err := a.openProject(vars)
	if err != nil {
		return err
	}
	history, err := readStoreFile(p, state.File.ReadHistory)
	if err != nil {
		return err
	}
	if len(history.Runs) == 0 && len(points) == 0 {
		a.ui.say("The history has no runs.")
		return nil
	}
	_, last := history.Span()
	ids := [3]uint64{last - 1, last, last} // from, to and the present
	for i, point := range points {
		if ids[i], err = a.findInHistory(history, point); err != nil {
			return err
		}
	}
	states := map[uint64]*state.Snapshot{}
	for _, id := range ids {
		if states[id] == nil {
			if states[id], err = history.After(id); err != nil {
				return a.ui.report(stateError(err))
			}
		}
	}
	from, to := states[ids[0]], states[ids[1]]
	if from.Becoming(to).Len() == 0 {
		a.ui.say("No differences between serial %d and serial %d.", from.Serial, to.Serial)
		return nil
	}
	a.ui.say("From serial %d to serial %d:", from.Serial, to.Serial)
	return p.showStateDiff(from, to, states[last])
}

// findInHistory returns the ID of the run after which state was as a serial, or a run's name, says.
func (a *app) findInHistory(history *state.History, point string) (uint64, error) {
	digits, isRun := strings.CutPrefix(point, runPrefix)
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return 0, a.ui.fail("Invalid serial", "%q is neither a serial, such as 12, nor a run, such as %s3.", point, runPrefix)
	}
	if first, last := history.Span(); len(history.Runs) == 0 || isRun && (n < first || n > last) {
		return 0, a.ui.fail("Not in the history", "The history does not have %s. `plinth state history` lists the runs that it keeps.", point)
	}
	if isRun {
		return n, nil
	}
	switch ids := history.Find(n); len(ids) {
	case 0:
		return 0, a.ui.fail("Not in the history", "No run that the history keeps began or ended at serial %d. `plinth state history` lists them.", n)
	case 1:
		return ids[0], nil
	default:
		names := make([]string, len(ids))
		for i, id := range ids {
			names[i] = fmt.Sprint(runPrefix, id)
		}
		return 0, a.ui.fail("Ambiguous serial", "State had serial %d more than once, since it took over a snapshot. Name the run after which you mean it: %s.",
			n, strings.Join(names, " or "))
	}
}

func (p *project) showStateDiff(from, to, present *state.Snapshot) error {
	schemas := p.installedSchemas(slices.Concat(from.Objects, to.Objects, present.Objects))
	return render.StateDiff(p.ui.out, from, to, present, schemas, p.ui.style(p.ui.out))
}

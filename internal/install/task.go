package install

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/install/remote"
)

const concurrentProviders = 4

// installer is one run of InstallProviders or LockProviders.
type installer struct {
	Project
	report func(line string)
	// methods are the sources to search, in order.
	methods []method
	// failure starts the summary of an error about a provider.
	failure string
	lock    *lockFile
}

// task is the work on one provider, which runs beside the others'.
type task struct {
	Project
	methods  []method
	client   *remote.Client
	platform string
	batch    *Batch
	// note shows a line at once.
	note  func(string)
	steps chan string
	entry lockEntry
	diags hcl.Diagnostics
}

// report shows a step, once the tasks before this one have ended.
func (t *task) report(format string, args ...any) { t.steps <- "- " + fmt.Sprintf(format, args...) }

// warn says each thing once, though a task may go over several platforms.
func (t *task) warn(summary, format string, args ...any) {
	detail := fmt.Sprintf(format, args...)
	if !slices.ContainsFunc(t.diags, func(d *hcl.Diagnostic) bool { return d.Detail == detail }) {
		t.diags = append(t.diags, diag.Warning(nil, summary, "%s", detail)...)
	}
}

// eachProvider does the work concurrently, and puts the entries that it gives in the
// lock. Steps are reported in the order of the providers, and notes as they come.
func (in installer) eachProvider(ctx context.Context, providers []addr.Provider, work func(*task, addr.Provider) (lockEntry, error)) hcl.Diagnostics {
	notes := make(chan string)
	note := func(text string) { notes <- text }
	client := in.CLI.Client(note)
	slots := make(chan struct{}, concurrentProviders)
	tasks := make([]*task, len(providers))
	for i := range tasks {
		// A task that fills its buffer waits for those before it, which started earlier.
		tasks[i] = &task{Project: in.Project, methods: in.methods, client: client, platform: thisPlatform, note: note, steps: make(chan string, 64)}
	}
	go func() {
		for i, t := range tasks {
			slots <- struct{}{}
			go func() {
				defer func() { <-slots; close(t.steps) }()
				err := ctx.Err()
				if err == nil {
					t.entry, err = work(t, providers[i])
				}
				if err != nil {
					t.diags = append(t.diags, diag.Error(nil, in.failure+providers[i].Canonical().Short(), "%s", sentence(err))...)
				}
			}()
		}
	}()
	for _, t := range tasks {
		in.relay(t.steps, notes)
	}
	if ctx.Err() != nil {
		return diag.Error(nil, "Installation interrupted", "The lock file was not changed.")
	}
	var diags hcl.Diagnostics
	for _, t := range tasks {
		if diags = append(diags, t.diags...); !t.diags.HasErrors() {
			in.lock.entries[t.entry.provider] = t.entry
		}
	}
	return diags
}

func (in installer) relay(steps, notes <-chan string) {
	for {
		select {
		case text := <-notes:
			for len(steps) > 0 { // the steps that led to the note
				in.show(<-steps)
			}
			in.show(text)
		case step, more := <-steps:
			if !more {
				return
			}
			in.show(step)
		}
	}
}

func (in installer) show(line string) {
	if in.report != nil {
		in.report(line)
	}
}

func (in installer) writeLock() hcl.Diagnostics {
	if err := in.Env.Rewrite(lockName, in.lock.bytes()); err != nil {
		return diag.Error(nil, "Cannot write the lock file", "%s", sentence(err))
	}
	in.show("- Recorded the selections in " + lockName + "; keep it in version control")
	return nil
}

package forge

import (
	"context"
	"fmt"
	"path"
	"slices"
)

// Stacks names those that the backlog's comments on joint plans would change. Unless known, one of them does not say.
func (b *Backlog) Stacks() (names []string, known bool) {
	for _, m := range b.merges {
		if m.record == nil || m.record.NoPlan {
			continue
		}
		if m.record.Stacks == nil {
			return nil, false
		}
		names = append(names, m.record.Stacks...)
	}
	slices.Sort(names)
	return slices.Compact(names), true
}

// JointBacklog is Backlog for the comments on joint plans. sources gives the folders, from the checkout's
// Folder, that some stacks are made of. A newer change counts only if it bears on a stack that waits,
// since one to anything else may start no job.
func (c *Client) JointBacklog(ctx context.Context, name string, sources func(stacks []string) []string) (*Backlog, error) {
	b, at, err := c.position(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := c.gather(ctx, b, at.held); err != nil || at.tip == "" {
		return b, err
	}
	b.Newer, err = c.newerAmong(ctx, b, at, sources)
	if b.Newer != "" {
		b.merges = nil // they are the newer job's to tell
	}
	return b, err
}

func (c *Client) newerAmong(ctx context.Context, b *Backlog, at position, sources func([]string) []string) (string, error) {
	if len(b.Reviews()) == 0 {
		return "commit " + at.tip, nil // this job could change nothing, and might take a later job's work for drift
	}
	waiting, known := b.Stacks()
	for _, pull := range at.later {
		m, err := c.readMerge(ctx, b, pull)
		if err != nil {
			return "", err
		}
		if m.record != nil && (!known || m.record.overtakes(waiting)) {
			return fmt.Sprintf("pull request %d", pull.number()), nil
		}
	}
	folders := []string{"."}
	if known {
		folders = sources(waiting)
	}
	for _, folder := range folders {
		newer, err := c.newerIn(ctx, at, path.Join(c.checkout.Folder, folder))
		if err != nil || newer != "" {
			return newer, err
		}
	}
	return "", nil
}

// overtakes reports whether a later merge's job has already run, or may change one of the stacks.
func (r record) overtakes(stacks []string) bool {
	return r.Result != "" || r.Stacks == nil || slices.ContainsFunc(r.Stacks, func(name string) bool { return slices.Contains(stacks, name) })
}

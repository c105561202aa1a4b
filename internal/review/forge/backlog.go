package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plinth-iac/plinth/plan"
)

// Backlog is the merged pull requests that the checkout holds, and that no apply of a stack has finished.
//
// CI drops jobs that wait, and starts others out of order. So a job does not apply its own merge: only the
// newest configuration is ever applied, under the reviews of the whole backlog.
type Backlog struct {
	// Newer names a change to the stack that the checkout lacks, or is "". With one, nothing may be applied.
	Newer string
	// Applied is the newest merge that is known to be applied, with all before it. It is "" if none is.
	Applied string

	stack, commit string
	self          account
	// merges has the newest first.
	merges []merge
}

// merge is a merged pull request, with what its comment says. record is nil if it has no comment.
type merge struct {
	pull   pullRequest
	record *record
}

// Reviews are the plans that the backlog's comments approve, the newest first.
func (b *Backlog) Reviews() []plan.Summary {
	var reviews []plan.Summary
	for _, m := range b.merges {
		if m.record != nil && m.record.problem(m.pull.head()) == "" {
			reviews = append(reviews, m.record.review())
		}
	}
	return reviews
}

// Problems says of each other comment why it approves nothing.
func (b *Backlog) Problems() []string {
	var problems []string
	for _, m := range b.merges {
		if m.record == nil || m.record.NoPlan {
			continue
		}
		if problem := m.record.problem(m.pull.head()); problem != "" {
			problems = append(problems, fmt.Sprintf("The comment on pull request %d %s, so it approves nothing.", m.pull.number(), problem))
		}
	}
	return problems
}

// Backlog reads the comments back from the commit that is checked out, as far as one that says "applied".
func (c *Client) Backlog(ctx context.Context, stack string) (*Backlog, error) {
	b, at, err := c.position(ctx, stack)
	if err != nil {
		return nil, err
	}
	if at.tip != "" {
		b.Newer, err = c.newer(ctx, b, at)
	}
	if err != nil || b.Newer != "" {
		return b, err
	}
	return b, c.gather(ctx, b, at.held)
}

// position is where the checkout stands on its branch.
type position struct {
	branch  string
	history []string
	// tip is the branch's last commit, or "" if the checkout has that.
	tip string
	// held and later are as divide gives them.
	held, later []pullRequest
}

// position also gives a backlog that has yet to be gathered.
func (c *Client) position(ctx context.Context, stack string) (b *Backlog, at position, err error) {
	at.history, err = c.checkout.history(ctx)
	if err != nil {
		return nil, at, err
	}
	at.branch, err = c.checkout.branch(ctx)
	if err != nil {
		return nil, at, err
	}
	b = &Backlog{stack: stack, commit: at.history[0]}
	b.self, err = c.self(ctx)
	if err != nil {
		return nil, at, err
	}
	pulls, err := c.mergedInto(ctx, at.branch)
	if err != nil {
		return nil, at, err
	}
	at.held, at.later = divide(pulls, at.history)
	tip, err := c.newestCommit(ctx, at.branch, ".")
	if !slices.Contains(at.history, tip) {
		at.tip = tip
	}
	return b, at, err
}

// newer names a change to the stack that the branch has and the checkout lacks, or is "".
func (c *Client) newer(ctx context.Context, b *Backlog, at position) (string, error) {
	newer, err := c.newerIn(ctx, at, c.checkout.Folder)
	if err != nil || newer != "" {
		return newer, err
	}
	// A change to a module in another folder shows only in its comment.
	for _, pull := range at.later {
		m, err := c.readMerge(ctx, b, pull)
		if err != nil {
			return "", err
		}
		if m.record != nil {
			return fmt.Sprintf("pull request %d", pull.number()), nil
		}
	}
	return "", nil
}

// newerIn names a commit that the checkout lacks, and that changes a folder of the repository, or is "".
func (c *Client) newerIn(ctx context.Context, at position, folder string) (string, error) {
	newest, err := c.newestCommit(ctx, at.branch, folder)
	if err != nil || newest == "" || slices.Contains(at.history, newest) {
		return "", err
	}
	return "commit " + newest, nil
}

// divide gives the pull requests that a history holds, the newest first, and those that were merged after it.
func divide(pulls []pullRequest, history []string) (held, later []pullRequest) {
	age := make(map[string]int, len(history))
	for i, commit := range history {
		age[commit] = i
	}
	var last time.Time
	for _, pull := range pulls {
		if _, found := age[pull.merge()]; !found {
			later = append(later, pull)
			continue
		}
		held = append(held, pull)
		if pull.MergedAt.After(last) {
			last = pull.MergedAt
		}
	}
	slices.SortFunc(held, func(a, b pullRequest) int { return cmp.Compare(age[a.merge()], age[b.merge()]) })
	// A forced push can take an old merge out of the history.
	return held, slices.DeleteFunc(later, func(p pullRequest) bool { return !p.MergedAt.IsZero() && p.MergedAt.Before(last) })
}

func (c *Client) gather(ctx context.Context, b *Backlog, held []pullRequest) error {
	for _, pull := range held {
		m, err := c.readMerge(ctx, b, pull)
		if err != nil {
			return err
		}
		own := pull.merge() == b.commit || pull.merge() == c.target.Commit
		switch {
		case m.record == nil && !own:
			continue // it had no changes, or is about another stack
		case m.record == nil:
		case m.record.Result == Applied:
			b.Applied = pull.merge()
			return nil // with it, all before it were applied
		case m.record.isFirstForm() && !own:
			return nil // no result was kept then, and an old approval must not live on
		}
		b.merges = append(b.merges, m)
	}
	return nil
}

func (c *Client) readMerge(ctx context.Context, b *Backlog, pull pullRequest) (merge, error) {
	own, _, err := c.find(ctx, pull.number(), b.self, b.stack)
	if own == nil {
		return merge{pull: pull}, err
	}
	return merge{pull, new(readRecord(b.stack, own.Body))}, nil
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plinth-iac/plinth/internal/estate/joint"
	"github.com/plinth-iac/plinth/internal/render"
	"github.com/plinth-iac/plinth/internal/review"
	"github.com/plinth-iac/plinth/internal/review/forge"
	"github.com/plinth-iac/plinth/internal/review/rules"
	"github.com/plinth-iac/plinth/internal/stack"
	"github.com/plinth-iac/plinth/internal/storage/backend"
)

// forgeFlags name a repository, and a stack in it.
type forgeFlags struct {
	target forge.Target
	stack  string
}

func (f *forgeFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.stack, "stack", "", "`NAME` of the stack (default: the folder within the repository, and the workspace)")
	flags.StringVar((*string)(&f.target.Kind), "forge", "", "`KIND` of forge: github, gitlab or gitea")
	flags.StringVar(&f.target.API, "api-url", "", "`URL` of the forge's API")
	flags.StringVar(&f.target.Repository, "repo", "", "the repository, as `OWNER/NAME`")
}

func (a *app) reviewCommand() *cobra.Command {
	var f forgeFlags
	var digest, all bool
	cmd := &cobra.Command{
		Use:   "review [PLAN]",
		Short: "Show a saved plan in a pull request's comment",
		Long: "Show a saved plan in a pull request, in one comment for each stack, or one for a plan of -all.\n\n" +
			"A job of GitHub Actions, GitLab CI or Gitea Actions needs no flags.\n" +
			"The token comes from GITHUB_TOKEN, GITLAB_TOKEN or GITEA_TOKEN.",
		Example: "  plinth review next.plan\n" +
			"  plinth review -forge=gitea -api-url=https://git.example.com/api/v1 -repo=ops/infra -pr=12 next.plan\n" +
			"  digest=$(plinth review -digest) && plinth apply -expect=\"$digest\"",
		Args: a.arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if digest == (len(args) == 1) {
				return a.usageError(cmd, errors.New("give either a saved plan or -digest"))
			}
			if all && !digest {
				return a.usageError(cmd, errors.New("-all goes with -digest; a saved plan says by itself whether it is of several stacks"))
			}
			target, err := f.target.Complete(a.env)
			switch {
			case err != nil:
				return a.usageError(cmd, err)
			case digest:
				return a.printReviewedDigest(target, f, all)
			default:
				return a.postReview(target, f.stack, args[0])
			}
		},
	}
	a.registerVariables(cmd)
	f.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&digest, "digest", false, "print the digest from the comment on the merged pull request, for apply -expect")
	flags.BoolVar(&all, "all", false, "with -digest, read the comment on the plan of all the stacks below this folder")
	flags.IntVar(&f.target.Number, "pr", 0, "`NUMBER` of the pull request")
	flags.StringVar(&f.target.Commit, "commit", "", "full `ID` of the commit that was planned or, with -digest, of the merge")
	return cmd
}

// reportOf reads one stack's saved plan.
func (a *app) reportOf(name, path string) (forge.Report, error) {
	saved, err := a.readPlan(path)
	if err != nil {
		return forge.Report{}, err
	}
	p := saved.Plan
	name = cmp.Or(name, a.defaultStack(p.Workspace))
	report := forge.Report{
		Stack: name, Summary: p.Summary(), Failed: p.Errored,
		FailedRules: p.Rules.Count(rules.Failed), NoChanges: !p.HasChanges(), Counts: render.Summary(p),
	}
	report.Markdown = func(maxSize int, around forge.Surroundings) (string, error) {
		var text strings.Builder
		err := render.Markdown(&text, p, render.DocumentOptions{MaxSize: maxSize, Title: name, Since: around.Since, Link: around.Link})
		return text.String(), err
	}
	return report, nil
}

// jointReportOf reads a saved plan of several stacks.
func (a *app) jointReportOf(name, path string) (forge.Report, error) {
	p, err := a.readJointPlan(path)
	if err != nil {
		return forge.Report{}, err
	}
	report := forge.Report{
		Stack: cmp.Or(name, a.jointName()), Summary: p.Summary(), Stacks: []string{},
		Failed: p.Errored(), NoChanges: !p.HasChanges() && len(p.Diagnostics) == 0, Counts: render.JointSummary(p),
	}
	for _, s := range p.Stacks {
		if s.Failed() || s.Plan.HasChanges() {
			report.Stacks = append(report.Stacks, s.Name)
		}
		if s.Plan != nil {
			report.FailedRules += s.Plan.Rules.Count(rules.Failed)
		}
	}
	report.Markdown = func(maxSize int, around forge.Surroundings) (string, error) {
		opts := a.documentOptions(formatFlags{maxSize: maxSize}, p.Diagnostics)
		opts.Title, opts.Since, opts.Link = report.Stack, around.Since, around.Link
		var text strings.Builder
		err := render.JointMarkdown(&text, p, opts)
		return text.String(), err
	}
	return report, nil
}

func (a *app) postReview(target forge.Target, name, path string) error {
	read := a.reportOf
	if joint.IsFile(a.env, path) {
		read = a.jointReportOf
	}
	report, err := read(name, path)
	if err != nil {
		return err
	}
	var posted forge.Posted
	client, err := forge.Open(target, a.env, a.ui.notice)
	if err == nil {
		posted, err = client.Post(a.ctx, report)
	}
	var failure error
	if err != nil {
		failure = a.ui.fail("Cannot post the plan", "%s.", err)
	} else {
		a.ui.say(postedMessages[posted.Outcome], report.Stack, target.Number)
	}
	if posted.StatusError != nil {
		a.warn("Cannot set the commit status", "%s.", posted.StatusError)
	}
	// A fork's job may not comment, so the summary is written whatever happened.
	if err := forge.AppendJobSummary(a.env, report, posted.Surroundings); err != nil {
		return a.ui.fail("Cannot write the job summary", "%s.", err)
	}
	return failure
}

var postedMessages = map[forge.Outcome]string{
	forge.Created:    "Posted the plan of %q on pull request %d.",
	forge.Updated:    "Updated the plan of %q on pull request %d.",
	forge.Unchanged:  "The plan of %q on pull request %d is up to date.",
	forge.Superseded: "Did not post the plan of %q: pull request %d has moved on to another commit.",
	forge.Silent:     "The plan of %q has no changes, so pull request %d gets no comment.",
}

func (a *app) printReviewedDigest(target forge.Target, f forgeFlags, all bool) error {
	name, err := a.commentName(f, all)
	if err != nil {
		return err
	}
	var digest string
	// Standard output is for the digest alone.
	notify := func(text string) { fmt.Fprintln(os.Stderr, text) }
	client, err := forge.Open(target, a.env, notify)
	if err == nil {
		digest, err = client.ReviewedDigest(a.ctx, name)
	}
	if errors.Is(err, forge.ErrNoComment) {
		a.warn("No plan was posted", "This is the digest of a plan with no changes, since %s.", err)
		digest, err = review.NoChangesDigest(), nil
	}
	if err != nil {
		return a.ui.fail("Cannot find the reviewed digest", "%s.", err)
	}
	_, err = fmt.Fprintln(a.ui.out, digest)
	return err
}

// commentName names the comment of a run in this folder.
func (a *app) commentName(f forgeFlags, all bool) (string, error) {
	if all {
		return cmp.Or(f.stack, a.jointName()), nil
	}
	workspace, err := stack.SelectedWorkspace(a.env)
	return cmp.Or(f.stack, a.defaultStack(workspace)), err
}

// jointName is FOLDER/**, so that it differs from the name of a stack in that folder.
func (a *app) jointName() string { return path.Join(forge.CheckoutOf(a.env).Folder, "**") }

// defaultStack is FOLDER or FOLDER:WORKSPACE, and the same in every checkout.
func (a *app) defaultStack(workspace string) string {
	folder := forge.CheckoutOf(a.env).Folder
	if workspace == backend.DefaultWorkspace {
		return folder
	}
	return folder + ":" + workspace
}

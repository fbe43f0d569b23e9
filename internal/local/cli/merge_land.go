package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/forge/hosts"
	"github.com/overlane/overlane/internal/local/lander"
	"github.com/overlane/overlane/internal/text"
)

func verifyFlags(cmd *cobra.Command, o *lander.Options, timeout *api.Duration, usage string) {
	cmd.Flags().StringVar(&o.Verify, "verify", "", usage)
	durationFlag(cmd, timeout, "timeout", "how long one verify run may take (default 1h)")
	choiceFlag(cmd, &o.Method, "method", "a merge commit for each branch (default), or one ordinary commit",
		api.LandByMerge, api.LandBySquash, api.LandByRebase)
	baseFlag(cmd, &o.Base)
	fetchFlag(cmd, &o.Fetch)
}

func (a mergeCommands) landCommand() *cobra.Command {
	var (
		options lander.Options
		timeout api.Duration
		watch   bool
	)
	cmd := &cobra.Command{
		Use:   "land",
		Short: "Merge finished branches into the base, if they pass",
		Long: `Be the merge queue's lander: put the offered branches on the base, run the verify command on the
result, and move the base only to a commit that passed. A failure is narrowed down to its culprits,
and the rest land. With no flag it lands the branch that is checked out, after the finished ones
that it is stacked on. One lander leads a base: a watcher stands by for it, and any other takes a turn.

With --watch and --json, each landing is one JSON object on a line of its own.

Exits 0 when nothing was refused, 5 otherwise, and 1 when it could not run or the base alone fails.`,
		Example: `  overlane claim land --verify 'make test'
  overlane claim land --all --verify 'make test' --watch --jobs 4
  overlane claim land --branch feat/tax --method squash --push
  overlane claim land --all --watch --forge github --verify-status test --jobs 4`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			view := a.landingView(options.Jobs)
			options.Timeout, options.Progress = time.Duration(timeout), view.progress()
			if watch {
				return a.watch(ctx, w, options, view)
			}
			result, err := lander.Land(ctx, w, options)
			a.err.clearStatus()
			return exitWith(exitForLanding(result.Refused, result.BaseFailed), show(a.app, result, err, a.printLanding))
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Branch, "branch", "", "land this `branch` (default: the one checked out)")
	flags.BoolVar(&options.All, "all", false, "land every branch that is offered")
	flags.BoolVar(&options.Push, "push", false, "also push the base, never by force; a team server needs it")
	flags.BoolVar(&watch, "watch", false, "keep landing branches as they become done, until interrupted")
	verifyFlags(cmd, &options, &timeout,
		"the shell `command` that a result must pass (default: git config overlane.verify)")
	flags.BoolVar(&options.NoVerify, "no-verify", false, "run no verify command, even for a branch that has failed one")
	countFlag(cmd, &options.Jobs, "jobs", "how many verify runs may go at once, at most 64 (default 1)")
	flags.IntVar(&options.Retries, "retries", 0,
		"how often to repeat a failing run before anybody is blamed, at most 10")
	choiceFlag(cmd, &options.Forge, "forge",
		"land pull requests through the forge (default: git config overlane.forge)", hosts.Kinds()...)
	flags.BoolVar(&options.Forks, "forks", false,
		"also land a fork's pull request, once a writer has approved its head")
	flags.StringArrayVar(&options.VerifyStatus, "verify-status", nil,
		"have the forge's CI verify, and wait for the check of this `name` (repeatable)")
	cmd.MarkFlagsMutuallyExclusive("verify", "no-verify", "verify-status")
	cmd.MarkFlagsMutuallyExclusive("branch", "all")
	cmd.MarkFlagsMutuallyExclusive("branch", "watch")
	return cmd
}

func exitForLanding(refused []api.Refused, baseFailed *api.Verification) exitCode {
	switch {
	case baseFailed != nil:
		return exitFailed
	case len(refused) > 0:
		return exitRefused
	}
	return exitOK
}

func (a mergeCommands) watch(
	ctx context.Context, w *checkout.Workspace, options lander.Options, view *landingView,
) error {
	a.notice("watching for finished branches; Ctrl-C stops")
	return lander.Watch(ctx, w, options, func(result api.LandResult, err error) {
		view.print(func() {
			switch a.reword(&result); {
			case err != nil:
				a.warn([]string{err.Error()})
			case a.json:
				_ = writeJSONLine(a.Out, result) // Landing goes on without a reader.
			default:
				a.printLanding(result)
			}
		})
	})
}

func (a mergeCommands) printLanding(r api.LandResult) {
	if len(r.Landed) > 0 {
		a.out.line("%s %s on %s (%s to %s)%s", green("landed"), text.Count(len(r.Landed), "branch"), r.Base.Ref,
			r.Base.Before.Short(), r.Base.After.Short(), afterRuns(r.VerifyRuns))
	} else if len(r.Refused) == 0 && r.BaseFailed == nil {
		a.out.line("nothing to land on %s", r.Base.Ref)
	}
	var rows [][]styled
	for _, l := range r.Landed {
		rows = append(rows, []styled{plain("  " + l.Branch), dim(l.Head.Short() + " as " + l.Commit.Short())})
	}
	a.out.table(nil, rows)
	a.printRefused(r.Refused, r.BaseFailed)
	a.warn(r.Warnings)
	a.next(r.Next)
}

func afterRuns(runs int) string {
	if runs == 0 {
		return ""
	}
	return ", after " + text.Count(runs, "verify run")
}

func (a mergeCommands) printRefused(refused []api.Refused, baseFailed *api.Verification) {
	for _, r := range refused {
		a.out.line("%s %s", red("refused"), r.Message)
		a.printOutput(r.Output)
	}
	if baseFailed != nil {
		a.out.line("%s %s fails verify by itself, so nobody is blamed and only a branch that mends it lands",
			red("stopped"), text.Side(baseFailed.Base))
		a.printOutput(baseFailed.Output)
	}
}

package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
)

type conflictsOptions struct {
	checks.CheckOptions
	sideA, sideB, branch string
	all, worktrees       bool
}

func (a mergeCommands) conflictsCommand() *cobra.Command {
	var (
		o      conflictsOptions
		format outputFormat
	)
	cmd := &cobra.Command{
		Use:   "conflicts",
		Short: "Merge branches in memory and record whether they collide",
		Long: `Merge branches in memory with git merge-tree, changing no branch, file or index, and
record each verdict as evidence for readiness. With no flag it checks the branch that
is checked out.

Exits 0 when all are clean, 5 on a conflict, and 1 when a check could not run.`,
		Example: `  overlane claim conflicts --a feat/billing --b feat/review
  overlane claim conflicts --all
  overlane claim conflicts --branch feat/billing --fetch --format github
  overlane claim conflicts --worktrees`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			o.Progress = a.progressBar()
			result, err := o.check(ctx, w)
			a.err.clearStatus()
			if !o.worktrees {
				result.Warnings = withNews(ctx, w, result.Warnings, err)
			}
			if err == nil && format == formatGitHub {
				a.reword(&result)
				err = a.annotateConflicts(result)
			}
			return exitWith(exitForChecks(result.Checks), show(a.app, result, err, a.printConflicts))
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.sideA, "a", "", "the first `ref` of one pair; its committed attributes apply")
	flags.StringVar(&o.sideB, "b", "", "the second `ref` of that pair")
	flags.BoolVar(&o.all, "all", false, "every open pair that has no current result")
	flags.StringVar(&o.branch, "branch", "", "this branch against the base and every open branch")
	flags.BoolVar(&o.worktrees, "worktrees", false, "all local worktrees with their uncommitted work; not recorded")
	flags.BoolVar(&o.Diff, "diff", false, "show the conflicting lines of both sides")
	baseFlag(cmd, &o.Base)
	fetchFlag(cmd, &o.Fetch)
	formatFlag(cmd, &format)
	cmd.MarkFlagsRequiredTogether("a", "b")
	cmd.MarkFlagsMutuallyExclusive("a", "all", "branch", "worktrees")
	cmd.MarkFlagsMutuallyExclusive("fetch", "worktrees")
	return cmd
}

func (o conflictsOptions) check(ctx context.Context, w *checkout.Workspace) (api.Conflicts, error) {
	switch {
	case o.sideA != "":
		return checks.CheckPair(ctx, w, o.sideA, o.sideB, o.CheckOptions)
	case o.all:
		return checks.CheckAll(ctx, w, o.CheckOptions)
	case o.worktrees:
		return checks.CheckWorktrees(ctx, w, o.CheckOptions)
	}
	return checks.CheckBranch(ctx, w, o.branch, o.CheckOptions)
}

func exitForChecks(checked []api.Check) exitCode {
	var codes []exitCode
	for _, c := range checked {
		codes = append(codes, exitForResult(c.Result))
	}
	return worst(codes...)
}

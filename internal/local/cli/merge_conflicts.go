package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
)

func (a mergeCommands) conflictsCommand() *cobra.Command {
	var (
		sideA, sideB, branch string
		all, worktrees       bool
		format               outputFormat
		options              checks.CheckOptions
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
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) (err error) {
			var result api.Conflicts
			options.Progress = a.progressBar()
			switch {
			case sideA != "":
				result, err = checks.CheckPair(ctx, w, sideA, sideB, options)
			case all:
				result, err = checks.CheckAll(ctx, w, options)
			case worktrees:
				result, err = checks.CheckWorktrees(ctx, w, options)
			default:
				result, err = checks.CheckBranch(ctx, w, branch, options)
			}
			a.err.clearStatus()
			if !worktrees {
				result.Warnings = withNews(ctx, w, result.Warnings, err)
			}
			var codes []exitCode
			for _, c := range result.Checks {
				codes = append(codes, exitForResult(c.Result))
			}
			if err == nil && format == formatGitHub {
				a.reword(&result)
				err = a.annotateConflicts(result)
			}
			return exitWith(worst(codes...), show(a.app, result, err, a.printConflicts))
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&sideA, "a", "", "the first `ref` of one pair; its committed attributes apply")
	flags.StringVar(&sideB, "b", "", "the second `ref` of that pair")
	flags.BoolVar(&all, "all", false, "every open pair that has no current result")
	flags.StringVar(&branch, "branch", "", "this branch against the base and every open branch")
	flags.BoolVar(&worktrees, "worktrees", false, "all local worktrees with their uncommitted work; not recorded")
	flags.BoolVar(&options.Diff, "diff", false, "show the conflicting lines of both sides")
	baseFlag(cmd, &options.Base)
	fetchFlag(cmd, &options.Fetch)
	formatFlag(cmd, &format)
	cmd.MarkFlagsRequiredTogether("a", "b")
	cmd.MarkFlagsMutuallyExclusive("a", "all", "branch", "worktrees")
	cmd.MarkFlagsMutuallyExclusive("fetch", "worktrees")
	return cmd
}

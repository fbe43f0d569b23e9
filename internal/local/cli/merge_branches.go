package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/text"
	"github.com/spf13/cobra"
)

func (a mergeCommands) openCommand() *cobra.Command {
	var options facts.OpenOptions
	cmd := &cobra.Command{
		Use:   "open",
		Short: "Put a branch in the merge checks without claiming anything",
		Long: `Open a branch that need not have a claim, so that others see its work. It counts as earlier
than every branch opened after it, and stays open until it lands, is closed or deleted, or has
had no news for seven days. Opening it again keeps its place.`,
		Example: `  overlane claim open --branch feat/tax
  overlane claim open --branch backport/tax --base release/2
  overlane claim open --branch pull/12 --target main --fetch`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			opened, err := facts.Open(ctx, w, options)
			return show(a.app, opened, err, func(o api.Opened) {
				b := o.Branch
				a.out.line("%s %s", green("open"), text.Side(api.Side{Ref: b.Name, Commit: cmp.Or(b.Head, b.Pushed)}))
				a.out.fields("base", b.Base, "opened", text.Relative(b.OpenedAt, time.Now()))
				a.next(o.Next)
			})
		}),
	}
	cmd.Flags().StringVar(&options.Branch, "branch", "", "the `branch` (default: the one checked out)")
	cmd.Flags().StringVar(&options.Target, "target", "",
		"the target `branch` of its pull request, which a --base overrides")
	baseFlag(cmd, &options.Base)
	fetchFlag(cmd, &options.Fetch)
	return cmd
}

func (a mergeCommands) pruneCommand() *cobra.Command {
	var options claims.PruneOptions
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Clean up after deleted worktrees and branches",
		Long: `Release the claims of this repository's worktrees that no longer exist, keeping their commits
as done but held until overlane queue resume, and close the branches that are gone both here
and from the remote.`,
		Example: `  overlane claim prune --dry-run
  overlane claim prune --fetch`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			pruned, err := claims.Prune(ctx, w, options)
			return show(a.app, pruned, err, a.printPruned)
		}),
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "only list them")
	fetchFlag(cmd, &options.Fetch)
	return cmd
}

func (a mergeCommands) printPruned(p api.Pruned) {
	released, closed := "released", "closed"
	if p.DryRun {
		released, closed = "would release", "would close"
	}
	for _, c := range p.Claims {
		a.out.line("%s %s on %s, of %s", released, c.ID, text.Scopes(c.Scope, 3), c.Holder)
	}
	for _, name := range p.Branches {
		a.out.line("%s %s", closed, name)
	}
	if len(p.Claims)+len(p.Branches) == 0 {
		a.out.line("nothing to prune")
	}
	a.warn(p.Warnings)
}

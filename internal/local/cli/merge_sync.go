package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/syncer"
	"github.com/overlane/overlane/internal/text"
)

func (a mergeCommands) syncCommand() *cobra.Command {
	var (
		options syncer.Options
		all     bool
	)
	cmd := &cobra.Command{
		Use:   "sync [BRANCH...]",
		Short: "Bring in what this branch must build on",
		Long: `Bring into the branch that is checked out its base, the work that its hand-off lists, the new
commits of the branches that it is stacked on, and each earlier branch that it conflicts with.
Only its own commits are kept as its work. Name further branches to bring in, such as an
unfinished one. It then checks the branch, so that readiness is current.

At a conflict it stops as git does. Resolve it, git add the files, and run sync again.

Exits 0 when done, 5 at a conflict, 2 with uncommitted changes, and 6 while a parent has to sync first.`,
		Example: `  overlane claim sync
  overlane claim sync --merge
  overlane claim sync --all`,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, args []string) error {
			if options.Also = args; all && len(args) > 0 {
				return api.Fail(api.CodeInvalid, "--all takes no branch")
			} else if all {
				list, err := syncer.All(ctx, w, options)
				return exitWith(exitForSync(list.Branches...), show(a.app, list, err, a.printSyncList))
			}
			result, err := claims.Sync(ctx, w, options)
			return exitWith(exitForSync(result.Synced), show(a.app, result, err, a.printSync))
		}),
	}
	cmd.Flags().BoolVar(&options.Merge, "merge", false, "merge instead of rebasing")
	cmd.Flags().BoolVar(&all, "all", false, "every local branch whose claims are done, wherever it is checked out")
	cmd.Flags().BoolVar(&options.Autostash, "autostash", false, "carry uncommitted edits across")
	baseFlag(cmd, &options.Base)
	fetchFlag(cmd, &options.Fetch)
	return cmd
}

func exitForSync(synced ...api.Synced) exitCode {
	exits := map[api.SyncOutcome]exitCode{
		api.SyncConflict: exitRefused,
		api.SyncWaiting:  exitNotYet,
		api.SyncDirty:    exitNotYet,
	}
	var codes []exitCode
	for _, s := range synced {
		codes = append(codes, exits[s.Outcome])
	}
	return worst(codes...)
}

func (a mergeCommands) printSynced(s api.Synced) {
	moved := s.After.Short()
	if s.After != s.Before {
		moved = s.Before.Short() + " to " + moved
	}
	a.out.line("%s %s (%s)", exitForSync(s).style(string(s.Outcome)), s.Branch, moved)
	a.out.fields("onto", listSides(s.BroughtIn), "files", text.List(s.Files, 10), "note", s.Message)
}

func (a mergeCommands) printSync(r api.SyncResult) {
	if a.printSynced(r.Synced); r.Readiness != nil {
		a.printVerdict(*r.Readiness)
	}
	a.warn(r.Warnings)
	a.next(r.Next)
}

func (a mergeCommands) printSyncList(list api.SyncList) {
	if len(list.Branches) == 0 {
		a.out.line("nothing to sync: no finished branch is here")
	}
	for _, s := range list.Branches {
		a.printSynced(s)
	}
	a.warn(list.Warnings)
	a.next(list.Next)
}

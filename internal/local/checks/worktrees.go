package checks

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/mergecheck"
)

// CheckWorktrees merges every two local worktrees as they are on disk. The commits that
// it makes for that do not last, so nothing is recorded and no server is asked.
func CheckWorktrees(ctx context.Context, w *checkout.Workspace, options CheckOptions) (api.Conflicts, error) {
	result := api.Conflicts{Checks: []api.Check{}, Warnings: []string{}}
	if err := w.NeedRepo(); err != nil {
		return result, err
	}
	worktrees, err := w.Repo.Worktrees(ctx)
	if err != nil {
		return result, err
	}
	merger, err := w.Repo.NewMerger()
	if err != nil {
		return result, err
	}
	defer merger.Close()

	var (
		pairs []mergecheck.Pair
		sides []api.Side
	)
	heads := map[api.Commit]api.Commit{}
	for _, worktree := range worktrees {
		if worktree.Head == "" {
			result.Warnings = append(result.Warnings,
				fmt.Sprintf("%s has no commit yet, so it is in no pair", worktree.Path))
			continue
		}
		snapshot, err := merger.Snapshot(ctx, worktree)
		if err != nil {
			return result, err
		}
		side := api.Side{Ref: cmp.Or(worktree.Branch, filepath.Base(worktree.Path)), Commit: snapshot}
		for _, earlier := range sides {
			pairs = append(pairs, mergecheck.Pair{A: earlier, B: side})
		}
		sides, heads[snapshot] = append(sides, side), worktree.Head
	}
	checks, err := merge(ctx, merger, pairs, commitsOf, options.Progress)
	if err == nil && options.Diff {
		err = addDiffs(ctx, merger, checks)
	}
	for _, c := range checks {
		c.A.Commit, c.B.Commit = heads[c.A.Commit], heads[c.B.Commit]
		if result.Checks = append(result.Checks, c); c.Result == api.ResultConflict {
			result.Advise(api.Run(api.DoList))
		}
	}
	result.Ran = len(checks)
	return result, err
}

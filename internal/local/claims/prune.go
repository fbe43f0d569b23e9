package claims

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/secrets"
)

// PruneOptions say how to prune.
type PruneOptions struct{ DryRun, Fetch bool }

// Prune finishes the claims of this repository's worktrees that no longer exist, and closes the branches that are
// gone both here and from the remote.
func Prune(ctx context.Context, w *checkout.Workspace, o PruneOptions) (api.Pruned, error) {
	pruned := api.Pruned{Claims: []api.Claim{}, Branches: []string{}, DryRun: o.DryRun, Warnings: []string{}}
	if err := w.NeedRepo(); err != nil {
		return pruned, err
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{})
	if err != nil {
		return pruned, err
	}
	orphans := w.OrphanedStates()
	// From the back of the queue, so that none of them is granted on the way.
	for _, c := range slices.Backward(live.Claims) {
		var secret string
		for _, state := range orphans {
			secret = cmp.Or(secret, secrets.Open(state, c.Holder.Agent).Secret(c.ID))
		}
		if secret != "" && !o.DryRun {
			if c, err = finishOrphan(ctx, w, c, secret); err != nil {
				pruned.Warnings = append(pruned.Warnings, err.Error())
				continue
			}
		}
		if secret != "" {
			pruned.Claims = slices.Insert(pruned.Claims, 0, c)
		}
	}
	for _, state := range orphans {
		if !o.DryRun && len(pruned.Warnings) == 0 {
			os.RemoveAll(state)
		}
	}
	gone, err := facts.GoneBranches(ctx, w, o.Fetch)
	for _, name := range gone {
		if !o.DryRun {
			if _, err := w.Client.CloseBranch(ctx, name); err != nil {
				pruned.Warnings = append(pruned.Warnings,
					fmt.Sprintf("%s is gone and blocks nobody, but was not closed: %v", name, err))
				continue
			}
		}
		pruned.Branches = append(pruned.Branches, name)
	}
	return pruned, err
}

func finishOrphan(ctx context.Context, w *checkout.Workspace, c api.Claim, secret string) (api.Claim, error) {
	r := api.ReleaseRequest{Proof: api.Proof{Secret: secret}, Done: true}
	if tip, _ := w.Repo.Tip(ctx, c.Branch); tip != "" {
		var err error
		if r.Position, err = positionOf(ctx, w, c.Branch); err != nil {
			return c, err
		}
		// The next holder is to build on its commits, but nobody has said that they are fit to land.
		if r.Hold, err = facts.Record(ctx, w, r.Position); err != nil {
			return c, err
		} else if r.Hold {
			r.Reason = "its worktree was deleted while it was at work"
		}
	}
	result, err := w.Client.Release(ctx, c.ID, r)
	return result.Claim, err
}

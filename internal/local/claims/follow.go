package claims

import (
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/lines"
	"github.com/overlane/overlane/internal/local/syncer"
	"github.com/overlane/overlane/internal/scope"
)

// follow brings a live claim up to date with the checkout, after a renewal or a sync. Its lines
// take the numbers that they now have, and the notes name each of its files that the base has
// renamed. What a claim excludes does not depend on this, so a failure is only a note.
func follow(ctx context.Context, w *checkout.Workspace, c api.Claim) (_ api.Claim, notes []string) {
	if w.Repo == nil || w.Repo.Root == "" || !c.State.Live() || c.Branch != w.Repo.Branch {
		return c, nil
	}
	moved, err := lines.Renumber(ctx, w.Repo, c.Scope)
	if len(moved) > 0 {
		var result api.ClaimResult
		if result, err = sendWiden(ctx, w, c.ID, moved); err == nil {
			c = result.Claim
		}
	}
	if err != nil {
		notes = append(notes,
			fmt.Sprintf("the lines of %s are still held, but are shown with their old numbers: %v", c.ID, err))
	}
	renamed, err := renamedOnBase(ctx, w, c)
	if err != nil {
		renamed = append(renamed, fmt.Sprintf("it is unknown whether the base has renamed a file of %s: %v", c.ID, err))
	}
	return c, append(notes, renamed...)
}

// followAll is follow for each of the agent's live claims.
func followAll(ctx context.Context, w *checkout.Workspace) (notes []string) {
	if !HoldsClaims(w) {
		return nil
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	if err != nil {
		return []string{"this agent's claims were not brought up to date: " + err.Error()}
	}
	for _, c := range live.Claims {
		_, more := follow(ctx, w, c)
		notes = append(notes, more...)
	}
	return notes
}

func renamedOnBase(ctx context.Context, w *checkout.Workspace, c api.Claim) (notes []string, err error) {
	var paths []string
	for _, s := range c.Scope {
		if s.Kind == api.ScopeFile && !slices.Contains(paths, s.Pattern) {
			paths = append(paths, s.Pattern)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	base, tips, err := facts.BaseOf(ctx, w, c.Base)
	if err != nil {
		return nil, err
	}
	renamed, err := lines.Renamed(ctx, w.Repo, paths, tips)
	if len(renamed) == 0 {
		return nil, err
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	for _, path := range paths {
		now := renamed[path]
		claimed := func(held api.Claim) bool { set, _ := scope.NewSet(held.Scope); return set.Covers(now) }
		if now != "" && !slices.ContainsFunc(live.Claims, claimed) {
			notes = append(notes,
				fmt.Sprintf("%s was renamed to %s on %s, and %s does not cover the new name; claim it with: %s",
					path, now, base, c.ID, api.Run(api.DoAcquire, "--task", c.Task, "--path", now)))
		}
	}
	return notes, err
}

// Sync is syncer.Sync for an agent, whose claims follow the files as they are afterwards.
func Sync(ctx context.Context, w *checkout.Workspace, o syncer.Options) (api.SyncResult, error) {
	result, err := syncer.Sync(ctx, w, o)
	if err == nil && result.Outcome != api.SyncConflict && HoldsClaims(w) {
		result.Warnings = slices.Concat(result.Warnings, News(ctx, w), followAll(ctx, w))
	}
	return result, err
}

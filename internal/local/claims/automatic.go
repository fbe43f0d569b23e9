package claims

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// isAutomatic reports whether a claim is a hook's, and no person has asked for it since.
func isAutomatic(w *checkout.Workspace, c api.Claim) bool {
	return c.Automatic && EndsWithConversation(w, c)
}

// Owed is the earlier work on newly claimed files.
type Owed struct {
	Handoff []api.Handoff
	// Syncs says that a sync here would bring some of it in.
	Syncs bool
}

// ClaimAutomatically adds files or lines to the agent's automatic claim, making it if need be. It
// never queues. mine is what a Check of the files found; if that is enough, nothing is sent.
func ClaimAutomatically(
	ctx context.Context, w *checkout.Workspace, files []api.Scope, mine []api.Claim,
) (owed Owed, err error) {
	left := func(c api.Claim) bool { return leftBehind(w, c) }
	if !slices.ContainsFunc(mine, left) && len(Uncovered(ctx, w, files, mine)) == 0 {
		return owed, nil
	}
	if files = withoutIgnored(ctx, w, files); len(files) == 0 {
		return owed, nil
	}
	// Tools run edits side by side, and Cursor may run one hook twice.
	lock, err := w.Keys.Lock(ctx)
	if err != nil {
		return owed, err
	}
	defer lock.Close()
	for chunk := range slices.Chunk(files, api.MaxScopes) {
		held, err := activeOnThisBranch(ctx, w)
		if err != nil {
			return owed, err
		}
		if chunk = Uncovered(ctx, w, chunk, held); len(chunk) == 0 {
			continue
		}
		result, err := cover(ctx, w, chunk, held)
		if err != nil {
			return owed, err
		}
		for _, h := range result.Handoff {
			// Edits that lie in this very worktree are no news.
			if h.Command != "" || h.Uncommitted != whereabouts(w) {
				owed.Handoff = append(owed.Handoff, h)
			}
		}
		owed.Syncs = owed.Syncs || result.Action != nil && result.Action.Verb == api.DoSync
	}
	return owed, nil
}

// withoutIgnored leaves out files such as .env, of which each worktree has its own that never merges.
func withoutIgnored(ctx context.Context, w *checkout.Workspace, files []api.Scope) []api.Scope {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Pattern
	}
	// Where git cannot say, as inside a submodule, the file is claimed.
	ignored, _ := w.Repo.Ignored(ctx, names)
	return slices.DeleteFunc(slices.Clone(files),
		func(file api.Scope) bool { return slices.Contains(ignored, file.Pattern) })
}

func leftBehind(w *checkout.Workspace, c api.Claim) bool {
	return w.Repo.Branch != "" && c.Branch != w.Repo.Branch && isAutomatic(w, c)
}

// activeOnThisBranch lists the agent's active claims, after ending an automatic one
// that stays with another branch: new work must not be handed off under that one's name.
func activeOnThisBranch(ctx context.Context, w *checkout.Workspace) (held []api.Claim, err error) {
	live, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	for _, c := range live.Claims {
		if c.State != api.StateActive {
			continue
		}
		if leftBehind(w, c) {
			renewed, err := Renew(ctx, w, c, Renewal{Automatic: true})
			if err != nil {
				return nil, err
			}
			c = renewed.Claim
		}
		if !leftBehind(w, c) {
			held = append(held, c)
		} else if err := endLeftBehind(ctx, w, c); err != nil {
			return nil, err
		}
	}
	return held, err
}

// cover widens the automatic claim. A full one gets a second beside it, and where the
// agent may have no further claim, one that it asked for is widened instead.
func cover(ctx context.Context, w *checkout.Workspace, files []api.Scope, held []api.Claim) (api.ClaimResult, error) {
	roomy := slices.DeleteFunc(slices.Clone(held), func(c api.Claim) bool {
		return c.Mode != api.ModeExclusive || len(c.Scope)+len(files) > api.MaxScopes
	})
	chosen := slices.IndexFunc(roomy, func(c api.Claim) bool { return isAutomatic(w, c) })
	if chosen < 0 {
		result, err := Acquire(ctx, w, api.AcquireRequest{Scope: files, NoQueue: true, Automatic: true})
		if err == nil {
			return result, tieToConversation(w, result.Claim)
		}
		if !client.FailedAs(err, api.CodeCap) || len(roomy) == 0 {
			return result, err
		}
		chosen = len(roomy) - 1
	}
	id := roomy[chosen].ID
	result, err := sendWiden(ctx, w, id, files)
	return noteResultOrEnd(ctx, w, result, err)
}

// joinAutomatic gives a request the task of an automatic claim that it overlaps. Tasks keep
// an agent's claims apart, so it would wait behind a claim that its own activity renews.
// A person's request for just what that claim covers gets that claim, which then outlives the conversation.
func joinAutomatic(ctx context.Context, w *checkout.Workspace, r *api.AcquireRequest) (warnings []string) {
	if made, _ := os.ReadDir(startFile(w, "")); r.Automatic || len(made) == 0 {
		return nil
	}
	// If this fails, so does the request, which says why.
	checked, _ := sendCheck(ctx, w, api.CheckRequest{Scope: slices.Concat(r.Scope, r.ModulePaths)})
	asked, _ := scope.NewSet(r.Scope)
	for _, c := range checked.Mine {
		if !c.Automatic {
			continue
		}
		if r.Task != "" && r.Task != c.Task {
			warnings = []string{
				fmt.Sprintf("the task is %s, so that this does not wait for your own automatic claim %s", c.Task, c.ID),
			}
		}
		if held, _ := scope.NewSet(c.Scope); sameText(held, asked) && r.Mode != api.ModeShared &&
			!w.Client.AsAgent {
			_ = os.Remove(startFile(w, c.ID))
		}
		r.Task = c.Task
	}
	return warnings
}

// sameText compares what a user would type, and not the versions in which lines are counted.
func sameText(a, b scope.Set) bool {
	return slices.Equal(text.ScopeFlags(a.Scopes()), text.ScopeFlags(b.Scopes()))
}

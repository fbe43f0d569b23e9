package claims

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/local/merges"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// automaticFile has the head at which an automatic claim began. With no id it is the folder of them all.
func automaticFile(w *checkout.Workspace, id api.ClaimID) string {
	if w.IsRemote() {
		return ""
	}
	return filepath.Join(w.Keys.Dir(), "automatic", string(id))
}

// Outside returns the paths that none of the claims covers.
func Outside(paths []api.Scope, claims []api.Claim) []api.Scope {
	paths = slices.Clone(paths)
	for _, c := range claims {
		if covered, err := scope.NewSet(c.Scope); err == nil {
			paths = slices.DeleteFunc(paths, func(p api.Scope) bool { return covered.Covers(p.Pattern) })
		}
	}
	return paths
}

// ClaimAutomatically adds files to the agent's automatic claim, making it if need be. It
// never queues. mine is what a Check of the files found; if that is enough, nothing is sent.
func ClaimAutomatically(ctx context.Context, w *checkout.Workspace, files []api.Scope, mine []api.Claim) (notes []string, err error) {
	if len(Outside(files, mine)) == 0 && !slices.ContainsFunc(mine, func(c api.Claim) bool { return leftBehind(w, c) }) {
		return nil, nil
	}
	if files = withoutIgnored(ctx, w, files); len(files) == 0 {
		return nil, nil
	}
	// Tools run edits side by side, and Cursor may run one hook twice.
	lock, err := w.Keys.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	for chunk := range slices.Chunk(files, api.MaxScopes) {
		held, err := activeOnThisBranch(ctx, w)
		if err != nil {
			return notes, err
		}
		if chunk = Outside(chunk, held); len(chunk) == 0 {
			continue
		}
		result, err := cover(ctx, w, chunk, held)
		if err != nil {
			return notes, err
		}
		for _, h := range result.Handoff {
			notes = append(notes, merges.DescribeHandoff(h)+"; before you go on with "+text.Scopes(chunk, 3)+", bring it in with: "+h.Command)
		}
	}
	return notes, nil
}

// withoutIgnored leaves out files such as .env, of which each worktree has its own that never merges.
func withoutIgnored(ctx context.Context, w *checkout.Workspace, files []api.Scope) []api.Scope {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Pattern
	}
	// Where git cannot say, as inside a submodule, the file is claimed.
	ignored, _ := w.Repo.Ignored(ctx, names)
	return slices.DeleteFunc(slices.Clone(files), func(file api.Scope) bool { return slices.Contains(ignored, file.Pattern) })
}

func leftBehind(w *checkout.Workspace, c api.Claim) bool {
	return c.Automatic && w.Repo.Branch != "" && c.Branch != w.Repo.Branch
}

// activeOnThisBranch lists the agent's active claims, after finishing an automatic one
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
		} else if err := finish(ctx, w, c); err != nil {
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
	chosen := slices.IndexFunc(roomy, func(c api.Claim) bool { return c.Automatic })
	if chosen < 0 {
		result, err := Acquire(ctx, w, api.AcquireRequest{Scope: files, NoQueue: true, Automatic: true})
		if err == nil {
			return result, home.WritePrivate(automaticFile(w, result.Claim.ID), string(w.Repo.Head))
		}
		if failure, ok := errors.AsType[*api.Failure](err); !ok || failure.Cause.Code != api.CodeCap || len(roomy) == 0 {
			return result, err
		}
		chosen = len(roomy) - 1
	}
	id := roomy[chosen].ID
	result, err := w.Client.Widen(ctx, id, api.WidenRequest{Proof: prove(w, id, api.Proof{}), Scope: files})
	return settled(ctx, w, result, err)
}

// ReleaseAutomatic ends the agent's automatic claims, except those that inUse keeps.
func ReleaseAutomatic(ctx context.Context, w *checkout.Workspace, inUse func(api.Claim) bool) error {
	made, _ := os.ReadDir(automaticFile(w, ""))
	if len(made) == 0 {
		return nil
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	if err != nil {
		return err
	}
	for _, entry := range made {
		id := api.ClaimID(entry.Name())
		slot := slices.IndexFunc(live.Claims, func(c api.Claim) bool { return c.ID == id })
		if slot < 0 {
			err = errors.Join(err, os.Remove(automaticFile(w, id)))
		} else if !inUse(live.Claims[slot]) {
			err = errors.Join(err, finish(ctx, w, live.Claims[slot]))
		}
	}
	return err
}

// finish releases an automatic claim where it stands: as done if its branch has commits.
func finish(ctx context.Context, w *checkout.Workspace, c api.Claim) error {
	position, err := positionFor(ctx, w, c, true)
	if err != nil {
		return err
	}
	r := api.ReleaseRequest{Proof: prove(w, c.ID, api.Proof{}), Position: position}
	start, _ := os.ReadFile(automaticFile(w, c.ID))
	if r.Done = position.Head != "" && position.Head != api.Commit(start); !r.Done && position.Head != "" {
		if r.Done, err = merges.HasWork(ctx, w, position); err != nil {
			return err
		}
	}
	result, err := w.Client.Release(ctx, c.ID, r)
	if err == nil {
		w.Keys.Note(result.Claim)
		_ = os.Remove(automaticFile(w, c.ID))
	}
	return err
}

// joinAutomatic gives a request the task of an automatic claim that it overlaps. Tasks keep
// an agent's claims apart, so it would wait behind a claim that its own activity renews.
func joinAutomatic(ctx context.Context, w *checkout.Workspace, r *api.AcquireRequest) (warnings []string) {
	if made, _ := os.ReadDir(automaticFile(w, "")); r.Automatic || len(made) == 0 {
		return nil
	}
	// If this fails, so does the request, which says why.
	checked, _ := w.Client.Check(ctx, api.CheckRequest{Scope: slices.Concat(r.Scope, r.ModulePaths)})
	for _, c := range checked.Mine {
		if c.Automatic && c.Task != r.Task {
			if r.Task != "" {
				warnings = []string{fmt.Sprintf("the task is %s, so that this does not wait for your own automatic claim %s", c.Task, c.ID)}
			}
			r.Task = c.Task
			break
		}
	}
	return warnings
}

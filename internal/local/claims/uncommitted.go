package claims

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// Uncommitted lists the files of a claim that have uncommitted edits in this worktree.
func Uncommitted(ctx context.Context, w *checkout.Workspace, c api.Claim) ([]string, error) {
	// Naming a few paths spares git the rest of a large tree.
	const mostPathsNamed = 50
	covered, err := scope.NewSet(c.Scope)
	if w.Repo == nil || err != nil {
		return nil, err
	}
	var paths []string
	for _, s := range c.Scope {
		if paths = append(paths, s.Pattern); s.Kind == api.ScopeGlob || len(paths) > mostPathsNamed {
			paths = nil
			break
		}
	}
	names, err := w.Repo.Uncommitted(ctx, paths...)
	return slices.DeleteFunc(names, func(name string) bool { return !covered.Covers(name) }), err
}

// noteUncommitted records in a release where the claim's uncommitted edits lie, for the
// next holder, and returns the warning for this one.
func noteUncommitted(ctx context.Context, w *checkout.Workspace, c api.Claim, r *api.ReleaseRequest) ([]string, error) {
	if w.Repo == nil || r.Branch != w.Repo.Branch || c.State == api.StateQueued {
		return nil, nil
	}
	names, err := Uncommitted(ctx, w, c)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	warnings := []string{fmt.Sprintf("%s ended with uncommitted edits to %s, which no merge check sees and no other "+
		"branch can take in; commit them now if they belong to the work", c.ID, text.List(names, 5))}
	if r.Done && c.Automatic {
		// On such a claim the note keeps the branch from landing, which a scratch file must not do.
		tracked, err := w.Repo.Dirty(ctx)
		if err == nil && !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(tracked, name) }) {
			return warnings, nil
		}
	}
	r.Uncommitted = whereabouts(w)
	return warnings, nil
}

// whereabouts names this worktree for another agent, who may be on another machine.
func whereabouts(w *checkout.Workspace) string {
	where := w.Repo.Root
	if host, err := os.Hostname(); err == nil && !w.Local {
		where += " on " + host
	}
	letters := []rune(text.Escape(where))
	return string(letters[max(0, len(letters)-api.MaxNameLength):])
}

package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/overlane/overlane/api"
)

// Worktree is one checkout of a repository.
type Worktree struct {
	Path   string
	Branch string     // "" when detached
	Head   api.Commit // "" when unborn
}

// Worktrees lists the checkouts that exist on disk, the main one first.
func (r *Repo) Worktrees(ctx context.Context) ([]Worktree, error) {
	out, err := r.git.text(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return nil, err
	}
	var worktrees []Worktree
	// Each worktree is a paragraph of "key value" lines.
	for paragraph := range strings.SplitSeq(strings.TrimSuffix(out, "\n"), "\n\n") {
		facts := map[string]string{}
		for line := range strings.SplitSeq(paragraph, "\n") {
			key, value, _ := strings.Cut(line, " ")
			facts[key] = value
		}
		w := Worktree{Path: filepath.Clean(facts["worktree"]), Branch: strings.TrimPrefix(facts["branch"], localRefs)}
		if isObjectID(facts["HEAD"]) {
			w.Head = api.Commit(facts["HEAD"])
		}
		if len(worktrees) == 0 && w.Path == r.GitDir && r.Root != "" {
			// git names a submodule's checkout, or any with a separate git directory, by that directory.
			w.Path = r.Root
		} else if _, bare := facts["bare"]; bare || !exists(filepath.Join(w.Path, ".git")) {
			continue
		}
		worktrees = append(worktrees, w)
	}
	return worktrees, nil
}

// At opens another worktree of the same repository.
func (r *Repo) At(ctx context.Context, path string) (*Repo, error) {
	if path == r.Root {
		return r, nil
	}
	return Open(ctx, path)
}

// WorktreeIsGone reports whether the worktree of a linked git directory has been deleted. One that is locked may
// only be unmounted.
func WorktreeIsGone(gitDir string) bool {
	link, err := os.ReadFile(filepath.Join(gitDir, "gitdir"))
	return err == nil && !exists(absoluteFrom(gitDir, strings.TrimSpace(string(link)))) &&
		!exists(filepath.Join(gitDir, "locked"))
}

// Checkouts maps each branch that is checked out to its worktree's path.
func (r *Repo) Checkouts(ctx context.Context) (map[string]string, error) {
	worktrees, err := r.Worktrees(ctx)
	paths := map[string]string{}
	for _, w := range worktrees {
		// A rebase detaches HEAD, and sets the branch when it ends.
		if w.Branch == "" {
			if detached, err := r.At(ctx, w.Path); err == nil {
				w.Branch = detached.Rebasing()
			}
		}
		paths[w.Branch] = w.Path
	}
	delete(paths, "")
	return paths, err
}

// RemoveSyncWorktrees removes the temporary worktrees that earlier releases left behind when a sync was killed.
func (r *Repo) RemoveSyncWorktrees(ctx context.Context) error {
	worktrees, err := r.Worktrees(ctx)
	temporary, _ := realPath(os.TempDir())
	for _, w := range worktrees {
		if left, _ := filepath.Match(filepath.Join(temporary, "overlane-sync-[0-9]*"), w.Path); left && err == nil {
			_, err = r.git.text(ctx, "worktree", "remove", "--force", w.Path)
		}
	}
	return err
}

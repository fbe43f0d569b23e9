package checkout

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/secrets"
)

// stateIn is Overlane's directory in the git directory of any worktree.
func stateIn(gitDir string) string { return (&git.Repo{GitDir: gitDir}).OwnFile("") }

// worktreeState is where a worktree keeps its agent's name and secrets. git deletes a linked worktree's own directory
// along with it, so there it is a link to one that stays, from which the claims left behind can still be released.
func worktreeState(repo *git.Repo) string {
	state := stateIn(repo.GitDir)
	if _, err := os.Lstat(state); repo.GitDir == repo.CommonDir || err == nil {
		return state
	}
	// A new worktree clears up after the old ones, so that their states do not pile up.
	unlinked, _ := orphanedStates(repo)
	for _, orphan := range unlinked {
		if !secrets.InUse(orphan) {
			os.RemoveAll(orphan)
		}
	}
	lasting := filepath.Join(lastingStates(repo), rand.Text())
	target, err := filepath.Rel(repo.GitDir, lasting)
	// Where no link can be made, the state is an ordinary directory.
	if err == nil && os.MkdirAll(lasting, 0o700) == nil && os.Symlink(target, state) != nil {
		os.Remove(lasting)
	}
	return state
}

// ForgetWorktree is for a linked worktree that holds no claims, and is about to be removed.
func (w *Workspace) ForgetWorktree() {
	if state, err := filepath.EvalSymlinks(w.stateDir()); err == nil && w.Repo.GitDir != w.Repo.CommonDir {
		_ = os.RemoveAll(state) // What stays is left to claim prune.
	}
}

func lastingStates(repo *git.Repo) string {
	return repo.SharedFile("worktrees")
}

// OrphanedStates lists the state directories of this repository's worktrees that no longer exist.
func (w *Workspace) OrphanedStates() []string {
	unlinked, deleted := orphanedStates(w.Repo)
	return append(unlinked, deleted...)
}

// orphanedStates tells the states of worktrees that git has removed from those of worktrees that were only deleted.
func orphanedStates(repo *git.Repo) (unlinked, deleted []string) {
	// An empty state may be a new one whose link is yet to be made.
	unlinked = slices.DeleteFunc(find(lastingStates(repo), "*"), func(dir string) bool {
		info, err := os.Stat(dir)
		return err != nil || len(find(dir, "*")) == 0 && time.Since(info.ModTime()) < time.Minute
	})
	for _, gitDir := range find(repo.CommonDir, "worktrees/*") {
		state, err := filepath.EvalSymlinks(stateIn(gitDir))
		if err != nil {
			continue
		}
		unlinked = slices.DeleteFunc(unlinked, func(dir string) bool { return dir == state })
		if git.WorktreeIsGone(gitDir) {
			deleted = append(deleted, state)
		}
	}
	return unlinked, deleted
}

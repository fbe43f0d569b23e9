package checkout

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"

	"github.com/overlane/overlane/internal/local/git"
)

// worktreeState is where a worktree keeps its agent's name and secrets. git deletes a linked worktree's own directory
// along with it, so there it is a link to one that stays, from which the claims left behind can still be released.
func worktreeState(repo *git.Repo) string {
	state := filepath.Join(repo.GitDir, "overlane")
	if _, err := os.Lstat(state); repo.GitDir == repo.CommonDir || err == nil {
		return state
	}
	lasting := filepath.Join(lastingStates(repo), rand.Text())
	target, err := filepath.Rel(repo.GitDir, lasting)
	// Where no link can be made, the state is an ordinary directory.
	if err == nil && os.MkdirAll(lasting, 0o700) == nil && os.Symlink(target, state) != nil {
		os.Remove(lasting)
	}
	return state
}

func lastingStates(repo *git.Repo) string {
	return filepath.Join(repo.CommonDir, "overlane", "worktrees")
}

// OrphanedStates lists the state directories of this repository's worktrees that no longer exist.
func (w *Workspace) OrphanedStates() (orphans []string) {
	list := func(dir string) (paths []string) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
		return paths
	}
	orphans = list(lastingStates(w.Repo))
	for _, gitDir := range list(filepath.Join(w.Repo.CommonDir, "worktrees")) {
		state, err := filepath.EvalSymlinks(filepath.Join(gitDir, "overlane"))
		if err != nil {
			continue
		}
		if orphans = slices.DeleteFunc(orphans,
			func(dir string) bool { return dir == state }); git.WorktreeIsGone(gitDir) {
			orphans = append(orphans, state)
		}
	}
	return orphans
}

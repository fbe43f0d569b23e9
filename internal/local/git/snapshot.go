package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/overlane/overlane/api"
)

// Snapshot returns a temporary commit of a worktree as it is on disk, untracked files included.
func (m *Merger) Snapshot(ctx context.Context, w Worktree) (api.Commit, error) {
	// The user's own configuration applies here: it says what committing these files would store.
	r, err := m.openWorktree(ctx, w)
	if err != nil {
		return "", err
	}
	git, discard, err := r.scratchIndex()
	if err != nil {
		return "", err
	}
	defer discard()
	git = git.with("GIT_OBJECT_DIRECTORY=" + m.objectsDir())

	if _, err := git.text(ctx, onScratchIndex("add", "--update")...); err != nil {
		return "", err
	}
	// `add --all` would stop at a nested repository with no commit, and skip new files outside a
	// sparse checkout's cone.
	files, err := git.listFiles(ctx, "--others")
	if err != nil {
		return "", err
	}
	if len(files) > 0 {
		update := onScratchIndex("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
		if _, err := git.feed(ctx, nulEnded(files), update...); err != nil {
			return "", err
		}
	}
	tree, err := git.text(ctx, onScratchIndex("write-tree", "--missing-ok")...)
	if err != nil {
		return "", err
	}
	// A merge in progress has already brought in the other side's work.
	merging, err := os.ReadFile(filepath.Join(r.GitDir, "MERGE_HEAD"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", err
	}
	return m.Temporary(tree, wellFormed(append(commitList(string(merging)), r.Head))...)
}

func (m *Merger) openWorktree(ctx context.Context, w Worktree) (*Repo, error) {
	if w.Path == m.repo.Root {
		return locate(ctx, m.repo.online)
	}
	r, err := locate(ctx, runner{dir: w.Path, env: userEnv()})
	if err == nil && r.Root == "" {
		return nil, r.noWorkTree()
	}
	return r, err
}

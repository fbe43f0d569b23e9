package git

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const stateDir = "overlane"

// SharedFile is a file of Overlane's that all worktrees of the repository share.
func (r *Repo) SharedFile(name string) string { return filepath.Join(r.CommonDir, stateDir, name) }

// OwnFile is a file of Overlane's that belongs to this worktree.
func (r *Repo) OwnFile(name string) string { return filepath.Join(r.GitDir, stateDir, name) }

// Lock keeps out others who take the lock of that name in this repository. The kernel frees it after a kill.
func (r *Repo) Lock(ctx context.Context, name string) (*flock.Flock, error) {
	return lockFile(ctx, r.SharedFile(name+".lock"))
}

func lockFile(ctx context.Context, path string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	_, err := lock.TryLockContext(ctx, 5*time.Millisecond)
	return lock, err
}

package git

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/overlane/overlane/api"
)

// At opens another worktree of the same repository.
func (r *Repo) At(ctx context.Context, path string) (*Repo, error) {
	if path == r.Root {
		return r, nil
	}
	return Open(ctx, path)
}

// Dirty lists the tracked files with uncommitted changes.
func (r *Repo) Dirty(ctx context.Context) ([]string, error) {
	if r.Root == "" {
		return nil, r.noWorkTree()
	}
	entries, err := r.git.status(ctx, "--ignore-submodules=all", "-uno")
	return namesOf(entries), err
}

// KeepReachable gives a commit a ref of its own, which it returns.
func (r *Repo) KeepReachable(ctx context.Context, commit api.Commit) (string, error) {
	ref := "refs/overlane/kept/" + commit.Short()
	_, err := r.git.text(ctx, "update-ref", ref, string(commit))
	return ref, err
}

// WorktreeIsGone reports whether the worktree of a linked git directory has been deleted. One that is locked may
// only be unmounted.
func WorktreeIsGone(gitDir string) bool {
	link, err := os.ReadFile(filepath.Join(gitDir, "gitdir"))
	return err == nil && !exists(absoluteFrom(gitDir, strings.TrimSpace(string(link)))) &&
		!exists(filepath.Join(gitDir, "locked"))
}

// Unsaved lists the files that git does not track here, ignored ones too, and that the steps across some spans would
// write over.
func (r *Repo) Unsaved(ctx context.Context, spans ...Span) ([]string, error) {
	changes, err := r.Changes(ctx, spans)
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, names := range changes {
		for _, name := range names {
			// Anything in a file's place gives way, and so does a file in the place of one of its directories.
			for at := name; at != "."; at = path.Dir(at) {
				if info, err := os.Lstat(filepath.Join(r.Root, at)); err == nil && (at == name || !info.IsDir()) {
					taken[at] = true
				}
			}
		}
	}
	var unsaved []string
	for some := range slices.Chunk(slices.Sorted(maps.Keys(taken)), mostArguments) {
		others, err := r.git.with("GIT_LITERAL_PATHSPECS=1").
			paths(ctx, append([]string{"ls-files", "-z", "--others", "--"}, some...)...)
		if unsaved = append(unsaved, others...); err != nil {
			return nil, err
		}
	}
	return sortedSet(unsaved), nil
}

// mostArguments is how many paths or commits safely fit on a command line.
const mostArguments = 500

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

// Tip returns where a local branch is now, or "".
func (r *Repo) Tip(ctx context.Context, branch string) (api.Commit, error) {
	id, err := r.git.lookup(ctx, "rev-parse", "--quiet", "--verify", localRefs+branch+"^{commit}")
	return api.Commit(id), err
}

// SharedFile is a file of Overlane's that all worktrees of the repository share.
func (r *Repo) SharedFile(name string) string { return filepath.Join(r.CommonDir, stateDir, name) }

// OwnFile is a file of Overlane's that belongs to this worktree.
func (r *Repo) OwnFile(name string) string { return filepath.Join(r.GitDir, stateDir, name) }

const stateDir = "overlane"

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

// DirtyIn lists the files with uncommitted changes that also differ across a span.
func (r *Repo) DirtyIn(ctx context.Context, span Span) ([]string, error) {
	dirty, err := r.Dirty(ctx)
	if err != nil || len(dirty) == 0 {
		return nil, err
	}
	changes, err := r.Changes(ctx, []Span{span})
	return slices.DeleteFunc(dirty, func(name string) bool { return !slices.Contains(changes[span], name) }), err
}

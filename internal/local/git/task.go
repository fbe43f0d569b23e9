package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/overlane/overlane/api"
)

// This file serves a supervisor, whose worktrees and branches are its own. No change is cut short by a cancelled
// context, since git cleans up after itself only when it is let finish.

// CanCommit returns an error unless git knows who commits.
func (r *Repo) CanCommit(ctx context.Context) error {
	_, err := r.git.text(ctx, "var", "GIT_COMMITTER_IDENT")
	return err
}

// AddWorktree puts a branch at a commit and checks it out in dir, in place of whatever a killed try left there.
// git trips over a worktree that is half registered, so that part is done under the caller's lock.
func (r *Repo) AddWorktree(ctx context.Context, dir, branch string, at api.Commit, registry sync.Locker) error {
	ctx = context.WithoutCancel(ctx)
	if err := r.RemoveWorktree(ctx, dir, registry); err != nil {
		return err
	}
	registry.Lock()
	_, err := r.online.text(ctx, "worktree", "add", "--quiet", "--no-checkout", "--no-track", "-B", branch, "--", dir,
		string(at))
	if registry.Unlock(); err != nil {
		return err
	}
	// These are the steps that git leaves out for --no-checkout.
	within := runner{dir: dir, env: OutsideEnv()}
	if _, err := within.text(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules"); err != nil {
		return err
	}
	_, err = within.text(ctx, "hook", "run", "--ignore-missing", "post-checkout", "--", strings.Repeat("0", len(at)),
		string(at), "1")
	return err
}

// RemoveWorktree deletes a worktree, if there is one, with all its files.
func (r *Repo) RemoveWorktree(ctx context.Context, dir string, registry sync.Locker) error {
	if !filepath.IsAbs(dir) {
		return nil
	}
	// With its link gone first, a worktree that is half deleted does not pass for one with deleted files.
	_ = os.Remove(filepath.Join(dir, ".git"))
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	registry.Lock()
	defer registry.Unlock()
	// git fails if it never knew the worktree, which is as good.
	_, err := r.git.run(context.WithoutCancel(ctx), "", "worktree", "remove", "--force", "--force", "--", dir)
	return err
}

// DeleteBranch deletes a branch if it is still at a commit.
func (r *Repo) DeleteBranch(ctx context.Context, branch string, at api.Commit) error {
	_, err := r.git.text(context.WithoutCancel(ctx), "update-ref", "-d", localRefs+branch, string(at))
	return err
}

// BreakLocks removes the locks on this worktree and its branch that a killed git leaves behind.
func (r *Repo) BreakLocks(branch string) {
	head, ref := filepath.Join(r.GitDir, "HEAD"), filepath.Join(r.CommonDir, localRefs+branch)
	for _, locked := range []string{r.index(), head, ref} {
		_ = os.Remove(locked + ".lock")
	}
}

// UndoEdits puts the tracked files back as HEAD has them.
func (r *Repo) UndoEdits(ctx context.Context) error {
	_, err := r.online.text(context.WithoutCancel(ctx), "reset", "--quiet", "--hard", "--no-recurse-submodules")
	return err
}

// Stage makes the index have some files as the worktree does.
func (r *Repo) Stage(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := r.online.feed(context.WithoutCancel(ctx), nulEnded(names),
		"update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

// CommitStaged commits the index, if that differs from HEAD. If the user's hooks refuse, it returns what they printed.
func (r *Repo) CommitStaged(ctx context.Context, message string) (objection string, err error) {
	out, err := r.online.run(context.WithoutCancel(ctx), message, "commit", "--quiet", "--file=-")
	if err != nil || out.status == 0 {
		return "", err
	}
	// A hook's refusal is status 1, and so is having nothing to commit.
	if out.status != 1 {
		return "", out.failure([]string{"commit"})
	}
	if staged, err := r.Staged(ctx); err != nil || len(staged) == 0 {
		return "", err
	}
	printed := out.stdout + out.stderr + "(exit status 1)"
	return printed[max(0, len(printed)-api.MaxOutputBytes):], nil
}

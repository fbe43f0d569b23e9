package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/overlane/overlane/api"
)

// ErrMoved means that a branch is no longer where the caller last saw it.
var ErrMoved = errors.New("the branch has moved")

// Tip returns where a local branch is now, or "".
func (r *Repo) Tip(ctx context.Context, branch string) (api.Commit, error) {
	id, err := r.git.lookup(ctx, "rev-parse", "--quiet", "--verify", localRefs+branch+"^{commit}")
	return api.Commit(id), err
}

// CheckedOut opens the worktree that has a branch checked out. It is nil when none has.
func (r *Repo) CheckedOut(ctx context.Context, branch string) (*Repo, error) {
	worktrees, err := r.Worktrees(ctx)
	for _, w := range worktrees {
		if w.Branch == branch {
			return r.At(ctx, w.Path)
		}
		// A rebase detaches HEAD, and sets the branch when it ends.
		if w.Branch == "" {
			if detached, err := r.At(ctx, w.Path); err == nil && detached.Stopped().Branch == branch {
				return detached, nil
			}
		}
	}
	return nil, err
}

// Advance moves a branch forward from where the caller saw it, with the files of the worktree that has it checked out.
func (r *Repo) Advance(ctx context.Context, branch string, from, to api.Commit) error {
	ctx = context.WithoutCancel(ctx)
	moved := func() bool {
		tip, err := r.Tip(ctx, branch)
		return err == nil && tip != from
	}
	worktree, err := r.CheckedOut(ctx, branch)
	switch {
	case err != nil:
	case worktree == nil:
		_, err = r.git.text(ctx, "update-ref", "-m", "overlane: land", localRefs+branch, string(to), string(from))
	case moved():
		return ErrMoved
	default:
		_, err = worktree.online.text(ctx, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash",
			"--no-overwrite-ignore", "--no-verify-signatures", string(to))
	}
	if err != nil && moved() {
		return ErrMoved
	}
	return err
}

// Push moves a remote's branch forward to a commit, never by force. The user's pre-push hook runs.
func (r *Repo) Push(ctx context.Context, remote, branch string, commit api.Commit) error {
	// A mirror's setting would refuse the refspec, and without one force every ref.
	args := []string{
		"-c", "remote." + remote + ".mirror=false", "push", "--porcelain", "--no-follow-tags", "--",
		remote, string(commit) + ":" + localRefs + branch,
	}
	out, err := r.unprompted().run(context.WithoutCancel(ctx), "", args...)
	switch {
	case err != nil || out.status == 0:
		return err
	case strings.Contains(out.stdout, "\t[rejected]") || strings.Contains(out.stderr, "but expected"):
		return ErrMoved
	}
	out.stderr += out.stdout
	return out.failure(args)
}

// Materialise makes dir a checkout of a commit, as a repository of its own that borrows this one's objects. Only the
// files that differ are written, and ignored ones stay. Whatever ran there before cannot have reached this
// repository's refs, and its changes are undone. state is a directory for what the next call needs.
func (r *Repo) Materialise(ctx context.Context, dir, state string, commit api.Commit) error {
	gitDir, index := filepath.Join(dir, ".git"), filepath.Join(state, "index")
	if err := errors.Join(
		os.RemoveAll(gitDir),
		os.RemoveAll(index+".lock"),
		os.MkdirAll(filepath.Join(gitDir, "refs"), 0o700),
	); err != nil {
		return err
	}
	// The user's own configuration applies, for its filters and for a partial clone's remote.
	git := runner{dir, r.online.env}.with("GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+index)
	for _, args := range [][]string{{"read-tree", "--reset", "-u", "--no-recurse-submodules", string(commit)}, {"clean", "-ffdq"}} {
		args = append(
			[]string{"-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false"},
			onScratchIndex(args...)...)
		if _, err := git.text(ctx, args...); err != nil {
			return err
		}
	}
	files := map[string]string{
		"HEAD":                    string(commit) + "\n",
		"config":                  "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = " + r.objectFormat + "\n",
		"objects/info/alternates": filepath.ToSlash(filepath.Join(r.CommonDir, "objects")) + "\n",
	}
	if shallow, err := os.ReadFile(r.shallowFile()); err == nil {
		files["shallow"] = string(shallow)
	}
	return errors.Join(writeFiles(gitDir, files), copyIndex(index, filepath.Join(gitDir, "index")))
}

package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/overlane/overlane/api"
)

// This file changes a branch in the worktree where it is checked out. None of it is cut short by a
// cancelled context, since git cleans up after itself only when it is let finish.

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
	entries, err := r.git.paths(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "-uno")
	for i, entry := range entries {
		entries[i] = entry[len("XY "):]
	}
	return sortedSet(entries), err
}

// Unmerged lists the files whose conflicts have not been resolved.
func (r *Repo) Unmerged(ctx context.Context) ([]string, error) {
	return r.git.paths(ctx, "diff-files", "-z", "--name-only", "--diff-filter=U")
}

// Operation is a rebase or a merge that has stopped half way. The zero Operation is none.
type Operation struct {
	// Command is rebase, merge, cherry-pick, revert or am.
	Command string
	// Branch and From are the branch that it changes and where that stood.
	Branch string
	From   api.Commit
	// AtConflict says that git stopped by itself. A rebase that was killed may be missing a commit.
	AtConflict bool
}

// Stopped returns the operation that is under way in this worktree.
func (r *Repo) Stopped() Operation {
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(r.GitDir, name))
		return strings.TrimSpace(string(content))
	}
	has := func(name string) bool { return exists(filepath.Join(r.GitDir, name)) }
	switch {
	case has("rebase-merge"):
		return Operation{
			Command: "rebase", Branch: strings.TrimPrefix(read("rebase-merge/head-name"), localRefs),
			From: api.Commit(read("rebase-merge/orig-head")), AtConflict: has("rebase-merge/stopped-sha"),
		}
	case has("rebase-apply/applying"):
		return Operation{Command: "am"}
	case has("rebase-apply"):
		return Operation{Command: "rebase"}
	case has("MERGE_HEAD"):
		return Operation{Command: "merge", Branch: r.Branch, From: r.Head, AtConflict: true}
	case has("CHERRY_PICK_HEAD"):
		return Operation{Command: "cherry-pick"}
	case has("REVERT_HEAD"):
		return Operation{Command: "revert"}
	}
	return Operation{}
}

// change runs a command that may stop at conflicts, and returns their files.
func (r *Repo) change(ctx context.Context, args ...string) (conflicts []string, err error) {
	ctx = context.WithoutCancel(ctx)
	out, err := r.online.with("GIT_EDITOR=true").run(ctx, "", args...)
	if err != nil || out.status == 0 {
		return nil, err
	}
	if conflicts, err = r.Unmerged(ctx); err == nil && len(conflicts) == 0 {
		out.stderr += out.stdout
		err = out.failure(args)
	}
	return conflicts, err
}

// Rebase replays onto a commit those of HEAD's commits that upstream lacks. The user's settings for a rebase by hand
// are set aside, since they would move other branches or reorder commits.
func (r *Repo) Rebase(ctx context.Context, onto, upstream api.Commit) (conflicts []string, err error) {
	return r.change(ctx, "-c", "rebase.rebaseMerges=false", "rebase", "--quiet", "--merge", "--empty=drop",
		"--no-autosquash", "--no-autostash", "--no-update-refs", "--no-fork-point", "--onto", string(onto),
		string(upstream))
}

// Merge merges a commit into HEAD.
func (r *Repo) Merge(ctx context.Context, commit api.Commit, message string) (conflicts []string, err error) {
	return r.change(ctx, "merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash",
		"--no-log", "--no-overwrite-ignore", "--no-verify-signatures", "-m", message, string(commit))
}

// Continue goes on with an operation whose conflicts are resolved.
func (r *Repo) Continue(ctx context.Context, op Operation) (conflicts []string, err error) {
	if op.Command == "merge" {
		return r.change(ctx, "commit", "--quiet", "--no-edit", "--cleanup=strip")
	}
	return r.change(ctx, op.Command, "--continue")
}

// Abort puts the branch and the files back as they were before an operation.
func (r *Repo) Abort(ctx context.Context, op Operation) error {
	_, err := r.change(ctx, op.Command, "--abort")
	return err
}

// KeepReachable gives a commit a ref of its own, which it returns.
func (r *Repo) KeepReachable(ctx context.Context, commit api.Commit) (string, error) {
	ref := "refs/overlane/kept/" + commit.Short()
	_, err := r.git.text(ctx, "update-ref", ref, string(commit))
	return ref, err
}

// Borrow checks a branch out in a temporary worktree, which the function returned removes.
func (r *Repo) Borrow(ctx context.Context, branch string) (*Repo, func(), error) {
	dir, err := os.MkdirTemp("", "overlane-sync-")
	if err != nil {
		return nil, nil, err
	}
	remove := func() {
		_, _ = r.git.text(context.WithoutCancel(ctx), "worktree", "remove", "--force", dir)
		os.RemoveAll(dir)
	}
	var borrowed *Repo
	if _, err = r.online.text(ctx, "-c", "core.hooksPath="+os.DevNull, "worktree", "add", "--quiet", "--", dir,
		branch); err == nil {
		borrowed, err = Open(ctx, dir)
	}
	if err != nil {
		remove()
		return nil, nil, err
	}
	return borrowed, remove, nil
}

// WorktreeIsGone reports whether the worktree of a linked git directory has been deleted. One that is locked may
// only be unmounted.
func WorktreeIsGone(gitDir string) bool {
	link, err := os.ReadFile(filepath.Join(gitDir, "gitdir"))
	return err == nil && !exists(absoluteFrom(gitDir, strings.TrimSpace(string(link)))) &&
		!exists(filepath.Join(gitDir, "locked"))
}

// Unsaved lists the files that git does not track here, ignored ones too, and that going to a commit would write over.
func (r *Repo) Unsaved(ctx context.Context, to api.Commit) ([]string, error) {
	added, err := r.git.paths(ctx, nameList("diff-tree", "-r", "--diff-filter=A", "HEAD", string(to))...)
	var taken []string
	for _, name := range added {
		// Anything in a new file's place gives way, and so does a file in the place of one of its directories.
		for at := name; at != "."; at = path.Dir(at) {
			if info, err := os.Lstat(filepath.Join(r.Root, at)); err == nil && (at == name || !info.IsDir()) {
				taken = append(taken, at)
			}
		}
	}
	if err != nil || len(taken) == 0 {
		return nil, err
	}
	return r.git.with("GIT_LITERAL_PATHSPECS=1").
		paths(ctx, append([]string{"ls-files", "-z", "--others", "--"}, sortedSet(taken)...)...)
}

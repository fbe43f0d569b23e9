package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// This file has git's own rebase and merge, for work that a person has to help with. None of it is cut short by a
// cancelled context, since git cleans up after itself only when it is let finish.

// Command is a git command that can stop half way.
type Command string

// The commands that a sync starts. A user may also be in a cherry-pick, a revert or an am.
const (
	Rebase Command = "rebase"
	Merge  Command = "merge"
)

// Operation is a command that has stopped half way. The zero Operation is none.
type Operation struct {
	Command Command
	// Branch and From are the branch that it changes and where that stood.
	Branch string
	From   api.Commit
	// AtConflict says that git stopped by itself. A rebase that was killed may be missing a commit.
	AtConflict bool
}

func (r *Repo) readState(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.GitDir, name))
	return strings.TrimSpace(string(content))
}

// Rebasing names the branch that is being rebased in this worktree, or is "".
func (r *Repo) Rebasing() string {
	return strings.TrimPrefix(r.readState("rebase-merge/head-name"), localRefs)
}

// Stopped returns the operation that is under way in this worktree.
func (r *Repo) Stopped(ctx context.Context) Operation {
	has := func(name string) bool { return exists(filepath.Join(r.GitDir, name)) }
	hasRef := func(name string) bool {
		if !has("reftable") {
			return has(name)
		}
		id, _ := r.git.lookup(ctx, "rev-parse", "--quiet", "--verify", name)
		return id != ""
	}
	switch {
	case has("rebase-merge"):
		return Operation{
			Command: Rebase, Branch: r.Rebasing(),
			From: api.Commit(r.readState("rebase-merge/orig-head")), AtConflict: has("rebase-merge/stopped-sha"),
		}
	case has("rebase-apply/applying"):
		return Operation{Command: "am"}
	case has("rebase-apply"):
		return Operation{Command: Rebase}
	case has("MERGE_HEAD"):
		return Operation{Command: Merge, Branch: r.Branch, From: r.Head, AtConflict: true}
	case hasRef("CHERRY_PICK_HEAD"):
		return Operation{Command: "cherry-pick"}
	case hasRef("REVERT_HEAD"):
		return Operation{Command: "revert"}
	}
	return Operation{}
}

// Unmerged lists the files whose conflicts have not been resolved.
func (r *Repo) Unmerged(ctx context.Context) ([]string, error) {
	return r.git.paths(ctx, "diff-files", "-z", "--name-only", "--diff-filter=U")
}

// change runs a command that may stop at conflicts, and returns their files. Messages are kept as they are.
func (r *Repo) change(ctx context.Context, git runner, args ...string) (conflicts []string, err error) {
	ctx = context.WithoutCancel(ctx)
	args = append([]string{"-c", "commit.cleanup=verbatim"}, args...)
	out, err := git.with("GIT_EDITOR=true").run(ctx, "", args...)
	if err != nil || out.status == 0 {
		return nil, err
	}
	if conflicts, err = r.Unmerged(ctx); err == nil && len(conflicts) == 0 {
		// With rerere.autoUpdate git stops although it has resolved and staged everything.
		if out.stderr += out.stdout; strings.Contains(out.stderr, "using previous resolution") {
			return r.Continue(ctx, r.Stopped(ctx))
		}
		err = out.failure(args)
	}
	return conflicts, err
}

// Pick rebuilds the branch that is checked out from a commit and copies of some others. The user's settings for a
// rebase by hand are set aside, since they would move other branches or reorder commits.
func (r *Repo) Pick(ctx context.Context, onto api.Commit, commits []api.Commit) (conflicts []string, err error) {
	var steps strings.Builder
	for _, id := range commits {
		steps.WriteString("pick " + string(id) + "\n")
	}
	list := r.OwnFile("picks")
	if err := os.WriteFile(list, []byte(steps.String()), 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(list)
	return r.change(ctx, r.online.with(`GIT_SEQUENCE_EDITOR=cp "$OVERLANE_PICKS"`, "OVERLANE_PICKS="+list),
		"-c", "rebase.rebaseMerges=false", "-c", "rebase.missingCommitsCheck=ignore", "rebase", "--quiet",
		"--interactive", "--empty=drop", "--no-autosquash", "--no-autostash", "--no-update-refs", "--no-fork-point",
		"--onto", string(onto), "HEAD")
}

// Merge merges a commit into HEAD.
func (r *Repo) Merge(ctx context.Context, commit api.Commit, message string) (conflicts []string, err error) {
	return r.change(ctx, r.online, "merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash",
		"--no-log", "--no-overwrite-ignore", "--no-verify-signatures", "--cleanup=strip", "-m", message, string(commit))
}

// Continue goes on with an operation whose conflicts are resolved.
func (r *Repo) Continue(ctx context.Context, op Operation) (conflicts []string, err error) {
	if op.Command == Merge {
		return r.change(ctx, r.online, "commit", "--quiet", "--no-edit", "--cleanup=strip")
	}
	staged, err := r.git.paths(ctx, nameList("diff-index", "--cached", "HEAD")...)
	// git itself would pass the message through an editor, and so lose the lines that start with a hash.
	if err == nil && len(staged) > 0 && exists(filepath.Join(r.GitDir, "MERGE_MSG")) {
		_, err = r.change(ctx, r.online, "commit", "--quiet", "--no-verify", "--allow-empty-message",
			"--reuse-message="+r.readState("rebase-merge/stopped-sha"))
	}
	if err != nil {
		return nil, err
	}
	return r.change(ctx, r.online, "rebase", "--continue")
}

// Abort puts the branch and the files back as they were before an operation.
func (r *Repo) Abort(ctx context.Context, op Operation) error {
	_, err := r.change(ctx, r.online, string(op.Command), "--abort")
	return err
}

// TakingIn reports whether git is midway through bringing in commits, so that the changes in the
// index and the working tree are somebody's finished work and no new edit.
func (r *Repo) TakingIn() bool {
	marks := []string{"MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply"}
	return slices.ContainsFunc(marks, func(name string) bool { return exists(filepath.Join(r.GitDir, name)) })
}

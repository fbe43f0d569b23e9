package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// MainRoot is the main checkout or, where the repository has none, this one.
func (r *Repo) MainRoot() string { return cmp.Or(r.mainCheckout(), r.Root) }

// Uncommitted lists the files that differ from HEAD, staged or not, and the untracked ones that are
// not ignored. With paths it looks only at or below those.
func (r *Repo) Uncommitted(ctx context.Context, paths ...string) ([]string, error) {
	if r.Root == "" {
		return nil, nil
	}
	options := append([]string{"--untracked-files=all", "--"}, paths...)
	entries, err := r.git.with("GIT_LITERAL_PATHSPECS=1").status(ctx, options...)
	return namesOf(slices.DeleteFunc(entries, func(e statusEntry) bool { return isRepository(e.name) })), err
}

// CommittedSince lists, newest first, what git commit has made in this worktree since the second of a time,
// each from its parent. What a merge, a rebase or a pull brought in is left out.
func (r *Repo) CommittedSince(ctx context.Context, since time.Time) (made []Span, err error) {
	if log, err := os.Stat(filepath.Join(r.GitDir, "logs", "HEAD")); r.Head == "" ||
		err == nil && log.ModTime().Before(since) {
		return nil, nil
	}
	out, err := r.git.text(ctx, "log", "--walk-reflogs", fmt.Sprintf("--since=@%d +0000", since.Unix()),
		"--basic-regexp", "--grep-reflog=^commit", "--no-show-signature", "--format=%H %P", "HEAD", "--")
	for line := range strings.Lines(out) {
		if commits := commitList(line); len(commits) == 2 {
			made = append(made, Span{From: commits[1], To: commits[0]})
		}
	}
	return made, err
}

// Tracked returns the files at or below some paths that are in the index.
func (r *Repo) Tracked(ctx context.Context, paths ...string) ([]string, error) {
	return r.git.with("GIT_LITERAL_PATHSPECS=1").paths(ctx, append([]string{"ls-files", "-z", "--"}, paths...)...)
}

// TakingIn reports whether git is midway through bringing in commits, so that the changes in the
// index and the working tree are somebody's finished work and no new edit.
func (r *Repo) TakingIn() bool {
	marks := []string{"MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply"}
	return slices.ContainsFunc(marks, func(name string) bool { return exists(filepath.Join(r.GitDir, name)) })
}

// statusEntry is a path, and the two letters by which git status says how the index and the file differ.
type statusEntry struct{ state, name string }

// status lists a repository within this one as "dir/".
func (g runner) status(ctx context.Context, options ...string) (entries []statusEntry, err error) {
	printed, err := g.paths(ctx, append([]string{"status", "--porcelain", "-z", "--no-renames"}, options...)...)
	for _, record := range printed {
		if len(record) > len("XY ") {
			entries = append(entries, statusEntry{record[:2], record[3:]})
		}
	}
	return entries, err
}

func namesOf(entries []statusEntry) (names []string) {
	for _, entry := range entries {
		names = append(names, entry.name)
	}
	return sortedSet(names)
}

package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Renames maps each name that a local branch once had to its present one. The latest rename wins.
func (r *Repo) Renames(ctx context.Context) map[string]string {
	const renamed = "renamed " + localRefs
	// Each line is like "refs/heads/NOW@{2} Branch: renamed refs/heads/OLD to refs/heads/NEW".
	out, _ := r.git.text(ctx, "log", "--walk-reflogs", "--branches", "--no-show-signature", "--format=%gD %gs",
		"--fixed-strings", "--grep-reflog="+renamed)
	renames := map[string]string{}
	for _, line := range slices.Backward(records(out, '\n')) {
		now, entry, _ := strings.Cut(strings.TrimPrefix(line, localRefs), "@{")
		_, names, _ := strings.Cut(entry, renamed)
		if old, _, ok := strings.Cut(names, " to "); ok {
			renames[old] = now
		}
	}
	return renames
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

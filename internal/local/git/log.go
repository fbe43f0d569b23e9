package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// FileChange is what a commit did to a file. Old or New is "" where there was or is none.
type FileChange struct {
	Commit   api.Commit
	Path     string
	Old, New api.Blob
}

// RecentReplacements lists what the last 100 commits of a branch, along first parents, changed
// or deleted, the newest first. The bound keeps it quick in any history.
func (r *Repo) RecentReplacements(ctx context.Context, tip api.Commit) ([]FileChange, error) {
	changes, err := r.git.log(ctx, []api.Commit{tip}, "--max-count=100", "--first-parent", "--diff-merges=first-parent")
	return slices.DeleteFunc(changes, func(c FileChange) bool { return c.Old == "" }), err
}

// log lists the changes of the commits that revisions select. git prints, with NUL after each part:
//
//	<commit>
//	:<old mode> <new mode> <old id> <new id> <status>, then <path>     for each change
func (g runner) log(ctx context.Context, revisions []api.Commit, options ...string) (changes []FileChange, err error) {
	out, err := g.feed(ctx, lines(revisions), append([]string{
		"log", "--stdin", "-z", "--raw", "--root", "--no-abbrev", "--no-renames", "--no-relative",
		"--no-show-signature", "--no-color", "--format=%H",
	}, options...)...)
	blob := func(mode, id string) api.Blob {
		if mode == submoduleMode || !isObjectID(id) {
			return ""
		}
		return api.Blob(id)
	}
	var commit api.Commit
	for parts := records(out, '\x00'); len(parts) > 0; parts = parts[1:] {
		switch f := strings.Fields(parts[0]); {
		case len(f) == 1 && isObjectID(f[0]):
			commit = api.Commit(f[0])
		case len(f) == 5 && len(parts) > 1:
			parts = parts[1:]
			changes = append(changes, FileChange{commit, parts[0], blob(f[0][1:], f[2]), blob(f[1], f[3])})
		default:
			return nil, fmt.Errorf("git log: unexpected output %q", parts[0])
		}
	}
	return changes, err
}

// Lacks returns those of the paths at which a commit has nothing. No path may hold a line break.
func (r *Repo) Lacks(ctx context.Context, commit api.Commit, paths []string) ([]string, error) {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = string(commit) + ":" + path
	}
	out, err := r.git.feed(ctx, lines(names), "cat-file", "--batch-check=%(objectname)")
	var lacking []string
	for i, answer := range records(out, '\n') {
		if !isObjectID(answer) && i < len(paths) {
			lacking = append(lacking, paths[i])
		}
	}
	return lacking, err
}

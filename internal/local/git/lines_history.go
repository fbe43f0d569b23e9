package git

import (
	"context"
	"strings"

	"github.com/overlane/overlane/api"
)

// Replacement is a commit's change to a file that was there before it.
type Replacement struct {
	Commit  api.Commit
	Path    string
	Old     api.Blob
	Deleted bool
}

// RecentReplacements lists what the last 100 commits of a branch, along first parents, changed
// or deleted, the newest first. The bound keeps it quick in any history.
func (r *Repo) RecentReplacements(ctx context.Context, tip api.Commit) ([]Replacement, error) {
	out, err := r.git.feed(ctx, lines([]api.Commit{tip}), "log", "--stdin", "--max-count=100", "--first-parent",
		"--diff-merges=first-parent", "-z", "--raw", "--no-abbrev", "--no-renames", "--no-relative",
		"--no-show-signature", "--no-color", "--format=%H")
	var (
		found  []Replacement
		commit api.Commit
	)
	// After a commit's id comes ":<old mode> <new mode> <old id> <new id> <status>", then the path, for each change.
	for parts := records(out, '\x00'); len(parts) > 0; parts = parts[1:] {
		if fields := strings.Fields(parts[0]); len(fields) == 1 {
			commit = api.Commit(fields[0])
		} else if len(fields) == 5 && len(parts) > 1 {
			if parts = parts[1:]; isObjectID(fields[2]) {
				found = append(found, Replacement{commit, parts[0], api.Blob(fields[2]), fields[4] == "D"})
			}
		}
	}
	return found, err
}

// RenamedBy maps the old names of the files that a commit renamed to their new ones.
func (r *Repo) RenamedBy(ctx context.Context, commit api.Commit) (map[string]string, error) {
	out, err := r.git.feed(ctx, "", "diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status",
		string(commit)+"^", string(commit), "--")
	renamed := map[string]string{}
	for parts := records(out, '\x00'); len(parts) >= 3; parts = parts[3:] {
		renamed[parts[1]] = parts[2]
	}
	return renamed, err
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

package git

import (
	"context"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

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

// Dirty lists the tracked files with uncommitted changes.
func (r *Repo) Dirty(ctx context.Context) ([]string, error) {
	if r.Root == "" {
		return nil, r.noWorkTree()
	}
	entries, err := r.git.status(ctx, "--ignore-submodules=all", "-uno")
	return namesOf(entries), err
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

// Staged lists the paths that the next commit would change.
func (r *Repo) Staged(ctx context.Context) ([]string, error) {
	if r.Root == "" {
		return nil, r.noWorkTree()
	}
	return r.git.with("GIT_INDEX_FILE="+r.commitIndex()).paths(ctx, nameList("diff", "--cached")...)
}

// ChangedSince lists the paths in which the working tree, untracked files included, differs from
// the commit where HEAD left base.
func (r *Repo) ChangedSince(ctx context.Context, base api.Commit) ([]string, error) {
	if r.Root == "" {
		return nil, r.noWorkTree()
	}
	fork, err := r.forkPoint(ctx, base, r.Head)
	if err != nil {
		return nil, err
	}
	git, discard, err := r.scratchIndex()
	if err != nil {
		return nil, err
	}
	defer discard()
	// Without a refresh, a file that was only touched would count as changed.
	if _, err := git.lookup(ctx, onScratchIndex("update-index", "-q", "--unmerged", "--refresh")...); err != nil {
		return nil, err
	}
	changed, err := git.paths(ctx, nameList("diff-index", string(fork))...)
	if err != nil {
		return nil, err
	}
	untracked, err := git.listFiles(ctx, "--others")
	return sortedSet(append(changed, untracked...)), err
}

// Leftovers is what a worktree has beside its commits and its ignored files.
type Leftovers struct {
	// Edited are tracked or staged, and include the Unmerged. New and Repositories are untracked.
	Edited, Unmerged, New, Repositories []string
}

// Leftovers looks at the whole worktree, except for what is uncommitted within submodules.
func (r *Repo) Leftovers(ctx context.Context) (left Leftovers, err error) {
	entries, err := r.git.status(ctx, "--untracked-files=all", "--ignore-submodules=dirty")
	for _, entry := range entries {
		switch state, name := entry.state, entry.name; {
		case state == "??" && isRepository(name):
			left.Repositories = append(left.Repositories, name)
		case state == "??":
			left.New = append(left.New, name)
		case strings.Contains(state, "U") || slices.Contains([]string{"AA", "DD"}, state):
			left.Unmerged = append(left.Unmerged, name)
			fallthrough
		default:
			left.Edited = append(left.Edited, name)
		}
	}
	return left, err
}

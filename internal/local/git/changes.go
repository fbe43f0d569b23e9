package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// nameList makes a diff print every changed path. Without rename detection both sides of a rename
// are listed, and no file's content is needed.
func nameList(command string, args ...string) []string {
	options := []string{command, "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty"}
	return slices.Concat(options, args, []string{"--"})
}

// Files lists the tracked files and the untracked ones that are not ignored, relative to the root.
// In a bare repository it lists the files of HEAD.
func (r *Repo) Files(ctx context.Context) ([]string, error) {
	switch {
	case r.Root != "":
		return r.git.listFiles(ctx, "--cached", "--others")
	case r.Head != "":
		return r.git.paths(ctx, "ls-tree", "-r", "-z", "--name-only", string(r.Head))
	}
	return nil, nil
}

// listFiles leaves out untracked repositories and worktrees.
func (g runner) listFiles(ctx context.Context, which ...string) ([]string, error) {
	files, err := g.paths(ctx, append([]string{"ls-files", "-z", "--exclude-standard"}, which...)...)
	return slices.DeleteFunc(files, isRepository), err
}

// isRepository tells an untracked repository or worktree, which git lists as "dir/", from a file.
func isRepository(name string) bool { return strings.HasSuffix(name, "/") }

// Ignored returns those of the paths that git ignores and does not track.
func (r *Repo) Ignored(ctx context.Context, paths []string) ([]string, error) {
	return r.git.ignored(ctx, paths)
}

func (g runner) ignored(ctx context.Context, paths []string, options ...string) ([]string, error) {
	args := append([]string{"check-ignore", "-z", "--stdin"}, options...)
	// The ./ keeps a name that starts with a colon from being read as pathspec magic.
	out, err := g.run(ctx, "./"+strings.Join(paths, "\x00./")+"\x00", args...)
	if err == nil && out.status > 1 {
		err = out.failure(args)
	}
	ignored := records(out.stdout, '\x00')
	for i, path := range ignored {
		ignored[i] = strings.TrimPrefix(path, "./")
	}
	return ignored, err
}

// Staged lists the paths that the next commit would change.
func (r *Repo) Staged(ctx context.Context) ([]string, error) {
	if r.Root == "" {
		return nil, r.noWorkTree()
	}
	return r.git.with("GIT_INDEX_FILE="+r.commitIndex()).paths(ctx, nameList("diff", "--cached")...)
}

// commitIndex is the index that a commit in progress uses. `git commit -a` tells its hooks of a
// temporary one, which is not ours if it lies in another worktree's git directory.
func (r *Repo) commitIndex() string {
	if named := os.Getenv("GIT_INDEX_FILE"); named != "" {
		index := absoluteFrom(r.Root, named)
		dir, err := filepath.EvalSymlinks(filepath.Dir(index))
		if err == nil && exists(index) && (dir == r.GitDir || !exists(filepath.Join(dir, "HEAD"))) {
			return index
		}
	}
	return r.index()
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
	git, discard, err := r.scratchIndex("")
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

func (r *Repo) forkPoint(ctx context.Context, base, head api.Commit) (api.Commit, error) {
	present, err := r.Present(ctx, []api.Commit{base, head})
	if err != nil {
		return "", err
	}
	for _, c := range []api.Commit{base, head} {
		if !present[c] {
			return "", fmt.Errorf("%w: %q", ErrUnknownRef, c)
		}
	}
	bases, err := r.git.mergeBases(ctx, base, head)
	if err != nil {
		return "", err
	}
	if len(bases) == 0 {
		return "", fmt.Errorf("%s and %s have no common history here; in a shallow clone, run `%s`",
			base.Short(), head.Short(), unshallowCommand)
	}
	return bases[0], nil
}

// scratchIndex returns a runner on a copy of the worktree's index, made under parent, so that
// nobody's index is changed or even locked.
func (r *Repo) scratchIndex(parent string) (git runner, discard func(), err error) {
	dir, err := os.MkdirTemp(parent, "overlane-index-")
	if err != nil {
		return runner{}, nil, err
	}
	discard = func() { os.RemoveAll(dir) }
	index := filepath.Join(dir, "index")
	if err := copyIndex(r.index(), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		discard()
		return runner{}, nil, err
	}
	return r.git.with("GIT_INDEX_FILE=" + index), discard, nil
}

// copyIndex keeps the index's date, by which git knows the entries whose own dates it cannot trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, content, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// onScratchIndex keeps a command that writes the copy from writing a shared index beside the real
// one, running a hook, or refusing a file for its line endings.
func onScratchIndex(args ...string) []string {
	return append([]string{
		"-c", "core.splitIndex=false", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.safecrlf=false",
	}, args...)
}

func (r *Repo) noWorkTree() error {
	return fmt.Errorf("%s has no working tree; run this in a checkout", r.GitDir)
}

// logEntry is a commit and what it changed.
type logEntry struct {
	commit  api.Commit
	parents []api.Commit
	paths   []string
	blobs   []string // the contents before and after
}

// log lists the commits that revisions select, oldest first. diffMerges says to which parents a
// merge is compared. git prints, with NUL after each part:
//
//	<commit> <parent>...
//	:<old mode> <new mode> <old id> <new id> <status>, then <path>     for each change
func (g runner) log(ctx context.Context, diffMerges string, revisions []api.Commit) ([]logEntry, error) {
	out, err := g.feed(ctx, lines(revisions), "log", "--stdin", "-z", "--raw", "--root", "--no-abbrev", "--no-renames",
		"--no-show-signature", "--no-color", "--format=%H %P", "--topo-order", "--reverse", "--diff-merges="+diffMerges)
	if err != nil {
		return nil, err
	}
	var entries []logEntry
	for parts := records(out, '\x00'); len(parts) > 0; parts = parts[1:] {
		fields := strings.Fields(parts[0])
		switch {
		case len(fields) > 0 && isObjectID(fields[0]):
			commits := commitList(parts[0])
			entries = append(entries, logEntry{commit: commits[0], parents: commits[1:]})
		case len(fields) == 5 && len(parts) > 1 && len(entries) > 0:
			parts = parts[1:]
			entry := &entries[len(entries)-1]
			entry.paths = append(entry.paths, parts[0])
			for side, mode := range []string{fields[0][1:], fields[1]} {
				if id := fields[2+side]; mode != submoduleMode && isObjectID(id) {
					entry.blobs = append(entry.blobs, id)
				}
			}
		default:
			return nil, fmt.Errorf("git log: unexpected output %q", parts[0])
		}
	}
	return entries, nil
}

package git

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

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

// Tracked returns the files at or below some paths that are in the index.
func (r *Repo) Tracked(ctx context.Context, paths ...string) ([]string, error) {
	return r.git.with("GIT_LITERAL_PATHSPECS=1").paths(ctx, append([]string{"ls-files", "-z", "--"}, paths...)...)
}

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

// Unsaved lists the files that git does not track here, ignored ones too, and that the steps across some spans would
// write over.
func (r *Repo) Unsaved(ctx context.Context, spans ...Span) ([]string, error) {
	changes, err := r.Changes(ctx, spans)
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, names := range changes {
		for _, name := range names {
			// Anything in a file's place gives way, and so does a file in the place of one of its directories.
			for at := name; at != "."; at = path.Dir(at) {
				if info, err := os.Lstat(filepath.Join(r.Root, at)); err == nil && (at == name || !info.IsDir()) {
					taken[at] = true
				}
			}
		}
	}
	var unsaved []string
	for some := range slices.Chunk(slices.Sorted(maps.Keys(taken)), mostArguments) {
		others, err := r.git.with("GIT_LITERAL_PATHSPECS=1").
			paths(ctx, append([]string{"ls-files", "-z", "--others", "--"}, some...)...)
		if unsaved = append(unsaved, others...); err != nil {
			return nil, err
		}
	}
	return sortedSet(unsaved), nil
}
